#include "load/formats/xla/tpu_trace.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/tpu_profile.fields.h"
#include "syntax/fields.h"

struct trace {
    struct recording *r;
    struct details *details;
    struct memo thread_ids; /* 1 + the index of each device and resource's thread */
    struct map planes;      /* the name of each pid */
    struct args args;
};

static str_id number_text(struct recording *r, uint64_t number)
{
    char *text = xasprintf("%" PRIu64, number);
    str_id id = builder_text(r->b, text);
    free(text);
    return id;
}

static struct thread *find_thread(struct trace *t, uint64_t device, uint64_t resource)
{
    uint64_t key[] = {device, resource};
    uint32_t id = memo_add(&t->thread_ids, key, sizeof key);
    if (id > t->r->threads.n)
        vec_push(&t->r->threads, (struct thread){.pid = number_text(t->r, device),
                                                 .tid = number_text(t->r, resource)});
    return &t->r->threads.v[id - 1];
}

/* Devices were named freely before XSpace's planes were. */
static str_id plane_name(struct recording *r, struct text_span name, uint64_t id)
{
    const char *text = profile_text(r->b->profile, recording_text(r, name));
    if (xspace_device(r, text))
        return builder_text(r->b, text);
    const char *tpu = strcasestr(text, "tpu"), *digits = tpu ? strpbrk(tpu, "0123456789") : NULL;
    if (!tpu || strcasestr(text, "host"))
        return builder_text(r->b, "/host:CPU");
    char *plane =
        xasprintf("/device:TPU:%" PRIu64, digits ? (uint64_t)strtoull(digits, NULL, 10) : id);
    str_id result = builder_text(r->b, plane);
    free(plane);
    return result;
}

static void take_device(struct trace *t, struct text_span entry)
{
    uint64_t id = field_number(entry, F_TpuMapEntry_key);
    struct text_span device = field_bytes(entry, F_TpuMapEntry_value);
    str_id plane = plane_name(t->r, field_bytes(device, F_TpuDevice_name), id);
    *map_at(&t->planes, number_text(t->r, id)) = plane;
    field_each(field, field_holding(device), F_TpuDevice_resources, NULL) {
        struct text_span resource = field_bytes(field_span(&field), F_TpuMapEntry_value);
        str_id name = recording_text(t->r, field_bytes(resource, F_TpuResource_name));
        find_thread(t, id, field_number(field_span(&field), F_TpuMapEntry_key))->name = name;
    }
}

static void take_event(struct trace *t, struct text_span message)
{
    uint64_t values[F_TpuEvent_args] = {0};
    struct wire w = fields_of(message);
    t->args.present = 0;
    for (struct wire_field field; wire_next(&w, &field);) {
        struct text_span content = field_span(&field);
        if (field.number == F_TpuEvent_name)
            args_set(&t->args, ARG_NAME, content);
        else if (field.number == F_TpuEvent_args)
            args_add(&t->args, args_key(field_bytes(content, F_TpuArg_key)),
                     field_bytes(content, F_TpuArg_value));
        else if (field.number < COUNT_OF(values))
            values[field.number] = field.value;
    }
    if (w.bad || !values[F_TpuEvent_duration_ps]) /* an instant */
        return;
    struct thread *thread =
        find_thread(t, values[F_TpuEvent_device_id], values[F_TpuEvent_resource_id]);
    struct moment start = {.offset = (picos)values[F_TpuEvent_timestamp_ps]};
    details_add_event(t->details, &thread->events, start, (picos)values[F_TpuEvent_duration_ps],
                      &t->args);
    t->r->b->profile->event_count++;
}

void tpu_trace_read(struct xspace *x, struct input *in, uint64_t end)
{
    struct recording *r = x->r;
    struct trace t = {.r = r, .details = &x->details};
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(in, end, &field)) == WIRE_FIELD &&
           (result = wire_stream_hold(in, &field)) == WIRE_FIELD) {
        if (field.number == F_TpuTrace_devices)
            take_device(&t, field_span(&field));
        else if (field.number == F_TpuTrace_trace_events)
            take_event(&t, field_span(&field));
    }
    if (result != WIRE_END) {
        struct error damage;
        wire_stream_error(in, result, &damage);
        builder_warn(r->b, "%s; every whole event is kept", damage.text);
    }
    vec_each(thread, &r->threads) {
        thread->process = map_get(&t.planes, thread->pid);
        thread->process = thread->process ? thread->process : builder_text(r->b, "/host:CPU");
    }
    memo_free(&t.thread_ids);
    map_free(&t.planes);
    buf_free(&t.args.inputs);
}

static bool is_name(struct text_span text)
{
    return text.size && text_is_clean(text.text, text.size);
}

int tpu_trace_score(struct text_span head)
{
    struct wire w = fields_of(head);
    struct wire_field first;
    if (!field_next_of_head(&w, &first) || first.number != F_TpuTrace_devices)
        return SCORE_NO;
    struct text_span entry = field_span(&first), device = field_of_head(entry, F_TpuMapEntry_value);
    if (!fields_conform(entry, BIT(F_TpuMapEntry_key), BIT(F_TpuMapEntry_value)) ||
        !fields_conform(device, BIT(F_TpuDevice_device_id),
                        BIT(F_TpuDevice_name) | BIT(F_TpuDevice_resources)) ||
        !is_name(field_of_head(device, F_TpuDevice_name)))
        return SCORE_NO;
    struct text_span resource =
        field_of_head(field_of_head(device, F_TpuDevice_resources), F_TpuMapEntry_value);
    uint32_t event_numbers = BIT(F_TpuEvent_device_id) | BIT(F_TpuEvent_resource_id) |
                             BIT(F_TpuEvent_timestamp_ps) | BIT(F_TpuEvent_duration_ps);
    bool has_event = fields_conform(field_of_head(head, F_TpuTrace_trace_events), event_numbers,
                                    BIT(F_TpuEvent_name) | BIT(F_TpuEvent_args));
    return has_event                                              ? SCORE_SURE
           : is_name(field_of_head(resource, F_TpuResource_name)) ? SCORE_LIKELY
                                                                  : SCORE_MAYBE;
}

static int score(const struct head *head)
{
    return tpu_trace_score((struct text_span){(const char *)head->data, head->size});
}

static bool read_file(struct load *load, struct input *in, struct error *error)
{
    struct recording r;
    struct xspace x;
    load->builder.profile->format = "tpu_trace";
    recording_init(&r, &load->builder, in->path);
    xspace_init(&x, &r);
    x.is_tpu_trace = true;
    tpu_trace_read(&x, in, WIRE_UNTIL_EOF);
    recording_set_clock(&r, NULL, NULL);
    bool ok = xspace_apply(&x, error);
    xspace_free(&x);
    recording_free(&r);
    return ok;
}

const struct reader reader_tpu_trace = {"tpu_trace", STAGE_TRACE, score, read_file};
