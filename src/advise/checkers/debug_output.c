/* Printing from inside the compiled step. */
#include "advise/checkers.h"
#include "advise/idle.h"

static const double MODERATE = 0.05, HIGH = 0.2;

void check_debug_output(struct review *r)
{
    double time = review_time(r, ROLE_DEBUG), share = review_share(r, time);
    if (share < MODERATE)
        return;
    uint32_t site = review_costliest(r, ROLE_DEBUG);
    struct finding *finding =
        review_add(r, review_grade(share, 0, HIGH), time,
                   "Debug output takes %s (%s)%s.%s Take printing out of the compiled step.",
                   review_portion(r, time), review_limit(r, share, MODERATE, HIGH),
                   review_where(r, site), idle_claim(r, review_stall(r, ROLE_DEBUG)));
    review_point_at_site(r, finding, site);
    if (!site)
        review_point_at_longest(r, finding, ROLE_DEBUG);
}
