/* Attention that runs as separate matrix products around a softmax, and so writes its whole table
 * of scores to memory: PyTorch's math path, or the same written by hand. */
#include "advise/checkers.h"

static bool is_batched_product(const struct advisor *a, uint32_t site)
{
    return advisor_is_type(a, site, "aten::matmul") || advisor_is_type(a, site, "aten::bmm") ||
           advisor_is_type(a, site, "aten::baddbmm") || advisor_is_type(a, site, "aten::einsum");
}

/* The index of the nearest op that multiplies matrices, if that is a batched product; or -1. */
static ptrdiff_t find_product(const struct advisor *a, const struct track *track, const id_vec *ops,
                              ptrdiff_t from, int direction)
{
    enum { FARTHEST = 10 }; /* scaling, masks, casts and dropout lie between */
    for (ptrdiff_t at = from + direction, far = 0;
         at >= 0 && at < (ptrdiff_t)ops->n && far < FARTHEST; at += direction, far++) {
        uint32_t site = track->events.v[ops->v[at]].site;
        if (a->inner_classes[site] & CLASS(MATMUL))
            return is_batched_product(a, site) ? at : -1;
    }
    return -1;
}

static void find_handwritten(const struct advisor *a, const struct track *track, double *shares)
{
    id_vec ops = {0};
    advisor_outer_ops(a, track, &ops);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)ops.n; i++) {
        if (!advisor_is_type(a, track->events.v[ops.v[i]].site, "aten::softmax"))
            continue;
        ptrdiff_t first = find_product(a, track, &ops, i, -1),
                  last = find_product(a, track, &ops, i, 1);
        for (ptrdiff_t at = first; first >= 0 && at <= last; at++) {
            uint32_t site = track->events.v[ops.v[at]].site;
            shares[site] = MIN(shares[site] + ratio(advisor_per_step(a, 1), a->runs[site]), 1);
        }
    }
    vec_free(&ops);
}

/* A backward op is attention's as far as its forward op is, by time. */
static void add_gradients(const struct advisor *a, double *shares)
{
    static const char *const pairs[][2] = {
        {"aten::bmm", "BmmBackward0"},          {"aten::_safe_softmax", "SafeSoftmaxBackward0"},
        {"aten::_softmax", "SoftmaxBackward0"}, {"aten::mul", "MulBackward0"},
        {"aten::div", "DivBackward0"},          {"aten::native_dropout", "NativeDropoutBackward0"}};
    const struct profile *p = a->profile;
    bool *is_backward = xcalloc(p->sites.n, sizeof *is_backward);
    for (uint32_t site = 1; site < p->sites.n; site++)
        is_backward[site] = is_backward[p->sites.v[site].parent] ||
                            strstr(profile_text(p, p->sites.v[site].type), "Backward");
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        double inside = 0, all = 0;
        for (uint32_t site = 1; site < p->sites.n; site++) {
            double time = !is_backward[site] && advisor_is_type(a, site, pairs[i][0])
                              ? a->host_time[site] + a->device_time[site]
                              : 0;
            inside += shares[site] * time;
            all += time;
        }
        for (uint32_t site = 1; site < p->sites.n; site++)
            if (advisor_is_type(a, site, pairs[i][1]))
                shares[site] = ratio(inside, all);
    }
    free(is_backward);
}

static void inherit(const struct profile *p, double *shares)
{
    for (uint32_t site = 1; site < p->sites.n; site++)
        shares[site] = MAX(shares[site], shares[p->sites.v[site].parent]);
}

static double judge(const struct advisor *a, uint32_t site, const void *shares)
{
    return advisor_is_work(a, site) ? ((const double *)shares)[site] : 0;
}

void check_math_attention(struct advisor *a)
{
    static const struct rule rule = {0.1, 0.25, 2.0 / 3, "a fused kernel takes a third as long",
                                     false};
    const struct profile *p = a->profile;
    double *shares = advisor_array(a, p->sites.n, sizeof *shares);
    uint32_t math = advisor_costliest(a, CLASS(MATH_ATTENTION)), largest = math;
    for (uint32_t site = 1; site < p->sites.n; site++)
        shares[site] = (a->classes->sites[site] & CLASS(MATH_ATTENTION)) != 0;
    vec_each(track, &p->tracks)
        if (!math && strtab_find(&p->strings, "aten::softmax", strlen("aten::softmax")) &&
            advisor_has_track(a, track, CLASS(MATMUL)))
            find_handwritten(a, track, shares);
    for (uint32_t site = 1; !math && site < p->sites.n; site++)
        largest = shares[site] * a->total_time[site] > shares[largest] * a->total_time[largest]
                      ? site
                      : largest;
    if (!largest)
        return;
    inherit(p, shares);
    add_gradients(a, shares);
    inherit(p, shares);
    struct cause c = cause_new(a, LIMIT_BY_SITE);
    cause_take_sites(a, &c, judge, shares);
    const char *where = advisor_where(a, advisor_called_op(a, largest));
    struct finding *finding =
        math ? cause_report(a, &c, &rule, "Attention on the unfused math path takes", where,
                            "Find what rules out the flash kernel (dropout on a CPU, a mask, the "
                            "type or the head size): "
                            "sdpa_kernel(SDPBackend.FLASH_ATTENTION) says why.")
             : cause_report(a, &c, &rule, "Unfused attention (matmul, softmax, matmul) takes",
                            where, "Call torch.nn.functional.scaled_dot_product_attention.");
    if (finding)
        advisor_point_at_site(a, finding, advisor_called_op(a, largest));
}
