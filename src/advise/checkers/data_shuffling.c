/* Sorting, gathering and scattering, which move data and compute nothing. */
#include "advise/checkers.h"
#include "advise/tally.h"

static const double MODERATE = 0.3, HIGH = 0.5, NEARLY_ALL = 0.95;

void check_data_shuffling(struct review *r)
{
    double time = review_exposed(r, ROLE_SHUFFLE, ROLE_INPUT), share = review_share(r, time);
    if (share < MODERATE)
        return;
    const unsigned *roles = r->ledger.site_roles;
    struct tally types = {0};
    for (uint32_t id = 1; id < r->profile->sites.n; id++) {
        const struct site *site = &r->profile->sites.v[id];
        if ((roles[id] & (ROLE_SHUFFLE | ROLE_INPUT)) == ROLE_SHUFFLE &&
            !(roles[site->parent] & ROLE_SHUFFLE))
            tally_add(&types, site->type, id, r->total_time[id]);
    }
    tally_rank(&types, 1);
    vec_each(type, &types.entries) {
        struct finding *finding =
            review_add(r, review_grade(share, 0, HIGH), time,
                       "%s%s %s %s (limit %g%% for data shuffling). Sort, gather or scatter less, "
                       "or change the indexing or layout.",
                       review_type(r, type->site), review_where(r, type->site),
                       type->most >= NEARLY_ALL * types.sum ? "takes" : "and ops like it take",
                       review_portion(r, time), 100 * MODERATE);
        review_point_at_site(r, finding, type->site);
    }
    tally_free(&types);
}
