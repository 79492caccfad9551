/* An accelerator that mostly idles, and launch calls that keep it waiting. Both come of a host
 * that cannot keep up, so only the one that says more is reported. */
#include "advise/checkers.h"
#include "advise/idle.h"

static const double HIGH_IDLE = 0.7, MODERATE_LAUNCH = 0.03, HIGH_LAUNCH = 0.15;
static const double SHORT_KERNEL = 30 * PICOS_PER_MICRO;
static const double LONG_GAP = 0.25; /* of the idle time */

/* A launch that blocks while the device is busy only waits for room in its queue. */
static double launch_stall(struct review *r)
{
    return review_exposed(r, ROLE_LAUNCH, ROLE_ON_DEVICE);
}

static double count_kernels(const struct review *r, uint32_t device)
{
    const struct groups *tracks = &r->ledger.device_tracks;
    double count = 0;
    for (uint32_t i = 0; i < groups_size(tracks, device) && !review_cancelled(r); i++)
        vec_each(event, &r->profile->tracks.v[groups_items(tracks, device)[i]].events)
            count += event_on_device(event) && review_has_event(r, event);
    return count / (double)r->slices[SIDE_MAIN].steps;
}

static const char *others_like_it(struct review *r)
{
    size_t count = 0;
    vec_each(other, &r->accelerators)
        count += other->busy < IDLE_LOW_BUSY * other->wall;
    return count > 1
               ? review_text(r, " %zu of %zu accelerators are this idle.", count, r->accelerators.n)
               : "";
}

static const char *diagnose(struct review *r, const struct accelerator *idle)
{
    double kernels = count_kernels(r, idle->device), length = ratio(idle->busy, kernels);
    double launches = launch_stall(r);
    gap_vec long_gaps = idle_gaps(r, idle->device, sat_round(LONG_GAP * (idle->wall - idle->busy)));
    bool piecemeal = !long_gaps.n;
    vec_free(&long_gaps);
    if (!piecemeal || length > SHORT_KERNEL)
        return "See what the host does in the gaps, or use a larger batch.";
    return review_text(
        r,
        "It gets %s, of %s on average%s, so the host cannot keep up: use a larger batch, or fuse "
        "or compile the step.",
        review_count(r, kernels, "kernel", "kernels"), units_time(length).text,
        launches > 0 ? review_text(r, ", and waits %s for launches", units_time(launches).text)
                     : "");
}

void check_low_utilization(struct review *r)
{
    const struct accelerator *idle = idle_underused(r);
    if (!idle || idle_explained_by(idle, r->idle_claimed) ||
        idle_explained_by(idle, launch_stall(r)))
        return;
    double share = idle->busy / idle->wall, unexplained = idle->wall - idle->busy - r->idle_claimed;
    struct finding *finding = review_add(
        r, review_grade(1 - share, 0, HIGH_IDLE), unexplained,
        "%s is mostly idle: busy %s of %s, %s utilization (low under %g%%).%s %s",
        review_device(r, idle->device), units_time(idle->busy).text, units_time(idle->wall).text,
        review_percent(r, share), 100 * IDLE_LOW_BUSY, others_like_it(r), diagnose(r, idle));
    r->idle_claimed += unexplained;
    idle_point_at_step(r, finding, idle->device);
}

void check_launch_overhead(struct review *r)
{
    double time = launch_stall(r), share = review_share(r, time);
    if (share <= MODERATE_LAUNCH || review_alarm(r, "low_utilization"))
        return;
    struct finding *finding = review_add(
        r, review_grade(share, MODERATE_LAUNCH, HIGH_LAUNCH), time,
        "Launch overhead keeps the device waiting for %s (%s).%s Fuse or compile the step, "
        "capture it as a graph, or use a larger batch.",
        review_portion(r, time), review_limit(r, share, MODERATE_LAUNCH, HIGH_LAUNCH),
        idle_claim(r, time));
    review_point_at_type(r, finding, review_costliest(r, ROLE_LAUNCH));
    if (finding->target == TARGET_NONE)
        review_point_at_longest(r, finding, ROLE_LAUNCH);
}
