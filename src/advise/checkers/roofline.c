/* How near the accelerators come to their peak FLOP rate and memory bandwidth. */
#include "advise/checkers.h"
#include "advise/idle.h"

static const double BOUND = 0.7, SPARE = 0.5, IDLE = 0.1;

/* Shares of the time of the accelerators whose peaks are known. */
struct usage {
    double compute, bandwidth, idle;
    uint32_t compute_site, bandwidth_site; /* where each is used most */
};

static double sum_use(const struct review *r, enum metric metric, uint32_t *heaviest)
{
    const struct profile *p = r->profile;
    double *values = review_site_values(&r->slices[SIDE_MAIN], metric), sum = 0;
    for (uint32_t site = 1; site < p->sites.n; site++) {
        double peak = p->devices.v[p->sites.v[site].device].peak_bandwidth;
        if (metric == METRIC_ACCESSED_BYTES)
            values[site] = ratio(values[site] * PICOS_PER_SECOND, peak);
        if (r->ledger.site_roles[site] & ROLE_CONTAINER)
            continue;
        sum += values[site];
        *heaviest = values[site] > values[*heaviest] ? site : *heaviest;
    }
    free(values);
    return sum * (r->slices[SIDE_MAIN].rank == RANK_ALL ? (double)p->ranks.n : 1);
}

static struct usage measure_usage(const struct review *r)
{
    struct usage usage = {0};
    double wall = 0, busy = 0;
    vec_each(accelerator, &r->accelerators) {
        bool known = r->profile->devices.v[accelerator->device].peak_flops > 0;
        wall += known ? accelerator->wall : 0;
        busy += known ? accelerator->busy : 0;
    }
    usage.compute = ratio(sum_use(r, METRIC_UTILIZATION, &usage.compute_site), wall);
    usage.bandwidth = ratio(sum_use(r, METRIC_ACCESSED_BYTES, &usage.bandwidth_site), wall);
    usage.idle = ratio(wall - busy, wall);
    return usage;
}

void check_roofline(struct review *r)
{
    struct usage usage = measure_usage(r);
    double high = MAX(usage.compute, usage.bandwidth), low = MIN(usage.compute, usage.bandwidth);
    if (high <= BOUND || low >= SPARE)
        return;
    bool by_compute = usage.compute > usage.bandwidth;
    const char *flops = "FLOP rate", *bandwidth = "bandwidth";
    /* Easing the one that binds helps until the other does. */
    struct finding *finding = review_add(
        r, SEVERITY_MODERATE, (MIN(high, 1) - MAX(low, SPARE)) * r->wall,
        "%s bound: %s of peak %s (limit %g%%), %s of peak %s. %s",
        by_compute ? "Compute" : "Memory", review_percent(r, high), by_compute ? flops : bandwidth,
        100 * BOUND, review_percent(r, low), by_compute ? bandwidth : flops,
        by_compute ? "Use lower precision." : "Fuse ops, and move fewer bytes.");
    review_point_at_site(r, finding, by_compute ? usage.compute_site : usage.bandwidth_site);
}

void check_idle_between_ops(struct review *r)
{
    struct usage usage = measure_usage(r);
    double unexplained = usage.idle * r->wall - r->idle_claimed;
    if (usage.compute >= SPARE || usage.bandwidth >= SPARE || usage.idle <= IDLE ||
        idle_explained_by(r->accelerators.v, r->idle_claimed) || unexplained <= 0)
        return;
    struct finding *finding = review_add(
        r, SEVERITY_MODERATE, unexplained,
        "The device idles between ops for %s (limit %g%%), at %s of its peak FLOP rate and %s of "
        "its bandwidth. Run fewer, larger ops.",
        review_portion(r, usage.idle * r->wall), 100 * IDLE, review_percent(r, usage.compute),
        review_percent(r, usage.bandwidth));
    r->idle_claimed += unexplained;
    idle_point_at_step(r, finding, r->accelerators.v->device);
}
