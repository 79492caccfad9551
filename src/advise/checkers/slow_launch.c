/* Launch calls that are slow, and kernels that start late. Behind a queue of other work both are
 * normal, so only a kernel that is launched in an idle gap, and ends it, is judged. */
#include "advise/checkers.h"
#include "advise/idle.h"
#include "advise/tally.h"

enum { SLOW_MICROS = 50, LATE_MICROS = 100 };
static const picos SLOW_CALL = SLOW_MICROS * PICOS_PER_MICRO,
                   LATE_START = LATE_MICROS * PICOS_PER_MICRO;
static const double WORTH_LISTING = 0.01, MODERATE = 0.03, HIGH = 0.15;
enum { LISTED = 3 };

struct delays {
    struct tally types; /* the idle time that each op type's launches caused */
    double slow, late;
};

static const struct event *kernel_at(const struct review *r, uint32_t device, picos time)
{
    const struct groups *tracks = &r->ledger.device_tracks;
    for (uint32_t i = 0; i < groups_size(tracks, device); i++) {
        const struct track *track = &r->profile->tracks.v[groups_items(tracks, device)[i]];
        for (size_t at = events_from(track, time);
             at < track->events.n && track->events.v[at].start == time; at++)
            if (track->events.v[at].kind == EVENT_KERNEL && track->events.v[at].link)
                return &track->events.v[at];
    }
    return NULL;
}

static void judge(const struct review *r, const struct gap *gap, const struct event *kernel,
                  struct delays *delays)
{
    const struct event *call = profile_event(r->profile, kernel->link, NULL);
    if (call->kind != EVENT_CALL || event_end(call) < gap->start ||
        strstr(profile_text(r->profile, call->name), "Graph"))
        return;
    picos calling = MIN(event_end(call), gap->end) - MAX(call->start, gap->start);
    picos waiting = gap->end - event_end(call);
    bool slow = calling > SLOW_CALL, late = waiting > LATE_START;
    delays->slow += slow;
    delays->late += late;
    if (slow || late)
        tally_add(&delays->types, r->profile->sites.v[kernel->site].type, kernel->site,
                  review_per_step(r, (double)(slow ? calling : 0) + (double)(late ? waiting : 0)));
}

static void report(struct review *r, struct delays *delays)
{
    tally_rank(&delays->types, LISTED);
    const char *ops = "";
    vec_each(type, &delays->types.entries)
        ops = review_join(r, ops,
                          review_text(r, "%s (%s)", review_type(r, type->site),
                                      units_time(type->sum / r->accelerators_per_rank).text));
    const struct accelerator *device = r->accelerators.v;
    double time = delays->types.sum / r->accelerators_per_rank;
    double stake = MIN(time, device->wall - device->busy - r->idle_claimed);
    bool known = review_alarm(r, "launch_overhead") && delays->slow >= delays->late;
    struct finding *finding = review_add(
        r, known ? SEVERITY_INFO : review_grade(review_share(r, stake), MODERATE, HIGH), stake,
        "Slow or late launches cost %s (calls over %d us: %.0f; starts over %d us late on an idle "
        "device: %.0f). Look at %s.",
        review_portion(r, time), SLOW_MICROS, delays->slow, LATE_MICROS, delays->late, ops);
    r->idle_claimed += finding->stake;
    review_point_at_type(r, finding, delays->types.entries.v->site);
}

void check_slow_launch(struct review *r)
{
    if (!(r->ledger.roles & ROLE_LAUNCH)) {
        review_lack(r, "No launch calls: they are in GPU traces of PyTorch, TensorFlow 2 and JAX.");
        return;
    }
    struct delays delays = {0};
    vec_each(accelerator, &r->accelerators) {
        gap_vec gaps = idle_gaps(r, accelerator->device, SLOW_CALL);
        for (size_t i = 0; i < gaps.n && !review_cancelled(r); i++) {
            const struct event *kernel = kernel_at(r, accelerator->device, gaps.v[i].end);
            if (kernel)
                judge(r, &gaps.v[i], kernel, &delays);
        }
        vec_free(&gaps);
    }
    if (review_share(r, delays.types.sum) > WORTH_LISTING)
        report(r, &delays);
    tally_free(&delays.types);
}
