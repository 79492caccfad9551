#include "analysis/coverage.h"

#include "analysis/cache.h"
#include "base/sort.h"

static int by_step_and_rank(const void *left, const void *right)
{
    const struct window *a = left, *b = right;
    int longer = COMPARE(window_length(b), window_length(a));
    return a->step != b->step   ? COMPARE(a->step, b->step)
           : a->rank != b->rank ? COMPARE(a->rank, b->rank)
           : longer             ? longer
                                : COMPARE(a->start, b->start);
}

static int by_start(const void *context, uint32_t a, uint32_t b)
{
    const struct window *rows = context;
    return COMPARE(rows[a].start, rows[b].start);
}

static void *index_steps(const struct profile *p, uint64_t key)
{
    (void)key;
    struct coverage *c = xcalloc(1, sizeof *c);
    c->profile = p;
    vec_reserve(&c->rows, 1);
    vec_each(window, &p->windows)
        if (window->step)
            vec_push(&c->rows, window_held(p, *window));
    vec_sort(&c->rows, by_step_and_rank);
    size_t kept = 0;
    vec_each(row, &c->rows)
        if (!kept || row->step != c->rows.v[kept - 1].step || row->rank != c->rows.v[kept - 1].rank)
            c->rows.v[kept++] = *row;
    c->rows.n = kept;
    vec_each(transfer, &p->transfers)
        vec_push(&c->transfers.events, (struct event){.start = transfer->start,
                                                      .length = transfer->length,
                                                      .kind = EVENT_TRANSFER});
    events_sort(&c->transfers.events);
    const struct track *tracks = p->tracks.n ? p->tracks.v : &c->transfers;
    c->rank_tracks = groups_make(&tracks->rank, sizeof *tracks, p->tracks.n, p->ranks.n);
    c->device_tracks = groups_make(&tracks->device, sizeof *tracks, p->tracks.n, p->devices.n);
    c->rank_rows = groups_make(&c->rows.v->rank, sizeof *c->rows.v, c->rows.n, p->ranks.n);
    for (uint32_t rank = 0; rank < p->ranks.n; rank++)
        sort_ids(groups_items(&c->rank_rows, rank), groups_size(&c->rank_rows, rank), by_start,
                 c->rows.v);
    return c;
}

static void release(void *result)
{
    struct coverage *c = result;
    vec_free(&c->rows);
    vec_free(&c->transfers.events);
    groups_free(&c->rank_tracks);
    groups_free(&c->device_tracks);
    groups_free(&c->rank_rows);
    free(c);
}

const struct coverage *coverage_of(const struct profile *profile)
{
    static const struct analysis analysis = {index_steps, release};
    return analysis_get(profile, &analysis, 0);
}

/* A row has two edges: twice its index for its start, and one more for its end. */
static picos edge_time(const struct coverage *c, uint32_t edge)
{
    const struct window *row = &c->rows.v[edge / 2];
    return edge % 2 ? MAX(row->start, row->end) : row->start;
}

static int by_edge_time(const void *context, uint32_t a, uint32_t b)
{
    picos left = edge_time(context, a), right = edge_time(context, b);
    return COMPARE(left, right);
}

/* Reads the running sum of covered time at each edge, so rows that overlap cost nothing more. */
void coverage_measure(const struct coverage *c, struct sweep *sweep, uint32_t rank, picos *times)
{
    size_t count = 2 * (size_t)groups_size(&c->rank_rows, rank);
    uint32_t *edges = xmalloc(count, sizeof *edges);
    for (size_t i = 0; i < count; i++)
        edges[i] = 2 * groups_items(&c->rank_rows, rank)[i / 2] + i % 2;
    sort_ids(edges, count, by_edge_time, c);
    struct interval next = {0};
    bool more = sweep_next(sweep, &next);
    picos sum = 0;
    for (size_t i = 0; i < count; i++) {
        picos time = edge_time(c, edges[i]), *out = &times[edges[i] / 2];
        for (; more && next.end <= time; more = sweep_next(sweep, &next))
            sum = sat_add(sum, sat_sub(next.end, next.start));
        picos reading = more && next.start < time ? sat_add(sum, sat_sub(time, next.start)) : sum;
        *out = edges[i] % 2 ? sat_sub(reading, *out) : reading;
    }
    sweep_free(sweep);
    free(edges);
}

struct wish {
    const struct op_classes *known;
    class_set classes;
    uint32_t rank;
};

static bool has_class(const struct event *event, const void *context)
{
    const struct wish *wish = context;
    return op_class_of_event(wish->known, event, wish->rank) & wish->classes;
}

static struct sweep sweep_rank(const struct coverage *c, const struct wish *wish)
{
    struct sweep sweep = {.wanted = has_class, .context = wish};
    groups_each(track, &c->rank_tracks, wish->rank)
        if (wish->known->tracks[*track] & wish->classes)
            sweep_add(&sweep, &c->profile->tracks.v[*track]);
    if (!wish->rank)
        sweep_add(&sweep, &c->transfers);
    return sweep;
}

interval_vec coverage_intervals(const struct coverage *c, class_set classes, uint32_t rank)
{
    struct wish wish = {op_classes_of(c->profile), classes, rank};
    struct sweep sweep = sweep_rank(c, &wish);
    interval_vec all = {0};
    for (struct interval next; sweep_next(&sweep, &next);)
        vec_push(&all, next);
    return all;
}

/* A TPU's op profile has totals and no events. Its ops ran one at a time, so their times add. */
static void cover_by_totals(const struct coverage *c, class_set classes, picos *times)
{
    const struct profile *p = c->profile;
    const class_set *sites = op_classes_of(p)->sites;
    vec_each(row, &c->rows) {
        picos sum = 0;
        vec_each(set, &p->sample_sets)
            if (set->step == row->step && set->rank == row->rank)
                vec_each(sample, &set->samples[METRIC_ACCELERATOR_MICROS])
                    if (sample->views & BIT(VIEW_OP) &&
                        op_class_as_work(sites[sample->site]) & classes)
                        sum = sat_add(sum, sample->value);
        times[row - c->rows.v] = MIN(sum, window_length(row));
    }
}

static void *cover(const struct profile *p, uint64_t classes)
{
    const struct coverage *c = coverage_of(p);
    picos *times = xcalloc(c->rows.n, sizeof *times);
    for (uint32_t rank = 0; classes && rank < p->ranks.n; rank++) {
        struct wish wish = {op_classes_of(p), classes, rank};
        struct sweep sweep = sweep_rank(c, &wish);
        coverage_measure(c, &sweep, rank, times);
    }
    if (!p->tracks.n)
        cover_by_totals(c, classes, times);
    return times;
}

const picos *coverage_times(const struct coverage *c, class_set classes)
{
    static const struct analysis analysis = {cover, free};
    return analysis_get(c->profile, &analysis, classes & op_classes_of(c->profile)->any);
}

static bool is_device_work(const struct event *event, const void *context)
{
    (void)context;
    return event_on_device(event);
}

void coverage_sweep_device(const struct coverage *c, uint32_t device, struct sweep *sweep)
{
    sweep_start(sweep, c->profile, groups_items(&c->device_tracks, device),
                groups_size(&c->device_tracks, device), is_device_work, NULL);
}

void coverage_busy(const struct coverage *c, uint32_t device, picos *times)
{
    struct sweep sweep;
    coverage_sweep_device(c, device, &sweep);
    coverage_measure(c, &sweep, c->profile->devices.v[device].rank, times);
}
