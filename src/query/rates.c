#include "query/rates.h"

#include <math.h>

#include "analysis/breakdown.h"
#include "analysis/kernels.h"

/* The rated work of a slice, piece by piece. */
struct walk {
    const struct slice *slice;
    const struct peaks *peaks;
    size_t next;
    /* Where the profile states every op's work: each site's figures. */
    int64_t *time, *float_ops, *bytes, *stated;
    struct rated piece;
};

static struct walk walk_start(const struct slice *slice, enum view view)
{
    struct walk w = {.slice = slice, .peaks = peaks_of(slice->profile)};
    if (slice->profile->conventions.states_work) {
        w.time = slice_stored_values(slice, METRIC_ACCELERATOR_MICROS, view);
        w.float_ops = slice_stored_values(slice, METRIC_FLOAT_OPS, view);
        w.bytes = slice_stored_values(slice, METRIC_ACCESSED_BYTES, view);
        w.stated = slice_stored_values(slice, METRIC_UTILIZATION, view);
    }
    return w;
}

/* A walk must be taken to its end, where it frees itself. */
static const struct rated *walk_next(struct walk *w)
{
    const struct profile *p = w->slice->profile;
    while (!w->time && w->next < p->rated.n) {
        const struct rated *rated = &p->rated.v[w->next++];
        if (slice_has_step(w->slice, rated->step) &&
            slice_has_rank(w->slice, p->devices.v[rated->device].rank))
            return rated;
    }
    while (w->time && ++w->next < p->sites.n) {
        size_t id = w->next;
        const struct site *site = &p->sites.v[id];
        if (p->devices.v[site->device].kind == DEVICE_CPU ||
            !(w->time[id] || w->float_ops[id] || w->stated[id]))
            continue;
        w->piece =
            (struct rated){.site = id,
                           .device = site->device,
                           .step = w->slice->end_step - 1,
                           .peak = PEAK_BF16,
                           .multiplies = true,
                           .crosses_to_host = w->bytes[id] &&
                                              kernel_crosses_to_host(profile_text(p, site->kernel)),
                           .time = w->time[id],
                           .float_ops = w->float_ops[id],
                           .bytes = w->bytes[id]};
        return &w->piece;
    }
    free(w->time);
    free(w->float_ops);
    free(w->bytes);
    free(w->stated);
    return NULL;
}

static double rate_of(const struct walk *w, const struct rated *r, enum peak_rate peak)
{
    return peaks_rate(&w->peaks[r->device], &w->slice->peaks, peak);
}

/* These two are -1 for want of a peak. */
static double compute_time(const struct walk *w, const struct rated *r)
{
    if (w->stated && w->stated[r->site] && w->slice->peaks.rates[r->peak] == 0)
        return (double)w->stated[r->site];
    if (!r->multiplies || !r->float_ops)
        return 0;
    return rate_of(w, r, r->peak) > 0
               ? (double)r->float_ops / rate_of(w, r, r->peak) * PICOS_PER_SECOND
               : -1;
}

static double memory_time(const struct walk *w, const struct rated *r)
{
    if (r->crosses_to_host || !r->bytes)
        return 0;
    return rate_of(w, r, PEAK_MEMORY) > 0
               ? (double)r->bytes / rate_of(w, r, PEAK_MEMORY) * PICOS_PER_SECOND
               : -1;
}

static int64_t figure_of(const struct walk *w, const struct rated *r, enum metric metric)
{
    if (metric == METRIC_RATED_MICROS)
        return r->time;
    if (metric == METRIC_TFLOPS_PER_SECOND || metric == METRIC_GIGABYTES_PER_SECOND)
        return metric == METRIC_TFLOPS_PER_SECOND ? r->float_ops : r->bytes;
    double compute = compute_time(w, r), memory = metric == METRIC_ROOFLINE ? memory_time(w, r) : 0;
    return compute < 0 || memory < 0 ? 0 : sat_round(fmax(compute, memory));
}

/* What ran outside every step is no part of the mean step. */
static struct slice steps_of(const struct slice *slice)
{
    struct slice steps = *slice;
    steps.first_step = MAX(steps.first_step, 1);
    return steps;
}

void rates_derive(const struct slice *slice, enum metric metric, enum view view, int64_t *values)
{
    struct slice steps = steps_of(slice);
    struct walk w = walk_start(metric == METRIC_MFU ? &steps : slice, view);
    for (const struct rated *r; (r = walk_next(&w));)
        values[r->site] = sat_add(values[r->site], figure_of(&w, r, metric));
    if (slice_has_range(slice) && !slice->profile->conventions.states_work)
        slice_scale_to_range(slice, metric, VIEW_OP, values);
}

static double count_accelerators(const struct slice *slice)
{
    double count = 0;
    vec_each(device, &slice->profile->devices)
        count += device->used && device->kind != DEVICE_CPU && slice_has_rank(slice, device->rank);
    return count;
}

double rates_capacity(const struct slice *slice)
{
    return slice_wall(slice) * (double)slice_divisor(slice) * count_accelerators(slice);
}

double rates_sum(const struct slice *slice, enum metric metric)
{
    int64_t *values = slice_site_values(slice, metric, VIEW_OP);
    double sum = 0;
    for (size_t site = 1; site < slice->profile->sites.n; site++)
        sum += (double)values[site];
    free(values);
    return sum;
}

double rates_mfu(const struct slice *slice)
{
    double compute = slice->profile->metrics & BIT(METRIC_MFU) ? rates_sum(slice, METRIC_MFU) : 0;
    return compute > 0 ? 100 * ratio(compute, rates_capacity(slice)) : 0;
}

/* The compute time of each rank in each step. */
struct compute_table {
    struct map rows; /* 1 + an index in `times` */
    VEC(double) times;
};

static void table_add(struct compute_table *t, uint32_t rank, uint32_t step, double time)
{
    uint32_t *row = map_at(&t->rows, map_pair(rank, step));
    *row = *row ? *row : t->rows.entries.n;
    vec_extend(&t->times, *row);
    t->times.v[*row - 1] += time;
}

/* A stated profile's samples are gone through once, rather than its sites for each step. */
static void table_add_stated(struct compute_table *t, const struct slice *slice)
{
    const struct profile *p = slice->profile;
    const struct peaks *peaks = peaks_of(p);
    vec_each(set, &p->sample_sets) {
        bool stated = set->samples[METRIC_UTILIZATION].n && slice->peaks.rates[PEAK_BF16] == 0;
        double sum = 0;
        vec_each(sample, &set->samples[stated ? METRIC_UTILIZATION : METRIC_FLOAT_OPS]) {
            uint32_t device = p->sites.v[sample->site].device;
            double rate =
                stated ? 1
                       : peaks_rate(&peaks[device], &slice->peaks, PEAK_BF16) / PICOS_PER_SECOND;
            sum += p->devices.v[device].kind == DEVICE_CPU ? 0 : ratio((double)sample->value, rate);
        }
        if (set->step != STEP_FIXED && slice_has_rank(slice, set->rank))
            table_add(t, set->rank, set->step, sum);
    }
}

/* Of every step of the slice's ranks. */
static struct compute_table table_make(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    struct slice all = {p, 0, p->steps.n, .rank = slice->rank, .steps = 1, .peaks = slice->peaks};
    struct compute_table t = {0};
    vec_reserve(&t.times, 1);
    if (p->metrics & BIT(METRIC_MFU) && p->conventions.states_work) {
        table_add_stated(&t, &all);
    } else if (p->metrics & BIT(METRIC_MFU)) {
        struct walk w = walk_start(&all, VIEW_OP);
        for (const struct rated *r; (r = walk_next(&w));)
            if (r->multiplies)
                table_add(&t, p->devices.v[r->device].rank, r->step,
                          (double)figure_of(&w, r, METRIC_MFU));
    }
    return t;
}

static void table_free(struct compute_table *t)
{
    map_free(&t->rows);
    vec_free(&t->times);
}

double *rates_mfu_by_step(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    struct compute_table t = table_make(slice);
    picos *walls = slice_walls_by_step(slice);
    double *mfu = xcalloc(p->steps.n, sizeof *mfu), accelerators = count_accelerators(slice);
    vec_each(row, &t.rows.entries) {
        uint32_t step = (uint32_t)row->key;
        mfu[step] +=
            100 * ratio(t.times.v[row->value - 1], (double)MAX(walls[step], 0) * accelerators);
    }
    free(walls);
    table_free(&t);
    return mfu;
}

double *rates_mfu_by_breakdown(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    const breakdown_vec *rows = breakdown_of(p);
    struct compute_table t = table_make(slice);
    double *mfu = xcalloc(rows->n, sizeof *mfu), *accelerators = xcalloc(p->ranks.n, sizeof *mfu);
    vec_each(device, &p->devices)
        accelerators[device->rank] += device->used && device->kind != DEVICE_CPU;
    vec_each(row, rows) {
        uint32_t found = map_get(&t.rows, map_pair(row->rank, row->step));
        if (found)
            mfu[row - rows->v] =
                100 * ratio(t.times.v[found - 1], (double)row->wall * accelerators[row->rank]);
    }
    free(accelerators);
    table_free(&t);
    return mfu;
}

bool rates_mfu_is_partial(const struct slice *slice, struct buf *out)
{
    static const double NOTABLE = 0.02;
    const struct profile *p = slice->profile;
    const struct kernels *kernels = kernels_of(p);
    struct slice steps = steps_of(slice);
    int64_t *time = slice_site_values(&steps, METRIC_ACCELERATOR_MICROS, VIEW_OP);
    int64_t *counted = slice_site_values(&steps, METRIC_MFU, VIEW_OP);
    double all = 0, left_out = 0;
    for (size_t site = 1; site < p->sites.n; site++) {
        double multiplying = kernels->name[site] && category_multiplies(kernels->category[site])
                                 ? (double)time[site]
                                 : 0;
        all += multiplying;
        left_out += counted[site] ? 0 : multiplying;
    }
    free(time);
    free(counted);
    if (left_out <= NOTABLE * all)
        return false;
    buf_printf(
        out,
        "%smfu leaves out %.0f%% of the time of matrix kernels, whose work or peak is not known",
        out->n ? "; " : "", 100 * left_out / all);
    return true;
}

struct roof rates_roof(const struct slice *slice)
{
    static const double WORTH_A_CEILING = 0.01;
    const struct profile *p = slice->profile;
    struct roof roof = {0};
    double times[PEAK_COUNT] = {0}, products = 0, *busy = xcalloc(p->devices.n, sizeof *busy);
    struct walk w = walk_start(slice, VIEW_OP);
    for (const struct rated *r; (r = walk_next(&w));) {
        busy[r->device] += (double)r->time;
        roof.device = busy[r->device] > busy[roof.device] ? r->device : roof.device;
        times[r->peak] += (double)r->time;
        products += r->peak ? (double)r->time : 0;
    }
    const struct peaks *own = &w.peaks[roof.device];
    for (enum peak_rate peak = PEAK_NONE + 1; peak < PEAK_MEMORY; peak++)
        if (products ? times[peak] >= WORTH_A_CEILING * products : peak == PEAK_FP32)
            roof.flops[peak] = peaks_rate(own, &slice->peaks, peak);
    roof.bandwidth = peaks_rate(own, &slice->peaks, PEAK_MEMORY);
    free(busy);
    return roof;
}

bool rates_lack(const struct slice *slice, enum metric metric, struct buf *out)
{
    const struct profile *p = slice->profile;
    struct walk w = walk_start(slice, VIEW_OP);
    uint32_t device = 0;
    unsigned lacking = 0;
    for (const struct rated *r; (r = walk_next(&w));) {
        unsigned lacks =
            (compute_time(&w, r) < 0 ? BIT(r->peak) : 0) |
            (metric == METRIC_ROOFLINE && memory_time(&w, r) < 0 ? BIT(PEAK_MEMORY) : 0);
        device = device || !lacks ? device : r->device;
        lacking |= r->device == device ? lacks : 0;
    }
    if (!device)
        return false;
    const struct device *d = &p->devices.v[device];
    if (lacking == BIT(PEAK_NONE)) {
        buf_puts(out, "products whose type is not recorded, or has no peak rate, are left out");
        return true;
    }
    buf_printf(out, "no peak is known for %s%s; give --peaks=DEVICE or --peaks=",
               d->model ? "" : "the unnamed device ",
               profile_text(p, d->model ? d->model : d->name));
    for (enum peak_rate peak = PEAK_NONE + 1; peak < PEAK_COUNT; peak++)
        if (lacking & BIT(peak))
            buf_printf(out, "%s:%s%s", peak_names[peak], peak == PEAK_MEMORY ? "GB/S" : "TFLOP/S",
                       lacking >> peak > 1 ? "," : "");
    return true;
}
