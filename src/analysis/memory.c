#include "analysis/memory.h"

#include <ctype.h>

#include "analysis/cache.h"
#include "base/text.h"

static void measure_levels(struct gauge *gauge)
{
    const struct pool *pool = gauge->pool;
    int64_t *peaks = gauge->peaks = xcalloc(2 * gauge->moments, sizeof *peaks);
    int64_t *level = &peaks[gauge->moments];
    *level = pool->start_level;
    gauge->most_reserved = pool->start_reserved;
    vec_each(allocation, &pool->allocations) {
        uint32_t moment = allocation - pool->allocations.v + 1;
        bool opens_step = !gauge->steps.n || vec_last(&gauge->steps).step != allocation->step;
        if (opens_step)
            vec_push(&gauge->steps, (struct step_moments){allocation->step, moment, moment});
        vec_last(&gauge->steps).last = moment;
        int64_t before = opens_step && pool->restarts ? 0 : *level;
        *++level =
            allocation->level >= 0 ? allocation->level : MAX(sat_add(before, allocation->bytes), 0);
        gauge->most_reserved = MAX(gauge->most_reserved, allocation->reserved);
    }
    gauge->most_reserved = pool->reserves_scratch ? 0 : gauge->most_reserved;
    for (size_t node = gauge->moments; node-- > 1;)
        peaks[node] = MAX(peaks[2 * node], peaks[2 * node + 1]);
}

static void *compute(const struct profile *p, uint64_t index)
{
    const struct pool *pool = &p->pools.v[index];
    struct gauge *gauge = xmalloc(1, sizeof *gauge);
    *gauge = (struct gauge){.pool = pool, .moments = pool->allocations.n + 1};
    gauge->capacity = pool->capacity ? pool->capacity : p->devices.v[pool->device].memory_bytes;
    measure_levels(gauge);
    vec_each(moment, &pool->step_ends)
        vec_push(&gauge->step_ends, *moment);
    vec_each(moments, &gauge->steps)
        if (moments->step && p->has_markers && !p->steps.v[moments->step].is_stub)
            vec_push(&gauge->step_ends, moments->last);
    return gauge;
}

static void release(void *result)
{
    struct gauge *gauge = result;
    free(gauge->peaks);
    vec_free(&gauge->steps);
    vec_free(&gauge->step_ends);
    free(gauge);
}

const struct gauge *gauge_of(const struct profile *profile, const struct pool *pool)
{
    static const struct analysis analysis = {compute, release};
    return analysis_get(profile, &analysis, pool - profile->pools.v);
}

uint32_t gauge_moment_at(const struct gauge *gauge, picos time)
{
    size_t moment;
    BISECT(moment, gauge->moments - 1, gauge->pool->allocations.v[moment].time < time);
    return moment;
}

static int64_t highest_between(const struct gauge *gauge, size_t first, size_t last)
{
    int64_t peak = 0;
    for (size_t low = gauge->moments + first, high = gauge->moments + last + 1; low < high;
         low = (low + 1) / 2, high /= 2) {
        peak = low % 2 ? MAX(peak, gauge->peaks[low]) : peak;
        peak = high % 2 ? MAX(peak, gauge->peaks[high - 1]) : peak;
    }
    return peak;
}

uint32_t gauge_peak_between(const struct gauge *gauge, uint32_t first, uint32_t last)
{
    int64_t peak = highest_between(gauge, first, last);
    size_t later;
    BISECT(later, last - first, highest_between(gauge, first, first + later) < peak);
    return first + later;
}

int64_t gauge_peak(const struct gauge *gauge, struct interval stretch)
{
    return highest_between(gauge, gauge_moment_at(gauge, stretch.start),
                           gauge_moment_at(gauge, stretch.end));
}

uint32_t gauge_seek(const struct gauge *gauge, int64_t at, uint32_t step)
{
    uint32_t found = MOMENT_NEVER, last = gauge->moments - 1;
    if (!step)
        return at == AT_END ? last : gauge_peak_between(gauge, 0, last);
    vec_each(moments, &gauge->steps) {
        if (moments->step != step)
            continue;
        uint32_t moment =
            at == AT_END ? moments->last : gauge_peak_between(gauge, moments->first, moments->last);
        if (found == MOMENT_NEVER || at == AT_END ||
            gauge_level(gauge, moment) > gauge_level(gauge, found))
            found = moment;
    }
    return found;
}

/* A recorded level includes TensorFlow 1's variables; a sum of allocations does not. */
static void add_holdings(const struct profile *p, const struct pool *pool, int64_t *held,
                         int64_t *left)
{
    vec_each(holding, &p->holdings) {
        int64_t more = MIN(holding->bytes - MIN(held[holding->site], holding->bytes), *left);
        if (more > 0 && p->sites.v[holding->site].device == pool->device) {
            held[holding->site] += more;
            *left -= more;
        }
    }
}

void memory_holders(const struct profile *p, const struct pool *pool, uint32_t moment,
                    int64_t *bytes)
{
    const struct gauge *gauge = gauge_of(p, pool);
    int64_t left = gauge_level(gauge, moment);
    vec_each(block, &pool->blocks) {
        if (block->from > moment)
            break;
        if (block->until > moment) {
            bytes[block->site] = sat_add(bytes[block->site], block->bytes);
            left = sat_sub(left, block->bytes);
        }
    }
    if (pool->scratch_site) {
        bytes[pool->scratch_site] = gauge_reserved(gauge, moment);
        left = sat_sub(left, gauge_reserved(gauge, moment));
    }
    add_holdings(p, pool, bytes, &left);
    bytes[pool->before_site] = MAX(left, 0);
}

bool memory_matters_more(const struct profile *p, const struct pool *pool, const struct pool *other)
{
    const struct gauge *a = gauge_of(p, pool), *b = gauge_of(p, other);
    if (!gauge_highest(a) || !gauge_highest(b))
        return gauge_highest(a) > 0;
    bool on_host = p->devices.v[pool->device].kind == DEVICE_CPU;
    if (on_host != (p->devices.v[other->device].kind == DEVICE_CPU))
        return !on_host;
    if (a->capacity <= 0 || b->capacity <= 0)
        return gauge_highest(a) > gauge_highest(b);
    return (double)gauge_highest(a) / (double)a->capacity >
           (double)gauge_highest(b) / (double)b->capacity;
}

char *memory_device_name(const struct profile *p, const struct pool *pool)
{
    const char *whole = profile_text(p, p->devices.v[pool->device].name);
    const char *last = text_basename(whole);
    last += text_starts(last, "device:") ? strlen("device:") : 0;
    char *name = xstrdup(last);
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return name;
}

const char *memory_how_to_record(const struct profile *p)
{
    static const char *const ways[] = {
        [FRAMEWORK_ANY] = ("no allocations were recorded: TensorFlow records them at "
                           "host_tracer_level=2, and JAX in save_device_memory_profile"),
        [FRAMEWORK_TORCH] =
            "no allocations were recorded: use profile_memory=True, or opscope run --memory",
        [FRAMEWORK_TF1] = "no allocations were recorded: use RunOptions(trace_level=FULL_TRACE)"};
    return p->conventions.is_system_trace ? "record with opscope run --memory"
                                          : ways[p->conventions.framework];
}
