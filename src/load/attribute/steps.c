/* Which step a time is in: that of the latest marker to start whose window holds it. */
#include "load/attribute/pass.h"

void steps_mark(struct pass *p, int64_t number, const struct raw_event *marker)
{
    struct profile *profile = p->b->profile;
    uint32_t step = builder_step(p->b, number);
    vec_push(&profile->windows,
             (struct window){step, p->r->rank, marker->start, marker->start + marker->length});
    profile->has_markers = p->r->has_markers = true;
    if (marker->group)
        *map_at(&p->group_steps, marker->group) = step;
}

static int by_start(const void *left, const void *right)
{
    const struct window *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

static void index_windows(struct pass *p, struct window *windows, size_t count)
{
    qsort(windows, count, sizeof *windows, by_start);
    VEC(struct window) open = {0};
    for (size_t i = 0; i <= count; i++) {
        picos next = i < count ? windows[i].start : INT64_MAX;
        while (open.n && vec_last(&open).end <= next) {
            picos end = vec_last(&open).end;
            while (open.n && vec_last(&open).end <= end)
                open.n--;
            vec_push(&p->spans, (struct step_span){end, open.n ? vec_last(&open).step : 0});
        }
        if (i < count) {
            vec_push(&open, windows[i]);
            vec_push(&p->spans, (struct step_span){next, windows[i].step});
        }
    }
    vec_free(&open);
}

void steps_index(struct pass *p, picos start, picos end)
{
    struct profile *profile = p->b->profile;
    size_t first = p->r->first_window;
    vec_push(&p->spans,
             (struct step_span){INT64_MIN, p->r->has_markers ? 0 : builder_step(p->b, 0)});
    if (p->r->has_markers)
        index_windows(p, profile->windows.v + first, profile->windows.n - first);
    else if (start <= end)
        vec_push(&profile->windows, (struct window){p->spans.v->step, p->r->rank, start, end});
    vec_push(&p->spans, (struct step_span){INT64_MAX, 0});
}

uint32_t steps_search(struct pass *p, picos time)
{
    size_t after;
    BISECT(after, p->spans.n - 1, p->spans.v[after].start <= time);
    p->last_span = after - 1;
    return p->spans.v[after - 1].step;
}
