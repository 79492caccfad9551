/* Work that could be done with faster kernels, or with fewer. */
#include "analysis/kernels.h"
#include "advise/checkers.h"
#include "model/shapes.h"
#include "query/rates.h"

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

/* Tensor Cores at least double the rate. */
enum { TENSOR_CORES_FROM = 7, TF32_FROM = 8 };

static const struct device *gpu_of(const struct advisor *a, uint32_t site, class_set classes)
{
    const struct device *device = &a->profile->devices.v[a->profile->sites.v[site].device];
    bool counts = a->classes->sites[site] & classes && a->device_time[site] > 0 &&
                  !(a->classes->sites[site] & CLASS(LAYOUT));
    return counts && device->kind == DEVICE_GPU ? device : NULL;
}

static double judge_tf32(const struct advisor *a, uint32_t site, const void *context)
{
    (void)context;
    const struct device *gpu = gpu_of(a, site, CLASS(MATMUL));
    return gpu && gpu->capability >= TF32_FROM &&
           !(a->classes->sites[site] & (CLASS(TENSOR_CORE) | CLASS(CONVOLUTION))) &&
           !strstr(profile_text(a->profile, gpu->model), "AMD") &&
           precision_of(a, site) == CLASS(32_BIT) &&
           !(elements_of(a->profile, &a->profile->sites.v[site]) & BIT(ELEMENT_FP64));
}

void check_tf32_off(struct advisor *a)
{
    static const struct rule rule = {0.05, 0.5, 0.5, "TF32 halves that", true};
    struct cause c = cause_new(a, LIMIT_COMPUTE);
    cause_take_sites(a, &c, judge_tf32, NULL);
    cause_report(a, &c, &rule, "FP32 matmuls with TF32 off take", cause_where(a, &c),
                 "Call torch.set_float32_matmul_precision(\"high\"), or use mixed precision.");
}

static bool has_tensor_cores(const struct advisor *a, uint32_t site)
{
    const struct device *gpu = gpu_of(a, site, CLASS(MATMUL) | CLASS(CONVOLUTION));
    return gpu && (!gpu->capability || gpu->capability >= TENSOR_CORES_FROM);
}

static double judge_wide(const struct advisor *a, uint32_t site, const void *context)
{
    (void)context;
    return has_tensor_cores(a, site) && precision_of(a, site) == CLASS(32_BIT);
}

void check_mixed_precision(struct advisor *a)
{
    static const struct rule rule = {0.05, 0.5, 0.5, "16 bits halve that", false};
    const double little = 0.1;
    double wide = 0, narrow = 0, unknown = 0;
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        class_set precision = has_tensor_cores(a, site) ? precision_of(a, site) : CLASS(COUNT);
        if (precision != CLASS(COUNT))
            *(precision == CLASS(32_BIT) ? &wide
              : precision                ? &narrow
                                         : &unknown) += a->device_time[site];
    }
    if (unknown > narrow + wide)
        advisor_lack(a,
                     "No types for most matrix ops: in PyTorch, record with record_shapes=True.");
    if (unknown > narrow + wide || narrow >= little * (narrow + wide))
        return;
    struct cause c = cause_new(a, LIMIT_COMPUTE);
    cause_take_sites(a, &c, judge_wide, NULL);
    cause_report(a, &c, &rule, "Matrix maths in 32 bits takes",
                 advisor_text(a, ", in %s", cause_ops(a, &c)), "Use mixed precision.");
}

/* A 16-bit matrix product whose sides keep it from the fastest kernels. */
enum { ALIGNMENT = 8 };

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

static double judge_unaligned(const struct advisor *a, uint32_t site, const void *context)
{
    (void)context;
    return gpu_of(a, site, CLASS(MATMUL)) && odd_side_of(a, site) &&
           precision_of(a, site) == CLASS(16_BIT);
}

void check_unaligned_matmul(struct advisor *a)
{
    static const struct rule rule = {0.06, 0.2, 0.5, "padding halves that", true};
    struct cause c = cause_new(a, LIMIT_COMPUTE);
    cause_take_sites(a, &c, judge_unaligned, NULL);
    uint32_t site = cause_site(&c);
    cause_report(a, &c, &rule, "16-bit matmuls with a side that is no multiple of 8 take",
                 advisor_text(a, ": %lld in %s%s", odd_side_of(a, site), advisor_type(a, site),
                              advisor_where(a, site)),
                 "Pad it.");
}

static double judge_work(const struct advisor *a, uint32_t site, const void *classes)
{
    return advisor_is_work(a, site) && a->site_classes[site] & *(const class_set *)classes;
}

static struct cause take_work(struct advisor *a, class_set classes)
{
    struct cause c = cause_new(a, LIMIT_BY_SITE);
    cause_take_sites(a, &c, judge_work, &classes);
    return c;
}

/* Kernels that only reorder a tensor for a convolution. */
void check_layout_changes(struct advisor *a)
{
    static const struct rule rule = {.limit = 0.1, .high = 0.2};
    struct cause c = take_work(a, a->classes->any & CLASS(CONVOLUTION) ? CLASS(LAYOUT) : 0);
    cause_report(a, &c, &rule, "Layout changes around convolutions take", cause_where(a, &c),
                 "Keep the model and its inputs channels-last.");
}

/* Sorting, gathering and scattering, which move data and compute nothing. */
void check_data_shuffling(struct advisor *a)
{
    static const struct rule rule = {.limit = 0.3, .high = 0.5};
    struct cause c = take_work(a, CLASS(SHUFFLE));
    struct finding *finding = cause_report(
        a, &c, &rule,
        advisor_text(a, "Data shuffling (%s%s) takes", cause_ops(a, &c), cause_where(a, &c)), "",
        "Sort, gather or scatter less, or change the indexing or layout.");
    if (finding)
        advisor_point_at_site(a, finding, advisor_called_op(a, cause_site(&c)));
}

/* Each reads its operands from memory and writes its result back, for the next to read again. */
void check_unfused_elementwise(struct advisor *a)
{
    static const struct rule rule = {0.3, 0.25, 0.5, "fusion halves that", false};
    struct cause c = take_work(a, CLASS(ELEMENTWISE));
    bool is_torch = a->profile->conventions.framework == FRAMEWORK_TORCH;
    cause_report(a, &c, &rule, "Unfused elementwise kernels take",
                 advisor_text(a, ", most in %s%s", cause_ops(a, &c), cause_where(a, &c)),
                 is_torch ? "They are bound by memory traffic: fuse them with torch.compile."
                          : "They are bound by memory traffic: fuse them with jit_compile=True.");
}

/* A product or a convolution may copy its operands, which is then its own affair. */
static double judge_copy(const struct advisor *a, uint32_t site, const void *context)
{
    (void)context;
    return advisor_is_work(a, site) &&
           (advisor_is_type(a, site, "aten::copy_") || advisor_is_type(a, site, "aten::cat")) &&
           !(a->inner_classes[advisor_called_op(a, site)] & (CLASS(MATMUL) | CLASS(CONVOLUTION)));
}

void check_tensor_copies(struct advisor *a)
{
    static const struct rule rule = {.limit = 0.2, .high = 0.35};
    struct cause c = cause_new(a, LIMIT_BY_SITE);
    cause_take_sites(a, &c, judge_copy, NULL);
    cause_report(a, &c, &rule, advisor_text(a, "Copying tensors%s takes", cause_where(a, &c)),
                 advisor_text(a, ", in %s", cause_ops(a, &c)),
                 "That is no arithmetic: clone, convert or concatenate less, or less often.");
}

struct rates {
    double *ideal, *rated; /* for each site */
};

/* A short kernel cannot fill the device, whatever it does. */
static double judge_slow(const struct advisor *a, uint32_t site, const void *context)
{
    const double far_under = 0.2, shortest = 50 * PICOS_PER_MICRO;
    const struct rates *rates = context;
    uint32_t op =
        a->profile->sites.v[site].flags & SITE_PART ? a->profile->sites.v[site].parent : site;
    return a->site_classes[site] & CLASS(ON_DEVICE) &&
           category_multiplies(kernels_of(a->profile)->category[site]) && rates->ideal[site] > 0 &&
           rates->ideal[site] < far_under * rates->rated[site] &&
           rates->rated[site] > shortest * a->runs[op];
}

void check_slow_kernels(struct advisor *a)
{
    const double hope = 0.5;
    struct rates rates = {advisor_values(a, METRIC_ROOFLINE),
                          advisor_values(a, METRIC_RATED_MICROS)};
    struct cause c = cause_new(a, LIMIT_BY_SITE);
    cause_take_sites(a, &c, judge_slow, &rates);
    double ideal = 0, rated = 0;
    vec_each(site, &c.sites->entries) {
        ideal += rates.ideal[site->site];
        rated += rates.rated[site->site];
    }
    const struct rule rule = {0.1, 0.25, 1 - ratio(ideal, rated) / hope,
                              "they can reach half of it", false};
    struct finding *finding =
        cause_report(a, &c, &rule, "Kernels far under the roofline take",
                     advisor_text(a, ": %s%s, at %s of what the device allows", cause_ops(a, &c),
                                  cause_where(a, &c), advisor_percent(a, ratio(ideal, rated))),
                     "Try larger or rounder shapes, another layout, or autotuning; "
                     "--group_by=shape lists them.");
    if (finding)
        advisor_point_at_site(a, finding, cause_site(&c));
}

/* Which peak the accelerators come near. That is the model's own work, and no fault. */
void check_roofline(struct advisor *a)
{
    const double bound = 0.7, spare = 0.5;
    const struct profile *p = a->profile;
    const double *computing = advisor_values(a, METRIC_UTILIZATION),
                 *bytes = advisor_values(a, METRIC_ACCESSED_BYTES);
    double peak = rates_roof(&a->slices[SIDE_MAIN]).bandwidth;
    struct tally *compute = advisor_tally(a), *traffic = advisor_tally(a);
    for (uint32_t site = 1; site < p->sites.n; site++) {
        if (a->classes->sites[site] & CLASS(CONTAINER))
            continue;
        tally_add(compute, 0, site, computing[site]);
        tally_add(traffic, 0, site, ratio(bytes[site] * PICOS_PER_SECOND, peak));
    }
    bool by_compute = compute->sum > traffic->sum;
    const struct tally *binding = by_compute ? compute : traffic;
    double high = advisor_share(a, binding->sum / a->accelerators_per_rank);
    double low = advisor_share(a, MIN(compute->sum, traffic->sum) / a->accelerators_per_rank);
    if (high <= bound || low >= spare)
        return;
    const char *flops = "FLOP rate", *bandwidth = "bandwidth";
    struct finding *finding = advisor_add(
        a, SEVERITY_INFO, 0, "%s bound: %s of peak %s (limit %g%%), %s of peak %s. %s",
        by_compute ? "Compute" : "Memory", advisor_percent(a, high), by_compute ? flops : bandwidth,
        100 * bound, advisor_percent(a, low), by_compute ? bandwidth : flops,
        by_compute ? "Only lower precision or less arithmetic can help."
                   : "Only moving fewer bytes can help.");
    finding->time = high * a->wall;
    advisor_point_at_site(a, finding, binding->entries.v->site);
}
