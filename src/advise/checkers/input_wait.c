/* The step waits for its batch, and nothing computes meanwhile. */
#include "advise/checkers.h"
#include "advise/idle.h"

static const double MODERATE = 0.05, HIGH = 0.2;

static const char *remedy(const struct review *r, uint32_t site)
{
    if (r->ledger.roles & ROLE_SERIAL_LOADER)
        return "The DataLoader runs in the training process: set num_workers.";
    if (strstr(profile_text(r->profile, r->profile->sites.v[site].type), "enumerate("))
        return "Raise the DataLoader's num_workers and prefetch_factor, or cache the samples.";
    return "Prefetch, map in parallel, or cache the dataset.";
}

void check_input_wait(struct review *r)
{
    double time = review_stall(r, ROLE_INPUT), share = review_share(r, time);
    if (share <= MODERATE)
        return;
    uint32_t site = review_costliest(r, ROLE_INPUT);
    struct finding *finding = review_add(
        r, review_grade(share, MODERATE, HIGH), time, "Waiting for input takes %s, %s (%s).%s %s",
        units_time(time).text, review_portion(r, time), review_limit(r, share, MODERATE, HIGH),
        idle_claim(r, time), remedy(r, site));
    review_point_at_type(r, finding, site);
    if (!site)
        review_point_at_longest(r, finding, ROLE_INPUT);
}

/* Loading in the training process, where it does not yet hold the step up. */
void check_serial_loader(struct review *r)
{
    double time = review_time(r, ROLE_SERIAL_LOADER);
    if (time <= 0 || review_alarm(r, "input_wait"))
        return;
    struct finding *finding = review_add(
        r, SEVERITY_INFO, 0,
        "The DataLoader runs in the training process: %s, %s. Set num_workers to load ahead.",
        units_time(time).text, review_portion(r, time));
    review_point_at_type(r, finding, review_costliest(r, ROLE_SERIAL_LOADER));
}
