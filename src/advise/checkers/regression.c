/* Why the step is slower than the base's. */
#include <math.h>

#include "advise/checkers.h"
#include "advise/growth.h"
#include "query/noise.h"

static const double MODERATE = 0.05, HIGH = 0.2;

void check_regression(struct review *r)
{
    struct step_change step = noise_of_steps(r->slices);
    if (step.before <= 0) {
        review_lack(r, "The base has no times: record a step there too.");
        return;
    }
    double change = step.after - step.before, share = change / step.before;
    const char *figures = review_text(r, "%s %s, %s to %s", change < 0 ? "down" : "up",
                                      review_percent(r, fabs(share)), units_time(step.before).text,
                                      units_time(step.after).text);
    if (share <= MODERATE || change <= step.noise) {
        const char *reason = share <= MODERATE ? review_text(r, "limit +%g%%", 100 * MODERATE)
                                               : review_text(r, "within the noise of %s",
                                                             units_time(step.noise).text);
        review_add(r, SEVERITY_INFO, 0, "No regression: step time is %s (%s).",
                   change != 0 ? figures : "unchanged", reason);
        return;
    }
    struct growth growth = growth_explain(r, &r->slices[SIDE_MAIN], &r->slices[SIDE_BASE], change);
    struct finding *finding =
        review_add(r, review_grade(share, MODERATE, HIGH), change,
                   "Step time is %s (limit %g%%).%s %s", figures, 100 * MODERATE, growth.text,
                   growth.site ? "Look at what changed there." : "Compare the timelines.");
    review_point_at_type(r, finding, growth.site);
}
