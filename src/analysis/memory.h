/* How much of a device's memory is in use, at any moment. */
#pragma once

#include "model/events.h"

struct gauge {
    const struct pool *pool;
    int64_t *peaks; /* a tree of maxima, whose leaves are the levels after each allocation */
};

const struct gauge *gauge_of(const struct profile *profile, const struct pool *pool);

/* The bytes in use just after one of the pool's allocations. */
static inline int64_t gauge_level(const struct gauge *gauge, size_t allocation)
{
    return gauge->peaks[gauge->pool->allocations.n + allocation];
}

/* The most in use at any moment of the stretch. */
int64_t gauge_peak(const struct gauge *gauge, struct interval stretch);
