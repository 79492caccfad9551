/* Where the host waits for a device, and where one stream is told to wait for another. */
#include "analysis/critical/path.h"

#define SLOW_CALL (50 * PICOS_PER_MICRO)     /* a shorter launch or copy did not block */
#define LONG_SILENCE (200 * PICOS_PER_MICRO) /* a shorter stretch with no event is no wait */

enum { MOST_NEIGHBOURS = 16 };

struct finder {
    struct schedule *s;
    struct map stream_of_track; /* 1 + an index in s->streams */
    /* What the profiler recorded of a call's synchronization: 1 + the stream that it concerns. */
    struct map recorded;
    struct map recorded_devices; /* the device, where it concerns no stream */
    struct map awaits;           /* the id of the work that it is for */
    picos last_end;              /* of the driving threads' events */
};

static const struct stream *stream_of_event(const struct finder *f, uint32_t id)
{
    const struct track *track;
    profile_event(f->s->profile, id, &track);
    uint32_t found = map_get(&f->stream_of_track, track - f->s->profile->tracks.v);
    return found ? &f->s->streams.v[found - 1] : NULL;
}

/* A stream's first work from one of its track's events on, if any. */
static struct work work_from(const struct stream *stream, size_t event)
{
    size_t i = 0;
    if (stream)
        BISECT(i, stream->works.n, stream->works.v[i] < event);
    return stream && i < stream->works.n ? (struct work){stream, i} : (struct work){0};
}

static struct work awaited_by(const struct finder *f, uint32_t call)
{
    uint32_t id = map_get(&f->awaits, call);
    const struct stream *stream = id ? stream_of_event(f, id) : NULL;
    return work_from(stream, stream ? id - stream->track->first_id : 0);
}

/* The work that ended last in a stretch, on one stream, one device or any. Clocks differ a little,
 * so with `skew` work that ends just after it is taken if that is nearer. */
static struct work last_to_end(const struct schedule *s, const struct stream *only, uint32_t device,
                               struct interval stretch, picos launched, picos skew)
{
    struct work best = {0};
    picos nearest = INT64_MAX;
    const struct stream *first = only ? only : s->streams.v;
    for (size_t i = 0; i < (only ? 1 : MIN(s->streams.n, MOST_STREAMS)); i++) {
        if (device && first[i].track->device != device)
            continue;
        for (picos late = 0; late <= skew; late += MAX(skew, 1)) {
            struct work work = stream_last(s, first + i, launched, stretch.end + late);
            if (!work.stream || work_event(work)->start >= stretch.end)
                continue;
            picos end = event_end(work_event(work)), distance = llabs(stretch.end - end);
            if (end > stretch.start && distance < nearest) {
                nearest = distance;
                best = work;
            }
        }
    }
    return best;
}

static struct wait wait_for(struct work work, struct interval stretch, uint32_t site)
{
    picos end = work.stream ? event_end(work_event(work)) : stretch.start;
    return (struct wait){stretch.start, MIN(end, stretch.end), work, .site = site};
}

/* `stream` is the one that the thread last launched on. */
static void take_call(struct finder *f, const struct event *call, uint32_t id, class_set classes,
                      const struct stream *stream)
{
    struct schedule *s = f->s;
    struct interval stretch = {call->start, event_end(call)};
    struct work awaited = classes & CLASS(SYNC) ? awaited_by(f, id) : (struct work){0};
    if (awaited.stream && work_event(awaited)->start < stretch.end) {
        struct wait wait = wait_for(awaited, stretch, call->site);
        wait.is_hidden = wait.end <= wait.start;
        wait.end = MAX(wait.end, wait.start);
        vec_push(&s->waits, wait);
        return;
    }
    if (classes & (CLASS(SYNC) | CLASS(FREE))) {
        bool is_for_all = classes & (CLASS(DEVICE_SYNC) | CLASS(FREE));
        uint32_t recorded =
            is_for_all || classes & CLASS(EVENT_SYNC) ? 0 : map_get(&f->recorded, id);
        const struct stream *known = recorded ? &s->streams.v[recorded - 1] : NULL;
        uint32_t device = is_for_all ? map_get(&f->recorded_devices, id) : 0;
        picos skew = classes & CLASS(SYNC) && call->length > SLOW_CALL ? LONGEST_LAG : 0;
        struct wait wait = wait_for(last_to_end(s, known, device, stretch, call->start, skew),
                                    stretch, call->site);
        wait.is_for_all = is_for_all;
        wait.device = device;
        wait.stream = known ? known : classes & CLASS(EVENT_SYNC) ? NULL : stream;
        vec_push(&s->waits, wait);
        return;
    }
    if (!call->link || call->length <= SLOW_CALL || !stream)
        return;
    const struct event *own = profile_event(s->profile, call->link, NULL);
    struct work work = {0};
    if (own->kind == EVENT_COPY && event_end(own) <= stretch.end + JUST_AFTER)
        work = last_to_end(s, stream, 0, stretch, call->start, JUST_AFTER);
    else if (own->start > stretch.end + LONGEST_LAG) /* the queue was full */
        work = last_to_end(s, NULL, 0, (struct interval){stretch.end - JUST_AFTER, stretch.end},
                           call->start, 0);
    if (work.stream)
        vec_push(&s->waits, wait_for(work, stretch, call->site));
}

/* Whether a device's span is a program that the host handed over. */
static bool is_program(const struct schedule *s, const struct event *span)
{
    return span->link && profile_event(s->profile, span->link, NULL)->kind != EVENT_CALL;
}

static bool is_another_thread_busy(const struct schedule *s, picos from, picos to)
{
    for (size_t i = 1; i < MIN(s->threads.n, MOST_NEIGHBOURS) && s->threads.v[i].drives; i++)
        if (events_from(s->threads.v[i].track, from) != events_from(s->threads.v[i].track, to))
            return true;
    return false;
}

/* The last work of the device program that ended last in a stretch, if the stretch ends just after.
 * A host that runs ahead waits so for an earlier program, while later ones are queued. */
static struct work last_of_program(const struct schedule *s, struct interval stretch)
{
    const struct track *track = NULL;
    picos end = stretch.start;
    vec_each(id, &s->program_tracks) {
        const struct track *each = &s->profile->tracks.v[*id];
        size_t next = events_from(each, stretch.end);
        for (size_t i = next; i-- && i + 2 >= next;) {
            const struct event *span = &each->events.v[i];
            picos after = stretch.end - event_end(span);
            if (is_program(s, span) && event_end(span) > end && after >= 0 &&
                after <= MAX(LONGEST_LAG, span->length / 100)) {
                track = each;
                end = event_end(span);
            }
        }
    }
    for (size_t i = 0; track && i < MIN(s->streams.n, MOST_STREAMS); i++)
        if (s->streams.v[i].track->device == track->device)
            return last_to_end(s, &s->streams.v[i], 0, (struct interval){stretch.start, end}, end,
                               0);
    return (struct work){0};
}

/* A long stretch in no op that ends just after a stream has run dry was spent waiting for it. */
static void take_silence(struct schedule *s, struct interval stretch)
{
    struct work work = last_to_end(s, NULL, 0, stretch, stretch.end, 0);
    bool is_dry = work.stream && stream_is_drained(s, work, stretch.end);
    work = is_dry ? work : last_of_program(s, stretch);
    if (!work.stream)
        return;
    picos end = event_end(work_event(work)), waited = end - stretch.start;
    if (waited >= LONG_SILENCE && (!is_dry || stretch.end - end <= MAX(LONGEST_LAG, waited / 10)) &&
        !is_another_thread_busy(s, end - LONG_SILENCE, end))
        vec_push(&s->waits, wait_for(work, stretch, 0));
}

typedef VEC(const struct event *) open_vec;

/* No event of the main thread starts in the gap, but open ones may end in it. */
static void take_gap(struct schedule *s, const open_vec *open, struct interval gap)
{
    const class_set may_wait = CLASS(CONTAINER) | CLASS(SCALAR_READ) | CLASS(COLLECTIVE);
    size_t op = open->n; /* the innermost op is below this */
    for (size_t depth = open->n; gap.start < gap.end; depth--) {
        picos end = depth ? MIN(event_end(open->v[depth - 1]), gap.end) : gap.end;
        if (end - gap.start >= LONG_SILENCE) {
            for (op = MIN(op, depth); op && (open->v[op - 1]->kind > EVENT_CALL ||
                                             event_end(open->v[op - 1]) <= gap.start);)
                op--;
            if (!op || schedule_class(s, open->v[op - 1]->name) & may_wait)
                take_silence(s, (struct interval){gap.start, end});
        }
        gap.start = MAX(gap.start, end);
    }
}

static void find_silences(struct schedule *s, const struct track *track)
{
    open_vec open = {0};
    picos last = s->extent.start;
    vec_each(event, &track->events) {
        if (event->start - last >= LONG_SILENCE)
            take_gap(s, &open, (struct interval){last, event->start});
        while (open.n && event_end(vec_last(&open)) <= event->start)
            open.n--;
        vec_push(&open, event);
        last = event->start;
    }
    take_gap(s, &open, (struct interval){last, s->extent.end});
    vec_free(&open);
}

static void find_calls(struct finder *f, const struct track *track)
{
    struct schedule *s = f->s;
    const class_set blocking = CLASS(SYNC) | CLASS(FREE);
    uint32_t last_work = 0;
    picos marked = INT64_MIN;
    /* The fences that wait for the thread's next launch: on some stream, or on a recorded one. */
    uint32_t fence = 0;
    struct map stream_fences = {0};
    vec_each(call, &track->events) {
        f->last_end = MAX(f->last_end, event_end(call));
        if (call->kind != EVENT_CALL)
            continue;
        uint32_t id = track->first_id + (call - track->events.v);
        class_set classes = schedule_class(s, call->name);
        last_work = call->link ? call->link : last_work;
        marked = classes & CLASS(STREAM_MARK) ? call->start : marked;
        if (classes & CLASS(STREAM_FENCE)) {
            uint32_t recorded = map_get(&f->recorded, id);
            vec_push(&s->fences,
                     (struct fence){awaited_by(f, id),
                                    .time = marked == INT64_MIN ? call->start : marked});
            *(recorded ? map_at(&stream_fences, recorded) : &fence) = s->fences.n;
        } else if (call->link && (fence || stream_fences.entries.n)) {
            const struct stream *stream = stream_of_event(f, call->link);
            uint32_t *own = map_at(&stream_fences, stream ? stream - s->streams.v + 1 : 0);
            if (*own || fence)
                *map_at(&s->fence_indexes, call->link) = *own ? *own : fence;
            *own = fence = 0;
        }
        if (classes & blocking || call->length > SLOW_CALL)
            take_call(f, call, id, classes, last_work ? stream_of_event(f, last_work) : NULL);
    }
    map_free(&stream_fences);
}

/* A program's first work waits for the host to hand the program over. */
static void find_handoffs(struct schedule *s, const struct track *programs)
{
    const struct stream *stream = NULL;
    for (size_t i = MIN(s->streams.n, MOST_STREAMS); i--;)
        stream = s->streams.v[i].track->device == programs->device ? &s->streams.v[i] : stream;
    vec_each(span, &programs->events) {
        if (!stream || !is_program(s, span))
            continue;
        struct work first = work_from(stream, events_from(stream->track, span->start));
        if (!first.stream)
            continue;
        picos handed = event_end(profile_event(s->profile, span->link, NULL));
        vec_push(&s->fences, (struct fence){.time = MIN(handed, span->start), .is_on_host = true});
        *map_at(&s->fence_indexes, stream->track->first_id + stream->works.v[first.index]) =
            s->fences.n;
    }
}

static int by_end(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->start, b->start);
}

/* The recording ends when the host and every stream have. */
static struct wait last_wait(const struct schedule *s, picos host_end)
{
    struct wait wait = {host_end, host_end, .is_for_all = true};
    vec_each(stream, &s->streams) {
        for (size_t i = stream->works.n; i-- && i + MOST_NEIGHBOURS >= stream->works.n;) {
            const struct event *event = work_event((struct work){stream, i});
            if (event->length && event_end(event) > wait.end) {
                wait.end = event_end(event);
                wait.work = (struct work){stream, i};
            }
        }
    }
    return wait;
}

void waits_find(struct schedule *s)
{
    if (!s->streams.n)
        return;
    struct finder f = {.s = s, .last_end = s->extent.start};
    vec_each(stream, &s->streams) {
        const struct track *track = stream->track;
        uint32_t number = stream - s->streams.v + 1;
        *map_at(&f.stream_of_track, track - s->profile->tracks.v) = number;
        for (size_t i = 0; stream->works.n < track->events.n && i < track->events.n; i++)
            if (track->events.v[i].kind == EVENT_SPAN && track->events.v[i].link)
                *map_at(&f.recorded, track->events.v[i].link) = number;
    }
    vec_each(id, &s->program_tracks)
        vec_each(span, &s->profile->tracks.v[*id].events)
            if (span->link)
                *map_at(&f.recorded_devices, span->link) = s->profile->tracks.v[*id].device;
    vec_each(await, &s->profile->awaits)
        *map_at(&f.awaits, await->call) = await->work;
    for (size_t i = 0; s->threads.n && i < s->program_tracks.n; i++)
        find_handoffs(s, &s->profile->tracks.v[s->program_tracks.v[i]]);
    vec_each(thread, &s->threads)
        if (thread->drives)
            find_calls(&f, thread->track);
    if (s->threads.n && s->threads.v->drives)
        find_silences(s, s->threads.v->track);
    vec_push(&s->waits, last_wait(s, f.last_end));
    vec_sort(&s->waits, by_end);
    for (size_t i = 1; i < s->waits.n; i++)
        s->waits.v[i].start = MAX(s->waits.v[i].start, s->waits.v[i - 1].end);
    map_free(&f.stream_of_track);
    map_free(&f.recorded);
    map_free(&f.awaits);
    map_free(&f.recorded_devices);
}
