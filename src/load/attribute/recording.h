/* One file's events, by thread, before they are given a meaning. A reader of some syntax fills this
 * in, settles it, and hands it to the rules of a profiler: kineto.h, tf_timeline.h or xla/xspace.h.
 */
#pragma once

#include "load/attribute/args.h"
#include "load/reader.h"

/* A time on the file's own clock. Picoseconds since 1970 do not fit in 64 bits. */
struct moment {
    int64_t micros;
    picos offset;
};

/* Until the rules have been applied, an event's `site` is its detail (see recording_detail), and
 * its `link` is its sequence number or correlation (see recording_link). */
struct thread {
    str_id pid, tid, process, name;
    uint32_t device;
    event_vec events;
    event_vec edges;    /* beginnings and ends that are yet to be paired */
    event_vec instants; /* `site` is an index in recording.memory */
};

struct memory_note {
    int64_t bytes, level;
    uint64_t address;
    int32_t accelerator; /* its number; -1 for the host's memory */
    bool on_tpu;
};

struct grouped_detail {
    uint32_t detail, group;
};

/* From `start` until the next of these, events are in `step`. */
struct step_span {
    picos start;
    uint32_t step;
};

struct recording {
    struct builder *b;
    const char *path;
    uint32_t rank, cpu;
    VEC(struct thread) threads;
    struct details details;
    VEC(struct grouped_detail) grouped;
    struct map groups; /* numbers the values of group_id from 1 */
    VEC(struct memory_note) memory;
    struct map holders; /* the site that allocated each address */

    uint64_t bad_lengths, strays;

    size_t first_track, first_window;
    VEC(struct step_span) steps;
    size_t last_span;
    bool has_markers;
    unsigned counted_kinds; /* a bit for each kind of event that the op view counts */
};

/* Adds the file's rank. */
void recording_init(struct recording *r, struct builder *b, const char *path);
void recording_free(struct recording *r);

static inline str_id recording_text(struct recording *r, struct text_span text)
{
    return builder_bytes(r->b, text.text, text.size);
}

static inline str_id recording_arg(struct recording *r, const struct args *args, enum arg arg)
{
    return recording_text(r, args_get(args, arg));
}

/* The device "gpu:N" or "tpu:N". */
uint32_t recording_device(struct recording *r, enum device_kind kind, int64_t number);
/* The scope `parent` extended by the parts of a path, split at each slash outside brackets. */
uint32_t recording_scope(struct recording *r, uint32_t parent, struct text_span path);

/* Reading. */

static inline uint32_t recording_link(int64_t number)
{
    return (uint32_t)number + (uint32_t)((uint64_t)number >> 32) * 0x9e3779b1u + 1;
}

/* What stands for a detail in an event that also has a group_id. */
uint32_t recording_grouped(struct recording *r, uint32_t detail, int64_t group_id);

#define RECORDING_GROUPED BIT(31)

/* An event's detail, and its group or 0. */
static inline struct grouped_detail recording_detail(const struct recording *r,
                                                     const struct event *event)
{
    return event->site & RECORDING_GROUPED ? r->grouped.v[event->site & ~RECORDING_GROUPED]
                                           : (struct grouped_detail){.detail = event->site};
}

/* Until it is settled, an event keeps its era in `step`: see settle.c. */
enum { ERA_BITS = 40, ERA_OF_ZERO = 1 << 23 };

/* Appends an event to one of a thread's lists. */
static inline struct event *recording_add(event_vec *list, struct moment start, picos length)
{
    int64_t micros = sat_add(start.micros, start.offset / PICOS_PER_MICRO);
    uint64_t wrapped = (uint64_t)start.micros * PICOS_PER_MICRO + (uint64_t)start.offset;
    bool possible = length >= 0 && length <= PICOS_PER_MICRO << ERA_BITS;
    vec_push(list, (struct event){.start = (picos)wrapped,
                                  .length = possible ? length : -1,
                                  .step = (micros >> ERA_BITS) + ERA_OF_ZERO});
    return &vec_last(list);
}

/* Adds an event that the arguments describe, but for its time. */
void recording_add_args(struct recording *r, event_vec *list, struct moment start, picos length,
                        const struct args *args);
/* Chooses the origin, drops events with stray times, pairs edges, and sorts threads and events. */
void recording_settle(struct recording *r);

/* Applying rules. */

/* Moves each thread that has events and a device to a track, in order from r->first_track, and
 * leaves only those threads. */
void recording_publish(struct recording *r);

static inline event_vec *recording_events(const struct recording *r, size_t thread)
{
    return &r->b->profile->tracks.v[r->first_track + thread].events;
}

/* Says that the file holds nothing to show. Returns false. */
bool recording_is_empty(const struct recording *r, struct error *error);

/* Steps: steps.c. */

/* Returns the marker's step. */
uint32_t steps_mark(struct recording *r, int64_t number, const struct event *marker);
/* Call after the last marker, once the events are published with their kinds. */
void steps_index(struct recording *r);
uint32_t steps_search(struct recording *r, picos time);

/* The step at a time, or 0. */
static inline uint32_t steps_at(struct recording *r, picos time)
{
    const struct step_span *span = &r->steps.v[r->last_span];
    return time >= span[0].start && time < span[1].start ? span->step : steps_search(r, time);
}

/* Memory: memory.c. */

bool memory_is_event(struct text_span name);
void memory_add(struct recording *r, struct thread *thread, struct moment time,
                const struct args *args);
/* Enters an instant in its device's pool, and returns its bytes. `site` is what was running. */
int64_t memory_account(struct recording *r, const struct event *instant, uint32_t site);
