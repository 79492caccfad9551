/* Steps that take much longer than the median, and the ops that grew in them. */
#include <inttypes.h>

#include "advise/checkers.h"
#include "advise/growth.h"

static const double WARM_UP_FACTOR = 2, HIGH = 0.2;

struct pace {
    picos *walls; /* for each step, on the rank under review; 0 if that did not take it */
    picos *compiling;
    struct slice median;
    double usual; /* the median step's wall time */
};

static struct pace measure_pace(struct review *r)
{
    const struct profile *p = r->profile;
    const struct slice *slice = &r->slices[SIDE_MAIN];
    struct pace pace = {xcalloc(p->steps.n, sizeof(picos)), xcalloc(p->steps.n, sizeof(picos)),
                        .usual = 0};
    const picos *compiling = ledger_cover(&r->ledger, ROLE_COMPILE);
    vec_each(row, &r->ledger.rows) {
        if (!slice_has_rank(slice, row->rank))
            continue;
        pace.walls[row->step] = MAX(pace.walls[row->step], row->wall);
        pace.compiling[row->step] =
            MAX(pace.compiling[row->step], compiling[row - r->ledger.rows.v]);
    }
    struct error unused;
    int64_t rank = slice->rank == RANK_ALL ? RANK_ALL : p->ranks.v[slice->rank].number;
    if (slice_make(&pace.median, p, STEP_MEDIAN, rank, 0, &unused))
        pace.usual = slice_wall(&pace.median);
    return pace;
}

static void free_pace(struct pace *pace)
{
    free(pace->walls);
    free(pace->compiling);
}

/* Compiling has a finding of its own, and so has one step that is compared with a base. */
static bool is_slow(const struct review *r, const struct pace *pace, uint32_t step, double factor)
{
    if (r->slices[SIDE_MAIN].steps == 1 && review_alarm(r, "regression"))
        return false;
    picos compiling = review_alarm(r, "compilation") ? pace->compiling[step] : 0;
    return pace->usual > 0 && slice_has_step(&r->slices[SIDE_MAIN], step) &&
           (double)(pace->walls[step] - compiling) > factor * pace->usual;
}

static struct growth explain(struct review *r, const struct pace *pace, uint32_t step)
{
    struct slice one = {r->profile, step, step + 1, .rank = pace->median.rank, .steps = 1};
    return growth_explain(r, &one, &pace->median, (double)pace->walls[step] - pace->usual);
}

static void report(struct review *r, const struct pace *pace, uint32_t step, double factor,
                   double excess, struct growth growth, const char *advice)
{
    double stake = excess / (double)r->slices[SIDE_MAIN].steps;
    struct finding *finding =
        review_add(r,
                   factor < WARM_UP_FACTOR && review_share(r, stake) > HIGH ? SEVERITY_HIGH
                                                                            : SEVERITY_MODERATE,
                   stake, "Step %" PRId64 " takes %s, %.1f times the median (limit %g).%s %s",
                   r->profile->steps.v[step].number, units_time((double)pace->walls[step]).text,
                   (double)pace->walls[step] / pace->usual, factor, growth.text, advice);
    review_point_at_type(r, finding, growth.site);
    review_point_at_step(r, finding, step);
    finding->versus_median = true;
}

void check_warm_up(struct review *r)
{
    struct pace pace = measure_pace(r);
    if (is_slow(r, &pace, 1, WARM_UP_FACTOR))
        report(r, &pace, 1, WARM_UP_FACTOR, (double)pace.walls[1] - pace.usual,
               explain(r, &pace, 1),
               "As the first step it is likely warm-up: leave it out of averages.");
    free_pace(&pace);
}

void check_slow_step(struct review *r)
{
    struct pace pace = measure_pace(r);
    uint32_t slowest = 0, count = 0;
    double excess = 0;
    for (uint32_t step = review_alarm(r, "warm_up") ? 2 : 1; step < r->profile->steps.n; step++) {
        if (!is_slow(r, &pace, step, OUTLIER_FACTOR))
            continue;
        count++;
        excess += (double)pace.walls[step] - pace.usual;
        slowest = pace.walls[step] > pace.walls[slowest] ? step : slowest;
    }
    if (slowest) {
        struct growth growth = explain(r, &pace, slowest);
        const char *advice = review_text(
            r, "%sCompare it with the median: --step=%" PRId64 " --base_step=median.",
            count > 1 ? review_text(r, "It is the worst of %u slow steps. ", count) : "",
            r->profile->steps.v[slowest].number);
        struct finding *input = growth.roles & ROLE_INPUT ? review_alarm(r, "input_wait") : NULL;
        if (input)
            review_extend(input, review_text(r, "It is worst in step %" PRId64 ".",
                                             r->profile->steps.v[slowest].number));
        else
            report(r, &pace, slowest, OUTLIER_FACTOR, excess, growth, advice);
    }
    free_pace(&pace);
}
