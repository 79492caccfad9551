#include "model/events.h"

#include "base/sort.h"

static int by_start(const void *context, uint32_t left, uint32_t right)
{
    const struct event *events = context, *a = &events[left], *b = &events[right];
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->length, a->length);
}

void events_sort(event_vec *events)
{
    size_t ordered = 1;
    while (ordered < events->n && by_start(events->v, ordered - 1, ordered) <= 0)
        ordered++;
    if (ordered < events->n)
        vec_sort_stable(events, by_start);
}

size_t events_from(const struct track *track, picos time)
{
    size_t i;
    BISECT(i, track->events.n, track->events.v[i].start < time);
    return i;
}

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const picos *)left, *(const picos *)right);
}

picos times_median(picos *times, size_t count)
{
    if (count)
        qsort(times, count, sizeof *times, by_value);
    return count ? times[(count - 1) / 2] : 0;
}

picos *windows_reach(const struct profile *profile, const struct window *windows, size_t count)
{
    enum { UNUSUAL = 5, STEPS_TO_A_PAUSE = 20 };
    picos *reach = xmalloc(count, sizeof *reach);
    VEC(picos) gaps = {0}, periods = {0};
    for (size_t i = 0, first = 0; i < count; i++) {
        bool goes_on = i && windows[i].step == windows[i - 1].step;
        first = goes_on ? first : i;
        reach[i] = goes_on ? MAX(reach[i - 1], windows[i].end) : windows[i].end;
        if (i + 1 < count && windows[i + 1].step != windows[i].step) {
            vec_push(&gaps, MAX(sat_sub(windows[i + 1].start, reach[i]), 0));
            vec_push(&periods, sat_sub(windows[i + 1].start, windows[first].start));
        }
    }
    picos gap = times_median(gaps.v, gaps.n);
    picos longest = MAX(sat_mul(gap, UNUSUAL), times_median(periods.v, periods.n));
    size_t pauses = 0;
    vec_each(each, &gaps)
        pauses += *each > longest;
    if (pauses > 1 + gaps.n / STEPS_TO_A_PAUSE) /* they are a part of the work */
        longest = INT64_MAX;
    /* PyTorch's own markers touch, but for where its profiler was not recording. */
    if (profile->conventions.framework == FRAMEWORK_TORCH && !profile->counts_steps &&
        !profile->conventions.is_system_trace) {
        longest = count ? sat_sub(windows->end, windows->start) : 0;
        gap = gap <= longest ? gap : 0;
    }
    for (size_t i = 0; i < count; i++) {
        bool reaches = i + 1 < count && sat_sub(windows[i + 1].start, reach[i]) <= longest;
        reach[i] = reaches ? windows[i + 1].start : sat_add(reach[i], gap);
    }
    vec_free(&gaps);
    vec_free(&periods);
    return reach;
}

/* Moves a cursor on to a wanted event, and returns its start, or INT64_MAX if none is left. */
static picos find_wanted(const struct sweep *sweep, struct sweep_cursor *cursor)
{
    while (cursor->at < cursor->end && !sweep->wanted(cursor->at, sweep->context))
        cursor->at++;
    return cursor->at < cursor->end ? cursor->at->start : INT64_MAX;
}

void sweep_add(struct sweep *sweep, const struct track *track)
{
    if (!track->events.n)
        return;
    struct sweep_cursor cursor = {track->events.v, track->events.v + track->events.n};
    if (find_wanted(sweep, &cursor) == INT64_MAX)
        return;
    heap_add(&sweep->next, cursor.at->start, sweep->cursors.n);
    vec_push(&sweep->cursors, cursor);
}

void sweep_start(struct sweep *sweep, const struct profile *profile, const uint32_t *tracks,
                 size_t count, event_filter wanted, const void *context)
{
    *sweep = (struct sweep){.wanted = wanted, .context = context};
    for (size_t i = 0; i < count; i++)
        sweep_add(sweep, &profile->tracks.v[tracks[i]]);
}

void sweep_free(struct sweep *sweep)
{
    vec_free(&sweep->next);
    vec_free(&sweep->cursors);
}

bool sweep_next(struct sweep *sweep, struct interval *covered)
{
    heap *next = &sweep->next;
    if (!next->n) {
        sweep_free(sweep);
        return false;
    }
    *covered = (struct interval){next->v->key, next->v->key};
    while (next->n && next->v->key <= covered->end) {
        struct sweep_cursor *first = &sweep->cursors.v[next->v->cursor];
        picos start;
        do {
            covered->end = MAX(covered->end, event_end(first->at));
            /* What lies within the stretch adds nothing to it, wanted or not. */
            for (first->at++; first->at < first->end && event_end(first->at) <= covered->end;)
                first->at++;
        } while ((start = find_wanted(sweep, first)) <= covered->end && start != INT64_MAX);
        heap_advance(next, start);
    }
    return true;
}
