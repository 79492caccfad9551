/* The part of a profile that a query looks at: which steps, and which rank. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "query/query.h"

struct slice {
    const struct profile *profile;
    uint32_t first_step, end_step; /* ids from the first up to, and without, the end */
    uint32_t skipped_step;         /* 0, or the step that a mean "of the others" leaves out */
    bool mean;
    int32_t rank;          /* an index into profile->ranks, or RANK_ALL */
    int64_t steps;         /* how many steps that makes; at least 1 */
    struct interval range; /* of time, from each rank's start; empty for all of it */
    struct peaks peaks;    /* those that the user gives */

    /* See slice_choose_memory. The pool is NULL until then, or if there is none. */
    const struct pool *pool;
    uint32_t moment;
    str_id device; /* the pool's, if it was asked for by name */
    int64_t at;
};

/* From the numbers that users give (or STEP_MEAN, STEP_ALL, STEP_MEDIAN, RANK_ALL). `others_than`
 * is a step's id to leave out of a mean or median, or 0. The median is the step of median wall
 * time. An error lists what the profile has. */
bool slice_make(struct slice *slice, const struct profile *profile, int64_t step, int64_t rank,
                uint32_t others_than, struct error *error);
bool slice_equal(const struct slice *a, const struct slice *b);

/* Keeps to a range of time, unless that is empty. With no single step named, all steps count whole.
 */
bool slice_narrow(struct slice *slice, struct interval range, int64_t step, struct error *error);
/* The range on a rank's own clock. */
struct interval slice_range_on(const struct slice *slice, uint32_t rank);
/* Leaves of each site's figure what falls in the range. */
void slice_scale_to_range(const struct slice *slice, enum metric metric, enum view view,
                          int64_t *values);

static inline bool slice_has_range(const struct slice *slice)
{
    return slice->range.end > slice->range.start;
}

/* Whether an event of one of the slice's ranks is in its steps, and touches its range. */
bool slice_has_event(const struct slice *slice, uint32_t rank, const struct event *event);

static inline bool slice_has_step(const struct slice *slice, uint32_t step)
{
    return step >= slice->first_step && step < slice->end_step &&
           (!step || step != slice->skipped_step) &&
           !(slice->mean && slice->profile->steps.v[step].is_stub);
}

/* Several recordings of one rank share its number. */
static inline bool slice_has_rank(const struct slice *slice, uint32_t rank)
{
    const struct rank *ranks = slice->profile->ranks.v;
    return slice->rank == RANK_ALL || ranks[slice->rank].number == ranks[rank].number;
}

static inline bool slice_has_set(const struct slice *slice, const struct sample_set *set)
{
    return (set->step == STEP_FIXED || slice_has_step(slice, set->step)) &&
           slice_has_rank(slice, set->rank);
}

/* How many different ranks it adds up. */
size_t slice_rank_count(const struct slice *slice);

/* What sums must be divided by. It is 1 where means round down per site. */
static inline int64_t slice_divisor(const struct slice *slice)
{
    return slice->mean && !slice->profile->conventions.whole_figures ? slice->steps : 1;
}

/* Each site's figure as `view` counts it, yet to be divided. The caller frees the array. */
int64_t *slice_site_values(const struct slice *slice, enum metric metric, enum view view);
/* The same from the samples alone, even of a metric that is derived. */
int64_t *slice_stored_values(const struct slice *slice, enum metric metric, enum view view);
/* On how many of the slice's ranks each site did anything. The caller frees the array. */
uint16_t *slice_site_presence(const struct slice *slice, enum view view, bool with_critical);

/* Every step's true time (see window_time), as a mean of the slice's ranks, by id; -1 for a step
 * that the rank did not take. The caller frees the array. */
picos *slice_walls_by_step(const struct slice *slice);
/* The same by the steps' markers alone: the longest of each. */
picos *slice_markers_by_step(const struct slice *slice);
/* The wall time of each step of the slice, in order, on its rank. The caller frees the array. */
picos *slice_walls(const struct slice *slice, size_t *count);
/* Their mean, or their sum for the whole recording. */
double slice_wall(const struct slice *slice);
/* Appends such as "mean of 8 steps" or "step 5, rank1". */
void slice_describe(const struct slice *slice, struct buf *out);

/* memory.c */

/* Chooses a pool, by a device's name or else the fullest, and a moment of it. `at` is a moment, or
 * AT_PEAK or AT_END of the slice's one step, or else of the whole recording. */
bool slice_choose_memory(struct slice *slice, const char *device, int64_t at, struct error *error);
/* If the slice has a range of time, moves its peak or end into that. */
void slice_seek_in_range(struct slice *slice);
/* Of the slice's ranks, and of the device unless its name is empty. NULL if there is none. */
const struct pool *slice_fullest_pool(const struct slice *slice, const char *device);
/* Appends to an empty list the names of the devices that have a pool. */
void slice_memory_devices(const struct slice *slice, text_vec *names);
/* These append such as "at the peak of step 3", and "6.63 GB on gpu:1 at the peak". */
void slice_describe_moment(const struct slice *slice, struct buf *out);
void slice_describe_memory(const struct slice *slice, struct buf *out);

/* The step in which the moment is sought, or 0 for the whole recording. */
static inline uint32_t slice_memory_step(const struct slice *slice)
{
    return slice->mean || !slice->profile->has_markers ? 0 : slice->first_step;
}

static inline bool slice_same_moment(const struct slice *a, const struct slice *b)
{
    return a->pool == b->pool && a->moment == b->moment;
}
