/* A range of time. Figures are kept by step, so a site gets the share of its figure that its events
 * have in the range: by their own time for times, and for the rest by how many start in it. */
#include "query/slice.h"

struct tally {
    double inside, all;
};

void slice_narrow(struct slice *slice, struct interval range, int64_t step)
{
    if (range.end <= range.start)
        return;
    slice->range = range;
    if (step < 0)
        *slice = (struct slice){slice->profile,       0,          slice->profile->steps.n,
                                .rank = slice->rank,  .steps = 1, .range = range,
                                .peaks = slice->peaks};
}

struct interval slice_range_on(const struct slice *slice, uint32_t rank)
{
    picos start = slice->profile->ranks.v[rank].start;
    return (struct interval){sat_add(start, slice->range.start), sat_add(start, slice->range.end)};
}

/* Only events whose site has a figure take time from those around them, as when it was made. */
static void tally_times(const struct slice *slice, const struct track *track, bool on_device,
                        const int64_t *values, struct tally *tallies)
{
    struct interval range = slice_range_on(slice, track->rank);
    VEC(const struct event *) open = {0};
    vec_each(event, &track->events) {
        if (!values[event->site] || event_on_device(event) != on_device ||
            !slice_has_step(slice, event->step))
            continue;
        while (open.n && !event_holds(vec_last(&open), event))
            open.n--;
        double inside = (double)MAX(
            sat_sub(MIN(event_end(event), range.end), MAX(event->start, range.start)), 0);
        tallies[event->site].inside += inside;
        tallies[event->site].all += (double)event->length;
        if (open.n) {
            tallies[vec_last(&open)->site].inside -= inside;
            tallies[vec_last(&open)->site].all -= (double)event->length;
        }
        if (!slice->profile->conventions.flat_ops)
            vec_push(&open, event);
    }
    vec_free(&open);
}

static void tally_starts(const struct slice *slice, const struct track *track,
                         struct tally *tallies)
{
    struct interval range = slice_range_on(slice, track->rank);
    vec_each(event, &track->events) {
        if (!slice_has_step(slice, event->step))
            continue;
        tallies[event->site].inside += event->start >= range.start && event->start < range.end;
        tallies[event->site].all++;
    }
}

void slice_scale_to_range(const struct slice *slice, enum metric metric, int64_t *values)
{
    const struct profile *p = slice->profile;
    bool timed = metric == METRIC_CPU_MICROS || metric == METRIC_ACCELERATOR_MICROS;
    struct tally *times = xcalloc(p->sites.n, sizeof *times),
                 *starts = xcalloc(p->sites.n, sizeof *starts);
    vec_each(track, &p->tracks) {
        if (!slice_has_rank(slice, track->rank))
            continue;
        tally_starts(slice, track, starts);
        if (timed)
            tally_times(slice, track, metric == METRIC_ACCELERATOR_MICROS, values, times);
    }
    for (size_t site = 1; site < p->sites.n; site++) {
        if (starts[site].all <= 0) /* it has no events, so it goes with the op that it ran in */
            starts[site] = starts[p->sites.v[site].parent];
        const struct tally *tally = times[site].all > 0 ? &times[site] : &starts[site];
        if (tally->inside < tally->all || tally->all <= 0)
            values[site] =
                sat_round((double)values[site] * MAX(ratio(tally->inside, tally->all), 0));
    }
    free(times);
    free(starts);
}
