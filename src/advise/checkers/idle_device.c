/* An accelerator that waits for the host. */
#include "advise/checkers.h"

/* An accelerator that mostly idles, and launch calls that keep it waiting. Both come of a host
 * that cannot keep up, so only the one that says more is reported. */
static const double HIGH_IDLE = 0.7, MODERATE_LAUNCH = 0.03, HIGH_LAUNCH = 0.15;
static const double SHORT_KERNEL = 30 * PICOS_PER_MICRO;
static const double LONG_GAP = 0.25; /* of the idle time */

/* A launch that blocks while the device is busy only waits for room in its queue. */
static double launch_stall(struct advisor *a)
{
    return advisor_exposed(a, CLASS(LAUNCH), CLASS(ON_DEVICE));
}

static double count_kernels(const struct advisor *a, uint32_t device)
{
    double count = 0;
    groups_each(track, &a->coverage->device_tracks, device)
        vec_each(event, &a->profile->tracks.v[*track].events)
            count += event_on_device(event) && advisor_has_event(a, event);
    return count / (double)a->slices[SIDE_MAIN].steps;
}

static const char *others_like_it(struct advisor *a)
{
    size_t count = 0;
    vec_each(other, &a->accelerators)
        count += other->busy < IDLE_LOW_BUSY * other->wall;
    return count > 1 ? advisor_text(a, " %zu of %zu accelerators are this idle.", count,
                                    a->accelerators.n)
                     : "";
}

static const char *diagnose(struct advisor *a, const struct accelerator *idle)
{
    double kernels = count_kernels(a, idle->device), length = ratio(idle->busy, kernels);
    double launches = launch_stall(a);
    gap_vec long_gaps = idle_gaps(a, idle->device, sat_round(LONG_GAP * (idle->wall - idle->busy)));
    bool piecemeal = !long_gaps.n;
    vec_free(&long_gaps);
    if (!piecemeal || length > SHORT_KERNEL)
        return "See what the host does in the gaps, or use a larger batch.";
    return advisor_text(
        a,
        "It gets %s, of %s on average%s, so the host cannot keep up: use a larger batch, or fuse "
        "or compile the step.",
        advisor_count(a, kernels, "kernel", "kernels"), units_time(length).text,
        launches > 0 ? advisor_text(a, ", and waits %s for launches", units_time(launches).text)
                     : "");
}

void check_low_utilization(struct advisor *a)
{
    const struct accelerator *idle = idle_underused(a);
    if (!idle || idle_explained_by(idle, a->idle_claimed) ||
        idle_explained_by(idle, launch_stall(a)))
        return;
    double share = idle->busy / idle->wall, unexplained = idle->wall - idle->busy - a->idle_claimed;
    struct finding *finding = advisor_add(
        a, advisor_grade(1 - share, 0, HIGH_IDLE), unexplained,
        "%s is mostly idle: busy %s of %s, %s utilization (low under %g%%).%s %s",
        advisor_device(a, idle->device), units_time(idle->busy).text, units_time(idle->wall).text,
        advisor_percent(a, share), 100 * IDLE_LOW_BUSY, others_like_it(a), diagnose(a, idle));
    a->idle_claimed += unexplained;
    idle_point_at_step(a, finding, idle);
}

void check_launch_overhead(struct advisor *a)
{
    double time = launch_stall(a), share = advisor_share(a, time);
    if (share <= MODERATE_LAUNCH || advisor_alarm(a, "low_utilization"))
        return;
    struct finding *finding =
        advisor_add(a, advisor_grade(share, MODERATE_LAUNCH, HIGH_LAUNCH), time,
                    "Launch overhead keeps the device waiting for %s.%s Fuse or compile the step, "
                    "capture it as a graph, or use a larger batch.",
                    advisor_graded(a, time, MODERATE_LAUNCH, HIGH_LAUNCH), idle_claim(a, time));
    advisor_point_at_type(a, finding, advisor_costliest(a, CLASS(LAUNCH)));
    advisor_point_at_longest(a, finding, CLASS(LAUNCH));
}

/* Launch calls that are slow, and kernels that start late. Behind a queue of other work both are
 * normal, so only a kernel that is launched in an idle gap, and ends it, is judged. */
enum { SLOW_MICROS = 50, LATE_MICROS = 100 };
static const picos SLOW_CALL = SLOW_MICROS * PICOS_PER_MICRO,
                   LATE_START = LATE_MICROS * PICOS_PER_MICRO;
static const double DELAY_WORTH_LISTING = 0.01, DELAY_MODERATE = 0.03, DELAY_HIGH = 0.15;

struct delays {
    struct tally *types; /* the idle time that each op type's launches caused */
    double slow, late;
};

static const struct event *kernel_at(const struct advisor *a, uint32_t device, picos time)
{
    groups_each(index, &a->coverage->device_tracks, device) {
        const struct track *track = &a->profile->tracks.v[*index];
        for (size_t at = events_from(track, time);
             at < track->events.n && track->events.v[at].start == time; at++)
            if (track->events.v[at].kind == EVENT_KERNEL && track->events.v[at].link)
                return &track->events.v[at];
    }
    return NULL;
}

static void judge(const struct advisor *a, const struct gap *gap, const struct event *kernel,
                  struct delays *delays)
{
    const struct event *call = profile_event(a->profile, kernel->link, NULL);
    if (call->kind != EVENT_CALL || event_end(call) < gap->start ||
        strstr(profile_text(a->profile, call->name), "Graph"))
        return;
    picos calling = MIN(event_end(call), gap->end) - MAX(call->start, gap->start);
    picos waiting = gap->end - event_end(call);
    bool slow = calling > SLOW_CALL, late = waiting > LATE_START;
    delays->slow += slow;
    delays->late += late;
    if (slow || late)
        tally_add(delays->types, a->profile->sites.v[kernel->site].type, kernel->site,
                  advisor_per_step(a, (double)(slow ? calling : 0) + (double)(late ? waiting : 0)));
}

static void report_delay(struct advisor *a, struct delays *delays)
{
    tally_rank(delays->types, LISTED);
    const char *ops = "";
    vec_each(type, &delays->types->entries)
        ops = advisor_join(a, ops,
                           advisor_text(a, "%s (%s)", advisor_type(a, type->site),
                                        units_time(type->sum / a->accelerators_per_rank).text));
    const struct accelerator *device = a->accelerators.v;
    double time = delays->types->sum / a->accelerators_per_rank;
    double stake = MIN(time, idle_unclaimed(a, device));
    bool known = advisor_alarm(a, "launch_overhead") && delays->slow >= delays->late;
    struct finding *finding = advisor_add(
        a,
        known ? SEVERITY_INFO : advisor_grade(advisor_share(a, stake), DELAY_MODERATE, DELAY_HIGH),
        stake,
        "Slow or late launches cost %s (calls over %d us: %.0f; starts over %d us late on an idle "
        "device: %.0f). Look at %s.",
        advisor_portion(a, time), SLOW_MICROS, delays->slow, LATE_MICROS, delays->late, ops);
    a->idle_claimed += finding->stake;
    advisor_point_at_type(a, finding, delays->types->entries.v->site);
}

void check_slow_launch(struct advisor *a)
{
    if (!(a->classes->any & CLASS(LAUNCH))) {
        advisor_lack(a,
                     "No launch calls: they are in GPU traces of PyTorch, TensorFlow 2 and JAX.");
        return;
    }
    struct delays delays = {.types = advisor_tally(a)};
    vec_each(accelerator, &a->accelerators) {
        gap_vec gaps = idle_gaps(a, accelerator->device, SLOW_CALL);
        for (size_t i = 0; i < gaps.n && !advisor_cancelled(a); i++) {
            const struct event *kernel = kernel_at(a, accelerator->device, gaps.v[i].end);
            if (kernel)
                judge(a, &gaps.v[i], kernel, &delays);
        }
        vec_free(&gaps);
    }
    if (advisor_share(a, delays.types->sum) > DELAY_WORTH_LISTING)
        report_delay(a, &delays);
}
