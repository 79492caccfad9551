/* PyTorch ops that are wasteful because of the op that comes next. */
#include "advise/checkers.h"
#include "advise/tally.h"

/* The time that the pair wastes, or a negative number if it is no such pair. */
typedef double (*pair_judge)(const struct review *r, const struct event *first,
                             const struct event *second);

/* Batch norm counts its batches with an aten::add_ before it starts, which is passed over. */
static struct tally find_pairs(struct review *r, unsigned roles, pair_judge judge)
{
    struct tally pairs = {0};
    vec_each(track, &r->profile->tracks) {
        id_vec ops = {0};
        if (review_has_track(r, track, roles))
            review_outer_ops(r, track, &ops);
        for (size_t i = 0; i + 1 < ops.n; i++) {
            const struct event *first = &track->events.v[ops.v[i]];
            if (!(r->inner_roles[first->site] & roles))
                continue;
            const struct event *second = &track->events.v[ops.v[i + 1]];
            if (i + 2 < ops.n && review_is_type(r, second->site, "aten::add_") &&
                !r->profile->sites.v[second->site].inputs)
                second = &track->events.v[ops.v[i + 2]];
            double waste = judge(r, first, second);
            if (waste >= 0)
                tally_add(&pairs, 0, first->site, review_per_step(r, waste));
        }
        vec_free(&ops);
    }
    return pairs;
}

static double judge_fill(const struct review *r, const struct event *fill, const struct event *move)
{
    bool on_host = !(r->inner_roles[fill->site] & ROLE_ON_DEVICE);
    bool moves =
        r->inner_roles[move->site] & ROLE_TO_DEVICE && review_is_type(r, move->site, "aten::to");
    bool only_fills = r->ledger.site_roles[fill->site] & ROLE_FILL;
    return on_host && only_fills && moves ? (double)fill->length + (double)move->length : -1;
}

void check_host_fill(struct review *r)
{
    struct tally pairs = find_pairs(r, ROLE_FILL, judge_fill);
    vec_each(pair, &pairs.entries) {
        struct finding *finding = review_add(
            r, review_grade_pattern(r, pair->sum), pair->sum,
            "Tensors filled on the host and then moved take %s: %s%s. Create them with device=.",
            review_portion(r, pair->sum), review_type(r, pair->site), review_where(r, pair->site));
        review_point_at_site(r, finding, pair->site);
    }
    tally_free(&pairs);
}

static double judge_bias(const struct review *r, const struct event *conv, const struct event *norm)
{
    const char *shapes = profile_text(r->profile, r->profile->sites.v[conv->site].inputs);
    bool is_pair = review_is_type(r, conv->site, "aten::conv2d") &&
                   review_is_type(r, norm->site, "aten::batch_norm");
    return is_pair && strstr(shapes, "|2:") ? (double)conv->length : -1;
}

void check_bias_before_norm(struct review *r)
{
    struct tally pairs = find_pairs(r, ROLE_CONVOLUTION, judge_bias);
    vec_each(pair, &pairs.entries) {
        struct finding *finding = review_add(
            r, SEVERITY_INFO, 0,
            "Batch norm cancels the bias of %s (%s in all), such as the one%s. "
            "Give them bias=False.",
            review_count(r, review_per_step(r, pair->count), "convolution", "convolutions"),
            units_time(pair->sum).text,
            *review_where(r, pair->site) ? review_where(r, pair->site) : " that takes longest");
        review_point_at_site(r, finding, pair->site);
    }
    tally_free(&pairs);
}
