/* Work on the host that the step waits for. */
#include "advise/checkers.h"

/* The step waits for its batch, and nothing computes meanwhile. */
static const double INPUT_MODERATE = 0.05, INPUT_HIGH = 0.2;

static const char *remedy_input(const struct advisor *a, uint32_t site)
{
    if (a->classes->any & CLASS(SERIAL_LOADER))
        return "The DataLoader runs in the training process: set num_workers.";
    if (strstr(profile_text(a->profile, a->profile->sites.v[site].type), "enumerate("))
        return "Raise the DataLoader's num_workers and prefetch_factor, or cache the samples.";
    return "Prefetch, map in parallel, or cache the dataset.";
}

void check_input_wait(struct advisor *a)
{
    double time = advisor_stall(a, CLASS(INPUT)), share = advisor_share(a, time);
    if (share <= INPUT_MODERATE)
        return;
    uint32_t site = advisor_costliest(a, CLASS(INPUT));
    struct finding *finding =
        advisor_add(a, advisor_grade(share, INPUT_MODERATE, INPUT_HIGH), time,
                    "Waiting for input takes %s, %s.%s %s", units_time(time).text,
                    advisor_graded(a, time, INPUT_MODERATE, INPUT_HIGH), idle_claim(a, time),
                    remedy_input(a, site));
    advisor_point_at_type(a, finding, site);
    advisor_point_at_longest(a, finding, CLASS(INPUT));
}

/* Loading in the training process, where it does not yet hold the step up. */
void check_serial_loader(struct advisor *a)
{
    double time = advisor_time(a, CLASS(SERIAL_LOADER));
    if (time <= 0 || advisor_alarm(a, "input_wait"))
        return;
    struct finding *finding = advisor_add(
        a, SEVERITY_INFO, 0,
        "The DataLoader runs in the training process: %s, %s. Set num_workers to load ahead.",
        units_time(time).text, advisor_portion(a, time));
    advisor_point_at_type(a, finding, advisor_costliest(a, CLASS(SERIAL_LOADER)));
}

/* Compiling inside the steps: once is warm-up, and more often is a fault. */
static const double COMPILE_MODERATE = 0.01, COMPILE_HIGH = 0.2;

static size_t count_compiling_steps(struct advisor *a)
{
    const picos *times = coverage_times(a->coverage, CLASS(COMPILE));
    size_t count = 0;
    uint32_t last = 0;
    vec_each(row, &a->rows) {
        uint32_t step = a->steps->v[*row].step;
        count += times[*row] > 0 && step != last;
        last = times[*row] > 0 ? step : last;
    }
    return count;
}

void check_compilation(struct advisor *a)
{
    double time = advisor_time(a, CLASS(COMPILE)), share = advisor_share(a, time);
    if (share <= COMPILE_MODERATE)
        return;
    size_t steps = count_compiling_steps(a);
    const char *figures = advisor_graded(a, time, COMPILE_MODERATE, COMPILE_HIGH);
    const char *idle = idle_claim(a, advisor_stall(a, CLASS(COMPILE)));
    const char *message =
        steps > 1
            ? advisor_text(a,
                           "Compiling recurs in %zu steps: %s.%s Look for input shapes or "
                           "Python arguments that change between calls.",
                           steps, figures, idle)
            : advisor_text(a,
                           "Compiling takes %s.%s That is warm-up: run a few steps before you "
                           "record, or leave it out of averages.",
                           figures, idle);
    struct finding *finding =
        advisor_add(a, advisor_grade(share, COMPILE_MODERATE, COMPILE_HIGH), time, "%s", message);
    advisor_point_at_longest(a, finding, CLASS(COMPILE));
}

/* Printing from inside the compiled step. */
static const double DEBUG_MODERATE = 0.05, DEBUG_HIGH = 0.2;

void check_debug_output(struct advisor *a)
{
    double time = advisor_time(a, CLASS(DEBUG)), share = advisor_share(a, time);
    if (share < DEBUG_MODERATE)
        return;
    uint32_t site = advisor_costliest(a, CLASS(DEBUG));
    struct finding *finding =
        advisor_add(a, advisor_grade(share, 0, DEBUG_HIGH), time,
                    "Debug output takes %s%s.%s Take printing out of the compiled step.",
                    advisor_graded(a, time, DEBUG_MODERATE, DEBUG_HIGH), advisor_where(a, site),
                    idle_claim(a, advisor_stall(a, CLASS(DEBUG))));
    advisor_point_at_site(a, finding, site);
    advisor_point_at_longest(a, finding, CLASS(DEBUG));
}
