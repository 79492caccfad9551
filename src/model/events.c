#include "model/events.h"

#include "base/sort.h"

static int by_start(const void *context, uint32_t left, uint32_t right)
{
    const struct event *events = context, *a = &events[left], *b = &events[right];
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->length, a->length);
}

/* A profiler writes a thread's events one kind after another, so that each has far to go. Sorting
 * those in place would wait on memory at every move; gathering a copy does not. */
void events_sort(event_vec *events)
{
    size_t count = events->n, ordered = 1;
    while (ordered < count && by_start(events->v, ordered - 1, ordered) <= 0)
        ordered++;
    if (ordered >= count)
        return;
    uint32_t *order = xmalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    sort_ids(order, count, by_start, events->v);
    event_vec sorted = {xmalloc(count, sizeof *sorted.v), count, count};
    for (size_t i = 0; i < count; i++)
        sorted.v[i] = events->v[order[i]];
    free(order);
    vec_free(events);
    *events = sorted;
}

size_t events_from(const struct track *track, picos time)
{
    size_t low = 0;
    for (size_t high = track->events.n; low < high;) {
        size_t middle = (low + high) / 2;
        if (track->events.v[middle].start < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves a cursor on to a wanted event. False if none is left. */
static bool settle(const struct sweep *sweep, struct sweep_cursor *cursor)
{
    while (cursor->at < cursor->end && !sweep->wanted(cursor->at, sweep->context))
        cursor->at++;
    return cursor->at < cursor->end;
}

static void sift_down(struct sweep *sweep, size_t at)
{
    struct sweep_cursor *heap = sweep->heap.v;
    for (size_t child; (child = 2 * at + 1) < sweep->heap.n; at = child) {
        child += child + 1 < sweep->heap.n && heap[child + 1].at->start < heap[child].at->start;
        if (heap[at].at->start <= heap[child].at->start)
            break;
        struct sweep_cursor swapped = heap[at];
        heap[at] = heap[child];
        heap[child] = swapped;
    }
}

void sweep_add(struct sweep *sweep, const struct track *track)
{
    if (!track->events.n)
        return;
    struct sweep_cursor cursor = {track->events.v, track->events.v + track->events.n};
    if (!settle(sweep, &cursor))
        return;
    size_t at = sweep->heap.n;
    vec_push(&sweep->heap, cursor);
    for (; at && sweep->heap.v[(at - 1) / 2].at->start > cursor.at->start; at = (at - 1) / 2)
        sweep->heap.v[at] = sweep->heap.v[(at - 1) / 2];
    sweep->heap.v[at] = cursor;
}

void sweep_start(struct sweep *sweep, const struct profile *profile, const uint32_t *tracks,
                 size_t count, event_filter wanted, const void *context)
{
    *sweep = (struct sweep){.wanted = wanted, .context = context};
    for (size_t i = 0; i < count; i++)
        sweep_add(sweep, &profile->tracks.v[tracks[i]]);
}

bool sweep_next(struct sweep *sweep, struct interval *covered)
{
    if (!sweep->heap.n) {
        vec_free(&sweep->heap);
        return false;
    }
    struct sweep_cursor *first = sweep->heap.v;
    *covered = (struct interval){first->at->start, first->at->start};
    while (sweep->heap.n && first->at->start <= covered->end) {
        covered->end = MAX(covered->end, event_end(first->at));
        first->at++;
        if (!settle(sweep, first))
            *first = vec_pop(&sweep->heap);
        sift_down(sweep, 0);
    }
    return true;
}
