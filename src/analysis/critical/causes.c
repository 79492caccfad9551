/* What a piece of device work had to wait for: its launch, its stream, or another stream. */
#include "analysis/critical/path.h"

enum { MOST_PASSED = 256, MOST_OVERLAPPING = 16, LAGS_SAMPLED = 255 };

static const struct event *call_of(const struct schedule *s, const struct event *work)
{
    return work->link && event_on_device(work) ? profile_event(s->profile, work->link, NULL) : NULL;
}

struct work stream_last(const struct schedule *s, const struct stream *stream, picos launched,
                        picos ended)
{
    size_t i;
    BISECT(i, stream->works.n, work_event((struct work){stream, i})->start < ended);
    for (size_t passed = 0; i-- && passed < MOST_PASSED; passed++) {
        const struct event *event = work_event((struct work){stream, i}), *call = call_of(s, event);
        if (event_end(event) <= ended && (!call || call->start <= launched))
            return (struct work){stream, i};
    }
    return (struct work){0};
}

bool stream_is_drained(const struct schedule *s, struct work work, picos time)
{
    if (++work.index == work.stream->works.n)
        return true;
    const struct event *next = work_event(work), *call = call_of(s, next);
    return (call ? call->start : next->start) > time;
}

/* The end of some work as the cause of a start, which may come before it. */
static struct cause after(struct work work, picos start)
{
    picos end = event_end(work_event(work)), time = MIN(end, start);
    return (struct cause){work, time, start - time, 0};
}

/* A graph's branches run side by side on one stream, so the last to start need not end last. */
static struct cause after_previous(struct work work, picos start)
{
    struct cause best = after((struct work){work.stream, work.index - 1}, start);
    for (size_t back = 2; best.lag > JUST_AFTER && back <= MIN(work.index, MOST_OVERLAPPING);
         back++) {
        struct cause other = after((struct work){work.stream, work.index - back}, start);
        best = other.lag < best.lag ? other : best;
    }
    return best;
}

/* The last end on another stream. With a fence, only of what was last launched before it. */
static struct cause after_others(const struct schedule *s, struct work work, picos start,
                                 const picos *fence)
{
    struct cause best = {.lag = INT64_MAX};
    for (size_t i = 0; i < MIN(s->streams.n, MOST_STREAMS); i++) {
        if (&s->streams.v[i] == work.stream)
            continue;
        struct work last = stream_last(s, &s->streams.v[i], fence ? *fence : start, start);
        if (last.stream && (!fence || stream_is_drained(s, last, *fence)) &&
            after(last, start).lag < best.lag)
            best = after(last, start);
    }
    return best;
}

/* The last event to start by a time, if it is still running then. */
static const struct event *running_at(const struct track *track, picos time)
{
    size_t next = events_from(track, time + 1);
    return next && event_end(&track->events.v[next - 1]) > time ? &track->events.v[next - 1] : NULL;
}

/* When the device began the program that it runs at a time; that time itself if none is recorded.
 */
static picos program_start(const struct schedule *s, const struct stream *stream, picos time)
{
    picos start = time;
    vec_each(id, &s->program_tracks) {
        const struct track *track = &s->profile->tracks.v[*id];
        const struct event *span =
            track->device == stream->track->device ? running_at(track, time) : NULL;
        start = span && span->kind == EVENT_SPAN ? MIN(start, span->start) : start;
    }
    return start;
}

static bool is_device_silent(const struct schedule *s, const struct stream *stream, picos time)
{
    for (size_t i = 0; i < MIN(s->streams.n, MOST_STREAMS); i++) {
        const struct track *track = s->streams.v[i].track;
        const struct event *event =
            track->device == stream->track->device ? running_at(track, time - 1) : NULL;
        if (event && event_on_device(event))
            return false;
    }
    return true;
}

/* The op that holds both this work and the one before, as a loop holds its body; or 0. */
static uint32_t loop_around(const struct schedule *s, struct work work, const struct cause *cause)
{
    const struct site *sites = s->profile->sites.v, *site = &sites[work_event(work)->site];
    bool nests = s->profile->devices.v[work.stream->track->device].kind == DEVICE_TPU;
    return nests && cause->work.stream == work.stream && sites[work_event(cause->work)->site].parent
               ? site->parent
               : 0;
}

/* No known cause came just before the work. Returns the best that can be said. */
static struct cause explain_gap(const struct schedule *s, struct work work, struct cause best)
{
    const struct event *event = work_event(work);
    bool has_host = s->threads.n, is_queued = event->link || work.index < work.stream->backlog;
    if ((best.lag_site = loop_around(s, work, &best)))
        return best;
    struct cause other = after_others(s, work, event->start, NULL);
    if (other.lag <= JUST_AFTER ||
        (other.lag < best.lag && (!has_host || (is_queued && best.lag > LONGEST_LAG))))
        best = other;
    if (best.lag <= (is_queued ? LONGEST_LAG : JUST_AFTER))
        return best;
    if (is_queued) {
        if (is_device_silent(s, work.stream, event->start))
            best.lag_site = s->stand_ins[STAND_IN_UNRECORDED];
        return best;
    }
    /* Nothing says what launched it, so the host did, just before its program began. */
    picos begun = program_start(s, work.stream, event->start);
    bool follows =
        best.work.stream && program_start(s, work.stream, begun - JUST_AFTER) <= best.time;
    if (has_host && !follows)
        best = (struct cause){.time = begun, .lag = event->start - begun};
    if (has_host || follows)
        best.lag_site = s->stand_ins[STAND_IN_PROGRAM_GAPS];
    return best;
}

size_t causes_of(const struct schedule *s, struct work work, struct cause *causes)
{
    const struct event *event = work_event(work), *call = call_of(s, event);
    picos start = event->start, usual[MOST_CAUSES];
    size_t count = 0;
    if (work.index) {
        usual[count] = s->queue_lag;
        causes[count++] = after_previous(work, start);
    }
    uint32_t id = work.stream->track->first_id + work.stream->works.v[work.index];
    uint32_t index = s->fences.n ? map_get(&s->fence_indexes, id) : 0;
    const struct fence *fence = index ? &s->fences.v[index - 1] : NULL;
    if (fence && !fence->is_on_host) {
        usual[count] = s->queue_lag;
        causes[count] = fence->work.stream ? after(fence->work, start)
                                           : after_others(s, work, start, &fence->time);
        if (causes[count].work.stream && work_event(causes[count].work)->start < start)
            count++;
    }
    if (call) {
        /* A call that lasts until its work starts behind other work was only waiting for it. */
        bool is_behind = count && MIN(causes[0].lag, causes[count - 1].lag) <= JUST_AFTER;
        picos time = is_behind && event_end(call) > start ? call->start : event_end(call);
        time = MIN(time, start);
        usual[count] = is_behind && event_end(call) > start ? 0 : s->launch_lag;
        causes[count++] = (struct cause){.time = time, .lag = start - time};
    }
    size_t last = 0;
    for (size_t i = 1; i < count; i++)
        last = causes[i].lag - usual[i] < causes[last].lag - usual[last] ? i : last;
    struct cause first =
        count ? causes[last]
              : (struct cause){.time = s->extent.start, .lag = start - s->extent.start};
    bool is_recorded = fence && fence->work.stream && first.work.stream == fence->work.stream;
    if (first.lag > (is_recorded ? LONGEST_LAG : JUST_AFTER))
        first = explain_gap(s, work, first);
    if (!s->threads.n && !first.lag_site)
        first.lag_site = s->stand_ins[STAND_IN_NO_HOST];
    if (fence && fence->is_on_host && !call) {
        usual[count] = 0;
        causes[count++] = (struct cause){.time = MIN(fence->time, start)};
    }
    /* The others came in time, and would have been followed by the usual lag. */
    for (size_t i = count; i--;) {
        causes[i + 1] = causes[i];
        causes[i + 1].lag = MIN(causes[i].lag, usual[i]);
    }
    causes[0] = first;
    return count + 1;
}

void causes_measure_lags(struct schedule *s)
{
    picos idle[LAGS_SAMPLED], queued[LAGS_SAMPLED];
    size_t idles = 0, queueds = 0;
    const struct stream *stream = s->streams.v;
    for (size_t i = 0; s->streams.n && i < MIN(stream->works.n, 100 * LAGS_SAMPLED); i++) {
        const struct event *event = work_event((struct work){stream, i}), *call = call_of(s, event);
        picos free_at = i ? event_end(work_event((struct work){stream, i - 1})) : INT64_MIN;
        if (call && free_at < call->start && idles < LAGS_SAMPLED)
            idle[idles++] = event->start - event_end(call);
        else if (i && (!call || event_end(call) + JUST_AFTER < free_at) && queueds < LAGS_SAMPLED)
            queued[queueds++] = event->start - free_at;
    }
    s->launch_lag = times_median(idle, idles);
    s->queue_lag = times_median(queued, queueds);
    s->launch_lag = CLAMP(s->launch_lag, 0, JUST_AFTER);
    s->queue_lag = CLAMP(s->queue_lag, 0, JUST_AFTER);
}
