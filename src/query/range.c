/* A range of time. Figures are kept by step, so a site gets the share of its figure that its events
 * have in the range: by their own time, or the critical path's, for times, and for the rest by how
 * many start in it. */
#include "analysis/critical.h"
#include "query/slice.h"

struct tally {
    double inside, all;
};

bool slice_narrow(struct slice *slice, struct interval range, int64_t step, struct error *error)
{
    const struct profile *p = slice->profile;
    picos longest = 0;
    if (range.end <= range.start)
        return true;
    if (!p->tracks.n || p->lacks_events)
        return error_usage(
            error, "time_range needs timed events, and %s %s", profile_text(p, p->title),
            p->lacks_events ? "was opened without them; open fewer ranks" : "has none");
    vec_each(rank, &p->ranks)
        longest = MAX(longest, sat_sub(rank->end, rank->start));
    if (range.start > longest)
        return error_usage(error, "time_range starts after the end of %s, at %s",
                           profile_text(p, p->title), units_time((double)longest).text);
    if (step < 0) {
        slice->first_step = slice->skipped_step = 0;
        slice->end_step = p->steps.n;
        slice->mean = false;
        slice->steps = 1;
    }
    slice->range = (struct interval){range.start, MIN(range.end, sat_add(longest, 1))};
    return true;
}

bool slice_has_event(const struct slice *slice, uint32_t rank, const struct event *event)
{
    if (!slice_has_range(slice))
        return slice_has_step(slice, event->step);
    struct interval range = slice_range_on(slice, rank);
    return slice_has_step(slice, event->step) && event->start < range.end &&
           event_end(event) > range.start;
}

struct interval slice_range_on(const struct slice *slice, uint32_t rank)
{
    picos start = slice->profile->ranks.v[rank].start;
    return (struct interval){sat_add(start, slice->range.start), sat_add(start, slice->range.end)};
}

static double overlap(struct interval range, picos start, picos end)
{
    return (double)MAX(sat_sub(MIN(end, range.end), MAX(start, range.start)), 0);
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
        double inside = overlap(range, event->start, event_end(event));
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

struct path_tally {
    const struct slice *slice;
    enum view view;
    struct interval range;
    uint32_t unplaced; /* the site that stands for those that the view lacks */
    struct tally *tallies;
};

static void tally_segment(void *context, const struct critical_segment *segment)
{
    const struct path_tally *t = context;
    bool placed = site_in_view(&t->slice->profile->sites.v[segment->site], t->view);
    struct tally *tally = &t->tallies[placed ? segment->site : t->unplaced];
    if (!slice_has_step(t->slice, segment->step))
        return;
    tally->inside += overlap(t->range, segment->start, segment->end);
    tally->all += (double)sat_sub(segment->end, segment->start);
}

static void tally_path(const struct slice *slice, enum view view, struct tally *tallies)
{
    const struct profile *p = slice->profile;
    struct path_tally t = {slice, view, .tallies = tallies};
    vec_each(site, &p->sites)
        if (site->flags & SITE_CRITICAL_ONLY && site_in_view(site, view) &&
            !strcmp(profile_text(p, site->type), stand_in_names[STAND_IN_UNPLACED]))
            t.unplaced = site - p->sites.v;
    for (uint32_t rank = 0; rank < p->ranks.n; rank++) {
        t.range = slice_range_on(slice, rank);
        if (slice_has_rank(slice, rank) && critical_can_replay(p, rank))
            critical_walk(p, rank, tally_segment, &t);
    }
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

/* A site without events goes with the op that it ran in, or else with the others in its place. */
static void lend_starts(const struct profile *p, enum view view, struct tally *starts)
{
    size_t places = view == VIEW_CODE ? trie_count(&p->stacks) : trie_count(&p->scopes);
    struct tally *of_place = xcalloc(places, sizeof *of_place);
    view = view == VIEW_CODE ? VIEW_CODE : VIEW_SCOPE;
    for (size_t site = 1; site < p->sites.n; site++) {
        of_place[p->sites.v[site].place[view]].inside += starts[site].inside;
        of_place[p->sites.v[site].place[view]].all += starts[site].all;
    }
    for (size_t site = 1; site < p->sites.n; site++)
        if (starts[site].all <= 0)
            starts[site] = p->sites.v[site].parent ? starts[p->sites.v[site].parent]
                                                   : of_place[p->sites.v[site].place[view]];
    free(of_place);
}

void slice_scale_to_range(const struct slice *slice, enum metric metric, enum view view,
                          int64_t *values)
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
    if (metric == METRIC_CRITICAL_MICROS && p->metrics & BIT(metric))
        tally_path(slice, view, times);
    lend_starts(p, view, starts);
    for (size_t site = 1; site < p->sites.n; site++) {
        const struct tally *tally = times[site].all > 0 ? &times[site] : &starts[site];
        if (tally->inside < tally->all || tally->all <= 0)
            values[site] =
                sat_round((double)values[site] * MAX(ratio(tally->inside, tally->all), 0));
    }
    free(times);
    free(starts);
}
