/* The Cloud TPU profiler's files: a Trace, which follows XSpace's rules, and a ProfileResponse. */
#include <inttypes.h>

#include "base/text.h"
#include "load/formats/chrome/profilers.h"
#include "load/formats/xla/op_profile.h"
#include "load/formats/xla/xspace.h"
#include "proto/profiler_service.fields.h"
#include "proto/tf_graph.fields.h"
#include "proto/tf_run_meta.fields.h"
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

/* Reads a Trace that ends at offset `end` into the recording. Damage ends it, with a warning. */
static void tpu_trace_read(struct xspace *x, struct input *in, uint64_t end)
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

static int tpu_trace_score(struct text_span head)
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

static int score_trace(const struct head *head)
{
    return tpu_trace_score((struct text_span){(const char *)head->data, head->size});
}

static bool read_trace(struct load *load, struct input *in, struct error *error)
{
    struct recording r;
    struct xspace x;
    load->builder.profile->format = "tpu_trace";
    load->builder.profile->conventions.states_work = true;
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

const struct reader reader_tpu_trace = {"tpu_trace", STAGE_TRACE, score_trace, read_trace};

/* A saved ProfileResponse. Its parts describe the same time, so each view takes it from one:
 *
 *   any view         the XSpace, if there is one; nothing else is then read
 *   scope and op     the op profile, else the trace, else the HLO metadata
 *   graph            the same, if its ops are the graphs' nodes; else the HLO metadata */

enum { GRPC_HEADER = 5 };

struct part {
    uint32_t number;
    uint64_t start, size;
};

struct response {
    struct input *in;
    VEC(struct part) parts;
    enum wire_result ending;
    struct error damage;
    struct recording r;
    struct xspace x;
    struct op_profile op_profile;
    struct map types; /* of each graph node */
};

/* No field starts with a zero byte, but an uncompressed gRPC frame does. */
static size_t header_size(const uint8_t *data, size_t size)
{
    return size > GRPC_HEADER && !data[0] ? GRPC_HEADER : 0;
}

/* The last part may be cut short. */
static void find_parts(struct response *s)
{
    struct wire_field field;
    size_t held = input_fill(s->in, GRPC_HEADER + 1);
    s->in->at += header_size(s->in->at, held);
    while ((s->ending = wire_stream_next(s->in, WIRE_UNTIL_EOF, &field)) == WIRE_FIELD) {
        if (field.size)
            vec_push(&s->parts, (struct part){field.number, input_offset(s->in), field.size});
        if (!input_skip(s->in, field.size)) {
            s->ending = WIRE_CUT;
            break;
        }
    }
    if (s->ending != WIRE_END)
        wire_stream_error(s->in, s->ending, &s->damage);
}

/* Goes to the first part with this number, and returns where it ends, or 0. */
static uint64_t seek_part(struct response *s, uint32_t number)
{
    vec_each(part, &s->parts) {
        if (part->number == number) {
            input_seek(s->in, part->start);
            return part->start + part->size;
        }
    }
    return 0;
}

/* Empty if the part is absent or not whole. */
static struct text_span hold_part(struct response *s, uint32_t number)
{
    uint64_t end = seek_part(s, number);
    struct wire_field field = {.size = end - input_offset(s->in)};
    return end && wire_stream_hold(s->in, &field) == WIRE_FIELD ? field_span(&field) : span_of("");
}

static void take_node(struct response *s, struct text_span message)
{
    struct builder *b = s->r.b;
    str_id name = recording_text(&s->r, field_bytes(message, F_NodeDef_name));
    if (!name || map_get(&s->x.graph_nodes, name))
        return;
    uint32_t node = *map_at(&s->x.graph_nodes, name) = builder_node(b, name);
    str_id type = recording_text(&s->r, field_bytes(message, F_NodeDef_op));
    *map_at(&s->types, node) = type;
    field_each(input, field_holding(message), F_NodeDef_input, NULL)
        tf_timeline_add_input(&s->r, node, field_span(&input));
}

static void read_graph(struct response *s, const struct part *part)
{
    input_seek(s->in, part->start);
    struct wire_field field;
    while (wire_stream_next(s->in, part->start + part->size, &field) == WIRE_FIELD &&
           wire_stream_hold(s->in, &field) == WIRE_FIELD)
        if (field.number == F_GraphDef_node)
            take_node(s, field_span(&field));
}

static picos take_node_stats(struct response *s, struct text_span stats, uint32_t step,
                             bool is_alone)
{
    struct recording *r = &s->r;
    struct text_span name = field_bytes(stats, F_NodeExecStats_node_name);
    int64_t micros = (int64_t)field_number(stats, F_NodeExecStats_op_end_rel_micros);
    if (!name.size || micros <= 0)
        return 0;
    struct site site = {.name = recording_text(r, name)};
    site.device = recording_device(r, DEVICE_TPU, 0);
    site.place[VIEW_GRAPH] = builder_node(r->b, site.name);
    site.type = map_get(&s->types, site.place[VIEW_GRAPH]);
    site.type = site.type ? site.type : recording_text(r, hlo_type(name));
    if (is_alone) {
        site.flags = SITE_OP;
        site.place[VIEW_SCOPE] = recording_scope(r, 0, name);
    }
    uint32_t id = builder_site(r->b, &site);
    unsigned views = is_alone ? ALL_VIEWS : BIT(VIEW_GRAPH);
    builder_add_in(r->b, views, id, step, METRIC_RUN_COUNT, 1);
    builder_add_in(r->b, views, id, step, METRIC_ACCELERATOR_MICROS,
                   sat_mul(micros, PICOS_PER_MICRO));
    return sat_mul(micros, PICOS_PER_MICRO);
}

/* Returns the time that it holds. */
static picos read_metadata(struct response *s, bool is_alone)
{
    struct profile *p = s->r.b->profile;
    bool has_window = p->windows.n > s->r.first_window;
    uint32_t step = has_window ? p->windows.v[s->r.first_window].step : builder_step(s->r.b, 0);
    struct text_span metadata = hold_part(s, F_ProfileResponse_hlo_metadata);
    struct wire_field stats = field_find(field_holding(metadata), F_RunMetadata_step_stats, NULL);
    picos total = 0;
    field_each(device, stats, FIELD_ANY, NULL)
        field_each(node, device, F_DeviceStepStats_node_stats, NULL)
            total = sat_add(total, take_node_stats(s, field_span(&node), step, is_alone));
    if (total && is_alone) {
        uint32_t device = recording_device(&s->r, DEVICE_TPU, 0);
        p->devices.v[device].used = true;
        p->devices.v[device].busy = total;
        if (!has_window)
            vec_push(&p->windows, (struct window){step, s->r.rank, .end = total});
    }
    return total;
}

static bool trace_is_in_graph(struct xspace *x)
{
    vec_each(op, &x->r->meanings)
        if (op->site.place[VIEW_GRAPH] && !x->has_op_profile)
            return true;
    return false;
}

static bool read_parts(struct response *s, struct error *error)
{
    struct recording *r = &s->r;
    vec_each(part, &s->parts)
        if (part->number == F_ProfileResponse_computation_graph)
            read_graph(s, part);
    if (!op_profile_parse(&s->op_profile, r, hold_part(s, F_ProfileResponse_op_profile)))
        builder_warn(r->b, "%s: the op profile is damaged, and is skipped", r->path);
    else
        s->x.has_op_profile = op_profile_has_time(&s->op_profile);
    uint64_t trace_end = seek_part(s, F_ProfileResponse_encoded_trace);
    if (trace_end)
        tpu_trace_read(&s->x, s->in, trace_end);
    recording_set_clock(r, NULL, NULL);
    bool has_trace = xspace_apply(&s->x, error), in_graph = trace_is_in_graph(&s->x);
    if (s->x.has_op_profile)
        in_graph = op_profile_apply(&s->op_profile, r, &s->x.graph_nodes, r->device_runs);
    bool has_ops = s->x.has_op_profile || r->device_runs;
    bool has_metadata = !in_graph && read_metadata(s, !has_ops);
    r->b->profile->view_hints[VIEW_GRAPH] = builder_text(r->b, "the response holds no graphs");
    if (s->ending != WIRE_END) {
        builder_warn(r->b, "%s; what is whole is kept", s->damage.text);
        *error = s->damage;
    }
    return has_trace || has_ops || has_metadata;
}

static bool read_file(struct load *load, struct input *in, struct error *error)
{
    if (!input_make_seekable(in, error))
        return false;
    struct response s = {.in = in};
    find_parts(&s);
    uint64_t xspace_end = seek_part(&s, F_ProfileResponse_xspace);
    bool ok;
    if (xspace_end) {
        ok = xplane_read(load, in, xspace_end, error);
    } else {
        load->builder.profile->format = "tpu_response";
        load->builder.profile->conventions.states_work = true;
        recording_init(&s.r, &load->builder, in->path);
        xspace_init(&s.x, &s.r);
        s.x.is_tpu_trace = true;
        ok = read_parts(&s, error);
    }
    xspace_free(&s.x);
    recording_free(&s.r);
    vec_free(&s.op_profile.nodes);
    vec_free(&s.parts);
    map_free(&s.types);
    return ok;
}

/* Whether the message starts with a name, and its next field is a delimited one. */
static bool starts_with_name(struct text_span message)
{
    struct wire w = fields_of(message);
    struct wire_field name, next;
    return wire_next(&w, &name) && name.number == 1 && name.size &&
           text_is_clean((const char *)name.data, name.size) && wire_header(&w, &next) &&
           next.type == WIRE_BYTES;
}

static int score_part(const struct wire_field *field)
{
    struct text_span part = field_span(field);
    struct wire w = fields_of(part);
    struct wire_field first;
    switch (field->number) {
    case F_ProfileResponse_xspace:
        return xplane_score(part);
    case F_ProfileResponse_encoded_trace:
        return tpu_trace_score(part);
    case F_ProfileResponse_computation_graph:
    case F_ProfileResponse_op_profile:
        /* A RunMetadata with no step, or a MetaGraphDef with no header, may look the same. */
        return field_next_of_head(&w, &first) && starts_with_name(field_span(&first)) ? SCORE_LIKELY
                                                                                      : SCORE_NO;
    case F_ProfileResponse_hlo_metadata:
        return starts_with_name(field_of_head(field_of_head(part, F_RunMetadata_step_stats),
                                              F_StepStats_dev_stats))
                   ? SCORE_LIKELY
                   : SCORE_NO;
    case F_ProfileResponse_empty_trace:
        return field->type == WIRE_VARINT && field->value == 1 ? SCORE_MAYBE : SCORE_NO;
    default:
        return SCORE_NO;
    }
}

static int score(const struct head *head)
{
    size_t skipped = header_size(head->data, head->size);
    struct wire w = wire_over(head->data + skipped, head->size - skipped);
    int best = SCORE_NO;
    for (struct wire_field field; field_next_of_head(&w, &field);) {
        if (field.number < F_ProfileResponse_computation_graph ||
            field.number > F_ProfileResponse_xspace)
            return SCORE_NO;
        int own = score_part(&field);
        best = MAX(best, own);
    }
    return best;
}

const struct reader reader_tpu_response = {"tpu_response", STAGE_TRACE, score, read_file};
