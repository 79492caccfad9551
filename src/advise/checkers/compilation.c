/* Compiling inside the steps: once is warm-up, and more often is a fault. */
#include "advise/checkers.h"
#include "advise/idle.h"

static const double MODERATE = 0.01, HIGH = 0.2;

static size_t count_compiling_steps(struct review *r)
{
    const picos *times = ledger_cover(&r->ledger, ROLE_COMPILE);
    size_t count = 0;
    uint32_t last = 0;
    vec_each(row, &r->rows) {
        uint32_t step = r->ledger.rows.v[*row].step;
        count += times[*row] > 0 && step != last;
        last = times[*row] > 0 ? step : last;
    }
    return count;
}

void check_compilation(struct review *r)
{
    double time = review_time(r, ROLE_COMPILE), share = review_share(r, time);
    if (share <= MODERATE)
        return;
    size_t steps = count_compiling_steps(r);
    const char *figures =
        review_text(r, "%s (%s)", review_portion(r, time), review_limit(r, share, MODERATE, HIGH));
    const char *idle = idle_claim(r, review_stall(r, ROLE_COMPILE));
    const char *message =
        steps > 1 ? review_text(r,
                                "Compiling recurs in %zu steps: %s.%s Look for input shapes or "
                                "Python arguments that change between calls.",
                                steps, figures, idle)
                  : review_text(r,
                                "Compiling takes %s.%s That is warm-up: run a few steps before you "
                                "record, or leave it out of averages.",
                                figures, idle);
    struct finding *finding =
        review_add(r, review_grade(share, MODERATE, HIGH), time, "%s", message);
    review_point_at_longest(r, finding, ROLE_COMPILE);
}
