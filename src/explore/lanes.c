#include "explore/lanes.h"

/* Events nested or piled deeper than this are not drawn. */
enum { MOST_LEVELS = 200 };

static picos level_end(const struct lane *lane, size_t level)
{
    return event_end(lane_event(lane, level, lane->levels.v[level].n - 1));
}

/* Puts the event in the first level, from `level` down, that is free. Returns that level. */
static size_t place_event(struct lane *lane, size_t level, uint32_t index)
{
    while (level < lane->levels.n && level_end(lane, level) > lane->track->events.v[index].start)
        level++;
    if (level < MOST_LEVELS) {
        vec_extend(&lane->levels, level + 1);
        vec_push(&lane->levels.v[level], index);
    }
    return level;
}

static void add_lane(struct lanes *lanes, const struct track *track, bool python, bool nests,
                     const atomic_bool *cancel)
{
    struct lane lane = {.track = track, .python = python};
    struct open_event {
        const struct event *event;
        size_t level;
    } open[MOST_LEVELS];
    size_t depth = 0;
    for (size_t i = 0; i < track->events.n && !*cancel; i++) {
        const struct event *event = &track->events.v[i];
        if ((event->kind == EVENT_FRAME) != python)
            continue;
        while (depth && !event_holds(open[depth - 1].event, event))
            depth--;
        size_t level = place_event(&lane, depth ? open[depth - 1].level + 1 : 0, i);
        if (nests && level < MOST_LEVELS)
            open[depth++] = (struct open_event){event, level};
    }
    if (lane.levels.n)
        vec_push(&lanes->lanes, lane);
}

struct ranked_track {
    const struct track *track;
    uint32_t accelerator; /* UINT32_MAX for the host */
    bool has_steps;
    size_t work;
};

static int by_interest(const void *left, const void *right)
{
    const struct ranked_track *a = left, *b = right;
    return a->accelerator != b->accelerator ? COMPARE(a->accelerator, b->accelerator)
           : a->has_steps != b->has_steps   ? COMPARE(b->has_steps, a->has_steps)
           : a->work != b->work             ? COMPARE(b->work, a->work)
                                            : COMPARE(a->track, b->track);
}

static struct ranked_track rank_track(const struct profile *p, const struct track *track)
{
    bool on_host = p->devices.v[track->device].kind == DEVICE_CPU;
    struct ranked_track ranked = {track, on_host ? UINT32_MAX : track->device, false, 0};
    vec_each(event, &track->events) {
        ranked.has_steps |= event->kind == EVENT_STEP;
        ranked.work += event->kind <= EVENT_COPY;
    }
    return ranked;
}

struct lanes *lanes_build(const struct profile *p, const atomic_bool *cancel)
{
    struct lanes *lanes = xcalloc(1, sizeof *lanes);
    VEC(struct ranked_track) tracks = {0};
    vec_each(track, &p->tracks)
        vec_push(&tracks, rank_track(p, track));
    vec_sort(&tracks, by_interest);
    vec_each(ranked, &tracks)
        for (int python = 0; python < 2; python++)
            add_lane(lanes, ranked->track, python, !p->conventions.flat_ops, cancel);
    vec_free(&tracks);
    vec_each(pool, &p->pools)
        if (gauge_highest(gauge_of(p, pool)) > 0)
            vec_push(&lanes->gauges, *gauge_of(p, pool));
    return lanes;
}

void lanes_free(struct lanes *lanes)
{
    if (!lanes)
        return;
    vec_each(lane, &lanes->lanes) {
        vec_each(level, &lane->levels)
            vec_free(level);
        vec_free(&lane->levels);
    }
    vec_free(&lanes->lanes);
    vec_free(&lanes->gauges);
    free(lanes);
}

size_t lane_find(const struct lane *lane, size_t level, picos time)
{
    size_t i;
    BISECT(i, lane->levels.v[level].n,
           event_end(lane_event(lane, level, i)) <= time &&
               lane_event(lane, level, i)->start < time);
    return i;
}
