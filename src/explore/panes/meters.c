#include "explore/panes/meters.h"

#include "analysis/breakdown.h"
#include "analysis/memory.h"
#include "explore/actions.h"
#include "explore/jobs.h"

/* Of a large job, only the ranks that compute least are looked into. */
enum { MOST_EXAMINED = 16 };

typedef VEC(struct meter) meter_vec;

static int by_trouble(const void *left, const void *right)
{
    const struct meter *a = left, *b = right;
    return a->straggles != b->straggles ? COMPARE(b->straggles, a->straggles)
           : a->shares[USE_COMPUTE] != b->shares[USE_COMPUTE]
               ? COMPARE(a->shares[USE_COMPUTE], b->shares[USE_COMPUTE])
           : a->rank != b->rank ? COMPARE(a->rank, b->rank)
                                : COMPARE(a->device, b->device);
}

/* A meter for each accelerator, or each rank without one, with its rank's share of compute. */
static meter_vec list_devices(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    struct {
        double wall, compute, straggling;
        bool listed;
    } *ranks = xcalloc(p->ranks.n, sizeof *ranks);
    vec_each(row, breakdown_of(p)) {
        if (!slice_has_step(slice, row->step) || !slice_has_rank(slice, row->rank))
            continue;
        ranks[row->rank].wall += (double)row->wall;
        ranks[row->rank].compute += (double)row->parts[PART_COMPUTE];
        ranks[row->rank].straggling += row->straggler ? (double)row->wall : 0;
    }
    meter_vec meters = {0};
    for (uint32_t i = 1; i < p->devices.n + p->ranks.n; i++) {
        const struct device *device = i < p->devices.n ? &p->devices.v[i] : NULL;
        uint32_t rank = device ? device->rank : i - p->devices.n;
        if (ranks[rank].wall <= 0 ||
            (device ? device->kind == DEVICE_CPU || !device->used : ranks[rank].listed))
            continue;
        ranks[rank].listed = true;
        vec_push(&meters,
                 (struct meter){rank,
                                device ? i : 0,
                                {ranks[rank].compute / ranks[rank].wall},
                                .straggles = ranks[rank].straggling > ranks[rank].wall / 2});
    }
    free(ranks);
    return meters;
}

static void examine(const struct slice *slice, struct meter *meter)
{
    double times[USE_COUNT] = {0}, wall = 0;
    vec_each(step, device_time_of(slice->profile, meter->rank, meter->device)) {
        for (int use = 0; use < USE_COUNT && slice_has_step(slice, step->step); use++) {
            times[use] += (double)step->uses[use];
            wall += (double)step->uses[use];
        }
    }
    for (int use = 0; use < USE_COUNT; use++)
        meter->shares[use] = ratio(times[use], wall);
}

static void measure_devices(const struct slice *slice, struct meters *m, const atomic_bool *cancel)
{
    meter_vec meters = list_devices(slice);
    vec_sort(&meters, by_trouble);
    m->of = meters.n;
    meters.n = MIN(meters.n, MOST_EXAMINED);
    for (size_t i = 0; i < meters.n && !*cancel; i++)
        examine(slice, &meters.v[i]);
    vec_sort(&meters, by_trouble);
    for (; m->count < MIN(meters.n, MOST_METERS); m->count++)
        m->devices[m->count] = meters.v[m->count];
    vec_free(&meters);
}

static void measure_memory(const struct slice *slice, struct meters *m)
{
    struct slice peak = *slice;
    struct error unused;
    if (!slice_choose_memory(&peak, "", AT_PEAK, &unused) || !peak.pool)
        return;
    m->memory_peak = gauge_level(gauge_of(peak.profile, peak.pool), peak.moment);
    m->memory_device = m->memory_peak ? peak.pool->device : 0;
}

static void measure_steps(const struct slice *slice, struct meters *m)
{
    size_t steps = profile_step_count(slice->profile);
    picos *walls = slice_walls_by_step(slice);
    m->spark_count = steps > 1 ? MIN(steps, MOST_SPARKS) : 0;
    m->quickest = INT64_MAX;
    for (size_t i = 0; i < steps && m->spark_count; i++) {
        struct spark *spark = &m->sparks[i * m->spark_count / steps];
        spark->wall = MAX(spark->wall, walls[i + 1]);
        spark->chosen |= !slice->mean && slice->first_step == i + 1;
        m->slowest = MAX(m->slowest, walls[i + 1]);
        m->quickest = walls[i + 1] < 0 ? m->quickest : MIN(m->quickest, walls[i + 1]);
    }
    vec_each(row, breakdown_of(slice->profile))
        if (m->spark_count && slice_has_rank(slice, row->rank))
            m->sparks[(row->step - 1) * m->spark_count / steps].outlier |= row->outlier;
    m->spark_count = m->slowest > 0 ? m->spark_count : 0;
    free(walls);
}

static void prepare_meters(struct explorer *x, struct job *job)
{
    const struct meters_panel *panel = x->panes[PANE_METERS].state;
    struct meters_panel *made = job->made = xcalloc(1, sizeof *made);
    memcpy(made->slices, panel->slices, sizeof made->slices);
}

static bool run_meters(struct job *job)
{
    struct meters_panel *panel = job->made;
    struct meters *m = &panel->meters, base = {0};
    struct slice slice = panel->slices[SIDE_MAIN];
    measure_devices(&slice, m, &job->progress.cancel);
    measure_memory(&slice, m);
    measure_steps(&slice, m);
    struct buf note = {0};
    slice.peaks = job->query.peaks.peaks;
    m->mfu = rates_mfu(&slice);
    m->mfu_is_partial = m->mfu > 0 && rates_mfu_is_partial(&slice, &note);
    buf_free(&note);
    if (panel->slices[SIDE_BASE].profile)
        measure_devices(&panel->slices[SIDE_BASE], &base, &job->progress.cancel);
    if (m->count && base.count) { /* each side's worst */
        m->count = m->of = SIDE_COUNT;
        m->devices[SIDE_BASE] = base.devices[0];
        m->devices[SIDE_MAIN].side = "this";
        m->devices[SIDE_BASE].side = "base";
    }
    return true;
}

static void finish_meters(struct explorer *x, struct job *job)
{
    struct meters_panel *panel = x->panes[PANE_METERS].state;
    panel->meters = ((struct meters_panel *)job->made)->meters;
}

static const struct job_type meters_job = {
    QUEUE_BACKGROUND,  .interruptible = true,   .needs_result = true, .prepare = prepare_meters,
    .run = run_meters, .finish = finish_meters, .discard = free};

static void update(struct explorer *x, struct pane *pane)
{
    struct meters_panel *panel = pane->state;
    if (!x->meters_shown || !explorer_tree(x) || explorer_awaits(x, JOB_QUERY))
        return;
    const struct result *result = tree_pane_result(explorer_tree(x));
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct slice slice = result->slices[side ^ (result->sides > 1 && result->query.swap)];
        /* A prediction has no events of its own, so the meters stay with the recording. */
        if (slice.profile && slice.profile->is_prediction)
            slice.profile = x->profile;
        if (side == SIDE_BASE && slice_equal(&slice, &panel->slices[SIDE_MAIN]))
            slice = (struct slice){0};
        if (!slice_equal(&slice, &panel->slices[side]))
            explorer_want(x, JOB_PANE + pane->id);
        panel->slices[side] = slice;
    }
}

const struct pane_type meters_pane_type = {
    .size = sizeof(struct meters_panel), .job = &meters_job, .update = update};

void act_meters(struct explorer *x, char *choice)
{
    if (*choice && strcmp(choice, "on") != 0 && strcmp(choice, "off") != 0) {
        explorer_complain(x, "meters takes on or off, or nothing to change over");
        return;
    }
    x->meters_shown = *choice ? !strcmp(choice, "on") : !x->meters_shown;
    x->meters_chosen = true;
}
