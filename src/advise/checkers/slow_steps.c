/* Steps that are slower than the base, or than their fellows. */
#include <inttypes.h>
#include <math.h>

#include "advise/checkers.h"
#include "query/sums.h"

/* Why the step is slower than the base's. */
static const double REGRESSION_MODERATE = 0.05, REGRESSION_HIGH = 0.2;

void check_regression(struct advisor *a)
{
    struct step_change step = noise_of_steps(a->slices);
    if (step.before <= 0) {
        advisor_lack(a, "The base has no times: record a step there too.");
        return;
    }
    double change = step.after - step.before, share = change / step.before;
    const char *figures = advisor_text(a, "%s %s, %s to %s", change < 0 ? "down" : "up",
                                       advisor_percent(a, fabs(share)),
                                       units_time(step.before).text, units_time(step.after).text);
    if (share <= REGRESSION_MODERATE || change <= step.noise) {
        const char *reason =
            share <= REGRESSION_MODERATE
                ? advisor_text(a, "limit +%g%%", 100 * REGRESSION_MODERATE)
                : advisor_text(a, "within the noise of %s", units_time(step.noise).text);
        advisor_add(a, SEVERITY_INFO, 0, "No regression: step time is %s (%s).",
                    change != 0 ? figures : "unchanged", reason);
        return;
    }
    struct growth growth = growth_explain(a, &a->slices[SIDE_MAIN], &a->slices[SIDE_BASE], change);
    struct finding *finding = advisor_add(
        a, advisor_grade(share, REGRESSION_MODERATE, REGRESSION_HIGH), change,
        "Step time is %s (limit %g%%).%s %s", figures, 100 * REGRESSION_MODERATE, growth.text,
        growth.site ? "Look at what changed there." : "Compare the timelines.");
    advisor_point_at_type(a, finding, growth.site);
}

/* Steps that take much longer than the median, and the ops that grew in them. */
static const double WARM_UP_FACTOR = 2, HIGH = 0.2;

struct pace {
    picos *walls; /* for each step, on the rank under review; 0 if that did not take it */
    picos *compiling;
    struct slice median;
    double usual; /* the median step's wall time */
};

static struct pace measure_pace(struct advisor *a)
{
    const struct profile *p = a->profile;
    const struct slice *slice = &a->slices[SIDE_MAIN];
    struct pace pace = {.walls = advisor_array(a, p->steps.n, sizeof(picos)),
                        .compiling = advisor_array(a, p->steps.n, sizeof(picos))};
    const picos *compiling = coverage_times(a->coverage, CLASS(COMPILE));
    vec_each(row, a->steps) {
        if (!slice_has_rank(slice, row->rank))
            continue;
        pace.walls[row->step] = MAX(pace.walls[row->step], row->wall);
        pace.compiling[row->step] = MAX(pace.compiling[row->step], compiling[row - a->steps->v]);
    }
    struct error unused;
    int64_t rank = slice->rank == RANK_ALL ? RANK_ALL : p->ranks.v[slice->rank].number;
    if (slice_make(&pace.median, p, STEP_MEDIAN, rank, 0, &unused))
        pace.usual = slice_wall(&pace.median);
    return pace;
}

/* Compiling has a finding of its own, and so has one step that is compared with a base. */
static bool is_slow(const struct advisor *a, const struct pace *pace, uint32_t step, double factor)
{
    if (a->slices[SIDE_MAIN].steps == 1 && advisor_alarm(a, "regression"))
        return false;
    picos compiling = advisor_alarm(a, "compilation") ? pace->compiling[step] : 0;
    return pace->usual > 0 && slice_has_step(&a->slices[SIDE_MAIN], step) &&
           (double)(pace->walls[step] - compiling) > factor * pace->usual;
}

static struct growth explain(struct advisor *a, const struct pace *pace, uint32_t step)
{
    struct slice one = {a->profile, step, step + 1, .rank = pace->median.rank, .steps = 1};
    return growth_explain(a, &one, &pace->median, (double)pace->walls[step] - pace->usual);
}

static void report(struct advisor *a, const struct pace *pace, uint32_t step, double factor,
                   double excess, struct growth growth, const char *advice)
{
    double stake = excess / (double)a->slices[SIDE_MAIN].steps;
    struct finding *finding =
        advisor_add(a,
                    factor < WARM_UP_FACTOR && advisor_share(a, stake) > HIGH ? SEVERITY_HIGH
                                                                              : SEVERITY_MODERATE,
                    stake, "Step %" PRId64 " takes %s, %.1f times the median (limit %g).%s %s",
                    a->profile->steps.v[step].number, units_time((double)pace->walls[step]).text,
                    (double)pace->walls[step] / pace->usual, factor, growth.text, advice);
    advisor_point_at_type(a, finding, growth.site);
    advisor_point_at_step(a, finding, step);
    finding->versus_median = true;
}

void check_warm_up(struct advisor *a)
{
    struct pace pace = measure_pace(a);
    if (is_slow(a, &pace, 1, WARM_UP_FACTOR))
        report(a, &pace, 1, WARM_UP_FACTOR, (double)pace.walls[1] - pace.usual,
               explain(a, &pace, 1),
               "As the first step it is likely warm-up: leave it out of averages.");
}

void check_slow_step(struct advisor *a)
{
    struct pace pace = measure_pace(a);
    uint32_t slowest = 0, count = 0;
    double excess = 0;
    for (uint32_t step = advisor_alarm(a, "warm_up") ? 2 : 1; step < a->profile->steps.n; step++) {
        if (!is_slow(a, &pace, step, OUTLIER_FACTOR))
            continue;
        count++;
        excess += (double)pace.walls[step] - pace.usual;
        slowest = pace.walls[step] > pace.walls[slowest] ? step : slowest;
    }
    if (slowest) {
        struct growth growth = explain(a, &pace, slowest);
        const char *advice = advisor_text(
            a, "%sCompare it with the median: --step=%" PRId64 " --base_step=median.",
            count > 1 ? advisor_text(a, "It is the worst of %u slow steps. ", count) : "",
            a->profile->steps.v[slowest].number);
        struct finding *input =
            growth.classes & CLASS(INPUT) ? advisor_alarm(a, "input_wait") : NULL;
        if (input)
            advisor_extend(a, input,
                           advisor_text(a, "It is worst in step %" PRId64 ".",
                                        a->profile->steps.v[slowest].number));
        else
            report(a, &pace, slowest, OUTLIER_FACTOR, excess, growth, advice);
    }
}
