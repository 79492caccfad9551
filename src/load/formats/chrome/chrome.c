/* Chrome trace JSON: the document around the events, and whose rules they follow. */
#include "load/formats/chrome/chrome.h"

#include <inttypes.h>

#include "base/text.h"
#include "load/formats/chrome/kineto.h"
#include "load/formats/xla/xspace.h"

static int score(const struct head *head)
{
    struct text_span text = {(const char *)head->data, head->size};
    if (!json_starts(text.text))
        return SCORE_NO;
    if (span_find(text, "\"traceEvents\""))
        return SCORE_SURE;
    bool has_event =
        span_find(text, "\"ph\"") && (span_find(text, "\"ts\"") || span_find(text, "\"pid\""));
    return has_event || span_find(text, "\"deviceProperties\"") ? SCORE_LIKELY : SCORE_MAYBE;
}

/* The value of one key of an object; empty if it has none. */
static struct text_span member(struct text_span object, const char *wanted)
{
    struct json j = json_over(object);
    struct json_value value;
    struct text_span key;
    for (bool open = json_enter(&j, '{');
         open && json_member(&j, &key) && json_value(&j, '}', &value);)
        if (span_is(key, wanted))
            return value.raw;
    return span_of("");
}

static int64_t number_member(struct text_span object, const char *key, int64_t otherwise)
{
    int64_t whole;
    int32_t fraction;
    return json_decimal(member(object, key), &whole, &fraction) ? whole : otherwise;
}

static void take_devices(struct recording *r, struct text_span list)
{
    struct json j = json_over(list);
    struct json_value item;
    for (bool open = json_enter(&j, '['); open && json_element(&j) && json_value(&j, ']', &item);) {
        uint32_t id = recording_device(r, DEVICE_GPU, number_member(item.raw, "id", 0));
        struct device *device = &r->b->profile->devices.v[id];
        device->model = recording_text(r, member(item.raw, "name"));
        device->memory_bytes = number_member(item.raw, "totalGlobalMem", 0);
        device->capability = (int)number_member(item.raw, "computeMajor", 0);
    }
}

static void take_rank(struct recording *r, struct text_span info)
{
    int64_t number = number_member(info, "rank", -1);
    if (number < 0)
        return;
    char *name = xasprintf("rank%" PRId64, number);
    struct rank *rank = &r->b->profile->ranks.v[r->rank];
    rank->name = builder_text(r->b, name);
    rank->number = number;
    free(name);
}

static bool read_member(struct chrome *c)
{
    struct text_span key;
    if (!json_hold_key(&c->json, c->in, &key))
        return false;
    c->has_schema |= span_is(key, "schemaVersion");
    void (*take)(struct recording *, struct text_span) =
        span_is(key, "deviceProperties")  ? take_devices
        : span_is(key, "distributedInfo") ? take_rank
                                          : NULL;
    if (span_is(key, "traceEvents") && json_peek(c->in) == '[') {
        c->in->at++;
        return chrome_read_events(c);
    }
    if (!take)
        return json_skip(&c->json, c->in);
    struct json_value value;
    if (!json_hold_value(&c->json, c->in, &value))
        return false;
    take(&c->r, value.raw);
    return true;
}

/* Steps over damage outside the events, to their key. */
static bool find_events(struct input *in)
{
    static const char key[] = "\"traceEvents\"";
    for (in->at += in->at < in->end; input_fill(in, sizeof key) >= sizeof key; in->at++)
        if (*in->at == '"' && !memcmp(in->at, key, sizeof key - 1))
            return true;
    return false;
}

/* Reads the rest of the outermost object. */
static bool read_members(struct chrome *c)
{
    struct input *in = c->in;
    for (int next; (next = json_peek(in)) >= 0;) {
        if (next == ',' || next == '}') {
            in->at++;
            if (next == '}' && json_peek(in) != ',')
                return true;
        } else if (!read_member(c)) {
            if (c->json.fault != JSON_BROKEN)
                return false;
            chrome_note_damage(c);
            c->json.fault = JSON_FINE;
            if (!find_events(in))
                return false;
        }
    }
    c->json.fault = JSON_CUT;
    return false;
}

/* Several documents may follow one another, as `cat` leaves them. */
static void read_documents(struct chrome *c)
{
    struct input *in = c->in;
    for (int next; (next = json_peek(in)) > 0;) {
        if (next != '{' && next != '[') {
            chrome_note_damage(c);
            return;
        }
        in->at++;
        if (!(next == '{' ? read_members(c) : chrome_read_events(c)))
            return;
    }
}

static void warn_of_damage(struct chrome *c)
{
    struct builder *b = c->r.b;
    const char *path = c->in->path, *fault = input_fault(c->in);
    if (fault || c->json.fault == JSON_CUT)
        builder_warn(b, "%s: %s; every whole event is kept", path,
                     fault ? fault : json_fault_text(JSON_CUT));
    if (c->damaged)
        builder_warn(b, "%s: byte %" PRIu64 ": damaged events skipped: %" PRIu64, path,
                     c->first_damage, c->damaged);
    struct buf repairs = {0};
    json_describe_repairs(&repairs, c->json.repairs);
    if (repairs.n)
        builder_warn(b, "%s: repaired invalid JSON: %s", path, buf_text(&repairs));
    buf_free(&repairs);
}

static bool apply_rules(struct chrome *c, struct error *error)
{
    struct recording *r = &c->r;
    struct profile *p = r->b->profile;
    bool is_timeline = false, is_kineto = c->has_schema, is_xspace = false;
    for (uint32_t detail = 1; detail < details_count(&c->details); detail++) {
        details_load(&c->details, detail, &c->args);
        struct text_span category = args_get(&c->args, ARG_CATEGORY);
        is_timeline |= span_is(category, "Op") && args_has(&c->args, ARG_OP);
        is_kineto = is_kineto || kineto_owns(category.text);
    }
    vec_each(name, &c->process_names.entries)
        is_xspace |= strstr(profile_text(p, name->value), "/host:") ||
                     strstr(profile_text(p, name->value), "/device:");
    vec_each(thread, &r->threads)
        thread->process = map_get(&c->process_names, thread->pid);
    p->format = is_timeline ? "tf_timeline"
                : is_kineto ? "kineto"
                : is_xspace ? "xspace_json"
                            : "chrome";
    p->conventions.framework = is_kineto && !is_timeline ? FRAMEWORK_TORCH : FRAMEWORK_ANY;
    p->conventions.trace_style = is_timeline               ? TRACE_STYLE_TF1
                                 : is_kineto || !is_xspace ? TRACE_STYLE_TORCH
                                                           : TRACE_STYLE_XLA;
    if (is_timeline)
        return tf_timeline_apply(r, &c->details, &c->tensor_sizes, error);
    if (is_kineto || !is_xspace)
        return kineto_apply(r, &c->details, !is_kineto, error);
    struct xspace x;
    xspace_init(&x, r);
    x.details = c->details;
    x.is_json = true;
    c->details = (struct details){0};
    bool ok = xspace_apply(&x, error);
    xspace_free(&x);
    return ok;
}

static bool finish(struct chrome *c, struct error *error)
{
    const char *path = c->in->path;
    if (c->json.fault > JSON_BROKEN)
        return error_set(error, "%s: byte %" PRIu64 ": %s", path, input_offset(c->in),
                         json_fault_text(c->json.fault));
    warn_of_damage(c);
    recording_set_clock(&c->r, details_join, &c->details);
    if (apply_rules(c, error))
        return true;
    if (input_fault(c->in) || c->json.fault == JSON_CUT)
        error_set(error, "%s: %s before its first whole event", path,
                  input_fault(c->in) ? input_fault(c->in) : json_fault_text(JSON_CUT));
    else if (c->damaged)
        error_set(error, "%s: byte %" PRIu64 ": the JSON is damaged, and no event is whole", path,
                  c->first_damage);
    return false;
}

static bool read_trace(struct load *load, struct input *in, struct error *error)
{
    struct chrome *c = xcalloc(1, sizeof *c);
    recording_init(&c->r, &load->builder, in->path);
    c->in = in;
    c->event_keys.find = args_event_key;
    c->arg_keys.find = args_key;
    c->event_keys.plain_keys = c->arg_keys.plain_keys = ARG_FIRST_NUMBERED;
    input_read_ahead(in);
    read_documents(c);
    bool ok = finish(c, error);
    recording_free(&c->r);
    buf_free(&c->args.inputs);
    buf_free(&c->unescaped);
    buf_free(&c->thread_key);
    memo_free(&c->thread_ids);
    map_free(&c->process_names);
    details_free(&c->details);
    map_free(&c->tensor_sizes.nodes);
    vec_free(&c->tensor_sizes.bytes);
    free(c);
    return ok;
}

const struct reader reader_trace_json = {"trace", STAGE_TRACE, score, read_trace};
