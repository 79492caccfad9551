/* Slow habits of a PyTorch optimizer. */
#include "advise/checkers.h"
#include "advise/tally.h"

/* Without a GPU, the loop over tensors costs little until there are many. */
static const double WORTH_LISTING_ON_HOST = 0.1;

void check_single_tensor_optimizer(struct review *r)
{
    double time = review_time(r, ROLE_SINGLE_TENSOR);
    uint32_t track = 0;
    const struct event *frame = review_longest(r, ROLE_SINGLE_TENSOR, &track);
    if (!frame || (!r->accelerators.n && review_share(r, time) <= WORTH_LISTING_ON_HOST))
        return;
    /* Only a part goes: the arithmetic stays, and on a GPU it may hide the loop. */
    double stake =
        r->accelerators.n ? review_exposed(r, ROLE_SINGLE_TENSOR, ROLE_ON_DEVICE) : time / 2;
    struct finding *finding =
        review_add(r, review_grade_pattern(r, stake), stake,
                   "The optimizer updates one tensor at a time: %s, %s. Pass it %s.",
                   units_time(time).text, review_portion(r, time),
                   r->accelerators.n ? "foreach=True or fused=True" : "fused=True or foreach=True");
    review_point_at_line(r, finding, frame->site,
                         r->profile->sites.v[frame->site].place[VIEW_CODE]);
}

void check_gradients_zeroed(struct review *r)
{
    struct tally fills = {0};
    for (uint32_t site = 1; site < r->profile->sites.n; site++) {
        uint32_t parent = r->profile->sites.v[site].parent;
        unsigned roles = r->ledger.site_roles[site];
        if (roles & ROLE_ZERO_GRAD && roles & ROLE_FILL &&
            !(r->ledger.site_roles[parent] & ROLE_FILL) &&
            !review_is_type(r, site, "aten::zeros") && r->total_time[site] > 0)
            tally_add(&fills, 0, site, r->total_time[site]);
    }
    if (fills.entries.n) {
        struct finding *finding =
            review_add(r, review_grade_pattern(r, fills.sum), fills.sum,
                       "zero_grad fills gradients with zeros: %s, %s. Pass it set_to_none=True.",
                       units_time(fills.sum).text, review_portion(r, fills.sum));
        review_point_at_site(r, finding, fills.entries.v->site);
    }
    tally_free(&fills);
}
