/* Work that could be done with faster kernels, or with fewer. */
#include "advise/checkers.h"
#include "model/shapes.h"

/* A bit for each element type among the site's operands, or in TensorFlow's attribute for them. */
static unsigned elements_of(const struct profile *p, const struct site *site)
{
    const char *type = profile_attr(p, site, "T");
    unsigned found = type ? BIT(element_of(type)) : 0;
    for (const struct operand *o = NULL; (o = shapes_next(p, site->inputs, o));)
        found |= BIT(o->element);
    return found;
}

/* CLASS(16_BIT), CLASS(32_BIT), or 0 if neither the kernel nor the types tell. */
static class_set precision_of(const struct advisor *a, uint32_t id)
{
    const struct site *site = &a->profile->sites.v[id];
    /* The kernel comes first, since autocast hides behind an op's recorded types. */
    class_set classes = a->classes->sites[id];
    if (classes & (CLASS(16_BIT) | CLASS(32_BIT)))
        return classes & CLASS(16_BIT) ? CLASS(16_BIT) : CLASS(32_BIT);
    unsigned found = elements_of(a->profile, site);
    if (found & (BIT(ELEMENT_FP16) | BIT(ELEMENT_BF16) | BIT(ELEMENT_FP8)))
        return CLASS(16_BIT);
    return found & (BIT(ELEMENT_FP32) | BIT(ELEMENT_FP64)) ? CLASS(32_BIT) : 0;
}

/* Matrix maths that runs in 32 bits on a GPU that has faster units. */
static const double LITTLE = 0.1, MODERATE = 0.05;
/* Tensor Cores at least double the rate. */
static const double SAVING = 0.5;
enum { TENSOR_CORES_FROM = 7, TF32_FROM = 8 };

static const struct device *gpu_of(const struct advisor *a, uint32_t site, class_set classes)
{
    const struct device *device = &a->profile->devices.v[a->profile->sites.v[site].device];
    bool counts = a->classes->sites[site] & classes && a->device_time[site] > 0;
    return counts && device->kind == DEVICE_GPU ? device : NULL;
}

/* Faster kernels gain nothing while the device waits for the host. */
static enum severity grade(const struct advisor *a, double time)
{
    return advisor_share(a, time) > MODERATE && !idle_underused(a) ? SEVERITY_MODERATE
                                                                   : SEVERITY_INFO;
}

void check_tf32_off(struct advisor *a)
{
    struct tally *plain = advisor_tally(a);
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        const struct device *gpu = gpu_of(a, site, CLASS(MATMUL));
        class_set classes = a->classes->sites[site];
        if (!gpu || gpu->capability < TF32_FROM ||
            classes & (CLASS(TENSOR_CORE) | CLASS(CONVOLUTION)) ||
            strstr(profile_text(a->profile, gpu->model), "AMD") ||
            precision_of(a, site) != CLASS(32_BIT))
            continue;
        if (!(elements_of(a->profile, &a->profile->sites.v[site]) & BIT(ELEMENT_FP64)))
            tally_add(plain, 0, site, a->device_time[site] / a->accelerators_per_rank);
    }
    if (plain->entries.n) {
        struct finding *finding =
            advisor_add(a, grade(a, plain->sum), SAVING * plain->sum,
                        "FP32 matmuls with TF32 off take %s, %s. Call "
                        "torch.set_float32_matmul_precision(\"high\"), or use mixed precision.",
                        units_time(plain->sum).text, advisor_portion(a, plain->sum));
        advisor_point_at_type(a, finding, plain->entries.v->site);
    }
}

static void report(struct advisor *a, const struct tally *wide, double narrow)
{
    const struct finding *tf32 = advisor_alarm(a, "tf32_off");
    double time = wide->sum - (tf32 ? tf32->stake / SAVING : 0),
           share = narrow / (narrow + wide->sum);
    if (share >= LITTLE || advisor_share(a, time) <= MODERATE)
        return;
    struct finding *finding =
        advisor_add(a, grade(a, time), SAVING * time,
                    "Matrix maths takes %s, and %s of it is 16-bit (low under %g%%). Use mixed "
                    "precision, which can halve it.",
                    advisor_portion(a, wide->sum + narrow),
                    share > 0 ? advisor_percent(a, share) : "none", 100 * LITTLE);
    advisor_point_at_type(a, finding, wide->entries.v->site);
}

void check_mixed_precision(struct advisor *a)
{
    struct tally *wide = advisor_tally(a);
    double narrow = 0, unknown = 0;
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        const struct device *gpu = gpu_of(a, site, CLASS(MATMUL) | CLASS(CONVOLUTION));
        if (!gpu || (gpu->capability && gpu->capability < TENSOR_CORES_FROM))
            continue;
        class_set precision = precision_of(a, site);
        double time = a->device_time[site] / a->accelerators_per_rank;
        if (precision == CLASS(32_BIT))
            tally_add(wide, 0, site, time);
        else
            *(precision ? &narrow : &unknown) += time;
    }
    if (unknown > narrow + wide->sum)
        advisor_lack(a,
                     "No types for most matrix ops: in PyTorch, record with record_shapes=True.");
    else if (wide->entries.n)
        report(a, wide, narrow);
}

/* A 16-bit matrix product whose sides keep it from the fastest kernels. */
enum { ALIGNMENT = 8 };
/* A classifier's last layer is often unaligned, and too small to matter. */
static const double WORTH_LISTING = 0.005;

/* A matrix's sides are the last two of its sizes, and a side of 1 makes a vector, which no padding
 * helps. Returns a side that is not aligned, or 0. */
static long long odd_side_of(const struct advisor *a, uint32_t site)
{
    bool has_bias =
        advisor_is_type(a, site, "aten::addmm") || advisor_is_type(a, site, "aten::baddbmm");
    if (!has_bias && !advisor_is_type(a, site, "aten::mm") &&
        !advisor_is_type(a, site, "aten::bmm"))
        return 0;
    uint32_t inputs = a->profile->sites.v[site].inputs;
    for (const struct operand *o = NULL; (o = shapes_next(a->profile, inputs, o));)
        for (int axis = o->rank - 2; axis >= 0 && axis < o->rank && (o->slot || !has_bias); axis++)
            if (o->sizes[axis] > 1 && o->sizes[axis] % ALIGNMENT)
                return o->sizes[axis];
    return 0;
}

void check_unaligned_matmul(struct advisor *a)
{
    struct tally *products = advisor_tally(a);
    for (uint32_t site = 1; site < a->profile->sites.n; site++)
        if (a->classes->sites[site] & CLASS(MATMUL) && a->device_time[site] > 0 &&
            odd_side_of(a, site) && precision_of(a, site) == CLASS(16_BIT))
            tally_add(products, 0, site, a->device_time[site] / a->accelerators_per_rank);
    if (products->entries.n && advisor_share(a, products->sum) > WORTH_LISTING) {
        uint32_t site = products->entries.v->site;
        /* The product still has to be done, so half of its time is a fair hope. */
        struct finding *finding = advisor_add(
            a, idle_underused(a) ? SEVERITY_INFO : advisor_grade_pattern(a, products->sum / 2),
            products->sum / 2,
            "16-bit matmuls with a side that is no multiple of %d take %s: %lld in %s%s. Pad it.",
            ALIGNMENT, advisor_portion(a, products->sum), odd_side_of(a, site),
            advisor_type(a, site), advisor_where(a, site));
        advisor_point_at_site(a, finding, site);
    }
}

/* Kernels that only reorder a tensor for a convolution. */
static const double LAYOUT_MODERATE = 0.1, LAYOUT_HIGH = 0.2;

void check_layout_changes(struct advisor *a)
{
    double time = advisor_time(a, CLASS(LAYOUT)), share = advisor_share(a, time);
    if (share <= LAYOUT_MODERATE || !(a->classes->any & CLASS(CONVOLUTION)))
        return;
    struct finding *finding =
        advisor_add(a, advisor_grade(share, LAYOUT_MODERATE, LAYOUT_HIGH), time,
                    "Layout changes around convolutions take %s. Keep the model and its inputs "
                    "channels-last.",
                    advisor_graded(a, time, LAYOUT_MODERATE, LAYOUT_HIGH));
    advisor_point_at_site(a, finding, advisor_costliest(a, CLASS(LAYOUT)));
    advisor_point_at_longest(a, finding, CLASS(LAYOUT));
}

/* Sorting, gathering and scattering, which move data and compute nothing. */
static const double SHUFFLE_MODERATE = 0.3, SHUFFLE_HIGH = 0.5, NEARLY_ALL = 0.95;

void check_data_shuffling(struct advisor *a)
{
    double time = advisor_exposed(a, CLASS(SHUFFLE), CLASS(INPUT)), share = advisor_share(a, time);
    if (share < SHUFFLE_MODERATE)
        return;
    const class_set *classes = a->classes->sites;
    struct tally *types = advisor_tally(a);
    for (uint32_t id = 1; id < a->profile->sites.n; id++) {
        const struct site *site = &a->profile->sites.v[id];
        if ((classes[id] & (CLASS(SHUFFLE) | CLASS(INPUT))) == CLASS(SHUFFLE) &&
            !(classes[site->parent] & CLASS(SHUFFLE)))
            tally_add(types, site->type, id, a->total_time[id]);
    }
    tally_rank(types, 1);
    vec_each(type, &types->entries) {
        struct finding *finding =
            advisor_add(a, advisor_grade(share, 0, SHUFFLE_HIGH), time,
                        "%s%s %s %s (limit %g%% for data shuffling). Sort, gather or scatter less, "
                        "or change the indexing or layout.",
                        advisor_type(a, type->site), advisor_where(a, type->site),
                        type->most >= NEARLY_ALL * types->sum ? "takes" : "and ops like it take",
                        advisor_portion(a, time), 100 * SHUFFLE_MODERATE);
        advisor_point_at_site(a, finding, type->site);
    }
}

/* How near the accelerators come to their peak FLOP rate and memory bandwidth. */
static const double BOUND = 0.7, SPARE = 0.5, IDLE = 0.1;

/* Shares of the time of the accelerators whose peaks are known. */
struct usage {
    double compute, bandwidth, idle;
    uint32_t compute_site, bandwidth_site; /* where each is used most */
};

static double sum_use(const struct advisor *a, enum metric metric, uint32_t *heaviest)
{
    const struct profile *p = a->profile;
    double *values = advisor_site_values(&a->slices[SIDE_MAIN], metric), sum = 0;
    for (uint32_t site = 1; site < p->sites.n; site++) {
        double peak = p->devices.v[p->sites.v[site].device].peak_bandwidth;
        if (metric == METRIC_ACCESSED_BYTES)
            values[site] = ratio(values[site] * PICOS_PER_SECOND, peak);
        if (a->classes->sites[site] & CLASS(CONTAINER))
            continue;
        sum += values[site];
        *heaviest = values[site] > values[*heaviest] ? site : *heaviest;
    }
    free(values);
    return sum * (a->slices[SIDE_MAIN].rank == RANK_ALL ? (double)p->ranks.n : 1);
}

static struct usage measure_usage(const struct advisor *a)
{
    struct usage usage = {0};
    double wall = 0, busy = 0;
    vec_each(accelerator, &a->accelerators) {
        bool known = a->profile->devices.v[accelerator->device].peak_flops > 0;
        wall += known ? accelerator->wall : 0;
        busy += known ? accelerator->busy : 0;
    }
    usage.compute = ratio(sum_use(a, METRIC_UTILIZATION, &usage.compute_site), wall);
    usage.bandwidth = ratio(sum_use(a, METRIC_ACCESSED_BYTES, &usage.bandwidth_site), wall);
    usage.idle = ratio(wall - busy, wall);
    return usage;
}

void check_roofline(struct advisor *a)
{
    struct usage usage = measure_usage(a);
    double high = MAX(usage.compute, usage.bandwidth), low = MIN(usage.compute, usage.bandwidth);
    if (high <= BOUND || low >= SPARE)
        return;
    bool by_compute = usage.compute > usage.bandwidth;
    const char *flops = "FLOP rate", *bandwidth = "bandwidth";
    /* Easing the one that binds helps until the other does. */
    struct finding *finding = advisor_add(
        a, SEVERITY_MODERATE, (MIN(high, 1) - MAX(low, SPARE)) * a->wall,
        "%s bound: %s of peak %s (limit %g%%), %s of peak %s. %s",
        by_compute ? "Compute" : "Memory", advisor_percent(a, high), by_compute ? flops : bandwidth,
        100 * BOUND, advisor_percent(a, low), by_compute ? bandwidth : flops,
        by_compute ? "Use lower precision." : "Fuse ops, and move fewer bytes.");
    advisor_point_at_site(a, finding, by_compute ? usage.compute_site : usage.bandwidth_site);
}

void check_idle_between_ops(struct advisor *a)
{
    struct usage usage = measure_usage(a);
    double unexplained = usage.idle * a->wall - a->idle_claimed;
    if (usage.compute >= SPARE || usage.bandwidth >= SPARE || usage.idle <= IDLE ||
        idle_explained_by(a->accelerators.v, a->idle_claimed) || unexplained <= 0)
        return;
    struct finding *finding = advisor_add(
        a, SEVERITY_MODERATE, unexplained,
        "The device idles between ops for %s (limit %g%%), at %s of its peak FLOP rate and %s of "
        "its bandwidth. Run fewer, larger ops.",
        advisor_portion(a, usage.idle * a->wall), 100 * IDLE, advisor_percent(a, usage.compute),
        advisor_percent(a, usage.bandwidth));
    a->idle_claimed += unexplained;
    idle_point_at_step(a, finding, a->accelerators.v);
}
