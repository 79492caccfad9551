/* What every user of events needs: their order, their nesting and the time they cover. */
#pragma once

#include "base/heap.h"
#include "model/profile.h"

/* By start, then the longest first, and otherwise as they were. This may move the vector. */
void events_sort(event_vec *events);
/* The index of the track's first event that starts at or after `time`. */
size_t events_from(const struct track *track, picos time);

/* As profile_event, but quicker when the event is on *track, which may be NULL at first. */
static inline const struct event *events_find(const struct profile *profile, uint32_t id,
                                              const struct track **track)
{
    bool is_there = *track && id - (*track)->first_id < (*track)->events.n;
    return is_there ? &(*track)->events.v[id - (*track)->first_id]
                    : profile_event(profile, id, track);
}

/* The nesting rule, for events taken in order: an open event is the parent of a later one only if
 * it holds all of it. One that merely overlaps is a sibling. */
static inline bool event_holds(const struct event *outer, const struct event *inner)
{
    return event_end(outer) > inner->start && event_end(outer) >= event_end(inner);
}

struct interval {
    picos start, end;
};

/* The lower median, or 0 of none. It sorts the times. */
picos times_median(picos *times, size_t count);
/* For each of one rank's windows, the time up to which its step holds the run. That is the next
 * one's start, but not across a long pause, as between epochs. The caller frees the array. */
picos *windows_reach(const struct profile *profile, const struct window *windows, size_t count);

typedef bool (*event_filter)(const struct event *event, const void *context);

struct sweep_cursor {
    const struct event *at, *end;
};

/* Walks the union of the chosen events of several tracks, so that overlap counts once. */
struct sweep {
    VEC(struct sweep_cursor) cursors;
    heap next;
    event_filter wanted;
    const void *context;
};

void sweep_start(struct sweep *sweep, const struct profile *profile, const uint32_t *tracks,
                 size_t count, event_filter wanted, const void *context);
void sweep_add(struct sweep *sweep, const struct track *track);
/* The next stretch of covered time. After the last, it frees the sweep and returns false. */
bool sweep_next(struct sweep *sweep, struct interval *covered);
void sweep_free(struct sweep *sweep);
