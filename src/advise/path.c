/* The critical path as the checkers see it: in order of time, with what each site does on it. */
#include "advise/advisor.h"
#include "analysis/critical.h"
#include "analysis/kernels.h"
#include "base/sort.h"

struct reading {
    struct advisor *a;
    uint32_t rank, track;
    stint_vec stints;
};

static bool track_holds(const struct track *track, const struct event *event)
{
    return (uintptr_t)event - (uintptr_t)track->events.v < track->events.n * sizeof *event;
}

static void add_segment(void *context, const struct critical_segment *segment)
{
    struct reading *r = context;
    const struct track *tracks = r->a->profile->tracks.v;
    if (segment->event && !event_on_device(segment->event) &&
        !track_holds(&tracks[r->track], segment->event))
        groups_each(track, &r->a->coverage->rank_tracks, r->rank)
            r->track = track_holds(&tracks[*track], segment->event) ? *track : r->track;
    vec_push(&r->stints, (struct stint){segment->start, segment->end, segment->site, r->track,
                                        segment->step, .left = 1});
}

/* Totals have no order, so they are laid end to end. */
static void add_totals(const struct advisor *a, uint32_t rank, stint_vec *stints)
{
    picos now = 0;
    vec_each(set, &a->profile->sample_sets) {
        for (size_t i = 0; set->rank == rank && set->step != STEP_FIXED &&
                           i < set->samples[METRIC_CRITICAL_MICROS].n;
             i++) {
            const struct sample *sample = &set->samples[METRIC_CRITICAL_MICROS].v[i];
            if (!(sample->views & BIT(VIEW_OP)) || sample->value <= 0 ||
                sample->value > INT64_MAX - now)
                continue;
            vec_push(stints, (struct stint){now, now + sample->value, sample->site,
                                            .step = set->step, .left = 1});
            now += sample->value;
        }
    }
}

static int by_end(const void *context, uint32_t a, uint32_t b)
{
    const struct stint *stints = context;
    return COMPARE(stints[a].end, stints[b].end);
}

/* Ops that ran side by side are put one after another. The device's part comes last to first. */
static void put_in_order(stint_vec *all)
{
    struct stint *stints = all->v;
    size_t count = all->n;
    size_t falling = 1;
    while (falling < count && stints[falling].end <= stints[falling - 1].end)
        falling++;
    for (size_t i = 0; i < falling / 2; i++) {
        struct stint swapped = stints[i];
        stints[i] = stints[falling - 1 - i];
        stints[falling - 1 - i] = swapped;
    }
    stints = vec_sort_stable(all, by_end);
    for (size_t i = count; i-- > 1;) {
        picos overlap = MAX(sat_sub(stints[i - 1].end, stints[i].start), 0);
        stints[i - 1].start = sat_sub(stints[i - 1].start, overlap);
        stints[i - 1].end -= overlap;
    }
}

static void mark_launches(struct advisor *a, const struct track *track)
{
    struct stint *stint = advisor_stint_at(a, track->rank, INT64_MIN),
                 *end = advisor_stint_at(a, track->rank, INT64_MAX);
    vec_each(call, &track->events) {
        if (call->kind != EVENT_CALL || !call->link)
            continue;
        while (stint < end && stint->end <= call->start)
            stint++;
        if (stint < end && profile_event(a->profile, call->link, NULL)->kind != EVENT_SPAN)
            stint->launches = true;
    }
}

static void read_rank(struct advisor *a, uint32_t rank)
{
    struct reading reading = {a, .rank = rank};
    /* Until an event says otherwise, the host's time is its busiest thread's. */
    size_t most = 0;
    groups_each(id, &a->coverage->rank_tracks, rank) {
        const struct track *track = &a->profile->tracks.v[*id];
        size_t weight = a->classes->tracks[*id] & CLASS(ON_DEVICE) ? 1 : track->events.n + 1;
        reading.track = weight > most ? *id : reading.track;
        most = MAX(most, weight);
    }
    if (most)
        critical_walk(a->profile, rank, add_segment, &reading);
    if (!reading.stints.n)
        add_totals(a, rank, &reading.stints);
    put_in_order(&reading.stints);
    if (!a->path.n) {
        vec_free(&a->path);
        a->path = reading.stints;
        return;
    }
    vec_each(stint, &reading.stints)
        vec_push(&a->path, *stint);
    vec_free(&reading.stints);
}

static class_set classify_site(const struct advisor *a, uint32_t id)
{
    const struct site *site = &a->profile->sites.v[id];
    class_set classes = a->classes->sites[id];
    unsigned kinds = a->classes->site_kinds[id];
    if (classes & CLASS(COMPILED_GRAPH) && a->device_time[id] <= 0)
        return classes | (a->accelerators.n ? CLASS(NO_OP) : CLASS(HOST_OP));
    if (site->flags & SITE_CRITICAL_ONLY) {
        bool is_gap = advisor_is_type(a, id, stand_in_names[STAND_IN_NO_HOST]) ||
                      advisor_is_type(a, id, stand_in_names[STAND_IN_PROGRAM_GAPS]) ||
                      advisor_is_type(a, id, stand_in_names[STAND_IN_UNRECORDED]);
        return classes | (is_gap ? CLASS(DEVICE_GAP) : CLASS(NO_OP));
    }
    if (a->device_time[id] > 0 || kinds & (BIT(EVENT_KERNEL) | BIT(EVENT_COPY)))
        return classes | CLASS(ON_DEVICE);
    if (kinds & BIT(EVENT_OP) || !kinds)
        return classes | (classes & CLASS(GRAPH_GLUE) ? CLASS(NO_OP) : CLASS(HOST_OP));
    return classes | (kinds & BIT(EVENT_CALL) ? CLASS(HOST_CALL) : CLASS(NO_OP));
}

static bool is_tiny(const struct advisor *a, uint32_t site)
{
    const double tiny = 20 * PICOS_PER_MICRO;
    uint32_t op = advisor_called_op(a, site);
    return !(a->site_classes[site] & CLASS(COMPILED_GRAPH)) &&
           a->total_time[op] < tiny * a->runs[op];
}

/* By its rates if those are known, and otherwise by what kind of kernel it is. */
static bool is_memory_bound(struct advisor *a, uint32_t site, const double *ideal,
                            const double *computing)
{
    if (a->site_classes[site] & (CLASS(COPY_WAIT) | CLASS(LAYOUT) | CLASS(SHUFFLE)))
        return true;
    if (ideal[site] > 0)
        return ideal[site] > 1.01 * computing[site];
    enum category category = kernels_of(a->profile)->category[site];
    return a->profile->devices.v[a->profile->sites.v[site].device].kind == DEVICE_GPU &&
           category >= CATEGORY_NORMALIZATION && category <= CATEGORY_ELEMENTWISE;
}

static void classify_sites(struct advisor *a)
{
    size_t count = a->profile->sites.n;
    const double *ideal = advisor_values(a, METRIC_ROOFLINE),
                 *computing = advisor_values(a, METRIC_UTILIZATION);
    a->site_classes = advisor_array(a, count, sizeof *a->site_classes);
    a->site_limits = advisor_array(a, count, sizeof *a->site_limits);
    for (uint32_t site = 1; site < count; site++) {
        class_set *classes = &a->site_classes[site];
        *classes = classify_site(a, site);
        *classes |= *classes & CLASS(HOST_OP) && is_tiny(a, site) ? CLASS(TINY) : 0;
        if (*classes & CLASS(ON_DEVICE))
            a->site_limits[site] = *classes & CLASS(COLLECTIVE) ? LIMIT_COMMUNICATION
                                   : is_memory_bound(a, site, ideal, computing) ? LIMIT_MEMORY
                                                                                : LIMIT_COMPUTE;
        else
            a->site_limits[site] =
                advisor_is_work(a, site) && !(*classes & CLASS(TINY)) ? LIMIT_COMPUTE : LIMIT_HOST;
    }
}

void advisor_read_path(struct advisor *a)
{
    const struct profile *p = a->profile;
    const struct slice *slice = &a->slices[SIDE_MAIN];
    a->rank_stints = advisor_array(a, p->ranks.n + 1, sizeof *a->rank_stints);
    for (uint32_t rank = 0; rank < p->ranks.n; rank++) {
        if (slice_has_rank(slice, rank) && p->metrics & BIT(METRIC_CRITICAL_MICROS) &&
            !advisor_cancelled(a))
            read_rank(a, rank);
        a->rank_stints[rank + 1] = a->path.n;
    }
    vec_reserve(&a->path, 1);
    vec_each(track, &p->tracks)
        if (a->accelerators.n && !(a->classes->tracks[track - p->tracks.v] & CLASS(ON_DEVICE)))
            mark_launches(a, track);
    a->critical = advisor_array(a, p->sites.n, sizeof *a->critical);
    vec_each(stint, &a->path)
        if (slice_has_step(slice, stint->step))
            a->critical[stint->site] += stint_left(stint);
    a->wall = 0;
    for (uint32_t site = 0; site < p->sites.n; site++)
        a->wall += a->critical[site] = advisor_per_step(a, a->critical[site]);
    a->unclaimed = memcpy(advisor_array(a, p->sites.n, sizeof *a->unclaimed), a->critical,
                          p->sites.n * sizeof *a->critical);
    classify_sites(a);
}

struct stint *advisor_stint_at(const struct advisor *a, uint32_t rank, picos time)
{
    struct stint *stints = a->path.v + a->rank_stints[rank];
    size_t at;
    BISECT(at, a->rank_stints[rank + 1] - a->rank_stints[rank], stints[at].end <= time);
    return stints + at;
}

double advisor_replay(const struct advisor *a, const struct finding *finding)
{
    const struct profile *p = a->profile;
    float *scales = finding_scales(finding, p);
    double time = 0;
    for (uint32_t rank = 0; rank < p->ranks.n; rank++) {
        if (!slice_has_rank(&a->slices[SIDE_MAIN], rank))
            continue;
        if (!critical_can_replay(p, rank) || advisor_cancelled(a)) {
            time = 0;
            break;
        }
        picos *times = critical_replay(p, rank, scales);
        for (uint32_t step = 0; step < p->steps.n; step++)
            time += slice_has_step(&a->slices[SIDE_MAIN], step) ? (double)times[step] : 0;
        free(times);
    }
    free(scales);
    return a->wall - advisor_per_step(a, time);
}
