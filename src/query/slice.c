#include "query/slice.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/sort.h"

enum { MOST_LISTED = 12 };

picos *slice_markers_by_step(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    picos *walls = xmalloc(p->steps.n, sizeof *walls);
    for (size_t step = 0; step < p->steps.n; step++)
        walls[step] = slice->rank == RANK_ALL && step ? p->steps.v[step].wall : -1;
    vec_each(window, &p->windows)
        if (window->step && slice->rank != RANK_ALL && slice_has_rank(slice, window->rank))
            walls[window->step] = MAX(walls[window->step], sat_sub(window->end, window->start));
    return walls;
}

/* For each step's id, how many of the slice's ranks took it. All have the time outside steps. */
static uint32_t *count_ranks(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    uint32_t *counts = xcalloc(p->steps.n, sizeof *counts);
    struct map seen = {0};
    vec_each(window, &p->windows)
        if (slice_has_rank(slice, window->rank))
            counts[window->step] +=
                !(*map_at(&seen, map_pair(p->ranks.v[window->rank].number, window->step)))++;
    counts[0] = slice_rank_count(slice);
    map_free(&seen);
    return counts;
}

picos *slice_walls_by_step(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    picos *walls = slice_markers_by_step(slice);
    if (!(p->metrics & BIT(METRIC_CRITICAL_MICROS)))
        return walls;
    uint32_t *ranks = count_ranks(slice);
    for (size_t step = 1; step < p->steps.n; step++)
        walls[step] = MIN(walls[step], 0);
    vec_each(window, &p->windows)
        if (window->step && slice_has_rank(slice, window->rank))
            walls[window->step] = sat_add(walls[window->step], window->time / ranks[window->step]);
    free(ranks);
    return walls;
}

static id_vec steps_taken(const struct slice *slice, const picos *walls)
{
    id_vec steps = {0};
    for (uint32_t step = slice->first_step; step < slice->end_step; step++)
        if (slice_has_step(slice, step) && walls[step] >= 0)
            vec_push(&steps, step);
    return steps;
}

static int by_wall(const void *context, uint32_t a, uint32_t b)
{
    const picos *walls = context;
    return COMPARE(walls[a], walls[b]);
}

static bool refuse_number(const char *what, int64_t wanted, const int64_t *first, size_t stride,
                          size_t count, struct error *error)
{
    struct buf list = {0};
    for (size_t i = 0; i < count; i++) {
        if (i && first[i * stride / sizeof *first] == first[(i - 1) * stride / sizeof *first])
            continue;
        if (i == MOST_LISTED && count > MOST_LISTED + 1) {
            buf_puts(&list, ", ...");
            i = count - 1;
        }
        buf_printf(&list, "%s%" PRId64, i ? ", " : "", first[i * stride / sizeof *first]);
    }
    error_usage(error, "there is no %s %" PRId64 "; the %ss are: %s", what, wanted, what,
                count ? buf_text(&list) : "none");
    buf_free(&list);
    return false;
}

static bool choose_rank(struct slice *slice, int64_t number, struct error *error)
{
    const struct profile *p = slice->profile;
    slice->rank = RANK_ALL;
    for (size_t i = p->ranks.n; i--;)
        if (number >= 0 && p->ranks.v[i].number == number)
            slice->rank = (int32_t)i;
    return number < 0 || slice->rank != RANK_ALL ||
           refuse_number("rank", number, &p->ranks.v->number, sizeof *p->ranks.v, p->ranks.n,
                         error);
}

static void choose_one_step(struct slice *slice, uint32_t step)
{
    *slice = (struct slice){slice->profile, step, step + 1, .rank = slice->rank, .steps = 1};
}

bool slice_make(struct slice *slice, const struct profile *p, int64_t step, int64_t rank,
                uint32_t others_than, struct error *error)
{
    *slice = (struct slice){p, step != STEP_ALL, p->steps.n, .mean = step != STEP_ALL};
    if (!choose_rank(slice, rank, error))
        return false;
    if (step >= 0) {
        choose_one_step(slice, profile_find_step(p, step));
        return slice->first_step || refuse_number("step", step, &p->steps.v[1].number,
                                                  sizeof *p->steps.v, profile_step_count(p), error);
    }
    if (slice->mean && profile_step_count(p) > 1)
        slice->skipped_step = others_than;
    picos *walls = slice_walls_by_step(slice);
    id_vec steps = steps_taken(slice, walls);
    slice->steps = MAX(steps.n, 1);
    if (step == STEP_MEDIAN && steps.n) {
        sort_ids(steps.v, steps.n, by_wall, walls);
        choose_one_step(slice, steps.v[(steps.n - 1) / 2]);
    }
    vec_free(&steps);
    free(walls);
    return true;
}

bool slice_equal(const struct slice *a, const struct slice *b)
{
    for (int peak = 0; peak < PEAK_COUNT; peak++)
        if (a->peaks.rates[peak] != b->peaks.rates[peak])
            return false;
    return a->profile == b->profile && a->first_step == b->first_step &&
           a->end_step == b->end_step && a->skipped_step == b->skipped_step && a->mean == b->mean &&
           a->rank == b->rank && a->device == b->device && a->range.start == b->range.start &&
           a->range.end == b->range.end;
}

size_t slice_rank_count(const struct slice *slice)
{
    struct map numbers = {0};
    for (size_t rank = 0; rank < slice->profile->ranks.n; rank++)
        if (slice_has_rank(slice, rank))
            map_at(&numbers, slice->profile->ranks.v[rank].number);
    size_t count = numbers.entries.n;
    map_free(&numbers);
    return count;
}

static void add_samples(int64_t *values, const sample_vec *samples, enum view view, int64_t times,
                        int64_t ranks)
{
    vec_each(sample, samples) {
        int64_t value = ranks > 1 ? sample->value / ranks : sample->value;
        if (sample->views & BIT(view))
            values[sample->site] = sat_add(values[sample->site], sat_mul(value, times));
    }
}

/* tfprof's files count whole microseconds, bytes and runs, and so do their means. */
static void round_means_down(const struct slice *slice, enum metric metric, int64_t *values)
{
    bool is_time = metric >= METRIC_MICROS && metric <= METRIC_CPU_MICROS;
    int64_t unit = is_time ? PICOS_PER_MICRO : 1, divisor = unit * slice->steps;
    for (size_t site = 1; site < slice->profile->sites.n; site++)
        if (values[site])
            values[site] = (values[site] / divisor - (values[site] % divisor < 0)) * unit;
}

static void add_sets(int64_t *values, const struct slice *slice, enum metric metric, enum view view,
                     bool fixed)
{
    uint32_t *ranks = columns[metric].is_mean_of_ranks && !fixed ? count_ranks(slice) : NULL;
    vec_each(set, &slice->profile->sample_sets)
        if (slice_has_set(slice, set) && (set->step == STEP_FIXED) == fixed)
            add_samples(values, &set->samples[metric], view, fixed ? slice_divisor(slice) : 1,
                        ranks ? ranks[set->step] : 1);
    free(ranks);
}

/* A site occurs once on each rank that has it. */
static void count_sites(int64_t *values, const struct slice *slice, enum view view)
{
    const struct profile *p = slice->profile;
    uint16_t *ranks = p->ranks.n > 1 ? slice_site_presence(slice, view, false) : NULL;
    for (size_t site = 1; site < p->sites.n; site++)
        if (!(p->sites.v[site].flags & SITE_PART))
            values[site] = slice_divisor(slice) * (ranks ? ranks[site] : 1);
    free(ranks);
}

static int64_t *values_in_range(const struct slice *slice, enum metric metric, enum view view)
{
    int64_t *values = xcalloc(slice->profile->sites.n, sizeof *values);
    add_sets(values, slice, metric, view, false);
    slice_scale_to_range(slice, metric, view, values);
    add_sets(values, slice, metric, view, true);
    return values;
}

/* They are never averaged, so they are multiplied by what they will be divided by. */
static int64_t *live_values(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    int64_t *values = xcalloc(p->sites.n, sizeof *values), divisor = slice_divisor(slice);
    if (slice->pool && slice_has_rank(slice, p->devices.v[slice->pool->device].rank))
        memory_holders(p, slice->pool, slice->moment, values);
    for (size_t site = 1; divisor > 1 && site < p->sites.n; site++)
        values[site] = sat_mul(values[site], divisor);
    return values;
}

int64_t *slice_stored_values(const struct slice *slice, enum metric metric, enum view view)
{
    if (metric == METRIC_LIVE_BYTES)
        return live_values(slice);
    if (slice_has_range(slice) && metric == METRIC_MICROS) {
        int64_t *host = values_in_range(slice, METRIC_CPU_MICROS, view),
                *device = values_in_range(slice, METRIC_ACCELERATOR_MICROS, view);
        for (size_t site = 1; site < slice->profile->sites.n; site++)
            host[site] = sat_add(host[site], device[site]);
        free(device);
        return host;
    }
    if (slice_has_range(slice) && metric != METRIC_OCCURRENCE)
        return values_in_range(slice, metric, view);
    const struct profile *p = slice->profile;
    int64_t *values = xcalloc(p->sites.n, sizeof *values);
    if (metric == METRIC_MICROS)
        add_sets(values, slice, METRIC_ACCELERATOR_MICROS, view, false);
    add_sets(values, slice, metric == METRIC_MICROS ? METRIC_CPU_MICROS : metric, view, false);
    if (slice->mean && p->conventions.whole_figures && slice->steps > 1)
        round_means_down(slice, metric, values);
    add_sets(values, slice, metric, view, true);
    if (metric == METRIC_OCCURRENCE)
        count_sites(values, slice, view);
    return values;
}

int64_t *slice_site_values(const struct slice *slice, enum metric metric, enum view view)
{
    if (!columns[metric].derive)
        return slice_stored_values(slice, metric, view);
    int64_t *values = xcalloc(slice->profile->sites.n, sizeof *values);
    columns[metric].derive(slice, metric, view, values);
    return values;
}

uint16_t *slice_site_presence(const struct slice *slice, enum view view, bool with_critical)
{
    const struct profile *p = slice->profile;
    uint16_t *ranks = xcalloc(p->sites.n, sizeof *ranks), *last = xcalloc(p->sites.n, sizeof *last);
    vec_each(set, &p->sample_sets) {
        for (int metric = 0; metric < METRIC_COUNT && slice_has_set(slice, set); metric++) {
            if (metric == METRIC_CRITICAL_MICROS && !with_critical)
                continue;
            vec_each(sample, &set->samples[metric]) {
                if (last[sample->site] != set->rank + 1 && sample->views & BIT(view)) {
                    last[sample->site] = set->rank + 1;
                    ranks[sample->site]++;
                }
            }
        }
    }
    int64_t *times = slice_has_range(slice) ? slice_site_values(slice, METRIC_MICROS, view) : NULL;
    int64_t *critical =
        times && with_critical ? slice_site_values(slice, METRIC_CRITICAL_MICROS, view) : NULL;
    for (size_t site = 0; times && site < p->sites.n; site++)
        ranks[site] = times[site] || (critical && critical[site]) ? ranks[site] : 0;
    free(critical);
    free(times);
    free(last);
    return ranks;
}

picos *slice_walls(const struct slice *slice, size_t *count)
{
    picos *walls = slice_walls_by_step(slice);
    id_vec steps = steps_taken(slice, walls);
    for (size_t i = 0; i < steps.n; i++)
        walls[i] = walls[steps.v[i]];
    *count = steps.n;
    vec_free(&steps);
    return walls;
}

double slice_wall(const struct slice *slice)
{
    if (slice_has_range(slice))
        return (double)sat_sub(slice->range.end, slice->range.start);
    size_t count;
    picos *walls = slice_walls(slice, &count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)walls[i];
    free(walls);
    return slice->mean ? ratio(sum, (double)count) : sum;
}

void slice_describe(const struct slice *slice, struct buf *out)
{
    const struct profile *p = slice->profile;
    if (slice_has_range(slice) && p->has_markers && slice->first_step &&
        slice->end_step == slice->first_step + 1)
        buf_printf(out, "step %" PRId64 " ", p->steps.v[slice->first_step].number);
    if (slice_has_range(slice))
        buf_printf(out, "from %s to %s", units_time((double)slice->range.start).text,
                   units_time((double)slice->range.end).text);
    else if (!profile_step_count(p))
        buf_puts(out, "no steps");
    else if (!slice->first_step || !p->has_markers)
        buf_puts(out, "whole recording");
    else if (slice->end_step == slice->first_step + 1)
        buf_printf(out, "step %" PRId64, p->steps.v[slice->first_step].number);
    else
        buf_printf(out, "mean of %" PRId64 " %sstep%s", slice->steps,
                   slice->skipped_step ? "other " : "", slice->steps == 1 ? "" : "s");
    if (slice->rank != RANK_ALL)
        buf_printf(out, ", %s", profile_text(p, p->ranks.v[slice->rank].name));
}
