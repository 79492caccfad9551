/* The timeline's index: events laid out in rows where none overlap. Each lookup is a binary search,
 * whatever the number of events. */
#pragma once

#include <stdatomic.h>

#include "analysis/memory.h"

/* A track's events, or its Python frames, which would otherwise push its ops out of sight. */
struct lane {
    const struct track *track;
    bool python;
    VEC(id_vec) levels; /* indexes into the track's events, in order of time */
};

struct lanes {
    VEC(struct lane) lanes; /* accelerators first, then the threads that did the most work */
    VEC(struct gauge) gauges;
};

struct lanes *lanes_build(const struct profile *profile, const atomic_bool *cancel);
void lanes_free(struct lanes *lanes);

static inline const struct event *lane_event(const struct lane *lane, size_t level, size_t index)
{
    return &lane->track->events.v[lane->levels.v[level].v[index]];
}

/* The index in the level of the first event that ends after `time` or starts at it. */
size_t lane_find(const struct lane *lane, size_t level, picos time);
