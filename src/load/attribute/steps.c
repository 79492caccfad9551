/* Which step a time is in: that of the latest marker to start whose window holds it. */
#include "load/attribute/recording.h"

uint32_t steps_mark(struct recording *r, int64_t number, const struct event *marker)
{
    struct profile *p = r->b->profile;
    uint32_t step = builder_step(r->b, number);
    vec_push(&p->windows, (struct window){step, r->rank, marker->start, event_end(marker)});
    p->has_markers = r->has_markers = true;
    return step;
}

/* The one step of a file without markers spans the events that the op view counts. */
static void index_whole(struct recording *r)
{
    struct window window = {builder_step(r->b, 0), r->rank, INT64_MAX, INT64_MIN};
    for (size_t thread = 0; thread < r->threads.n; thread++) {
        vec_each(event, recording_events(r, thread)) {
            if (r->counted_kinds & BIT(event->kind)) {
                window.start = MIN(window.start, event->start);
                window.end = MAX(window.end, event_end(event));
            }
        }
    }
    if (window.start <= window.end)
        vec_push(&r->b->profile->windows, window);
    r->steps.v[0].step = window.step;
}

static int by_start(const void *left, const void *right)
{
    const struct window *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

static void index_windows(struct recording *r, struct window *windows, size_t count)
{
    qsort(windows, count, sizeof *windows, by_start);
    VEC(struct window) open = {0};
    for (size_t i = 0; i <= count; i++) {
        picos next = i < count ? windows[i].start : INT64_MAX;
        while (open.n && vec_last(&open).end <= next) {
            picos end = vec_last(&open).end;
            while (open.n && vec_last(&open).end <= end)
                open.n--;
            vec_push(&r->steps, (struct step_span){end, open.n ? vec_last(&open).step : 0});
        }
        if (i < count) {
            vec_push(&open, windows[i]);
            vec_push(&r->steps, (struct step_span){next, windows[i].step});
        }
    }
    vec_free(&open);
}

void steps_index(struct recording *r)
{
    struct profile *p = r->b->profile;
    vec_push(&r->steps, (struct step_span){INT64_MIN, 0});
    if (r->has_markers)
        index_windows(r, p->windows.v + r->first_window, p->windows.n - r->first_window);
    else
        index_whole(r);
    vec_push(&r->steps, (struct step_span){INT64_MAX, 0});
}

uint32_t steps_search(struct recording *r, picos time)
{
    size_t low = 0;
    for (size_t high = r->steps.n - 1; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(r->steps.v[middle].start <= time ? &low : &high) = middle;
    }
    r->last_span = low;
    return r->steps.v[low].step;
}
