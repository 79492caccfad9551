#include "analysis/occurrences.h"

#include "analysis/cache.h"
#include "model/events.h"

struct occurrences {
    struct map longest;      /* the id, by rank and site */
    struct interval *starts; /* for each step, the first and last of its events' */
};

static void index_track(struct occurrences *o, const struct track *track, uint32_t *longest,
                        picos *lengths, id_vec *sites)
{
    vec_each(event, &track->events) {
        struct interval *starts = &o->starts[event->step];
        *starts =
            (struct interval){MIN(starts->start, event->start), MAX(starts->end, event->start)};
        if (!longest[event->site])
            vec_push(sites, event->site);
        else if (event->length <= lengths[event->site])
            continue;
        longest[event->site] = track->first_id + (event - track->events.v);
        lengths[event->site] = event->length;
    }
}

static void *make_index(const struct profile *p, uint64_t key)
{
    (void)key;
    struct occurrences *o = xcalloc(1, sizeof *o);
    o->starts = xmalloc(p->steps.n, sizeof *o->starts);
    for (size_t step = 0; step < p->steps.n; step++)
        o->starts[step] = (struct interval){INT64_MAX, INT64_MIN};
    uint32_t *longest = xcalloc(p->sites.n, sizeof *longest);
    picos *lengths = xmalloc(p->sites.n, sizeof *lengths);
    id_vec sites = {0};
    vec_each(track, &p->tracks) {
        index_track(o, track, longest, lengths, &sites);
        if (track < &vec_last(&p->tracks) && track[1].rank == track->rank)
            continue;
        for (; sites.n; longest[vec_pop(&sites)] = 0)
            *map_at(&o->longest, map_pair(track->rank, vec_last(&sites))) =
                longest[vec_last(&sites)];
    }
    vec_free(&sites);
    free(lengths);
    free(longest);
    return o;
}

static void release(void *result)
{
    struct occurrences *o = result;
    map_free(&o->longest);
    free(o->starts);
    free(o);
}

static const struct analysis analysis = {make_index, release};

void occurrences_prepare(const struct profile *profile)
{
    analysis_get(profile, &analysis, 0);
}

static uint32_t longer(const struct profile *p, uint32_t id, uint32_t other)
{
    return !id || (other &&
                   profile_event(p, other, NULL)->length > profile_event(p, id, NULL)->length)
               ? other
               : id;
}

uint32_t occurrences_longest(const struct profile *p, uint32_t site, uint32_t step, int64_t rank)
{
    const struct occurrences *o = analysis_get(p, &analysis, 0);
    uint32_t best = 0, in_step = 0;
    for (size_t i = 0; i < p->ranks.n; i++)
        if (rank < 0 || p->ranks.v[i].number == rank)
            best = longer(p, best, map_get(&o->longest, map_pair(i, site)));
    if (!best || !step || profile_event(p, best, NULL)->step == step)
        return best;
    vec_each(track, &p->tracks) {
        if (rank >= 0 && p->ranks.v[track->rank].number != rank)
            continue;
        for (size_t i = events_from(track, o->starts[step].start);
             i < track->events.n && track->events.v[i].start <= o->starts[step].end; i++)
            if (track->events.v[i].site == site && track->events.v[i].step == step)
                in_step = longer(p, in_step, track->first_id + i);
    }
    return in_step ? in_step : best;
}
