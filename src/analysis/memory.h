/* How much of a device's memory is in use at any moment, and who holds it. */
#pragma once

#include "model/events.h"

/* In place of a moment. */
enum { AT_PEAK = -1, AT_END = -2, AT_SAME = -3 };

/* The moments after some allocations in a row that are of one step. */
struct step_moments {
    uint32_t step, first, last;
};

struct gauge {
    const struct pool *pool;
    size_t moments;
    int64_t *peaks; /* a tree of maxima, whose leaves are the levels at each moment */
    VEC(struct step_moments) steps;
    id_vec step_ends;      /* moments, in order */
    int64_t capacity;      /* 0 if unknown */
    int64_t most_reserved; /* by an allocator that caches; else 0 */
};

const struct gauge *gauge_of(const struct profile *profile, const struct pool *pool);

static inline int64_t gauge_level(const struct gauge *gauge, uint32_t moment)
{
    return gauge->peaks[gauge->moments + moment];
}

static inline int64_t gauge_highest(const struct gauge *gauge)
{
    return gauge->peaks[1];
}

static inline int64_t gauge_reserved(const struct gauge *gauge, uint32_t moment)
{
    return moment ? gauge->pool->allocations.v[moment - 1].reserved : gauge->pool->start_reserved;
}

/* The step of the allocation that led to a moment, or 0. */
static inline uint32_t gauge_step(const struct gauge *gauge, uint32_t moment)
{
    return moment ? gauge->pool->allocations.v[moment - 1].step : 0;
}

/* The moment after all that happened before a time. */
uint32_t gauge_moment_at(const struct gauge *gauge, picos time);
/* The first moment of the highest level from `first` to `last`. */
uint32_t gauge_peak_between(const struct gauge *gauge, uint32_t first, uint32_t last);
/* The most in use at any time of the stretch. */
int64_t gauge_peak(const struct gauge *gauge, struct interval stretch);
/* AT_PEAK or AT_END, of a step, or for step 0 of the whole recording. MOMENT_NEVER if the step has
 * no allocations. */
uint32_t gauge_seek(const struct gauge *gauge, int64_t at, uint32_t step);

/* Puts in a zeroed array the bytes that each site holds at the moment. They add up to the level. */
void memory_holders(const struct profile *profile, const struct pool *pool, uint32_t moment,
                    int64_t *bytes);
/* An accelerator's memory matters more than the host's, and a fuller one's more than another's. */
bool memory_matters_more(const struct profile *profile, const struct pool *pool,
                         const struct pool *other);
/* "gpu:0", whatever the framework calls it. The caller frees the name. */
char *memory_device_name(const struct profile *profile, const struct pool *pool);
/* Says of a profile without pools that it has none, and what to record. */
const char *memory_how_to_record(const struct profile *profile);

/* Whether PyTorch's CUDA allocator could keep a stack for each of the pool's blocks. */
static inline bool memory_can_have_history(const struct profile *profile, const struct pool *pool)
{
    return profile->conventions.framework == FRAMEWORK_TORCH &&
           profile->devices.v[pool->device].kind == DEVICE_GPU;
}
