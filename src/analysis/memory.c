#include "analysis/memory.h"

#include "analysis/cache.h"

static void *compute(const struct profile *p, uint64_t index)
{
    const struct pool *pool = &p->pools.v[index];
    const struct allocation *all = pool->allocations.v;
    size_t count = pool->allocations.n;
    struct gauge *gauge = xmalloc(1, sizeof *gauge);
    int64_t *peaks = xcalloc(2 * count + 2, sizeof *peaks), level = 0;
    for (size_t i = 0; i < count; i++) {
        if (pool->restarts && i && all[i].step != all[i - 1].step)
            level = 0;
        level = all[i].level >= 0 ? all[i].level : MAX(sat_add(level, all[i].bytes), 0);
        peaks[count + i] = level;
    }
    for (size_t node = count; node-- > 1;)
        peaks[node] = MAX(peaks[2 * node], peaks[2 * node + 1]);
    *gauge = (struct gauge){pool, peaks};
    return gauge;
}

static void release(void *result)
{
    free(((struct gauge *)result)->peaks);
    free(result);
}

const struct gauge *gauge_of(const struct profile *profile, const struct pool *pool)
{
    static const struct analysis analysis = {compute, release};
    return analysis_get(profile, &analysis, pool - profile->pools.v);
}

static size_t allocations_before(const struct pool *pool, picos time)
{
    size_t i;
    BISECT(i, pool->allocations.n, pool->allocations.v[i].time < time);
    return i;
}

int64_t gauge_peak(const struct gauge *gauge, struct interval stretch)
{
    size_t count = gauge->pool->allocations.n,
           first = allocations_before(gauge->pool, stretch.start);
    size_t low = count + first - (first > 0); /* the level that the stretch begins with counts */
    size_t high = count + allocations_before(gauge->pool, stretch.end);
    int64_t peak = 0;
    for (; low < high; low = (low + 1) / 2, high /= 2) {
        peak = low % 2 ? MAX(peak, gauge->peaks[low]) : peak;
        peak = high % 2 ? MAX(peak, gauge->peaks[high - 1]) : peak;
    }
    return peak;
}
