/* From the file's clock to picoseconds after an origin.
 *
 * The origin cannot be chosen before every time is known, for the first may be a stray. So an event
 * starts out with its picoseconds modulo 2^64, and with its era, a period of 12.7 days, in `step`.
 * The recording is the era with the most events, and the two next to it. */
#include <inttypes.h>

#include "base/sort.h"
#include "load/attribute/recording.h"
#include "model/events.h"

struct clock {
    uint32_t era;
    bool has_zeros;
    uint64_t base;       /* the wrapped time from which picoseconds are counted */
    struct interval all; /* the events, but for those at the file's time 0 */
};

/* A long list is sampled. */
static void count_eras(struct map *eras, const event_vec *list)
{
    size_t stride = list->n / 256 + 1;
    for (size_t i = 0; i < list->n; i += stride)
        *map_at(eras, list->v[i].step) += MIN(stride, list->n - i);
}

/* Of eras with as many events, the earliest that does not hold time 0 is the most plausible. */
static uint32_t busiest_era(struct recording *r)
{
    struct map eras = {0};
    vec_each(thread, &r->threads) {
        count_eras(&eras, &thread->events);
        count_eras(&eras, &thread->edges);
    }
    struct map_entry best = {ERA_OF_ZERO, 0};
    vec_each(era, &eras.entries) {
        bool likelier = best.key == ERA_OF_ZERO || (era->key != ERA_OF_ZERO && era->key < best.key);
        if (era->value > best.value || (era->value == best.value && likelier))
            best = *era;
    }
    map_free(&eras);
    return best.key;
}

static bool in_era(const struct clock *clock, const struct event *event)
{
    return event->step + 1u - clock->era <= 2;
}

static bool at_zero(const struct event *event)
{
    return !event->start && event->step == ERA_OF_ZERO;
}

static picos clock_read(const struct clock *clock, const struct event *event)
{
    return (picos)((uint64_t)event->start - clock->base);
}

static void measure(struct clock *clock, const event_vec *list)
{
    struct interval all = clock->all;
    vec_each(event, list) {
        if (at_zero(event)) {
            clock->has_zeros = true;
        } else if (in_era(clock, event)) {
            all.start = MIN(all.start, clock_read(clock, event));
            all.end = MAX(all.end, clock_read(clock, event) + event->length);
        }
    }
    clock->all = all;
}

/* Time 0 is what a profiler writes when it has no time, but is also where many clocks start. */
static inline bool is_stray(const struct clock *clock, const struct event *event)
{
    if (!in_era(clock, event))
        return true;
    if (!at_zero(event) || clock->all.start > clock->all.end)
        return false;
    picos gap = clock->all.start - clock_read(clock, event);
    /* What a device never timed has a correlation; a thread's first span may well be long. */
    gap -= event->link ? 0 : event->length;
    picos plausible = event->link && event->length <= 0 ? 0 : 60 * PICOS_PER_SECOND;
    return gap > MAX(plausible, clock->all.end - clock->all.start);
}

static void rebase(struct recording *r, const struct clock *clock, event_vec *list, picos origin)
{
    size_t kept = 0;
    vec_each(event, list) {
        if (is_stray(clock, event))
            continue;
        event->start = clock_read(clock, event) - origin;
        event->step = 0;
        if (event->length < 0) {
            r->bad_lengths++;
            event->length = 0;
        }
        if (event != &list->v[kept++])
            list->v[kept - 1] = *event;
    }
    r->strays += list->n - kept;
    list->n = kept;
}

/* Lowers *earliest to the start of any event at time 0 that is no stray. */
static void include_zeros(const struct clock *clock, event_vec *list, picos *earliest)
{
    vec_each(event, list)
        if (at_zero(event) && !is_stray(clock, event))
            *earliest = MIN(*earliest, clock_read(clock, event));
}

static void choose_origin(struct recording *r)
{
    struct clock clock = {.era = busiest_era(r), .all = {INT64_MAX, 0}};
    uint64_t base_micros = (uint64_t)((int64_t)clock.era - ERA_OF_ZERO - 1) << ERA_BITS;
    clock.base = base_micros * PICOS_PER_MICRO;
    vec_each(thread, &r->threads) {
        measure(&clock, &thread->events);
        measure(&clock, &thread->edges);
    }
    picos earliest = clock.all.start;
    vec_each(thread, &r->threads) {
        if (clock.has_zeros) {
            include_zeros(&clock, &thread->events, &earliest);
            include_zeros(&clock, &thread->edges, &earliest);
        }
    }
    int64_t micros = earliest == INT64_MAX ? 0 : earliest / PICOS_PER_MICRO;
    r->b->profile->ranks.v[r->rank].origin_micros = (int64_t)(base_micros + micros);
    vec_each(thread, &r->threads) {
        rebase(r, &clock, &thread->events, micros * PICOS_PER_MICRO);
        rebase(r, &clock, &thread->edges, micros * PICOS_PER_MICRO);
        rebase(r, &clock, &thread->instants, micros * PICOS_PER_MICRO);
    }
}

/* Gives a beginning the arguments of its end as well. */
static void join(struct recording *r, struct event *begin, const struct event *end)
{
    struct args args = {0}, own = {0};
    details_load(&r->details, recording_detail(r, end).detail, &args);
    args.present &= ~(args_bit(ARG_NAME) | args_bit(ARG_CATEGORY));
    begin->length = end->start - begin->start;
    begin->link = end->link ? end->link : begin->link;
    if (!args.present)
        return;
    details_load(&r->details, recording_detail(r, begin).detail, &own);
    for (int arg = 0; arg < ARG_COUNT; arg++)
        if (args_has(&own, arg) && !args_has(&args, arg))
            args_set(&args, arg, own.values[arg]);
    begin->site = details_save(&r->details, &args);
}

/* An edge's kind is 1 if it is an end. Returns how many edges found no partner. */
static size_t pair_edges(struct recording *r, struct thread *thread)
{
    VEC(struct event *) open = {0};
    size_t pairs = 0, count = thread->edges.n;
    events_sort(&thread->edges);
    vec_each(edge, &thread->edges) {
        if (!edge->kind) {
            edge->length = -1;
            vec_push(&open, edge);
        } else if (open.n) {
            join(r, vec_pop(&open), edge);
            pairs++;
        }
    }
    vec_each(edge, &thread->edges)
        if (!edge->kind && edge->length >= 0)
            vec_push(&thread->events, *edge);
    vec_free(&open);
    vec_free(&thread->edges);
    r->b->profile->event_count += pairs;
    return count - 2 * pairs;
}

static int by_ids(const void *context, uint32_t a, uint32_t b)
{
    const struct recording *r = context;
    const struct profile *p = r->b->profile;
    const struct thread *left = &r->threads.v[a], *right = &r->threads.v[b];
    int order = strverscmp(profile_text(p, left->pid), profile_text(p, right->pid));
    return order ? order : strverscmp(profile_text(p, left->tid), profile_text(p, right->tid));
}

static void sort_threads(struct recording *r)
{
    uint32_t *order = xmalloc(r->threads.n, sizeof *order);
    for (size_t i = 0; i < r->threads.n; i++)
        order[i] = i;
    sort_ids(order, r->threads.n, by_ids, r);
    struct thread *sorted = xmalloc(r->threads.capacity, sizeof *sorted);
    for (size_t i = 0; i < r->threads.n; i++)
        sorted[i] = r->threads.v[order[i]];
    free(r->threads.v);
    free(order);
    r->threads.v = sorted;
}

static void warn_of(struct recording *r, uint64_t count, const char *what)
{
    if (count)
        builder_warn(r->b, "%s: %s: %" PRIu64, r->path, what, count);
}

void recording_settle(struct recording *r)
{
    choose_origin(r);
    size_t unpaired = 0;
    vec_each(thread, &r->threads) {
        unpaired += pair_edges(r, thread);
        events_sort(&thread->instants);
    }
    sort_threads(r);
    warn_of(r, r->bad_lengths, "events with a negative or impossible duration, taken as 0");
    warn_of(r, r->strays, "events skipped for a time far from all the others");
    warn_of(r, unpaired, "beginnings and ends skipped for want of a partner");
}
