/* The longest idle gaps of each accelerator, with what the host was doing and its Python stack. */
#include "advise/checkers.h"
#include "advise/tally.h"
#include "advise/witness.h"

static const double WORTH_LISTING = 0.02, MODERATE = 0.1, HIGH = 0.3;
enum { MOST_GAPS = 1000, LISTED = 3, MOST_DEVICES = 8 };

/* The gaps of one accelerator in which the host does the same thing. */
struct lull {
    const struct accelerator *device;
    struct tally_entry gaps;
    struct gap longest;
    struct witness witness;
    const char *likewise; /* other accelerators that idle for the same reason */
};

typedef VEC(struct lull) lull_vec;

static int by_length(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    int order = COMPARE(gap_length(b), gap_length(a));
    return order ? order : COMPARE(a->start, b->start);
}

static int by_start(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static gap_vec longest_gaps(const struct review *r, const struct accelerator *device)
{
    gap_vec gaps = idle_gaps(r, device->device, sat_round(WORTH_LISTING * device->wall));
    vec_sort(&gaps, by_length);
    gaps.n = MIN(gaps.n, MOST_GAPS);
    vec_sort(&gaps, by_start);
    return gaps;
}

static bool is_reported(const struct review *r, const struct witness *w, uint32_t rank)
{
    unsigned roles = w->op ? ledger_event_roles(&r->ledger, w->op, rank) : 0;
    roles |= w->span ? ledger_event_roles(&r->ledger, w->span, rank) : 0;
    return (roles & (ROLE_INPUT | ROLE_BACKGROUND) && review_alarm(r, "input_wait")) ||
           (roles & ROLE_COMPILE && review_alarm(r, "compilation")) ||
           (roles & ROLE_DEBUG && review_alarm(r, "debug_output")) ||
           (roles & ROLE_LAUNCH && review_alarm(r, "launch_overhead")) ||
           (roles & ROLE_HOST_COLLECTIVE && review_alarm(r, "exposed_communication"));
}

/* With no steps, the wait for the first kernel and after the last is the recording's own doing. */
static bool is_margin(const struct review *r, const struct gap *gap)
{
    return !r->profile->has_markers && gap->at_edge;
}

static void note(struct review *r, lull_vec *lulls, struct lull lull)
{
    vec_each(known, lulls) {
        if (known->gaps.key != lull.gaps.key)
            continue;
        known->likewise =
            review_join(r, known->likewise,
                        review_text(r, "%s (%s)", review_device(r, lull.device->device),
                                    units_time(lull.gaps.most).text));
        return;
    }
    vec_push(lulls, lull);
}

static void find_lulls(struct review *r, const struct accelerator *device, lull_vec *lulls)
{
    uint32_t rank = r->profile->devices.v[device->device].rank;
    gap_vec gaps = longest_gaps(r, device);
    struct witness *witnesses = witness_find(r, rank, &gaps);
    struct tally causes = {0};
    for (uint32_t i = 0; i < gaps.n; i++) {
        const struct event *event = witness_event(&witnesses[i]);
        if (!is_reported(r, &witnesses[i], rank) && !is_margin(r, &gaps.v[i]))
            tally_add(&causes, event ? event->name : 0, i, (double)gap_length(&gaps.v[i]));
    }
    tally_rank(&causes, MAX(LISTED / r->accelerators.n, 1));
    vec_each(cause, &causes.entries)
        note(r, lulls,
             (struct lull){device, *cause, gaps.v[cause->site], witnesses[cause->site], ""});
    tally_free(&causes);
    free(witnesses);
    vec_free(&gaps);
}

static void report(struct review *r, const struct lull *lull)
{
    const struct accelerator *device = lull->device;
    const struct event *event = witness_event(&lull->witness);
    double time = lull->gaps.sum / (double)r->slices[SIDE_MAIN].steps;
    if (time <= WORTH_LISTING * device->wall && lull->gaps.most <= MODERATE * device->wall)
        return;
    double stake = MIN(time, device->wall - device->busy - r->idle_claimed);
    enum severity severity = review_grade(review_share(r, stake), MODERATE, HIGH);
    const char *total = review_text(r, "Such gaps take %s", review_portion(r, time));
    if (severity != SEVERITY_INFO)
        total = review_text(r, "%s (%s): shorten the host's work there, or queue kernels before it",
                            total, review_limit(r, review_share(r, stake), MODERATE, HIGH));
    struct finding *finding = review_add(
        r, severity, stake, "%s idles for %s while %s.%s %s.", review_device(r, device->device),
        units_time(lull->gaps.most).text, witness_describe(r, &lull->witness),
        review_sentence(r, "Likewise", lull->likewise), total);
    r->idle_claimed += finding->stake;
    struct event moment = {.start = lull->longest.start,
                           .length = gap_length(&lull->longest),
                           .site = event ? event->site : 0,
                           .step = lull->longest.step};
    review_point_at_event(r, finding, idle_first_stream(r, device->device), &moment);
}

void check_idle_gaps(struct review *r)
{
    lull_vec lulls = {0};
    for (size_t i = 0; i < MIN(r->accelerators.n, MOST_DEVICES) && !review_cancelled(r); i++)
        find_lulls(r, &r->accelerators.v[i], &lulls);
    vec_each(lull, &lulls)
        report(r, lull);
    vec_free(&lulls);
}
