/* Chrome trace JSON: the events, and the document around them. */
#include "load/formats/chrome/chrome.h"
#include "load/job.h"

#include <inttypes.h>

#include "base/text.h"
#include "load/attribute/dataflow.h"

enum { LOOKAHEAD = 256 };

static void note_damage(struct chrome *c)
{
    if (!c->damaged++)
        c->first_damage = input_offset(c->in);
}

static inline bool parse_value(struct chrome *c, struct json *j, int key)
{
    struct json_value value;
    if (!json_value(j, '}', &value))
        return false;
    if (key == ARG_UNKNOWN || value.type == JSON_NULL)
        return true;
    if (key >= ARG_FIRST_NUMBERED) {
        args_add(&c->args, key, value.raw);
        return true;
    }
    args_set(&c->args, key, value.raw);
    c->escaped |= (uint64_t)(value.type == JSON_ESCAPED_STRING) << key;
    return true;
}

/* Reads the rest of an object whose opening brace is behind. */
static bool parse_args(struct chrome *c, struct json *j)
{
    struct json_object object = {&c->arg_keys, &c->arg_keys.start, c->args.values,
                                 &c->args.present};
    for (int key; (key = json_gather(j, &object)) != JSON_NO_MORE;)
        if (!parse_value(c, j, key))
            return false;
    return !j->fault;
}

static bool parse_event(struct json *j, void *context)
{
    struct chrome *c = context;
    struct json_object object = {&c->event_keys, &c->event_keys.start, c->args.values,
                                 &c->args.present};
    c->args.present = c->escaped = 0;
    json_enter(j, '{');
    for (int key; (key = json_gather(j, &object)) != JSON_NO_MORE;)
        if (!(key == ARG_ARGS && json_enter(j, '{') ? parse_args(c, j) : parse_value(c, j, key)))
            return false;
    return !j->fault;
}

static void unescape_values(struct chrome *c)
{
    size_t ends[ARG_COUNT], start = 0;
    c->unescaped.n = 0;
    for (uint64_t left = c->escaped; left; left &= left - 1) {
        int arg = __builtin_ctzll(left);
        c->json.repairs |= json_unescape(&c->unescaped, c->args.values[arg]);
        ends[arg] = c->unescaped.n;
    }
    const char *text = buf_text(&c->unescaped);
    for (uint64_t left = c->escaped; left; left &= left - 1) {
        int arg = __builtin_ctzll(left);
        c->args.values[arg] = span_between(text + start, text + ends[arg]);
        start = ends[arg];
    }
}

bool chrome_parse_event(struct chrome *c)
{
    if (!json_hold(&c->json, c->in, parse_event, c))
        return false;
    if (c->escaped)
        unescape_values(c);
    return true;
}

uint32_t chrome_thread_number(struct chrome *c)
{
    struct text_span pid = args_get(&c->args, ARG_PID), tid = args_get(&c->args, ARG_TID);
    struct buf *key = &c->thread_key;
    if (key->n == pid.size + 1 + tid.size && !key->v[pid.size] &&
        !memcmp(key->v, pid.text, pid.size) && !memcmp(key->v + pid.size + 1, tid.text, tid.size))
        return c->thread;
    key->n = 0;
    buf_add(key, pid.text, pid.size);
    buf_putc(key, '\0');
    buf_add(key, tid.text, tid.size);
    return c->thread = memo_add(&c->thread_ids, key->v, key->n);
}

struct thread *chrome_find_thread(struct chrome *c)
{
    uint32_t id = chrome_thread_number(c);
    if (id > c->r.threads.n)
        vec_push(&c->r.threads, (struct thread){.pid = args_text(&c->r, &c->args, ARG_PID),
                                                .tid = args_text(&c->r, &c->args, ARG_TID)});
    return &c->r.threads.v[id - 1];
}

static bool read_time(const struct args *args, enum arg arg, struct moment *time)
{
    int32_t fraction = 0;
    bool valid = json_decimal(args_get(args, arg), &time->micros, &fraction);
    time->offset = fraction;
    return valid;
}

static void take_metadata(struct chrome *c)
{
    struct recording *r = &c->r;
    struct text_span what = args_get(&c->args, ARG_NAME);
    str_id label = args_text(r, &c->args, ARG_LABEL);
    if (span_is(what, "process_name"))
        *map_at(&c->trace.process_names, args_text(r, &c->args, ARG_PID)) = label;
    else if (span_is(what, "thread_name"))
        chrome_find_thread(c)->name = label;
}

/* Whether an op's formula needs its concrete inputs. */
static bool reads_settings(struct chrome *c, struct text_span name)
{
    if (!c->reads_settings.n)
        formula_sieve(c->sieve);
    else if (!formula_sieve_passes(c->sieve, name))
        return false;
    uint32_t number = memo_add(&c->op_names, name.text, name.size);
    if (number > c->reads_settings.n) {
        const struct formula *formula = formula_find(memo_item(&c->op_names, number).text);
        vec_push(&c->reads_settings, formula && formula_has_settings(formula));
    }
    return c->reads_settings.v[number - 1];
}

static void add_duration(struct chrome *c, char phase, struct moment start, raw_vec *list)
{
    struct args *args = &c->args;
    struct text_span name = args_get(args, ARG_NAME);
    size_t known = details_count(&c->trace.details);
    /* Other ops' concrete inputs vary from call to call, and nothing reads them. */
    if (phase != 'E' && args_has(args, ARG_CONCRETE_INPUTS) && !reads_settings(c, name))
        args->present &= ~args_bit(ARG_CONCRETE_INPUTS);
    if (phase == 'X') {
        struct moment length;
        if (!read_time(args, ARG_DUR, &length))
            length = (struct moment){0};
        details_add_event(&c->trace.details, list, start,
                          sat_add(sat_mul(length.micros, PICOS_PER_MICRO), length.offset), args);
    } else {
        details_add_event(&c->trace.details, list, start, 0, args);
        vec_last(list).is_end = phase == 'E';
    }
    if (details_count(&c->trace.details) > known && !(c->escaped & args_bit(ARG_NAME)) &&
        !text_is_clean(name.text, name.size))
        c->json.repairs |= JSON_RAW_BYTES;
}

bool chrome_add_complete(struct chrome *c, raw_vec *list)
{
    struct moment start;
    if (!read_time(&c->args, ARG_TS, &start))
        return false;
    add_duration(c, 'X', start, list);
    return true;
}

static void take_async_edge(struct chrome *c, char phase, struct moment start)
{
    static const enum arg parts[] = {ARG_CATEGORY, ARG_PAIR, ARG_NAME};
    struct buf key = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buf_add(&key, args_get(&c->args, parts[i]).text, args_get(&c->args, parts[i]).size);
        buf_putc(&key, '\0');
    }
    details_add_event(&c->trace.details, &c->trace.async_edges, start, 0, &c->args);
    vec_last(&c->trace.async_edges).is_end = phase == 'e';
    vec_last(&c->trace.async_edges).group = memo_add(&c->span_keys, key.v, key.n);
    buf_free(&key);
}

/* Other flows only repeat what correlations say. */
static bool is_telling_flow(const struct args *args)
{
    return span_is(args_get(args, ARG_CATEGORY), "fwdbwd") ||
           span_is(args_get(args, ARG_NAME), "torch_to_npu");
}

static void take_flow(struct chrome *c, char phase)
{
    const struct args *args = &c->args;
    bool is_backward = span_is(args_get(args, ARG_CATEGORY), "fwdbwd");
    struct moment time;
    if (!is_telling_flow(args) || !read_time(args, ARG_TS, &time))
        return;
    struct text_span text = args_get(args, ARG_PAIR);
    uint64_t id = args_number(args, ARG_PAIR, INT64_MAX);
    for (size_t i = 0, count = id == INT64_MAX ? text.size : 0; i < count; i++)
        id = hash_mix(id, text.text[i]);
    struct raw_event *flow = recording_add(&chrome_find_thread(c)->flows, time, 0);
    flow->flow = is_backward ? FLOW_BACKWARD : FLOW_LAUNCH;
    flow->correlation = (uint32_t)id;
    flow->group = id >> 32;
    flow->is_end = phase == 'f';
}

static char phase_of(const struct args *args)
{
    struct text_span letters = args_get(args, ARG_PHASE);
    return (char)(letters.size == 1 ? *letters.text : 0);
}

enum chrome_use chrome_use_of(const struct args *args)
{
    char phase = phase_of(args);
    if (phase == 's' || phase == 'f')
        return is_telling_flow(args) ? CHROME_OTHER : CHROME_NOTHING;
    /* A NUL in a pid would make its thread's key ambiguous. */
    struct text_span pid = args_get(args, ARG_PID);
    if (phase == 'X' && !args_is_memory(args_get(args, ARG_NAME)) && !memchr(pid.text, 0, pid.size))
        return CHROME_COMPLETE;
    struct moment time;
    return phase == 'M' || read_time(args, ARG_TS, &time) ? CHROME_OTHER : CHROME_UNTIMED;
}

void chrome_take_event(struct chrome *c)
{
    const struct args *args = &c->args;
    char phase = phase_of(args);
    bool is_instant = phase == 'i' || phase == 'I';
    bool is_memory = (is_instant || phase == 'X') && args_is_memory(args_get(args, ARG_NAME));
    bool is_async = phase == 'b' || phase == 'e';
    struct moment start;
    c->r.b->profile->event_count += phase == 'X';
    if (phase == 'M')
        take_metadata(c);
    else if (phase == 'O')
        tf_timeline_note_tensor(&c->r, &c->trace.tensor_sizes, args);
    else if (phase == 's' || phase == 'f')
        take_flow(c, phase);
    else if (phase != 'X' && phase != 'B' && phase != 'E' && !is_async && !is_memory)
        return;
    else if (!read_time(args, ARG_TS, &start))
        note_damage(c);
    else if (is_memory)
        args_add_memory(&c->r, chrome_find_thread(c), start, args);
    else if (is_async)
        take_async_edge(c, phase, start);
    else
        add_duration(c, phase, start,
                     phase == 'X' ? &chrome_find_thread(c)->events : &chrome_find_thread(c)->edges);
}

bool chrome_at_event(struct input *in)
{
    input_fill(in, LOOKAHEAD);
    struct json j = {.at = (const char *)in->at + 1, .end = (const char *)in->end};
    struct text_span key;
    return json_member(&j, &key) && args_event_key(key) != ARG_UNKNOWN;
}

/* Steps over damage, to the next event. An object after a colon is only some event's arguments. */
static bool find_next_event(struct input *in)
{
    int previous = 0;
    in->at++;
    for (int next; (next = json_peek(in)) >= 0; previous = next, in->at++)
        if (next == '{' && previous != ':' && chrome_at_event(in))
            return true;
    return false;
}

/* A closing bracket that more events follow is damage. */
static bool at_end_of_events(struct input *in)
{
    input_fill(in, LOOKAHEAD);
    const char *after = (const char *)in->at + 1;
    after += strspn(after, " \t\r\n,");
    return *after != '{' && *after != ']' && (*after != '}' || after[1] != ',');
}

static bool skip_damage(struct chrome *c)
{
    bool ran_out = c->json.fault == JSON_CUT;
    uint64_t damaged = c->damaged;
    note_damage(c);
    if (find_next_event(c->in))
        return true;
    if (ran_out)
        c->damaged = damaged;
    c->json.fault = ran_out ? JSON_CUT : JSON_FINE;
    return false;
}

enum chrome_stop chrome_read_until(struct chrome *c, uint64_t limit)
{
    struct input *in = c->in;
    for (int next; (next = json_peek(in)) >= 0; c->after_comma = next == ',') {
        struct json_value other;
        c->json.fault = JSON_FINE;
        if (next == '{' && limit < UINT64_MAX && input_offset(in) >= limit)
            return CHROME_AT_LIMIT;
        if (next == ',' || (next == ']' && at_end_of_events(in))) {
            c->json.repairs |= (next == ',' ? !c->wants_comma : c->after_comma) ? JSON_COMMAS : 0;
            in->at++;
            if (next == ']')
                return CHROME_CLOSED;
        } else if (next == '{' && chrome_parse_event(c)) {
            chrome_take_event(c);
        } else if ((next == '[' || next == '"') && json_hold_value(&c->json, in, &other)) {
            note_damage(c);
        } else if (c->json.fault > JSON_BROKEN || !skip_damage(c)) {
            return CHROME_FAILED;
        }
        c->wants_comma = next != ',';
    }
    c->json.fault = c->is_lines ? JSON_FINE : JSON_CUT;
    return CHROME_FAILED;
}

/* Reads an array of events, from after its opening bracket. */
static bool read_events(struct chrome *c)
{
    c->wants_comma = c->after_comma = false;
    return chrome_read_split(c) == CHROME_CLOSED;
}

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

static int64_t number_member(struct text_span object, const char *key, int64_t otherwise)
{
    int64_t whole;
    int32_t fraction;
    return json_decimal(json_find(object, key), &whole, &fraction) ? whole : otherwise;
}

static void take_devices(struct recording *r, struct text_span list)
{
    struct json j = json_over(list);
    struct json_value item;
    for (bool open = json_enter(&j, '['); open && json_element(&j) && json_value(&j, ']', &item);) {
        uint32_t id = recording_device(r, DEVICE_GPU, number_member(item.raw, "id", 0));
        struct device *device = &r->b->profile->devices.v[id];
        device->model = recording_text(r, json_find(item.raw, "name"));
        device->memory_bytes = number_member(item.raw, "totalGlobalMem", 0);
        device->capability = (int)number_member(item.raw, "computeMajor", 0);
        device->units = (int)number_member(item.raw, "numSms", 0);
    }
}

static void take_rank(struct recording *r, struct text_span info)
{
    int64_t number = number_member(info, "rank", -1);
    int64_t world_size = number_member(info, "world_size", 0);
    if (number >= 0)
        recording_number_rank(r, number);
    if (number >= 0 && world_size > number && world_size <= LARGEST_WORLD)
        r->b->profile->ranks.v[r->rank].world_size = world_size;
}

/* `opscope run` adds an object of each file's text. */
static void take_sources(struct recording *r, struct text_span sources)
{
    struct json j = json_over(sources);
    struct json_value value;
    struct text_span key;
    struct buf text = {0};
    r->b->profile->has_exact_lines = true;
    for (bool open = json_enter(&j, '{');
         open && json_member(&j, &key) && json_value(&j, '}', &value);) {
        text.n = 0;
        json_unescape(&text, key);
        str_id file = builder_bytes(r->b, text.v, text.n);
        text.n = 0;
        json_unescape(&text, value.raw);
        builder_source(r->b, file, text.v, text.n);
    }
    buf_free(&text);
}

static bool read_member(struct chrome *c)
{
    struct text_span key;
    if (!json_hold_key(&c->json, c->in, &key))
        return false;
    bool is_base = span_is(key, "baseTimeNanoseconds");
    c->trace.has_schema |= span_is(key, "schemaVersion");
    void (*take)(struct recording *, struct text_span) =
        span_is(key, "deviceProperties")  ? take_devices
        : span_is(key, "opscopeSources")  ? take_sources
        : span_is(key, "distributedInfo") ? take_rank
                                          : NULL;
    if (span_is(key, "traceEvents") && json_peek(c->in) == '[') {
        c->in->at++;
        return read_events(c);
    }
    if (!take && !is_base)
        return json_skip(&c->json, c->in);
    struct json_value value;
    if (!json_hold_value(&c->json, c->in, &value))
        return false;
    int32_t fraction;
    if (take)
        take(&c->r, value.raw);
    else if (json_decimal(value.raw, &c->trace.base_micros, &fraction))
        c->trace.base_micros /= 1000;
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
            note_damage(c);
            c->json.fault = JSON_FINE;
            if (!find_events(in))
                return false;
        }
    }
    c->json.fault = JSON_CUT;
    return false;
}

/* Whether the input starts with an event, as JSON Lines do, rather than with a document. */
static bool starts_with_event(struct input *in)
{
    json_peek(in);
    size_t size = input_fill(in, HEAD_SIZE);
    struct json j = json_over((struct text_span){(const char *)in->at, size});
    struct text_span key;
    struct json_value value;
    for (bool open = json_enter(&j, '{'); open && json_member(&j, &key);) {
        if (span_is(key, "ph"))
            return true;
        open = !span_is(key, "traceEvents") && json_value(&j, '}', &value);
    }
    return false;
}

/* Several documents may follow one another, as `cat` leaves them. */
static void read_documents(struct chrome *c)
{
    struct input *in = c->in;
    if ((c->is_lines = starts_with_event(in))) {
        read_events(c);
        return;
    }
    for (int next; (next = json_peek(in)) > 0;) {
        if (next != '{' && next != '[') {
            note_damage(c);
            return;
        }
        in->at++;
        if (!(next == '{' ? read_members(c) : read_events(c)))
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

static bool finish(struct chrome *c, struct error *error)
{
    const char *path = c->in->path;
    if (c->json.fault > JSON_BROKEN)
        return error_set(error, "%s: byte %" PRIu64 ": %s", path, input_offset(c->in),
                         json_fault_text(c->json.fault));
    warn_of_damage(c);
    if (profilers_apply(&c->r, &c->trace, error))
        return true;
    if (input_fault(c->in) || c->json.fault == JSON_CUT)
        error_set(error, "%s: %s before its first whole event", path,
                  input_fault(c->in) ? input_fault(c->in) : json_fault_text(JSON_CUT));
    else if (c->damaged)
        error_set(error, "%s: byte %" PRIu64 ": the JSON is damaged, and no event is whole", path,
                  c->first_damage);
    return false;
}

/* Only an execution trace has a use for the id that each op has. */
static int key_beside_dataflow(struct text_span name)
{
    return span_is(name, "Record function id") ? ARG_GROUP_ID : args_key(name);
}

void chrome_init(struct chrome *c, int (*find_arg)(struct text_span name))
{
    c->event_keys.find = args_event_key;
    c->arg_keys.find = find_arg;
    c->event_keys.plain_keys = c->arg_keys.plain_keys = ARG_FIRST_NUMBERED;
}

void chrome_free(struct chrome *c)
{
    buf_free(&c->args.inputs);
    memo_free(&c->op_names);
    vec_free(&c->reads_settings);
    buf_free(&c->unescaped);
    buf_free(&c->thread_key);
    memo_free(&c->thread_ids);
    memo_free(&c->span_keys);
    vec_free(&c->trace.async_edges);
    map_free(&c->trace.process_names);
    details_free(&c->trace.details);
    map_free(&c->trace.tensor_sizes.nodes);
    vec_free(&c->trace.tensor_sizes.bytes);
}

static bool read_trace(struct load *load, struct input *in, struct error *error)
{
    struct chrome *c = xcalloc(1, sizeof *c);
    recording_init(&c->r, &load->builder, in->path);
    c->in = in;
    chrome_init(c, load->execution_trace ? key_beside_dataflow : args_key);
    struct dataflow flow = {0};
    if (load->execution_trace)
        execution_trace_read(c->r.dataflow = &flow, c->r.b, load->execution_trace);
    if (!(c->file_size = load->has_all_cores ? input_file_size(in) : 0))
        input_read_ahead(in);
    read_documents(c);
    bool ok = finish(c, error);
    if (ok && load->execution_trace && !dataflow_connect(&c->r))
        builder_warn(c->r.b, "%s: has none of the ops of %s, so it is of another run",
                     load->execution_trace->path, in->path);
    dataflow_free(&flow);
    recording_free(&c->r);
    chrome_free(c);
    free(c);
    return ok;
}

const struct reader reader_trace_json = {"trace", STAGE_TRACE, score, read_trace};
