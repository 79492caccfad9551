/* Sorting, gathering and scattering, which move data and compute nothing. */
#include "advise/checkers.h"

static const double MODERATE = 0.3, HIGH = 0.5;

void check_data_shuffling(struct review *r)
{
    double time = review_exposed(r, ROLE_SHUFFLE, ROLE_INPUT), share = review_share(r, time);
    uint32_t site = share >= MODERATE ? review_costliest(r, ROLE_SHUFFLE) : 0;
    if (!site)
        return;
    struct finding *finding = review_add(
        r, review_grade(share, 0, HIGH), time,
        "%s%s %s %s (limit %g%%), in data shuffling. Sort, gather or scatter less, or change the "
        "indexing or layout.",
        review_type(r, site), review_where(r, site),
        r->total_time[site] >= 0.95 * time ? "takes" : "and others take", review_portion(r, time),
        100 * MODERATE);
    review_point_at_site(r, finding, site);
}
