/* Steps that are slower than the base, or than their fellows. */
#include <inttypes.h>
#include <math.h>

#include "advise/checkers.h"
#include "base/sort.h"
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

/* Steps that take much longer than others of their kind. With gradient accumulation there are two
 * kinds: those in which the optimizer runs, and the rest. */
static const double WARM_UP_FACTOR = 2, HIGH = 0.2;
enum { KINDS = 2 };

struct pace {
    double *walls, *left; /* for each step: its time, and what no cause has taken of it */
    bool *optimizes;
    uint32_t medians[KINDS]; /* steps, or 0 */
};

static int by_wall(const void *context, uint32_t a, uint32_t b)
{
    const double *walls = context;
    return COMPARE(walls[a], walls[b]);
}

static struct pace measure_pace(struct advisor *a)
{
    size_t count = a->profile->steps.n;
    struct pace pace = {advisor_array(a, count, sizeof(double)),
                        advisor_array(a, count, sizeof(double)),
                        advisor_array(a, count, sizeof(bool)),
                        {0}};
    double ranks = (double)a->rows.n / (double)a->slices[SIDE_MAIN].steps;
    vec_each(stint, &a->path) {
        pace.walls[stint->step] += ratio((double)(stint->end - stint->start), ranks);
        pace.left[stint->step] += ratio(stint_left(stint), ranks);
    }
    const picos *optimizing = coverage_times(a->coverage, CLASS(OPTIMIZER));
    vec_each(row, a->steps)
        pace.optimizes[row->step] |= optimizing[row - a->steps->v] > 0;
    for (int kind = 0; kind < KINDS; kind++) {
        id_vec steps = {0};
        for (uint32_t step = 1; step < count; step++)
            if (pace.optimizes[step] == kind && pace.walls[step] > 0)
                vec_push(&steps, step);
        sort_ids(steps.v, steps.n, by_wall, pace.walls);
        pace.medians[kind] = steps.n ? steps.v[(steps.n - 1) / 2] : 0;
        vec_free(&steps);
    }
    return pace;
}

static uint32_t median_for(const struct pace *pace, uint32_t step)
{
    return pace->medians[pace->optimizes[step]];
}

static double excess_of(const struct pace *pace, uint32_t step)
{
    return pace->left[step] - pace->left[median_for(pace, step)];
}

/* One step that is compared with a base has the regression's finding. */
static bool is_slow(const struct advisor *a, const struct pace *pace, uint32_t step, double factor)
{
    if (a->slices[SIDE_MAIN].steps == 1 && advisor_alarm(a, "regression"))
        return false;
    return pace->walls[step] > 0 && slice_has_step(&a->slices[SIDE_MAIN], step) &&
           excess_of(pace, step) > (factor - 1) * pace->walls[median_for(pace, step)];
}

/* Takes from the slow steps what each site has in them beyond its time in their medians. */
static void take_excess(struct advisor *a, struct cause *c, const struct pace *pace,
                        const id_vec *slow)
{
    size_t sites = a->profile->sites.n;
    double *weights = advisor_array(a, a->profile->steps.n, sizeof *weights), wanted = 0, grown = 0;
    double *in_slow = advisor_array(a, sites, sizeof *in_slow),
           *growth = advisor_array(a, sites, sizeof *growth);
    vec_each(step, slow) {
        weights[*step] = 1;
        weights[median_for(pace, *step)] -= 1;
    }
    vec_each(stint, &a->path) {
        in_slow[stint->site] += weights[stint->step] > 0 ? stint_left(stint) : 0;
        growth[stint->site] += weights[stint->step] * stint_left(stint);
    }
    for (size_t site = 0; site < sites; site++) {
        wanted += growth[site];
        grown += MAX(growth[site], 0);
    }
    vec_each(stint, &a->path)
        if (weights[stint->step] > 0 && growth[stint->site] > 0)
            cause_take_stint(a, c, stint,
                             growth[stint->site] / in_slow[stint->site] * wanted / grown);
}

/* Names the longest annotation, or else function, that the median step lacks, if it is long. */
static const char *describe_stranger(struct advisor *a, uint32_t step, uint32_t median,
                                     double excess)
{
    const struct event *found[2] = {NULL, NULL};
    bool *is_usual = advisor_array(a, strtab_count(&a->profile->strings), sizeof *is_usual);
    vec_each(track, &a->profile->tracks)
        vec_each(event, &track->events)
            is_usual[event->name] |= event->step == median;
    vec_each(track, &a->profile->tracks) {
        vec_each(event, &track->events) {
            const struct event **best = &found[event->kind == EVENT_FRAME];
            if (event->step == step && (double)event->length > excess / 2 &&
                !is_usual[event->name] && (!*best || event->length > (*best)->length) &&
                (event->kind == EVENT_ANNOTATION ||
                 a->profile->sites.v[event->site].flags & SITE_HOST_SPAN ||
                 advisor_is_user_frame(a, event)))
                *best = event;
        }
    }
    const struct event *stranger = found[0] ? found[0] : found[1];
    return stranger ? advisor_text(a, ": it alone runs %s, for %s", advisor_event(a, stranger),
                                   units_time((double)stranger->length).text)
                    : "";
}

static void report(struct advisor *a, const struct pace *pace, const id_vec *slow, double factor,
                   const char *advice)
{
    uint32_t step = slow->v[0];
    vec_each(other, slow)
        step = excess_of(pace, *other) > excess_of(pace, step) ? *other : step;
    struct cause c = cause_new(a, factor == WARM_UP_FACTOR ? LIMIT_EXCUSED : LIMIT_BY_SITE);
    take_excess(a, &c, pace, slow);
    uint32_t median = median_for(pace, step);
    int32_t rank = a->slices[SIDE_MAIN].rank;
    struct slice one = {a->profile, step, step + 1, .rank = rank, .steps = 1};
    struct slice usual = {a->profile, median, median + 1, .rank = rank, .steps = 1};
    struct growth growth = growth_explain(a, &one, &usual, pace->walls[step] - pace->walls[median]);
    if (advice && growth.classes & CLASS(COLLECTIVE))
        advice = "In the first step a rank works off its backlog, or waits for ranks that start "
                 "recording later: leave it out of averages.";
    struct finding *finding = advisor_add(
        a,
        factor < WARM_UP_FACTOR && advisor_share(a, c.time) > HIGH ? SEVERITY_HIGH
                                                                   : SEVERITY_MODERATE,
        c.time, "Step %" PRId64 " takes %s, %.1f times the median (limit %g)%s.%s %s%s",
        a->profile->steps.v[step].number, units_time(pace->walls[step]).text,
        pace->walls[step] / pace->walls[median], factor,
        describe_stranger(a, step, median, pace->walls[step] - pace->walls[median]), growth.text,
        slow->n > 1 ? advisor_text(a, "It is the worst of %zu slow steps. ", slow->n) : "",
        advice
            ? advice
            : advisor_text(a, "Compare it with the median: --step=%" PRId64 " --base_step=median.",
                           a->profile->steps.v[step].number));
    cause_cure(a, &c, 1, finding);
    advisor_point_at_type(a, finding, growth.site);
    advisor_point_at_step(a, finding, step);
    finding->versus_median = true;
}

void check_warm_up(struct advisor *a)
{
    struct pace pace = measure_pace(a);
    uint32_t first = 1;
    if (is_slow(a, &pace, first, WARM_UP_FACTOR))
        report(a, &pace, &(id_vec){&first, 1, 1}, WARM_UP_FACTOR,
               "As the first step it is likely warm-up: leave it out of averages.");
}

void check_slow_step(struct advisor *a)
{
    struct pace pace = measure_pace(a);
    id_vec slow = {0};
    for (uint32_t step = 1; step < a->profile->steps.n; step++)
        if (is_slow(a, &pace, step, OUTLIER_FACTOR))
            vec_push(&slow, step);
    if (slow.n)
        report(a, &pace, &slow, OUTLIER_FACTOR, NULL);
    vec_free(&slow);
}
