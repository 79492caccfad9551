#include "analysis/outside.h"

#include "analysis/cache.h"

static void *measure(const struct profile *p, uint64_t key)
{
    (void)key;
    enum metric metric =
        p->metrics & BIT(METRIC_ACCELERATOR_MICROS) ? METRIC_ACCELERATOR_MICROS : METRIC_CPU_MICROS;
    double outside = 0, all = 0, *share = xmalloc(1, sizeof *share);
    bool any = false;
    vec_each(set, &p->sample_sets)
        any |= !set->step && set->samples[metric].n;
    for (size_t i = 0; any && i < p->sample_sets.n; i++) {
        vec_each(sample, &p->sample_sets.v[i].samples[metric]) {
            bool counts = sample->views & BIT(VIEW_OP) && p->sites.v[sample->site].flags & SITE_OP;
            all += counts ? (double)sample->value : 0;
            outside += counts && !p->sample_sets.v[i].step ? (double)sample->value : 0;
        }
    }
    *share = ratio(outside, all);
    return share;
}

double outside_steps_share(const struct profile *profile)
{
    static const struct analysis analysis = {measure, free};
    return *(const double *)analysis_get(profile, &analysis, 0);
}
