#include "load/formats/collective_args.h"

#include <ctype.h>

#include "model/collectives.h"
#include "model/shapes.h"

enum { NAME, IN_COUNT, OUT_COUNT, TYPE, SIZE, GROUP, GROUP_ID, PURPOSE, RANKS, SEQUENCE, KEYS };

int collective_args_key(struct text_span name)
{
    static const char *const keys[KEYS] = {"Collective name",     "In msg nelems",
                                           "Out msg nelems",      "dtype",
                                           "Group size",          "Process Group Name",
                                           "Process Group ID",    "Process Group Description",
                                           "Process Group Ranks", "Seq"};
    for (int key = 0; key < KEYS; key++)
        if (span_is(name, keys[key]))
            return key;
    return -1;
}

void collective_args_read(struct recording *r, const struct args *args, struct meaning *m)
{
    if (!args_has(args, ARG_COLLECTIVE))
        return;
    char values[KEYS][UINT8_MAX + 1] = {0};
    struct text_span packed = args_get(args, ARG_COLLECTIVE);
    for (const uint8_t *at = (const uint8_t *)packed.text, *end = at + packed.size; at < end;
         at += 2 + at[1])
        memcpy(values[at[0]], at + 2, at[1]);
    if (!*values[NAME])
        return;
    int64_t numbers[KEYS];
    for (int key = 0; key < KEYS; key++)
        if (!text_to_int(values[key], &numbers[key]) || numbers[key] < 0)
            numbers[key] = 0;
    /* Older versions number a group on each rank apart, so its members tell it better. */
    const char *group = values[*values[GROUP] ? GROUP : *values[RANKS] ? RANKS : GROUP_ID];
    struct exchange exchange = {
        .bytes =
            sat_mul(MAX(numbers[IN_COUNT], numbers[OUT_COUNT]), element_bits(values[TYPE])) / 8,
        .group = builder_text(r->b, group),
        .purpose = strcmp(values[PURPOSE], "undefined") ? builder_text(r->b, values[PURPOSE]) : 0,
        .members = MIN(numbers[SIZE], UINT32_MAX),
        .kind = collective_kind_of(values[NAME])};
    struct collective_note *note = recording_collective(r, m);
    note->exchange = exchange;
    note->sequence = isdigit((uint8_t)*values[SEQUENCE]) ? recording_key(numbers[SEQUENCE]) : 0;
}

/* Adds up the tensors, each as "f32[8,16]", in a stretch of text that a NUL follows somewhere. */
static int64_t tensor_bytes(const char *text, const char *end)
{
    int64_t sum = 0;
    for (const char *at = text; (at = memchr(at, '[', end - at)); at++) {
        const char *start = at;
        while (start > text && isalnum((uint8_t)start[-1]))
            start--;
        char *type = xstrndup(start, at - start);
        int64_t bits = element_bits(type);
        free(type);
        for (char *next = (char *)at; isdigit((uint8_t)next[1]) && (next == at || *next == ',');)
            bits = sat_mul(bits, strtoll(next + 1, &next, 10));
        sum = sat_add(sum, bits / 8);
    }
    return sum;
}

/* Groups are written as "{{0,1},{2,3}}", or as "[2,2]<=[4]": how many, and of what size. */
static void read_replica_groups(const char *text, struct collective_note *note)
{
    char *rest;
    if (*text == '[') {
        note->has_unknown_peers = strtol(text + 1, &rest, 10) > 1;
        note->exchange.members = *rest == ',' ? strtoul(rest + 1, NULL, 10) : 0;
    } else if (text_starts(text, "{{")) {
        for (note->exchange.members = 1; *text && *text != '}'; text++)
            note->exchange.members += *text == ',';
        note->has_unknown_peers = text_starts(text, "},{");
    }
}

/* The halves of an asynchronous collective are left out, since neither lasts as long as it does. */
void collective_args_read_hlo(struct recording *r, const char *type, struct text_span text,
                              struct meaning *m)
{
    static const char *const opcodes[] = {" all-reduce(", " all-gather(", " reduce-scatter(",
                                          " all-to-all(", " collective-permute("};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
        const char *call = span_find(text, opcodes[i]);
        if (!call && (strlen(type) != strlen(opcodes[i]) - 2 || !text_starts(opcodes[i] + 1, type)))
            continue;
        struct collective_note *note = recording_collective(r, m);
        note->exchange.kind = collective_kind_of(opcodes[i]);
        /* Which devices make up a group is known only if all of them do. */
        note->has_unknown_peers = true;
        const char *groups = call ? strstr(call, "replica_groups=") : NULL;
        if (groups) {
            note->has_unknown_peers = false;
            read_replica_groups(strchr(groups, '=') + 1, note);
        }
        const char *after = call ? strstr(call, "), ") : NULL;
        if (after)
            note->exchange.bytes = MAX(tensor_bytes(text.text, call), tensor_bytes(call, after));
        return;
    }
}
