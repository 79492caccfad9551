/* Whose memory a slice describes, and at which moment. */
#include <inttypes.h>
#include <strings.h>

#include "query/slice.h"

static const struct device *device_of(const struct slice *slice, const struct pool *pool)
{
    return &slice->profile->devices.v[pool->device];
}

static bool is_named(const struct slice *slice, const struct pool *pool, const char *name)
{
    char *own = memory_device_name(slice->profile, pool);
    bool same = !strcasecmp(own, name) ||
                !strcasecmp(profile_text(slice->profile, device_of(slice, pool)->name), name);
    free(own);
    return same;
}

const struct pool *slice_fullest_pool(const struct slice *slice, const char *device)
{
    const struct pool *best = NULL;
    vec_each(pool, &slice->profile->pools)
        if (slice_has_rank(slice, device_of(slice, pool)->rank) &&
            (!*device || is_named(slice, pool, device)) &&
            (!best || memory_matters_more(slice->profile, pool, best)))
            best = pool;
    return best;
}

void slice_memory_devices(const struct slice *slice, text_vec *names)
{
    struct strtab seen = {0};
    vec_each(pool, &slice->profile->pools) {
        char *name = memory_device_name(slice->profile, pool);
        if (slice_has_rank(slice, device_of(slice, pool)->rank) &&
            strtab_add(&seen, name, strlen(name)) > names->n)
            vec_push(names, name);
        else
            free(name);
    }
    strtab_free(&seen);
}

static bool refuse_device(const struct slice *slice, const char *device, struct error *error)
{
    text_vec names = {0};
    struct buf list = {0};
    slice_memory_devices(slice, &names);
    vec_each(name, &names)
        buf_join(&list, ", ", *name);
    error_usage(error, "device: there is no memory data for '%s'; the devices that have it are: %s",
                device, list.n ? buf_text(&list) : "none");
    text_vec_free(&names);
    buf_free(&list);
    return false;
}

/* A step in which nothing is allocated or released has the level that it found. */
static uint32_t moment_of_quiet_step(const struct slice *slice, uint32_t step)
{
    vec_each(window, &slice->profile->windows)
        if (window->step == step && window->rank == device_of(slice, slice->pool)->rank)
            return gauge_moment_at(gauge_of(slice->profile, slice->pool), window->start);
    return 0;
}

/* A rank's several recordings have a pool each, in order. */
static void seek_moment(struct slice *slice, int64_t at)
{
    const struct profile *p = slice->profile;
    const struct device *device = device_of(slice, slice->pool);
    uint32_t step = slice_memory_step(slice);
    int64_t highest = -1;
    vec_each(pool, &p->pools) {
        const struct device *other = device_of(slice, pool);
        if (other->name != device->name ||
            p->ranks.v[other->rank].number != p->ranks.v[device->rank].number)
            continue;
        const struct gauge *gauge = gauge_of(p, pool);
        uint32_t moment = gauge_seek(gauge, at, step);
        if (moment != MOMENT_NEVER && (at == AT_END || gauge_level(gauge, moment) > highest)) {
            highest = gauge_level(gauge, moment);
            slice->pool = pool;
            slice->moment = moment;
        }
    }
    if (highest < 0)
        slice->moment = moment_of_quiet_step(slice, step);
}

bool slice_choose_memory(struct slice *slice, const char *device, int64_t at, struct error *error)
{
    slice->pool = slice_fullest_pool(slice, device);
    slice->at = at;
    if (!slice->pool)
        return !*device || refuse_device(slice, device, error);
    slice->device = *device ? device_of(slice, slice->pool)->name : 0;
    seek_moment(slice, at < 0 ? at : AT_PEAK);
    if (at > (int64_t)slice->pool->allocations.n)
        return error_usage(error,
                           "at: there is no event %" PRId64 "; it takes peak, end, or event:0 "
                           "to event:%zu",
                           at, slice->pool->allocations.n);
    slice->moment = at < 0 ? slice->moment : at;
    return true;
}

void slice_seek_in_range(struct slice *slice)
{
    if (!slice->pool || slice->at >= 0 || !slice_has_range(slice))
        return;
    const struct gauge *gauge = gauge_of(slice->profile, slice->pool);
    struct interval range = slice_range_on(slice, device_of(slice, slice->pool)->rank);
    uint32_t first = gauge_moment_at(gauge, range.start), last = gauge_moment_at(gauge, range.end);
    slice->moment = slice->at == AT_END ? last : gauge_peak_between(gauge, first, MAX(first, last));
}

void slice_describe_moment(const struct slice *slice, struct buf *out)
{
    const struct profile *p = slice->profile;
    const struct gauge *gauge = gauge_of(p, slice->pool);
    uint32_t step = slice_memory_step(slice);
    if (gauge->moments == 1) {
        buf_puts(out, "when saved");
    } else if (slice->at < 0) {
        buf_printf(out, "at the %s", slice->at == AT_END ? "end" : "peak");
        if (slice_has_range(slice))
            buf_puts(out, " of the range");
        else if (step)
            buf_printf(out, " of step %" PRId64, p->steps.v[step].number);
    } else {
        buf_printf(out, "at event %" PRIu32, slice->moment);
    }
}

void slice_describe_memory(const struct slice *slice, struct buf *out)
{
    const struct profile *p = slice->profile;
    char *name = memory_device_name(p, slice->pool);
    buf_printf(out, "%s on ",
               units_bytes((double)gauge_level(gauge_of(p, slice->pool), slice->moment)).text);
    if (p->ranks.n > 1)
        buf_printf(out, "%s ",
                   profile_text(p, p->ranks.v[device_of(slice, slice->pool)->rank].name));
    buf_printf(out, "%s ", name);
    slice_describe_moment(slice, out);
    free(name);
}
