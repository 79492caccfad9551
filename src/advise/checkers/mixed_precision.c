/* Matrix maths that runs in 32 bits on a GPU that has faster units. */
#include "advise/checkers.h"
#include "advise/idle.h"
#include "advise/precision.h"
#include "advise/tally.h"

static const double LITTLE = 0.1, MODERATE = 0.05;
/* Tensor Cores at least double the rate. */
static const double SAVING = 0.5;
enum { TENSOR_CORES_FROM = 7, TF32_FROM = 8 };

static const struct device *gpu_of(const struct review *r, uint32_t site, unsigned roles)
{
    const struct device *device = &r->profile->devices.v[r->profile->sites.v[site].device];
    bool counts = r->ledger.site_roles[site] & roles && r->device_time[site] > 0;
    return counts && device->kind == DEVICE_GPU ? device : NULL;
}

/* Faster kernels gain nothing while the device waits for the host. */
static enum severity grade(const struct review *r, double time)
{
    return review_share(r, time) > MODERATE && !idle_underused(r) ? SEVERITY_MODERATE
                                                                  : SEVERITY_INFO;
}

void check_tf32_off(struct review *r)
{
    struct tally plain = {0};
    for (uint32_t site = 1; site < r->profile->sites.n; site++) {
        const struct device *gpu = gpu_of(r, site, ROLE_MATMUL);
        unsigned roles = r->ledger.site_roles[site];
        if (!gpu || gpu->capability < TF32_FROM || roles & (ROLE_TENSOR_CORE | ROLE_CONVOLUTION) ||
            strstr(profile_text(r->profile, gpu->model), "AMD") ||
            precision_of(r, site) != ROLE_32_BIT)
            continue;
        const char *types = profile_attr(r->profile, &r->profile->sites.v[site], "dtypes");
        if (!types || !strstr(types, "double"))
            tally_add(&plain, 0, site, r->device_time[site] / r->accelerators_per_rank);
    }
    if (plain.entries.n) {
        struct finding *finding =
            review_add(r, grade(r, plain.sum), SAVING * plain.sum,
                       "FP32 matmuls with TF32 off take %s, %s. Call "
                       "torch.set_float32_matmul_precision(\"high\"), or use mixed precision.",
                       units_time(plain.sum).text, review_portion(r, plain.sum));
        review_point_at_type(r, finding, plain.entries.v->site);
    }
    tally_free(&plain);
}

static void report(struct review *r, const struct tally *wide, double narrow)
{
    const struct finding *tf32 = review_alarm(r, "tf32_off");
    double time = wide->sum - (tf32 ? tf32->stake / SAVING : 0),
           share = narrow / (narrow + wide->sum);
    if (share >= LITTLE || review_share(r, time) <= MODERATE)
        return;
    struct finding *finding =
        review_add(r, grade(r, time), SAVING * time,
                   "Matrix maths takes %s, and %s of it is 16-bit (low under %g%%). Use mixed "
                   "precision, which can halve it.",
                   review_portion(r, wide->sum + narrow),
                   share > 0 ? review_percent(r, share) : "none", 100 * LITTLE);
    review_point_at_type(r, finding, wide->entries.v->site);
}

void check_mixed_precision(struct review *r)
{
    struct tally wide = {0};
    double narrow = 0, unknown = 0;
    for (uint32_t site = 1; site < r->profile->sites.n; site++) {
        const struct device *gpu = gpu_of(r, site, ROLE_MATMUL | ROLE_CONVOLUTION);
        if (!gpu || (gpu->capability && gpu->capability < TENSOR_CORES_FROM))
            continue;
        unsigned precision = precision_of(r, site);
        double time = r->device_time[site] / r->accelerators_per_rank;
        if (precision == ROLE_32_BIT)
            tally_add(&wide, 0, site, time);
        else
            *(precision ? &narrow : &unknown) += time;
    }
    if (unknown > narrow + wide.sum)
        review_lack(r, "No types for most matrix ops: in PyTorch, record with record_shapes=True.");
    else if (wide.entries.n)
        report(r, &wide, narrow);
    tally_free(&wide);
}
