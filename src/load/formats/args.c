#include "load/formats/args.h"

#include <ctype.h>

#include "load/formats/collective_args.h"
#include "syntax/json.h"

struct key {
    enum arg arg;
    const char *names[4];
};

static const struct key event_keys[] = {
    {ARG_PHASE, {"ph"}}, {ARG_NAME, {"name"}}, {ARG_CATEGORY, {"cat"}},
    {ARG_PID, {"pid"}},  {ARG_TID, {"tid"}},   {ARG_TS, {"ts"}},
    {ARG_DUR, {"dur"}},  {ARG_ARGS, {"args"}}, {ARG_PAIR, {"id", "id2"}},
};

#define ARG_KEYS(id, ...) {ARG_##id, {__VA_ARGS__}},
static const struct key keys[] = {VARYING_ARGS(ARG_KEYS) LASTING_ARGS(ARG_KEYS)
                                      NUMBERED_ARGS(ARG_KEYS)};

static enum arg find(const struct key *table, size_t count, struct text_span name)
{
    for (size_t i = 0; name.size && i < count; i++)
        for (const char *const *known = table[i].names; *known; known++)
            if (**known == *name.text && span_is(name, *known))
                return table[i].arg;
    return ARG_UNKNOWN;
}

int args_event_key(struct text_span name)
{
    return find(event_keys, COUNT_OF(event_keys), name);
}

int args_key(struct text_span name)
{
    if (collective_args_key(name) >= 0)
        return ARG_COLLECTIVE + ARG_COUNT * collective_args_key(name);
    int number = 0, scale = 1;
    for (; name.size && scale < 1000000 && isdigit((uint8_t)name.text[name.size - 1]); scale *= 10)
        number += scale * (name.text[--name.size] - '0');
    int arg = find(keys, COUNT_OF(keys), name);
    return (arg >= ARG_FIRST_NUMBERED) == (scale > 1) ? arg + ARG_COUNT * number : ARG_UNKNOWN;
}

void args_add(struct args *args, int key, struct text_span value)
{
    enum arg arg = key % ARG_COUNT;
    if (arg == ARG_INPUTS) {
        if (!args_has(args, arg))
            args->inputs.n = 0;
        buf_add(&args->inputs, value.text, value.size);
        buf_putc(&args->inputs, '\n');
        value = (struct text_span){args->inputs.v, args->inputs.n};
    } else if (arg == ARG_COLLECTIVE) {
        size_t held = args_get(args, arg).size, size = MIN(value.size, UINT8_MAX);
        if (held + 2 + size > sizeof args->collective)
            return;
        args->collective[held] = (char)(key / ARG_COUNT);
        args->collective[held + 1] = (char)size;
        memcpy(args->collective + held + 2, value.text, size);
        value = (struct text_span){args->collective, held + 2 + size};
    } else if (arg == ARG_LEVEL) {
        if (!args_tf_op_colon(value) || (args_has(args, arg) && key < args->level))
            return;
        args->level = key;
    }
    args_set(args, arg, value);
}

int64_t args_number(const struct args *args, enum arg arg, int64_t otherwise)
{
    int64_t whole;
    int32_t fraction;
    bool valid = args_has(args, arg) && json_decimal(args->values[arg], &whole, &fraction);
    return valid ? whole : otherwise;
}

/* A detail is a run of values, each after this header and before a NUL. */
struct __attribute__((packed)) header {
    uint8_t arg;
    uint32_t size;
};

uint32_t details_save(struct details *details, const struct args *args)
{
    size_t size = 0;
    vec_reserve(&details->scratch, 1);
    for (uint64_t left = args->present & -args_bit(ARG_FIRST_OF_DETAIL); left; left &= left - 1) {
        struct header header = {.arg = __builtin_ctzll(left)};
        struct text_span value = args->values[header.arg];
        header.size = value.size;
        vec_reserve(&details->scratch, size + sizeof header + value.size + 1);
        char *to = details->scratch.v + size;
        memcpy(to, &header, sizeof header);
        memcpy(to + sizeof header, value.text, value.size);
        to[sizeof header + value.size] = '\0';
        size += sizeof header + value.size + 1;
    }
    return memo_add(&details->memo, details->scratch.v, size);
}

void details_load(const struct details *details, uint32_t detail, struct args *args)
{
    struct text_span run = memo_item(&details->memo, detail);
    args->present = 0;
    for (const char *at = run.text, *end = at + run.size; at < end;) {
        struct header header;
        memcpy(&header, at, sizeof header);
        args_set(args, header.arg, (struct text_span){at + sizeof header, header.size});
        at += sizeof header + header.size + 1;
    }
}

uint32_t details_join(void *details, uint32_t begin, uint32_t end)
{
    struct args args = {0}, own = {0};
    details_load(details, end, &args);
    args.present &= ~(args_bit(ARG_NAME) | args_bit(ARG_CATEGORY));
    if (!args.present)
        return begin;
    details_load(details, begin, &own);
    for (int arg = 0; arg < ARG_COUNT; arg++)
        if (args_has(&own, arg) && !args_has(&args, arg))
            args_set(&args, arg, own.values[arg]);
    return details_save(details, &args);
}

void details_add_event(struct details *details, raw_vec *list, struct moment start, picos length,
                       const struct args *args)
{
    struct raw_event *event = recording_add(list, start, length);
    event->meaning = details_save(details, args);
    if (args_has(args, ARG_GROUP_ID))
        event->group = recording_key(args_number(args, ARG_GROUP_ID, 0));
    enum arg key = args_has(args, ARG_SEQUENCE) ? ARG_SEQUENCE : ARG_CORRELATION;
    int64_t number = args_number(args, key, -1);
    event->correlation = number < 0 ? 0 : recording_key(number);
}

void details_free(struct details *details)
{
    memo_free(&details->memo);
    vec_free(&details->scratch);
}

bool args_is_memory(struct text_span name)
{
    return span_is(name, "[memory]") || span_is(name, "[OutOfMemory]") ||
           span_is(name, "MemoryAllocation") || span_is(name, "MemoryDeallocation");
}

/* TensorFlow's allocator for the first GPU is GPU_0_bfc. The others hold the host's memory. */
static bool is_gpu_allocator(struct text_span name, int64_t *number)
{
    int32_t fraction;
    const char *end = name.size > 4 ? memchr(name.text + 4, '_', name.size - 4) : NULL;
    return end && !memcmp(name.text, "GPU_", 4) &&
           json_decimal(span_between(name.text + 4, end), number, &fraction);
}

static int64_t size_of(const struct args *args, enum arg arg)
{
    int64_t size = args_number(args, arg, 0);
    return MAX(size, 0);
}

/* An XSpace names a block's shape and op, but writes "(null)" for one that it does not know. */
static str_id describe_block(struct recording *r, const struct args *args)
{
    struct buf text = {0};
    for (enum arg arg = ARG_INPUT_SHAPES; arg; arg = arg == ARG_TF_OP ? ARG_UNKNOWN : ARG_TF_OP) {
        struct text_span value = args_get(args, arg);
        if (value.size && !span_is(value, "(null)"))
            buf_printf(&text, "%s%.*s", text.n ? " of " : "", (int)value.size, value.text);
    }
    str_id id = text.n ? builder_bytes(r->b, text.v, text.n) : 0;
    buf_free(&text);
    return id;
}

/* What its allocator reserves is scratch space for programs, and so part of the level. */
static void read_xla_memory(struct recording *r, const struct args *args, struct memory_note *note,
                            int64_t *number)
{
    note->is_release = span_is(args_get(args, ARG_NAME), "MemoryDeallocation");
    note->requested = size_of(args, ARG_REQUESTED_BYTES);
    note->size = args_has(args, ARG_MEMORY_BYTES) ? note->size : note->requested;
    note->about = note->is_release ? 0 : describe_block(r, args);
    if (args_has(args, ARG_TPU_INDEX))
        note->kind = DEVICE_TPU;
    else if (is_gpu_allocator(args_get(args, ARG_ALLOCATOR), number))
        note->kind = DEVICE_GPU;
    else
        note->allocator = args_text(r, args, ARG_ALLOCATOR);
    note->reserves_scratch = true;
    if (note->level >= 0)
        note->level = sat_add(note->level, note->reserved);
    if (note->kind != DEVICE_CPU && note->level >= 0 && args_has(args, ARG_MEMORY_AVAILABLE))
        note->capacity = sat_add(note->level, size_of(args, ARG_MEMORY_AVAILABLE));
}

void args_add_memory(struct recording *r, struct thread *thread, struct moment time,
                     const struct args *args)
{
    int64_t bytes = args_number(args, ARG_MEMORY_BYTES, 0);
    struct memory_note note = {.size = MAX(bytes, sat_sub(0, bytes)),
                               .requested = MAX(bytes, 0),
                               .level = args_number(args, ARG_MEMORY_LEVEL, -1),
                               .reserved = size_of(args, ARG_MEMORY_RESERVED),
                               .address = args_number(args, ARG_MEMORY_ADDRESS, 0),
                               .is_release = bytes < 0,
                               .is_refusal = span_is(args_get(args, ARG_NAME), "[OutOfMemory]")};
    int64_t number = args_number(args, ARG_TPU_INDEX, args_number(args, ARG_MEMORY_DEVICE_ID, 0));
    if (args_has(args, ARG_TPU_INDEX) || args_has(args, ARG_REQUESTED_BYTES))
        read_xla_memory(r, args, &note, &number);
    else if (args_number(args, ARG_MEMORY_DEVICE_TYPE, 0))
        note.kind = DEVICE_GPU;
    note.accelerator = CLAMP(number, 0, INT32_MAX);
    recording_add(&thread->allocations, time, 0)->note = r->memory.n;
    vec_push(&r->memory, note);
}

/* Bytes above ASCII are letters of some script. */
static bool is_word(char c)
{
    return isalnum((uint8_t)c) || c == '_' || c & 0x80;
}

const char *args_tf_op_colon(struct text_span text)
{
    const char *at = text.text, *end = at + text.size;
    if (at == end || !(is_word(*at) || *at == '.'))
        return NULL;
    while (at < end && (is_word(*at) || *at == '.' || *at == '/' || *at == '>' || *at == '-'))
        at++;
    const char *colon = at++;
    if (at >= end || *colon != ':' || !((*at >= 'A' && *at <= 'Z') || *at == '_'))
        return NULL;
    while (at < end && is_word(*at))
        at++;
    return at == end ? colon : NULL;
}
