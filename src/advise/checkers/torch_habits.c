/* Wasteful ways to write PyTorch. */
#include "advise/checkers.h"
#include "model/shapes.h"

static const struct rule HABIT = {.limit = 0.03, .high = 0.2, .is_pattern = true};

/* Returns whether they are such a pair, and takes what they waste. */
typedef bool pair_judge(struct advisor *a, struct cause *c, uint32_t rank,
                        const struct event *first, const struct event *second);

/* Batch norm counts its batches with an aten::add_ before it starts, which is passed over. */
static struct tally *find_pairs(struct advisor *a, class_set classes, pair_judge *judge,
                                struct cause *c)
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
            if (judge(a, c, track->rank, first, second))
                tally_add(pairs, 0, first->site, advisor_per_step(a, (double)first->length));
        }
        vec_free(&ops);
    }
    return pairs;
}

static bool judge_fill(struct advisor *a, struct cause *c, uint32_t rank, const struct event *fill,
                       const struct event *move)
{
    bool on_host = !(a->inner_classes[fill->site] & CLASS(ON_DEVICE));
    bool moves = a->inner_classes[move->site] & CLASS(TO_DEVICE) &&
                 advisor_is_type(a, move->site, "aten::to");
    bool only_fills = a->classes->sites[fill->site] & CLASS(FILL);
    if (!on_host || !only_fills || !moves)
        return false;
    cause_take_between(a, c, rank, (struct interval){fill->start, event_end(move)},
                       CLASSES_HOST | CLASS(TO_DEVICE));
    return true;
}

void check_host_fill(struct advisor *a)
{
    struct cause c = cause_new(a, LIMIT_HOST);
    struct tally *pairs = find_pairs(a, CLASS(FILL), judge_fill, &c);
    vec_each(pair, &pairs->entries) {
        struct finding *finding = cause_report(
            a, &c, &HABIT, "Tensors filled on the host and then moved take",
            advisor_text(a, ": %s%s", advisor_type(a, pair->site), advisor_where(a, pair->site)),
            "Create them with device=.");
        if (finding)
            advisor_point_at_site(a, finding, pair->site);
    }
}

static bool judge_bias(struct advisor *a, struct cause *c, uint32_t rank, const struct event *conv,
                       const struct event *norm)
{
    (void)c, (void)rank; /* a bias costs too little to tell from its convolution */
    const struct operand *bias = shapes_at(a->profile, a->profile->sites.v[conv->site].inputs, 2);
    bool is_pair = advisor_is_type(a, conv->site, "aten::conv2d") &&
                   advisor_is_type(a, norm->site, "aten::batch_norm");
    return is_pair && bias && bias->rank;
}

void check_bias_before_norm(struct advisor *a)
{
    struct tally *pairs = find_pairs(a, CLASS(CONVOLUTION), judge_bias, NULL);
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

/* The host's overhead, as against the arithmetic that it may do. */
static class_set overhead(const struct advisor *a)
{
    return a->accelerators.n ? CLASSES_HOST : CLASS(NO_OP) | CLASS(TINY);
}

void check_single_tensor_optimizer(struct advisor *a)
{
    const struct rule rule = {a->accelerators.n ? 0.05 : 0.1, 0.2, 0.75,
                              "one call for all saves three quarters", a->accelerators.n};
    struct cause c = cause_new(a, LIMIT_HOST);
    cause_take_during(a, &c, CLASS(SINGLE_TENSOR), overhead(a));
    cause_report(a, &c, &rule, "The optimizer's loop over single tensors takes", "",
                 a->accelerators.n ? "Pass it foreach=True or fused=True."
                                   : "Pass it fused=True or foreach=True.");
    uint32_t track = 0;
    const struct event *frame = advisor_longest(a, CLASS(SINGLE_TENSOR), &track);
    if (advisor_finding(a, a->checker))
        advisor_point_at_owner(a, advisor_finding(a, a->checker), frame);
}

/* Old releases open every annotation with an aten::zeros. */
static double judge_zeroing(const struct advisor *a, uint32_t site, const void *context)
{
    (void)context;
    return a->classes->sites[site] & CLASS(ZERO_GRAD) &&
           a->classes->sites[advisor_called_op(a, site)] & CLASS(FILL) &&
           !advisor_is_type(a, advisor_called_op(a, site), "aten::zeros");
}

void check_gradients_zeroed(struct advisor *a)
{
    struct cause c = cause_new(a, LIMIT_BY_SITE);
    cause_take_sites(a, &c, judge_zeroing, NULL);
    cause_report(a, &c, &HABIT, "Filling gradients with zeros takes", "",
                 "Pass zero_grad set_to_none=True.");
}

/* A Python loop that indexes a tensor: the same few ops, over and over. */
enum { LEAST_TURNS = 10, LONGEST_BODY = 12 };
/* In a loop that takes longer for each op, the indexing is not what is slow. */
static const picos LONGEST_OP = 50 * PICOS_PER_MICRO;

/* How many ops back the loop that holds the latest op began, or 0 if it is in none. repeats[n]
 * counts the ops running that had the same name as the op n before. */
static size_t loop_length(const size_t *repeats)
{
    for (size_t body = 1; body <= LONGEST_BODY; body++)
        if (repeats[body] + body >= LEAST_TURNS * body)
            return repeats[body] + body;
    return 0;
}

static void scan_track(struct advisor *a, const struct track *track, struct cause *c,
                       struct tally *loops)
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
        double before = c->time;
        if (sat_sub(event_end(op), first->start) < (picos)length * LONGEST_OP)
            cause_take_between(a, c, track->rank,
                               (struct interval){MAX(counted, first->start), event_end(op)},
                               overhead(a));
        tally_add(loops, map_pair(site->place[VIEW_CODE], site->parent), indexing->site,
                  c->time - before);
        counted = event_end(op);
    }
    vec_free(&ops);
}

void check_indexing_loop(struct advisor *a)
{
    struct cause c = cause_new(a, LIMIT_HOST);
    struct tally *loops = advisor_tally(a);
    vec_each(track, &a->profile->tracks)
        if (advisor_has_track(a, track, CLASS(INDEX)))
            scan_track(a, track, &c, loops);
    tally_rank(loops, 1);
    vec_each(loop, &loops->entries) {
        const char *where = advisor_where(a, loop->site);
        struct finding *finding =
            cause_report(a, &c, &HABIT, advisor_text(a, "Indexing in a Python loop%s takes", where),
                         advisor_text(a, ", in tiny ops such as %s", cause_ops(a, &c)),
                         "Vectorize it: index the whole tensor at once.");
        if (finding)
            advisor_point_at_site(a, finding, loop->site);
    }
}
