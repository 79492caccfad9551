/* The state that the parts of the attribution pass share. */
#pragma once

#include "load/attribute/recording.h"

/* From `start` until the next of these, events are in `step`. */
struct step_span {
    picos start;
    uint32_t step;
};

/* What lies around a counted call: where the work that it launches belongs. */
struct launcher {
    uint32_t site; /* the innermost op, annotation or marker */
    uint32_t scope;
    bool in_op;
};

/* Where the last forward op with some sequence number ran. */
struct forward {
    uint32_t layer, stack;
};

/* An event whose meaning has a collective's note. */
struct collective_mark {
    const struct track *track;
    const struct event *event;
    uint32_t id, note;
};

struct marker {
    const struct walker *walker;
    picos start, end;
    int64_t number;
    uint32_t place; /* among those of its track */
    uint32_t group;
    bool is_device_step;
};

typedef VEC(struct marker) marker_vec;
typedef VEC(struct window) window_vec;

/* A run of an op that has a formula. */
struct worker {
    uint32_t meaning, outer; /* the innermost such run around it, or 0 */
    uint32_t site;
    uint32_t step : 24;
    uint32_t is_wrapper : 1; /* an op of its family lies inside, and is counted in its place */
};

/* A device event, and the counted op that it belongs to. */
struct launched {
    uint32_t worker, event;
};

/* A device's program that the host handed over. */
struct program {
    picos start;
    uint32_t device, key;
};

/* A call that waits, or has a stream wait, for a mark that another call set in a stream. */
struct stream_wait {
    uint32_t call, mark, device;
    str_id stream;
};

struct pass {
    struct recording *r;
    struct builder *b;
    bool by_frames; /* whether Python frames make the code view, as no op has a stack */
    bool has_modules, has_spans, has_sequences;
    uint32_t no_stack;  /* 0 if the code view is empty */
    unsigned run_views; /* where an op's runs count: in a view of frames, a run is a frame's call */

    marker_vec markers, iterations;
    struct map producers;         /* the id of the host event with each key */
    VEC(struct program) programs; /* by device, then start */
    VEC(struct stream_wait) stream_waits;
    VEC(struct step_span) spans;
    size_t last_span;
    uint32_t spans_device;  /* whose own windows they are, or 0 */
    struct map group_steps; /* the step of each group's marker */
    bool by_group;          /* whether an op's group says its step, rather than its time */
    uint32_t last_group, last_group_step;

    /* Correlations come in runs, so the id of each one's call is kept in pages. */
    struct map call_pages;
    id_vec calls, call_workers; /* the second is shorter if the later calls have no worker */
    uint32_t page_key, page, first_correlation;
    const struct track *call_track; /* that of the last call that was looked up */
    VEC(struct launcher) launchers; /* for each call's site */
    int64_t unclaimed_work; /* how much has no correlation, so that its launch is not known */

    VEC(struct collective_mark) marks; /* in order of id */

    VEC(struct worker) workers;
    VEC(struct launched) launched;

    struct map frame_sites, grafts, sequences;
    VEC(struct forward) forwards; /* for each entry of `sequences` */
    VEC(picos) run_ends;          /* of the outermost ops, if allocations were recorded */
};

/* An open event. Its fields from `scope` on are handed down to its children. */
struct nested {
    picos end, self;
    uint32_t site, step;
    unsigned views; /* where its own time counts */

    uint32_t scope;  /* the path that its children's names extend */
    uint32_t layer;  /* that path down to its last annotation or module */
    uint32_t caller; /* the innermost site or path that is not a runtime call's */
    uint32_t stack;  /* its place in the code view */
    uint32_t run;    /* the outermost op around it: an index in run_ends, plus 1 */
    uint32_t worker; /* the innermost op that has a formula */
    bool in_op, in_backward;
};

/* The open events of one thread. As each closes, its site is charged its own time: its length less
 * its children's, and never below 0. */
struct nest {
    enum metric metric;
    VEC(struct nested) open; /* the first never closes, and stands for no event */
};

/* Goes along one track. Its events nest in three ways at once: ops alone for the op view, ops with
 * modules and spans for the scope view, and frames alone for the code view. */
struct walker {
    struct track *track;
    uint32_t device;
    enum device_kind on;
    str_id tid;
    const raw_vec *allocations;
    size_t next, next_allocation;
    struct nest ops, scopes, frames;
    size_t next_frame;  /* frames that start with an op are opened ahead of it */
    id_vec frame_sites; /* of those, from `frames_taken` on */
    size_t frames_taken;
};

static inline struct raw_event *walker_raw(const struct walker *w, size_t index)
{
    return (struct raw_event *)&w->track->events.v[index];
}

/* edges.c */

struct lone_edges {
    size_t beginnings, ends;
};

/* A beginning with no end lasts until the last event ends. An end with no beginning is dropped. */
struct lone_edges edges_pair(struct recording *r, meaning_join *join, void *context);

/* links.c: call while the threads still hold their events. */
void links_follow(struct recording *r);

/* lost.c: call after the walk. */
void lost_kernels_warn(const struct pass *pass);

/* markers.c */

/* For each marker, iteration and device's step, in the order of its track. */
void markers_note(struct pass *p, const struct walker *w, const struct raw_event *raw);
/* Gives the profile its steps and their windows. */
void markers_make_steps(struct pass *p);
/* Adds the device's own windows of the host's steps, in order. False if it has none. */
bool markers_of_device(const struct pass *p, uint32_t device, window_vec *windows);
/* Call when every event has its step. */
void markers_find_stub(const struct pass *p);

/* steps.c */

/* Call after markers_make_steps. A file with no markers has one step, from `start` to `end`. */
void steps_index(struct pass *p, picos start, picos end);
/* Goes by the device's own windows from here on, or by the host's if it has none. */
void steps_follow_device(struct pass *p, uint32_t device);
uint32_t steps_search(struct pass *p, picos time);

/* The step at a time, or 0. */
static inline uint32_t steps_at(struct pass *p, picos time)
{
    const struct step_span *span = &p->spans.v[p->last_span];
    return time >= span[0].start && time < span[1].start ? span->step : steps_search(p, time);
}

static inline uint32_t steps_of(struct pass *p, const struct raw_event *raw, bool is_op)
{
    if (!p->by_group || !(is_op || raw->group))
        return steps_at(p, raw->start);
    if (raw->group != p->last_group)
        p->last_group_step = map_get(&p->group_steps, p->last_group = raw->group);
    return p->last_group_step;
}

/* collectives.c */

/* The first is called while the events are raw, and the second once they are not. */
void collectives_mark(struct pass *p, const struct walker *walkers, size_t count);
void collectives_record(struct pass *p);

/* memory.c */

/* Call when the walks are over. */
void memory_attribute(struct pass *p);

/* work.c */

/* Notes a run of an op that has a formula, inside the worker `outer`, and returns it as a worker.
 */
uint32_t work_open(struct pass *p, uint32_t outer, uint32_t meaning, const struct event *event);
/* Notes a device event that was launched inside a worker, once the host has been walked. False if
 * it belongs to no op whose work is known. */
bool work_launched(struct pass *p, uint32_t worker, uint32_t event);
/* Charges the work, and frees what the two above kept. */
void work_finish(struct pass *p);

/* awaits.c */

void awaits_note_handoff(struct pass *p, const struct walker *w, const struct raw_event *raw,
                         uint32_t id);
/* The step in which the host handed over a device's first program of a stretch, or 0. */
uint32_t awaits_step_of_program(const struct pass *p, uint32_t device, picos start, picos end);
/* Call once every track is walked. */
void awaits_resolve(struct pass *p, const struct walker *walkers, size_t count);

/* repeats.c */

/* Makes what the user names the iterations, before the survey. */
void repeats_choose(struct recording *r);
/* Finds what could mark steps, once the events have their sites. */
void repeats_suggest(struct recording *r);

/* walk.c */

/* Turns the walker's raw events into events, up to and including a time. Returns when the next is
 * due, or INT64_MAX. */
picos walk_until(struct pass *p, struct walker *w, picos limit);
void walk_finish(struct pass *p, struct walker *w);
