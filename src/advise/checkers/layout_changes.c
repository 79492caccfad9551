/* Kernels that only reorder a tensor for a convolution. */
#include "advise/checkers.h"

static const double MODERATE = 0.1, HIGH = 0.2;

void check_layout_changes(struct review *r)
{
    double time = review_time(r, ROLE_LAYOUT), share = review_share(r, time);
    if (share <= MODERATE || !(r->ledger.roles & ROLE_CONVOLUTION))
        return;
    struct finding *finding =
        review_add(r, review_grade(share, MODERATE, HIGH), time,
                   "Layout changes around convolutions take %s (%s). Keep the model and its inputs "
                   "channels-last.",
                   review_portion(r, time), review_limit(r, share, MODERATE, HIGH));
    review_point_at_site(r, finding, review_costliest(r, ROLE_LAYOUT));
    if (finding->target == TARGET_NONE)
        review_point_at_longest(r, finding, ROLE_LAYOUT);
}
