/* The builder's last act: put tables in order and work out what follows from them. */
#include "base/parallel.h"
#include "base/sort.h"
#include "model/builder.h"
#include "model/events.h"

static int by_step_number(const void *a, const void *b)
{
    return COMPARE(((const struct step *)a)->number, ((const struct step *)b)->number);
}

static void renumber_steps(struct builder *b, const uint32_t *new_id)
{
    struct profile *p = b->profile;
    map_free(&b->sample_sets);
    vec_each(set, &p->sample_sets) {
        set->step = set->step == STEP_FIXED ? STEP_FIXED : new_id[set->step];
        *map_at(&b->sample_sets, map_pair(set->rank, set->step)) = set - p->sample_sets.v + 1;
    }
    vec_each(window, &p->windows)
        window->step = new_id[window->step];
    vec_each(kept, &p->kept_steps)
        kept->step = new_id[kept->step];
    vec_each(kept, &p->kept_advice)
        kept->step = new_id[kept->step];
    vec_each(origin, &p->origins)
        vec_each(step, &origin->steps)
            *step = new_id[*step];
    vec_each(member, &p->members)
        vec_each(call, &member->calls)
            call->step = new_id[call->step];
    vec_each(rated, &p->rated)
        rated->step = new_id[rated->step];
    vec_each(transfer, &p->transfers)
        transfer->step = new_id[transfer->step];
    vec_each(track, &p->tracks)
        vec_each(event, &track->events)
            event->step = new_id[event->step];
    vec_each(pool, &p->pools)
        vec_each(allocation, &pool->allocations)
            allocation->step = new_id[allocation->step];
}

static void sort_steps(struct builder *b)
{
    struct profile *p = b->profile;
    qsort(p->steps.v + 1, profile_step_count(p), sizeof *p->steps.v, by_step_number);
    uint32_t *new_id = xcalloc(p->steps.n, sizeof *new_id);
    bool moved = false;
    for (uint32_t step = 1; step < p->steps.n; step++) {
        uint32_t *known = map_at(&b->steps, p->steps.v[step].number);
        moved |= *known != step;
        new_id[*known] = step;
        *known = step;
    }
    if (moved)
        renumber_steps(b, new_id);
    free(new_id);
}

static int by_rank_and_start(const void *left, const void *right)
{
    const struct window *a = left, *b = right;
    return a->rank != b->rank     ? COMPARE(a->rank, b->rank)
           : a->start != b->start ? COMPARE(a->start, b->start)
                                  : COMPARE(a->step, b->step);
}

static int by_rank_and_step(const void *left, const void *right)
{
    const struct sample_set *a = left, *b = right;
    return COMPARE(map_pair(a->rank, a->step), map_pair(b->rank, b->step));
}

static void measure_steps(struct profile *p)
{
    vec_each(window, &p->windows) {
        struct step *step = &p->steps.v[window->step];
        step->wall = MAX(step->wall, sat_sub(window->end, window->start));
    }
}

static void find_stubs(struct profile *p)
{
    vec_each(window, &p->windows)
        p->steps.v[window->step].is_stub = true;
    vec_each(window, &p->windows)
        p->steps.v[window->step].is_stub &= window->is_stub;
}

/* TensorFlow 1 files the host's launching of an op under the accelerator that runs it. */
static bool is_work(const struct event *event, const void *context)
{
    const struct device *device = context;
    return device->kind == DEVICE_CPU ? event->kind <= EVENT_COPY : event_on_device(event);
}

struct measuring {
    struct profile *p;
    struct groups tracks; /* of each device */
};

static void measure_device(void *context, size_t index)
{
    const struct measuring *m = context;
    uint32_t id = index + 1;
    struct device *device = &m->p->devices.v[id];
    struct sweep sweep;
    sweep_start(&sweep, m->p, groups_items(&m->tracks, id), groups_size(&m->tracks, id), is_work,
                device);
    picos total = device->busy;
    bool used = device->used;
    for (struct interval busy; sweep_next(&sweep, &busy); used = true)
        total = sat_add(total, sat_sub(busy.end, busy.start));
    device->busy = total;
    device->used = used;
}

static void measure_devices(struct builder *b)
{
    struct profile *p = b->profile;
    if (!p->tracks.n)
        return;
    struct measuring m = {
        p, groups_make(&p->tracks.v->device, sizeof *p->tracks.v, p->tracks.n, p->devices.n)};
    parallel_each(p->devices.n - 1, b->sealed_events, measure_device, &m);
    groups_free(&m.tracks);
}

static void measure_ranks(struct profile *p)
{
    vec_each(rank, &p->ranks) {
        rank->is_numbered = rank->number >= 0;
        rank->number = rank->is_numbered ? rank->number : rank - p->ranks.v;
        rank->start = INT64_MAX;
        rank->end = INT64_MIN;
    }
    vec_each(track, &p->tracks) {
        struct rank *rank = &p->ranks.v[track->rank];
        vec_each(event, &track->events) {
            rank->start = MIN(rank->start, event->start);
            rank->end = MAX(rank->end, event_end(event));
        }
    }
    vec_each(rank, &p->ranks)
        if (rank->start > rank->end)
            rank->start = rank->end = 0;
}

/* Which rates there can be, given the peaks. */
static void note_rates(struct profile *p)
{
    bool stated = p->conventions.states_work && p->metrics & BIT(METRIC_ACCELERATOR_MICROS);
    bool flops = stated && p->metrics & (BIT(METRIC_FLOAT_OPS) | BIT(METRIC_UTILIZATION));
    bool bytes = stated && p->metrics & BIT(METRIC_ACCESSED_BYTES);
    vec_each(rated, &p->rated) {
        flops |= rated->float_ops > 0;
        bytes |= rated->bytes > 0;
    }
    p->metrics |= flops ? BIT(METRIC_TFLOPS_PER_SECOND) | BIT(METRIC_MFU) : 0;
    p->metrics |= flops && !stated ? BIT(METRIC_UTILIZATION) : 0;
    p->metrics |= bytes ? BIT(METRIC_GIGABYTES_PER_SECOND) : 0;
    p->metrics |= flops || bytes ? BIT(METRIC_ROOFLINE) | BIT(METRIC_RATED_MICROS) : 0;
}

static void note_contents(struct profile *p)
{
    note_rates(p);
    vec_each(site, &p->sites)
        for (int view = 0; view < VIEW_COUNT; view++)
            p->views |= site_in_view(site, view) << view;
    if (p->metrics & (BIT(METRIC_CPU_MICROS) | BIT(METRIC_ACCELERATOR_MICROS)))
        p->metrics |= BIT(METRIC_MICROS);
    p->metrics |= BIT(METRIC_OCCURRENCE);
}

bool builder_complete(struct builder *b, struct error *error)
{
    struct profile *p = b->profile;
    if (!p->ranks.n)
        builder_rank(b, "");
    builder_seal_tracks(b);
    if (b->over_limit)
        return error_set(error, "%s: over the limit of %s", profile_text(p, p->title),
                         b->over_limit);
    if (!p->inputs.first) {
        vec_reserve(&p->edges, 1);
        p->inputs = groups_make(&p->edges.v->consumer, sizeof *p->edges.v, p->edges.n, p->nodes.n);
    }
    sort_steps(b);
    vec_sort(&p->windows, by_rank_and_start);
    find_stubs(p);
    if (b->is_measured)
        return true;
    b->is_measured = true;
    measure_steps(p);
    measure_devices(b);
    measure_ranks(p);
    note_contents(p);
    builder_complete_pools(b);
    return true;
}

struct profile *builder_finish(struct builder *b, struct error *error)
{
    struct profile *p = builder_complete(b, error) ? b->profile : NULL;
    if (p) {
        b->profile = NULL;
        if (p->analyses) /* of the profile before its last samples */
            p->release_analyses(p->analyses);
        p->analyses = NULL;
        trie_freeze(&p->scopes);
        trie_freeze(&p->stacks);
        trie_freeze(&p->lists);
        vec_sort(&p->sample_sets, by_rank_and_step);
    }
    builder_discard(b);
    return p;
}
