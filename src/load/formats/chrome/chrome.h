/* A Chrome trace that is being read: chrome.c, and chrome_split.c for its other threads. */
#pragma once

#include "load/formats/chrome/profilers.h"
#include "model/formulas.h"
#include "syntax/json.h"

struct chrome {
    struct recording r;
    struct input *in;
    struct json json;
    struct json_keys event_keys, arg_keys;
    struct args args; /* of the event being read */
    uint64_t escaped; /* those of its values that hold escapes */
    struct buf unescaped;
    struct buf thread_key;  /* the last event's pid and tid */
    uint32_t thread;        /* and their number in `thread_ids` */
    struct memo thread_ids; /* 1 + the index of each pid and tid's thread */
    struct chrome_trace trace;
    uint64_t sieve[SIEVE_LETTERS];
    struct memo op_names;
    VEC(bool) reads_settings;       /* for each of those */
    uint64_t damaged, first_damage; /* how many events were skipped, and the first one's offset */
    struct memo span_keys; /* the categories, ids and names by which asynchronous edges pair */
    bool is_lines;
    bool wants_comma, after_comma; /* where it is in an array of events */
    uint64_t file_size;            /* 0 unless other threads may help to parse */
};

/* Sets how keys are found, in a zeroed reader. */
void chrome_init(struct chrome *c, int (*find_arg)(struct text_span name));
/* Frees all but its recording. */
void chrome_free(struct chrome *c);

/* Whether the brace at the input's position opens an object whose first key is an event's. */
bool chrome_at_event(struct input *in);
/* Consumes an event, and sets c->args. False, with c->json.fault, if it is damaged. */
bool chrome_parse_event(struct chrome *c);
/* Adds to the trace the event that c->args describe. */
void chrome_take_event(struct chrome *c);

enum chrome_use {
    CHROME_NOTHING,
    CHROME_COMPLETE, /* it has a length, and is for chrome_add_complete */
    CHROME_UNTIMED,  /* which may be damage, and so must be taken where it lies in the input */
    CHROME_OTHER,
};

enum chrome_use chrome_use_of(const struct args *args);
/* False if it has no time. It touches nothing but `list` and the reader's own details. */
bool chrome_add_complete(struct chrome *c, raw_vec *list);
/* The number in c->thread_ids of the event's pid and tid, which a NUL parts. */
uint32_t chrome_thread_number(struct chrome *c);
struct thread *chrome_find_thread(struct chrome *c);

enum chrome_stop {
    CHROME_AT_LIMIT,
    CHROME_CLOSED, /* by its bracket */
    CHROME_FAILED, /* with c->json.fault: the input ended first, or is past a limit */
};

/* Reads on in an array of events, up to the first that starts at or after an offset. */
enum chrome_stop chrome_read_until(struct chrome *c, uint64_t limit);
/* chrome_split.c: reads the rest of the array, on all cores if the input is a plain file. */
enum chrome_stop chrome_read_split(struct chrome *c);
