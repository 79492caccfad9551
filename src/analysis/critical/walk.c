/* Replays a schedule forwards with its sites scaled, and follows the path backwards. */
#include "analysis/critical/path.h"

struct replayed_work {
    picos start;
    uint8_t cause; /* the one that came last */
};

struct replayed_wait {
    picos gained; /* by the host from its end on, beyond what its stretches gain */
    struct work work;
};

/* A zeroed one, with `s` and `c`, stands for the recording. */
struct replay {
    const struct schedule *s;
    struct charges *c;
    stretch_vec stretches;
    struct replayed_work **works; /* for each stream */
    VEC(struct replayed_wait) waits;
};

static picos gained_by_stretches(const struct replay *r, picos time)
{
    size_t after;
    BISECT(after, r->stretches.n, r->stretches.v[after].start < time);
    const struct stretch *s = after ? &r->stretches.v[after - 1] : NULL;
    return s ? sat_add(s->gained,
                       sat_round((double)(MIN(time, s->end) - s->start) * (1 - s->scale)))
             : 0;
}

/* When a recorded moment, of the host or of some work, comes in the replay. */
static picos replayed(const struct replay *r, struct work work, picos time)
{
    if (work.stream) {
        const struct event *event = work_event(work);
        return sat_add(r->works[work.stream - r->s->streams.v][work.index].start,
                       scaled(r->c, event->site, time - event->start));
    }
    size_t after;
    BISECT(after, r->waits.n, r->s->waits.v[after].end <= time);
    picos gained = sat_add(gained_by_stretches(r, time), after ? r->waits.v[after - 1].gained : 0);
    return sat_sub(time, gained);
}

static picos lag_of(const struct charges *c, const struct cause *cause)
{
    return cause->lag_site ? scaled(c, cause->lag_site, cause->lag) : cause->lag;
}

static void replay_work(struct replay *r, struct work work)
{
    struct cause causes[MOST_CAUSES];
    struct replayed_work best = {INT64_MIN, 0};
    for (size_t i = 0, count = causes_of(r->s, work, causes); i < count; i++) {
        picos start =
            sat_add(replayed(r, causes[i].work, causes[i].time), lag_of(r->c, &causes[i]));
        best = start > best.start ? (struct replayed_work){start, i} : best;
    }
    r->works[work.stream - r->s->streams.v][work.index] = best;
}

/* The moment of the work that a wait is for. */
static picos awaited(const struct wait *wait, struct work work)
{
    picos end = event_end(work_event(work));
    return MIN(end, wait->end);
}

static void consider(const struct replay *r, const struct wait *wait, struct work work, picos *end,
                     struct work *last)
{
    picos time = work.stream ? replayed(r, work, awaited(wait, work)) : INT64_MIN;
    if (time > *end) {
        *end = time;
        *last = work;
    }
}

static void replay_wait(struct replay *r, const struct wait *wait)
{
    const struct schedule *s = r->s;
    struct work last = {0};
    picos end = replayed(r, last, wait->start);
    if (!wait->site || scale_of(r->c, wait->site)) {
        /* On a tie, as when the work ends with the wait before, the recorded cause stands. */
        bool did_wait = wait->work.stream && !wait->is_hidden;
        end -= did_wait;
        consider(r, wait, wait->work, &end, &last);
        end += did_wait && !last.stream;
        size_t count = wait->is_for_all ? MIN(s->streams.n, MOST_STREAMS) : wait->stream != NULL;
        for (size_t i = 0; i < count; i++) {
            const struct stream *stream = wait->is_for_all ? &s->streams.v[i] : wait->stream;
            if (!wait->device || stream->track->device == wait->device)
                consider(r, wait, stream_last(s, stream, wait->end, wait->end), &end, &last);
        }
    }
    picos gained = sat_sub(sat_sub(wait->end, end), gained_by_stretches(r, wait->end));
    vec_push(&r->waits, (struct replayed_wait){gained, last});
}

static bool scales_host(const struct profile *p, const float *scales)
{
    vec_each(site, &p->sites)
        if (scales[site - p->sites.v] != 1 &&
            (p->devices.v[site->device].kind == DEVICE_CPU || site->flags & SITE_CRITICAL_ONLY))
            return true;
    return false;
}

/* Work of no length starts just when the wait for it ends, and must still be replayed first. */
static bool is_wait_next(const struct replay *r, const heap *due, const size_t *done)
{
    if (r->waits.n == r->s->waits.n || !due->n)
        return !due->n;
    const struct wait *wait = &r->s->waits.v[r->waits.n];
    return wait->end <= due->v->key &&
           (!wait->work.stream || wait->work.index < done[wait->work.stream - r->s->streams.v]);
}

/* Every cause starts before its effect, so things are taken in their recorded order. */
static void replay(struct replay *r)
{
    const struct schedule *s = r->s;
    if (scales_host(s->profile, r->c->scales))
        host_walk(s, r->c, &r->stretches);
    r->works = xcalloc(s->streams.n, sizeof *r->works);
    size_t *done = xcalloc(s->streams.n, sizeof *done);
    heap due = {0};
    for (size_t i = 0; i < s->streams.n; i++) {
        r->works[i] = xmalloc(s->streams.v[i].works.n, sizeof **r->works);
        heap_add(&due, work_event((struct work){&s->streams.v[i], 0})->start, i);
    }
    while (due.n || r->waits.n < s->waits.n) {
        if (is_wait_next(r, &due, done)) {
            replay_wait(r, &s->waits.v[r->waits.n]);
            continue;
        }
        struct work work = {&s->streams.v[due.v->cursor], done[due.v->cursor]++};
        replay_work(r, work);
        heap_advance(&due,
                     ++work.index < work.stream->works.n ? work_event(work)->start : INT64_MAX);
    }
    vec_free(&due);
    free(done);
}

/* Work counts in the step of its launch, and the backlog in the step that waited for it. */
static uint32_t step_of(const struct replay *r, struct work work, uint32_t later)
{
    const struct event *event = work_event(work);
    if (event->step || work.index < work.stream->backlog)
        return event->step ? event->step : later;
    return charges_step_at(
        r->c, (event->link ? profile_event(r->s->profile, event->link, NULL) : event)->start);
}

/* Charges work back from a moment of it until the path comes to the host, and returns when. */
static picos walk_device(const struct replay *r, struct work work, picos time)
{
    struct charges *c = r->c;
    for (uint32_t step = charges_step_at(c, time); work.stream;) {
        const struct event *event = work_event(work);
        struct cause causes[MOST_CAUSES];
        causes_of(r->s, work, causes);
        const struct cause *cause =
            &causes[r->works ? r->works[work.stream - r->s->streams.v][work.index].cause : 0];
        step = step_of(r, work, step);
        charge(c, event->site, step, scaled(c, event->site, time - event->start), time, event);
        /* With no host to hold it, a pause between steps is a device's lag, and still no step's. */
        picos lag = lag_of(c, cause);
        picos pause =
            r->s->threads.n ? 0 : charges_pause(c, event->start - cause->lag, event->start);
        pause = MIN(pause, lag);
        uint32_t site = cause->lag_site ? cause->lag_site : event->site;
        charge(c, site, step, lag - pause, event->start, NULL);
        charge(c, site, 0, pause, event->start - (lag - pause), NULL);
        work = cause->work;
        time = cause->time;
    }
    return time;
}

static void walk_back(const struct replay *r)
{
    const struct schedule *s = r->s;
    picos time = s->extent.end;
    for (size_t i = s->waits.n; i--;) {
        const struct wait *wait = &s->waits.v[i];
        struct work work = r->works          ? r->waits.v[i].work
                           : wait->is_hidden ? (struct work){0}
                                             : wait->work;
        if (wait->end > time || (!work.stream && wait->start == wait->end))
            continue;
        vec_push(&r->c->on_host, (struct interval){wait->end, time});
        time = work.stream ? walk_device(r, work, awaited(wait, work)) : wait->start;
    }
    vec_push(&r->c->on_host, (struct interval){s->extent.start, time});
}

void walk_schedule(const struct schedule *s, struct charges *c)
{
    struct replay r = {.s = s, .c = c};
    if (c->scales && s->streams.n)
        replay(&r);
    walk_back(&r);
    for (size_t i = 0; r.works && i < s->streams.n; i++)
        free(r.works[i]);
    free(r.works);
    vec_free(&r.waits);
    vec_free(&r.stretches);
    host_walk(s, c, NULL);
}
