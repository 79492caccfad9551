/* Which step a time is in: that of the latest marker to start whose window holds it. */
#include "load/attribute/pass.h"
#include "model/events.h"

static int by_start(const void *left, const void *right)
{
    const struct window *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

static void index_windows(struct pass *p, struct window *windows, size_t count)
{
    p->spans.n = p->last_span = 0;
    vec_push(&p->spans, (struct step_span){INT64_MIN, 0});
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
    vec_push(&p->spans, (struct step_span){INT64_MAX, 0});
    vec_free(&open);
}

/* What the user names may be only a part of its step, which then lasts until the next. The last one
 * is a stub if the recording ends before most of it. */
static void index_reaches(struct pass *p, struct window *windows, size_t count, picos end)
{
    picos *reach = windows_reach(p->b->profile, windows, count);
    struct window *wide = xmalloc(count, sizeof *wide), *last = &windows[count - 1];
    for (size_t i = 0; i < count; i++) {
        wide[i] = windows[i];
        wide[i].end = MAX(reach[i], windows[i].end);
    }
    last->is_stub |=
        count > 1 && MAX(end, last->end) - last->start < (reach[count - 1] - last->start) / 2;
    index_windows(p, wide, count);
    free(wide);
    free(reach);
}

static void index_host(struct pass *p, picos end)
{
    struct profile *profile = p->b->profile;
    struct window *windows = profile->windows.v + p->r->first_window;
    size_t count = profile->windows.n - p->r->first_window;
    if (p->b->is_step_marker)
        index_reaches(p, windows, count, end);
    else
        index_windows(p, windows, count);
}

void steps_index(struct pass *p, picos start, picos end)
{
    if (p->r->has_markers) {
        index_host(p, end);
        return;
    }
    uint32_t step = builder_step(p->b, 0);
    vec_push(&p->spans, (struct step_span){INT64_MIN, step});
    vec_push(&p->spans, (struct step_span){INT64_MAX, 0});
    if (start <= end)
        vec_push(&p->b->profile->windows,
                 (struct window){.step = step, .rank = p->r->rank, .start = start, .end = end});
}

void steps_follow_device(struct pass *p, uint32_t device)
{
    window_vec windows = {0};
    if (device == p->spans_device || !p->r->has_markers)
        return;
    bool has_own = markers_of_device(p, device, &windows);
    if (has_own)
        index_windows(p, windows.v, windows.n);
    else if (p->spans_device)
        index_host(p, INT64_MAX);
    p->spans_device = has_own ? device : 0;
    vec_free(&windows);
}

uint32_t steps_search(struct pass *p, picos time)
{
    size_t after;
    BISECT(after, p->spans.n - 1, p->spans.v[after].start <= time);
    p->last_span = after - 1;
    return p->spans.v[after - 1].step;
}
