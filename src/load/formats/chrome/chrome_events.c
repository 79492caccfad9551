/* The array of a Chrome trace's events, and the damage that it may have. */
#include "base/text.h"
#include "load/formats/chrome/chrome.h"

enum { LOOKAHEAD = 256 };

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

static struct thread *find_thread(struct chrome *c)
{
    struct text_span pid = args_get(&c->args, ARG_PID), tid = args_get(&c->args, ARG_TID);
    struct buf *key = &c->thread_key;
    if (key->n == pid.size + 1 + tid.size && !key->v[pid.size] &&
        !memcmp(key->v, pid.text, pid.size) && !memcmp(key->v + pid.size + 1, tid.text, tid.size))
        return &c->r.threads.v[c->thread - 1];
    key->n = 0;
    buf_add(key, pid.text, pid.size);
    buf_putc(key, '\0');
    buf_add(key, tid.text, tid.size);
    uint32_t id = c->thread = memo_add(&c->thread_ids, key->v, key->n);
    if (id > c->r.threads.n)
        vec_push(&c->r.threads, (struct thread){.pid = recording_text(&c->r, pid),
                                                .tid = recording_text(&c->r, tid)});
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
        *map_at(&c->process_names, args_text(r, &c->args, ARG_PID)) = label;
    else if (span_is(what, "thread_name"))
        find_thread(c)->name = label;
}

static void take_duration(struct chrome *c, char phase, struct moment start)
{
    struct args *args = &c->args;
    struct thread *thread = find_thread(c);
    struct text_span name = args_get(args, ARG_NAME);
    size_t known = details_count(&c->details);
    /* Other ops' concrete inputs vary from call to call, and nothing reads them. */
    if (phase != 'E' && !span_is(name, "aten::conv2d"))
        args->present &= ~args_bit(ARG_CONCRETE_INPUTS);
    if (phase == 'X') {
        struct moment length;
        if (!read_time(args, ARG_DUR, &length))
            length = (struct moment){0};
        details_add_event(&c->details, &thread->events, start,
                          sat_add(sat_mul(length.micros, PICOS_PER_MICRO), length.offset), args);
    } else {
        details_add_event(&c->details, &thread->edges, start, 0, args);
        vec_last(&thread->edges).is_end = phase == 'E';
    }
    if (details_count(&c->details) > known && !(c->escaped & args_bit(ARG_NAME)) &&
        !text_is_clean(name.text, name.size))
        c->json.repairs |= JSON_RAW_BYTES;
}

static void take_event(struct chrome *c)
{
    const struct args *args = &c->args;
    struct text_span letters = args_get(args, ARG_PHASE);
    char phase = (char)(letters.size == 1 ? *letters.text : 0);
    if (c->escaped)
        unescape_values(c);
    bool is_instant = phase == 'i' || phase == 'I';
    bool is_memory = (is_instant || phase == 'X') && args_is_memory(args_get(args, ARG_NAME));
    struct moment start;
    c->r.b->profile->event_count += phase == 'X';
    if (phase == 'M')
        take_metadata(c);
    else if (phase == 'O')
        tf_timeline_note_tensor(&c->r, &c->tensor_sizes, args);
    else if (phase != 'X' && phase != 'B' && phase != 'E' && !is_memory)
        return;
    else if (!read_time(args, ARG_TS, &start))
        chrome_note_damage(c);
    else if (is_memory)
        args_add_memory(&c->r, find_thread(c), start, args);
    else
        take_duration(c, phase, start);
}

void chrome_note_damage(struct chrome *c)
{
    if (!c->damaged++)
        c->first_damage = input_offset(c->in);
}

/* Whether the brace at the input's position opens an object whose first key is an event's. */
static bool at_event(struct input *in)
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
        if (next == '{' && previous != ':' && at_event(in))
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
    chrome_note_damage(c);
    if (find_next_event(c->in))
        return true;
    if (ran_out)
        c->damaged = damaged;
    c->json.fault = ran_out ? JSON_CUT : JSON_FINE;
    return false;
}

bool chrome_read_events(struct chrome *c)
{
    struct input *in = c->in;
    bool wants_comma = false, after_comma = false;
    for (int next; (next = json_peek(in)) >= 0; after_comma = next == ',') {
        struct json_value other;
        c->json.fault = JSON_FINE;
        if (next == ',' || (next == ']' && at_end_of_events(in))) {
            c->json.repairs |= (next == ',' ? !wants_comma : after_comma) ? JSON_COMMAS : 0;
            in->at++;
            if (next == ']')
                return true;
        } else if (next == '{' && json_hold(&c->json, in, parse_event, c)) {
            take_event(c);
        } else if ((next == '[' || next == '"') && json_hold_value(&c->json, in, &other)) {
            chrome_note_damage(c);
        } else if (c->json.fault > JSON_BROKEN || !skip_damage(c)) {
            return false;
        }
        wants_comma = next != ',';
    }
    c->json.fault = JSON_CUT;
    return false;
}
