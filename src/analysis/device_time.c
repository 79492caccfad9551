#include "analysis/device_time.h"

#include "analysis/breakdown.h"
#include "analysis/cache.h"
#include "analysis/coverage.h"

const char *const use_names[] = {"compute", "copies", "communication", "input", "idle"};

struct wish {
    const struct op_classes *classes;
    uint32_t rank;
    enum use last;
};

static bool is_wanted(const struct event *event, const void *context)
{
    const struct wish *wish = context;
    class_set classes = op_class_of_event(wish->classes, event, wish->rank);
    enum use use = classes & CLASS(COMPUTE) ? (event->kind == EVENT_COPY ? USE_COPIES : USE_COMPUTE)
                   : classes & CLASSES_COMMUNICATION ? USE_COMMUNICATION
                   : classes & CLASS(INPUT)          ? USE_INPUT
                                                     : USE_IDLE;
    return use <= wish->last;
}

/* For each row of the coverage, the time that the uses up to `last` cover. NULL if the device has
 * no events to go by. */
static picos *cover_uses(const struct coverage *c, uint32_t device, enum use last)
{
    const struct profile *p = c->profile;
    struct wish wish = {op_classes_of(p), p->devices.v[device].rank, last};
    struct sweep sweep = {.wanted = is_wanted, .context = &wish};
    size_t events = 0;
    groups_each(id, &c->rank_tracks, wish.rank) {
        const struct track *track = &p->tracks.v[*id];
        bool of_host = p->devices.v[track->device].kind == DEVICE_CPU;
        if (track->device == device || (of_host && last >= USE_COMMUNICATION))
            sweep_add(&sweep, track);
        events += track->device == device ? track->events.n : 0;
    }
    picos *times = xcalloc(c->rows.n, sizeof *times);
    coverage_measure(c, &sweep, wish.rank, times);
    if (events)
        return times;
    free(times);
    return NULL;
}

/* A rank's breakdown serves its only accelerator, but for the copies. */
static void *split_steps(const struct profile *p, uint64_t key)
{
    uint32_t rank = key >> 32, device = (uint32_t)key, accelerators = 0;
    const struct coverage *c = coverage_of(p);
    vec_each(other, &p->devices)
        accelerators += other->rank == rank && other->kind != DEVICE_CPU && other->used;
    picos *covered[USE_COUNT] = {0};
    for (int use = 0; device && use < (accelerators > 1 ? USE_IDLE : USE_COPIES); use++)
        covered[use] = cover_uses(c, device, use);
    device_time_vec *steps = xcalloc(1, sizeof *steps);
    groups_each(index, &c->rank_rows, rank) {
        const struct breakdown *row = &breakdown_of(p)->v[*index];
        const picos of_rank[USE_COUNT] = {row->parts[PART_COMPUTE], row->parts[PART_COMPUTE],
                                          row->parts[PART_COMPUTE] + row->parts[PART_COMMUNICATION],
                                          row->wall - row->parts[PART_IDLE], row->wall};
        struct device_time step = {.step = row->step};
        picos before = 0;
        for (int use = 0; use < USE_COUNT; before += step.uses[use++])
            step.uses[use] =
                CLAMP(covered[use] ? covered[use][*index] : of_rank[use], before, row->wall) -
                before;
        vec_push(steps, step);
    }
    for (int use = 0; use < USE_COUNT; use++)
        free(covered[use]);
    return steps;
}

static void release(void *steps)
{
    vec_free((device_time_vec *)steps);
    free(steps);
}

const device_time_vec *device_time_of(const struct profile *profile, uint32_t rank, uint32_t device)
{
    static const struct analysis analysis = {split_steps, release};
    return analysis_get(profile, &analysis, (uint64_t)rank << 32 | device);
}
