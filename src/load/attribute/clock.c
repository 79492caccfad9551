/* From the file's clock to picoseconds after an origin.
 *
 * The origin cannot be chosen before every time is known, for the first may be a stray. So an event
 * starts out with its picoseconds modulo 2^64, and with its epoch, a period of 12.7 days.
 * The recording is the epoch with the most events, and the two next to it. */
#include <inttypes.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "load/attribute/pass.h"
#include "model/events.h"

struct clock {
    uint32_t epoch;
    bool has_zeros;
    uint64_t base;       /* the wrapped time from which picoseconds are counted */
    struct interval all; /* the events, but for those at the file's time 0 */
    uint64_t bad_lengths, strays;
};

/* A long list is sampled, and one in a file more thinly, as each look brings much of it in. */
static void count_epochs(struct map *epochs, const raw_vec *list)
{
    size_t stride = list->n / (spill_size(list->v) ? 16 : 256) + 1;
    for (size_t i = 0; i < list->n; i += stride)
        *map_at(epochs, list->v[i].epoch) += MIN(stride, list->n - i);
}

/* Of epochs with as many events, the earliest that does not hold time 0 is the most plausible. */
static uint32_t busiest_epoch(struct recording *r)
{
    struct map epochs = {0};
    vec_each(thread, &r->threads) {
        count_epochs(&epochs, &thread->events);
        count_epochs(&epochs, &thread->edges);
    }
    struct map_entry best = {EPOCH_OF_ZERO, 0};
    vec_each(epoch, &epochs.entries) {
        bool likelier =
            best.key == EPOCH_OF_ZERO || (epoch->key != EPOCH_OF_ZERO && epoch->key < best.key);
        if (epoch->value > best.value || (epoch->value == best.value && likelier))
            best = *epoch;
    }
    map_free(&epochs);
    return best.key;
}

static bool in_epoch(const struct clock *clock, const struct raw_event *event)
{
    return event->epoch + 1u - clock->epoch <= 2;
}

static bool at_zero(const struct raw_event *event)
{
    return !event->start && event->epoch == EPOCH_OF_ZERO;
}

static picos clock_read(const struct clock *clock, const struct raw_event *event)
{
    return (picos)((uint64_t)event->start - clock->base);
}

static void measure(struct clock *clock, const raw_vec *list)
{
    struct interval all = clock->all;
    vec_each(event, list) {
        if (at_zero(event)) {
            clock->has_zeros = true;
        } else if (in_epoch(clock, event)) {
            all.start = MIN(all.start, clock_read(clock, event));
            all.end = MAX(all.end, clock_read(clock, event) + event->length);
        }
    }
    clock->all = all;
}

/* Time 0 is what a profiler writes when it has no time, but is also where many clocks start. */
static inline bool is_stray(const struct clock *clock, const struct raw_event *event)
{
    if (!in_epoch(clock, event))
        return true;
    if (!at_zero(event) || clock->all.start > clock->all.end)
        return false;
    picos gap = clock->all.start - clock_read(clock, event);
    /* What a device never timed has a correlation; a thread's first span may well be long. */
    gap -= event->correlation ? 0 : event->length;
    picos plausible = event->correlation && event->length <= 0 ? 0 : 60 * PICOS_PER_SECOND;
    return gap > MAX(plausible, clock->all.end - clock->all.start);
}

static void rebase(struct clock *clock, raw_vec *list, picos origin)
{
    size_t kept = 0;
    vec_each(event, list) {
        if (is_stray(clock, event))
            continue;
        event->start = clock_read(clock, event) - origin;
        if (event->length < 0) {
            clock->bad_lengths++;
            event->length = 0;
        }
        if (event != &list->v[kept++])
            list->v[kept - 1] = *event;
    }
    clock->strays += list->n - kept;
    list->n = kept;
}

/* Lowers *earliest to the start of any event at time 0 that is no stray. */
static void include_zeros(const struct clock *clock, raw_vec *list, picos *earliest)
{
    vec_each(event, list)
        if (at_zero(event) && !is_stray(clock, event))
            *earliest = MIN(*earliest, clock_read(clock, event));
}

/* Threads are gone through side by side, each with a copy of the clock. */
struct timing {
    struct recording *r;
    struct clock *clocks;
    picos origin;
};

static void measure_thread(void *context, size_t index)
{
    const struct timing *t = context;
    measure(&t->clocks[index], &t->r->threads.v[index].events);
    measure(&t->clocks[index], &t->r->threads.v[index].edges);
}

static void rebase_thread(void *context, size_t index)
{
    const struct timing *t = context;
    struct thread *thread = &t->r->threads.v[index];
    raw_vec *lists[] = {&thread->events, &thread->edges, &thread->flows, &thread->allocations};
    struct clock clock = t->clocks[index];
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        rebase(&clock, lists[i], t->origin);
    t->clocks[index] = clock;
}

static void on_each_thread(struct timing *t, struct clock *clock, void (*work)(void *, size_t))
{
    size_t count = t->r->threads.n, events = 0;
    for (size_t i = 0; i < count; i++) {
        t->clocks[i] = *clock;
        events += t->r->threads.v[i].events.n;
    }
    parallel_each(count, events, work, t);
    for (const struct clock *own = t->clocks; own < t->clocks + count; own++) {
        clock->has_zeros |= own->has_zeros;
        clock->all.start = MIN(clock->all.start, own->all.start);
        clock->all.end = MAX(clock->all.end, own->all.end);
        clock->bad_lengths += own->bad_lengths;
        clock->strays += own->strays;
    }
}

static struct clock choose_origin(struct recording *r)
{
    struct clock clock = {.epoch = busiest_epoch(r), .all = {INT64_MAX, 0}};
    uint64_t base_micros = (uint64_t)((int64_t)clock.epoch - EPOCH_OF_ZERO - 1) << EPOCH_BITS;
    clock.base = base_micros * PICOS_PER_MICRO;
    struct timing t = {r, .clocks = xmalloc(r->threads.n, sizeof *t.clocks)};
    on_each_thread(&t, &clock, measure_thread);
    picos earliest = clock.all.start;
    vec_each(thread, &r->threads) {
        if (clock.has_zeros) {
            include_zeros(&clock, &thread->events, &earliest);
            include_zeros(&clock, &thread->edges, &earliest);
        }
    }
    int64_t micros = earliest == INT64_MAX ? 0 : earliest / PICOS_PER_MICRO;
    r->b->profile->ranks.v[r->rank].origin_micros = (int64_t)(base_micros + micros);
    t.origin = micros * PICOS_PER_MICRO;
    on_each_thread(&t, &clock, rebase_thread);
    free(t.clocks);
    return clock;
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

void recording_set_clock(struct recording *r, meaning_join *join, void *context)
{
    struct clock clock = choose_origin(r);
    struct lone_edges lone = edges_pair(r, join, context);
    vec_each(thread, &r->threads)
        recording_sort(&thread->allocations);
    sort_threads(r);
    warn_of(r, clock.bad_lengths, "events with a negative or impossible duration, taken as 0");
    warn_of(r, clock.strays, "events skipped for a time far from all the others");
    warn_of(r, lone.beginnings, "unfinished spans, taken to last until the recording ends");
    warn_of(r, lone.ends, "ends skipped for want of a beginning");
}
