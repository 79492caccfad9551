/* Wasteful ways to write PyTorch. */
#include "advise/checkers.h"
#include "model/shapes.h"

/* PyTorch ops that are wasteful because of the op that comes next. */
/* The time that the pair wastes, or a negative number if it is no such pair. */
typedef double (*pair_judge)(const struct advisor *a, const struct event *first,
                             const struct event *second);

/* Batch norm counts its batches with an aten::add_ before it starts, which is passed over. */
static struct tally *find_pairs(struct advisor *a, class_set classes, pair_judge judge)
{
    struct tally *pairs = advisor_tally(a);
    vec_each(track, &a->profile->tracks) {
        id_vec ops = {0};
        if (advisor_has_track(a, track, classes))
            advisor_outer_ops(a, track, &ops);
        for (size_t i = 0; i + 1 < ops.n; i++) {
            const struct event *first = &track->events.v[ops.v[i]];
            if (!(a->inner_classes[first->site] & classes))
                continue;
            const struct event *second = &track->events.v[ops.v[i + 1]];
            if (i + 2 < ops.n && advisor_is_type(a, second->site, "aten::add_") &&
                !shapes_any(a->profile, a->profile->sites.v[second->site].inputs))
                second = &track->events.v[ops.v[i + 2]];
            double waste = judge(a, first, second);
            if (waste >= 0)
                tally_add(pairs, 0, first->site, advisor_per_step(a, waste));
        }
        vec_free(&ops);
    }
    return pairs;
}

static double judge_fill(const struct advisor *a, const struct event *fill,
                         const struct event *move)
{
    bool on_host = !(a->inner_classes[fill->site] & CLASS(ON_DEVICE));
    bool moves = a->inner_classes[move->site] & CLASS(TO_DEVICE) &&
                 advisor_is_type(a, move->site, "aten::to");
    bool only_fills = a->classes->sites[fill->site] & CLASS(FILL);
    return on_host && only_fills && moves ? (double)fill->length + (double)move->length : -1;
}

void check_host_fill(struct advisor *a)
{
    struct tally *pairs = find_pairs(a, CLASS(FILL), judge_fill);
    vec_each(pair, &pairs->entries) {
        struct finding *finding = advisor_add(
            a, advisor_grade_pattern(a, pair->sum), pair->sum,
            "Tensors filled on the host and then moved take %s: %s%s. Create them with device=.",
            advisor_portion(a, pair->sum), advisor_type(a, pair->site),
            advisor_where(a, pair->site));
        advisor_point_at_site(a, finding, pair->site);
    }
}

static double judge_bias(const struct advisor *a, const struct event *conv,
                         const struct event *norm)
{
    const struct operand *bias = shapes_at(a->profile, a->profile->sites.v[conv->site].inputs, 2);
    bool is_pair = advisor_is_type(a, conv->site, "aten::conv2d") &&
                   advisor_is_type(a, norm->site, "aten::batch_norm");
    return is_pair && bias && bias->rank ? (double)conv->length : -1;
}

void check_bias_before_norm(struct advisor *a)
{
    struct tally *pairs = find_pairs(a, CLASS(CONVOLUTION), judge_bias);
    vec_each(pair, &pairs->entries) {
        struct finding *finding = advisor_add(
            a, SEVERITY_INFO, 0,
            "Batch norm cancels the bias of %s (%s in all), such as the one%s. "
            "Give them bias=False.",
            advisor_count(a, advisor_per_step(a, pair->count), "convolution", "convolutions"),
            units_time(pair->sum).text,
            *advisor_where(a, pair->site) ? advisor_where(a, pair->site) : " that takes longest");
        advisor_point_at_site(a, finding, pair->site);
    }
}

/* Slow habits of a PyTorch optimizer. */
/* Without a GPU, the loop over tensors costs little until there are many. */
static const double WORTH_LISTING_ON_HOST = 0.1;

void check_single_tensor_optimizer(struct advisor *a)
{
    double time = advisor_time(a, CLASS(SINGLE_TENSOR));
    uint32_t track = 0;
    const struct event *frame = advisor_longest(a, CLASS(SINGLE_TENSOR), &track);
    if (!frame || (!a->accelerators.n && advisor_share(a, time) <= WORTH_LISTING_ON_HOST))
        return;
    /* Only a part goes: the arithmetic stays, and on a GPU it may hide the loop. */
    double stake =
        a->accelerators.n ? advisor_exposed(a, CLASS(SINGLE_TENSOR), CLASS(ON_DEVICE)) : time / 2;
    struct finding *finding = advisor_add(
        a, advisor_grade_pattern(a, stake), stake,
        "The optimizer updates one tensor at a time: %s, %s. Pass it %s.", units_time(time).text,
        advisor_portion(a, time),
        a->accelerators.n ? "foreach=True or fused=True" : "fused=True or foreach=True");
    advisor_point_at_line(a, finding, frame->site,
                          a->profile->sites.v[frame->site].place[VIEW_CODE]);
}

void check_gradients_zeroed(struct advisor *a)
{
    struct tally *fills = advisor_tally(a);
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        uint32_t parent = a->profile->sites.v[site].parent;
        class_set classes = a->classes->sites[site];
        if (classes & CLASS(ZERO_GRAD) && classes & CLASS(FILL) &&
            !(a->classes->sites[parent] & CLASS(FILL)) &&
            !advisor_is_type(a, site, "aten::zeros") && a->total_time[site] > 0)
            tally_add(fills, 0, site, a->total_time[site]);
    }
    if (fills->entries.n) {
        struct finding *finding =
            advisor_add(a, advisor_grade_pattern(a, fills->sum), fills->sum,
                        "zero_grad fills gradients with zeros: %s, %s. Pass it set_to_none=True.",
                        units_time(fills->sum).text, advisor_portion(a, fills->sum));
        advisor_point_at_site(a, finding, fills->entries.v->site);
    }
}

/* A Python loop that indexes a tensor: the same few ops, over and over. */
enum { LEAST_TURNS = 10, LONGEST_BODY = 12 };

/* How many ops back the loop that holds the latest op began, or 0 if it is in none. repeats[n]
 * counts the ops running that had the same name as the op n before. */
static size_t loop_length(const size_t *repeats)
{
    for (size_t body = 1; body <= LONGEST_BODY; body++)
        if (repeats[body] + body >= LEAST_TURNS * body)
            return repeats[body] + body;
    return 0;
}

static void scan_track(struct advisor *a, const struct track *track, struct tally *loops)
{
    id_vec ops = {0};
    advisor_outer_ops(a, track, &ops);
    const struct event *events = track->events.v, *indexing = NULL;
    size_t repeats[LONGEST_BODY + 1] = {0};
    picos counted = INT64_MIN;
    for (size_t i = 0; i < ops.n && !advisor_cancelled(a); i++) {
        const struct event *op = &events[ops.v[i]];
        for (size_t body = 1; body <= MIN(i, LONGEST_BODY); body++) {
            const struct event *earlier = &events[ops.v[i - body]];
            bool same = earlier->name == op->name && earlier->step == op->step;
            repeats[body] = same ? repeats[body] + 1 : 0;
        }
        indexing = a->classes->sites[op->site] & CLASS(INDEX) ? op : indexing;
        size_t length = indexing ? loop_length(repeats) : 0;
        const struct event *first = length ? &events[ops.v[i + 1 - length]] : NULL;
        if (!first || indexing < first || a->classes->sites[op->site] & CLASS(INPUT))
            continue;
        const struct site *site = &a->profile->sites.v[indexing->site];
        tally_add(loops, map_pair(site->place[VIEW_CODE], site->parent), indexing->site,
                  advisor_per_step(a, (double)sat_sub(event_end(op), MAX(counted, first->start))));
        counted = event_end(op);
    }
    vec_free(&ops);
}

void check_indexing_loop(struct advisor *a)
{
    struct tally *loops = advisor_tally(a);
    vec_each(track, &a->profile->tracks)
        if (advisor_has_track(a, track, CLASS(INDEX)))
            scan_track(a, track, loops);
    tally_rank(loops, 1);
    vec_each(loop, &loops->entries) {
        struct finding *finding = advisor_add(
            a, advisor_grade_pattern(a, loops->sum), loops->sum,
            "Indexing in a Python loop (%d or more turns) takes %s, most%s%s. Index the whole "
            "tensor at once.",
            LEAST_TURNS, advisor_portion(a, loops->sum), advisor_where(a, loop->site),
            *advisor_where(a, loop->site)
                ? ""
                : advisor_text(a, " around %s", advisor_type(a, loop->site)));
        advisor_point_at_site(a, finding, loop->site);
    }
}
