/* What a trace format hands over: raw events by thread, and what each kind of them means. It knows
 * nothing of nesting, launches or steps. A reader goes through these stages:
 *
 *   recording_init, then threads and their events, in any order
 *   recording_set_clock
 *   a meaning for each number that the events use, and a device for each thread
 *   recording_attribute, then recording_free */
#pragma once

#include "base/text.h"
#include "load/reader.h"

/* A time on the file's own clock. Picoseconds since 1970 do not fit in 64 bits. */
struct moment {
    int64_t micros;
    picos offset;
};

/* It has the size of a struct event, which takes its place, so that memory does not double. */
struct __attribute__((may_alias)) raw_event {
    picos start, length;
    union {
        uint32_t meaning; /* an index in recording.meanings */
        uint32_t note;    /* of an allocation: an index in recording.memory */
        uint32_t flow;    /* an enum flow_kind; the two keys below are the halves of its id */
    };
    /* These are from recording_key, or 0. */
    union {
        uint32_t correlation; /* shared by a call and the device work that it launches */
        uint32_t sequence;    /* shared by a forward op and its backward op */
        uint32_t frame_id;
    };
    union {
        uint32_t group;     /* shared by a step's marker and its events, or an async span's edges */
        uint32_t mark;      /* of a device's wait: the correlation of the call that set its mark */
        uint32_t caller_id; /* a frame's caller's frame_id */
    };
    uint32_t epoch : 24; /* until the clock is set: see clock.c */
    uint32_t is_end : 1; /* of an edge or a flow */
    uint32_t is_repeat : 1;
    /* Its correlation is shared by a host event and the device program that it hands over. */
    uint32_t is_handoff : 1;
};

typedef VEC(struct raw_event) raw_vec;

enum flow_kind {
    FLOW_BACKWARD, /* from a forward op to its backward op */
    FLOW_LAUNCH,   /* from an op to the device's work, where no call and no correlation join them */
};

/* Whose time a piece of GPU work is. */
enum owner {
    OWNER_LAUNCHER, /* the op around its call; with none, it is a row of its own there */
    OWNER_SELF,     /* it is the row `site` */
    OWNER_SITE,     /* it is one kernel of the op `site` */
    OWNER_NODE,     /* the host's op with the name of `site`; with none, as OWNER_SITE */
};

/* What some events have in common. A zeroed one, with a name and a kind, is shown but not counted.
 */
struct meaning {
    /* Their row. SITE_OP counts them as ops or device work, and SITE_HOST_SPAN in the scope view
     * alone. The device, the parent and any place that is 0 follow from where each event lies.
     * A frame whose site has a name is a module. */
    struct site site;
    str_id name;   /* of the events */
    str_id kernel; /* of GPU work that is part of an op */
    uint8_t kind, owner, category, element;
    bool is_backward : 1;
    /* In a file with no markers, the outermost runs of all such are the steps. */
    bool is_iteration : 1;
    bool is_stream_wait : 1; /* it has an awaited_stream */
    bool is_device_step : 1; /* a device's own window of a step that the host marks too */
    bool is_flow : 1;        /* a call that stands for a FLOW_LAUNCH */
    bool is_no_run : 1;      /* it adds nothing to run_count */
    bool is_timed_apart : 1; /* the reader charges its figures, from totals */
    union {
        int64_t step_number;    /* of a marker; if -1, a thread's markers count from 0 */
        str_id awaited_stream;  /* of a device's wait: the tid of the stream that has its mark */
        uint32_t frame;         /* of a frame: an index in recording.frames */
        int64_t forward_thread; /* of a backward op: the framework's own number for that thread */
    };
    /* With a category, these are the work of an op by its formula, and -1 where unknown. */
    int64_t float_ops, bytes;
    uint32_t collective; /* see recording_collective */

    /* The pass keeps here the site that it last made, and where. */
    struct {
        uint32_t site, device, parent, scope, stack, node, owner, part, part_device;
    } last;
};

/* A thread, a stream or a line. One with no device is left out. */
struct thread {
    str_id pid, tid, process, name;
    uint32_t device;
    raw_vec events;
    raw_vec edges; /* beginnings and ends that are yet to be paired */
    raw_vec allocations, flows;
    bool is_async; /* its edges pair by group, and its events do not nest */
};

typedef VEC(struct thread) thread_vec;

/* An allocation, a release, or a request that was refused. */
struct memory_note {
    int64_t size;      /* 0 if a release does not say */
    int64_t requested; /* what counts as its op's bytes */
    int64_t level;     /* its allocator's afterwards, or -1 */
    int64_t reserved, capacity;
    uint64_t address;
    str_id allocator, about;
    enum device_kind kind;
    int32_t accelerator; /* its number */
    bool is_release, is_refusal, reserves_scratch;

    /* The pass fills these in. `run` numbers the runs of outermost ops from 1. */
    uint32_t device, site, step, op_step, run;
    picos time;
};

/* What is known of a collective, from its kernel or from an op around its launch. */
struct collective_note {
    struct exchange exchange;
    uint32_t sequence; /* from recording_key: the same on all members. 0 if not recorded */
    bool has_unknown_peers;
    /* The pass fills these in from the name. */
    bool is_work;
    uint8_t named_kind;
};

struct recording {
    struct builder *b;
    const char *path;
    uint32_t rank, cpu;
    thread_vec threads;
    VEC(struct meaning) meanings;
    VEC(struct frame) frames;
    VEC(struct memory_note) memory;
    VEC(struct collective_note) collectives;
    struct dataflow *dataflow; /* may be NULL; else an op's `group` is its key there */

    /* The profiler's habits. */
    bool repeats_calls;     /* an only child with its parent's name is the same call seen twice */
    bool correlations_rise; /* so work with a lower one than any call's was launched earlier */
    bool is_flat;           /* an op that lies within another is no part of it */
    bool counts_releases;   /* PyTorch's: they give ops their residual, peak and output bytes */
    bool may_end_in_stub;   /* its last marker may have been opened as the loop ended */
    bool frames_name_callers;
    bool records_all_work;   /* so a launch with no work has lost it */
    size_t least_iterations; /* fewer than this are no steps */

    /* What the pass found. */
    size_t first_window;
    size_t host_runs, device_runs;
    bool has_markers, has_code;
    id_vec host_sites; /* where the op of each name last ran on the host */
};

/* Adds the file's rank. */
void recording_init(struct recording *r, struct builder *b, const char *path);
/* For a file of several ranks: drops the threads, adds a rank, and keeps the meanings. */
void recording_next_rank(struct recording *r);
/* For a file that says which rank it is. */
void recording_number_rank(struct recording *r, int64_t number);
void recording_free(struct recording *r);

static inline str_id recording_text(struct recording *r, struct text_span text)
{
    return builder_bytes(r->b, text.text, text.size);
}

/* A meaning's note, which is added if need be. Collectives with telling names need none. */
static inline struct collective_note *recording_collective(struct recording *r, struct meaning *m)
{
    if (!m->collective) {
        vec_push(&r->collectives, (struct collective_note){0});
        m->collective = r->collectives.n;
    }
    return &r->collectives.v[m->collective - 1];
}

/* The device "gpu:N" or "tpu:N". */
uint32_t recording_device(struct recording *r, enum device_kind kind, int64_t number);
/* The scope `parent` extended by the parts of a path, split at each slash outside brackets. */
uint32_t recording_scope(struct recording *r, uint32_t parent, struct text_span path);
/* The place of a frame under `parent`. One with no file goes by its function alone. */
uint32_t recording_stack(struct recording *r, uint32_t parent, const struct frame *frame);

/* The place of the backward ops of a line, or 0 for none. */
uint32_t recording_gradients(struct recording *r, uint32_t line);

/* A file's correlation, sequence number or group as a raw event holds it. */
static inline uint32_t recording_key(int64_t number)
{
    return (uint32_t)number + (uint32_t)((uint64_t)number >> 32) * 0x9e3779b1u + 1;
}

enum { EPOCH_BITS = 40, EPOCH_OF_ZERO = 1 << 23 };

/* Appends an event to one of a thread's lists. */
static inline struct raw_event *recording_add(raw_vec *list, struct moment start, picos length)
{
    int64_t micros = sat_add(start.micros, start.offset / PICOS_PER_MICRO);
    uint64_t wrapped = (uint64_t)start.micros * PICOS_PER_MICRO + (uint64_t)start.offset;
    bool possible = length >= 0 && length <= PICOS_PER_MICRO << EPOCH_BITS;
    vec_push(list, (struct raw_event){.start = (picos)wrapped,
                                      .length = possible ? length : -1,
                                      .epoch = (micros >> EPOCH_BITS) + EPOCH_OF_ZERO});
    return &vec_last(list);
}

/* By start, then the longest first, and otherwise as they were. */
void recording_sort(raw_vec *list);

/* The meaning of an event whose beginning and end each have one. */
typedef uint32_t meaning_join(void *context, uint32_t begin, uint32_t end);

/* Chooses the origin, drops events with stray times, pairs edges, and puts threads in order.
 * Without `join`, a pair has its beginning's meaning. */
void recording_set_clock(struct recording *r, meaning_join *join, void *context);
/* The one pass: gives every event its site and step, charges the sites, and hands the threads to
 * the profile as tracks. False if nothing counts. */
bool recording_attribute(struct recording *r, struct error *error);
/* Says that the file holds nothing to show. Returns false. */
bool recording_is_empty(const struct recording *r, struct error *error);
