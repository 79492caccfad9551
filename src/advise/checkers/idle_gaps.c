/* The longest idle gaps of each accelerator, with what the host was doing and its Python stack. */
#include "advise/checkers.h"
#include "advise/idle.h"
#include "advise/tally.h"

static const double WORTH_LISTING = 0.02, MODERATE = 0.1, HIGH = 0.3;
enum { MOST_GAPS = 1000, LISTED = 3, MOST_DEVICES = 8, STACK_DEPTH = 3 };

/* The innermost events on the host that cover at least half of a gap. */
struct witness {
    const struct event *op, *frame, *span;
};

static int by_length(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    int order = COMPARE(b->end - b->start, a->end - a->start);
    return order ? order : COMPARE(a->start, b->start);
}

static int by_start(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static void testify(struct witness *witness, const struct gap *gap, const struct event *event)
{
    picos shared = MIN(event_end(event), gap->end) - MAX(event->start, gap->start);
    const struct event **best = event->kind == EVENT_FRAME  ? &witness->frame
                                : event->kind == EVENT_SPAN ? &witness->span
                                                            : &witness->op;
    if (shared >= (gap->end - gap->start) / 2 && (!*best || event->length <= (*best)->length))
        *best = event;
}

static picos middle(const struct gap *gap)
{
    return gap->start + (gap->end - gap->start) / 2;
}

static void question_track(const struct review *r, const struct track *track, const gap_vec *gaps,
                           struct witness *witnesses)
{
    size_t first = 0;
    vec_each(event, &track->events) {
        while (first < gaps->n && middle(&gaps->v[first]) < event->start)
            first++;
        if (first == gaps->n || review_cancelled(r))
            return;
        if (event->kind == EVENT_STEP || event_on_device(event))
            continue;
        for (size_t i = first; i < gaps->n && middle(&gaps->v[i]) <= event_end(event); i++)
            testify(&witnesses[i], &gaps->v[i], event);
    }
}

static struct witness *find_witnesses(const struct review *r, uint32_t device, const gap_vec *gaps)
{
    const struct profile *p = r->profile;
    uint32_t rank = p->devices.v[device].rank;
    struct witness *witnesses = xcalloc(gaps->n, sizeof *witnesses);
    for (uint32_t i = 0; i < groups_size(&r->ledger.rank_tracks, rank); i++) {
        uint32_t track = groups_items(&r->ledger.rank_tracks, rank)[i];
        if (track < p->tracks.n && !(r->ledger.track_roles[track] & ROLE_ON_DEVICE))
            question_track(r, &p->tracks.v[track], gaps, witnesses);
    }
    return witnesses;
}

/* What says most about the host: a frame inside an annotation says more than the annotation. */
static const struct event *activity(const struct witness *w)
{
    bool inner_frame =
        w->frame &&
        (!w->op || (w->op->kind == EVENT_ANNOTATION && w->frame->length < w->op->length));
    return inner_frame ? w->frame : w->op ? w->op : w->span;
}

static bool is_reported(const struct review *r, const struct witness *w, uint32_t rank)
{
    unsigned roles = w->op ? ledger_event_roles(&r->ledger, w->op, rank) : 0;
    roles |= w->span ? ledger_event_roles(&r->ledger, w->span, rank) : 0;
    return (roles & ROLE_INPUT && review_alarm(r, "input_wait")) ||
           (roles & ROLE_COMPILE && review_alarm(r, "compilation")) ||
           (roles & ROLE_DEBUG && review_alarm(r, "debug_output")) ||
           (roles & ROLE_HOST_COLLECTIVE && review_alarm(r, "exposed_communication"));
}

static uint32_t place_of(const struct review *r, const struct event *event)
{
    return event ? r->profile->sites.v[event->site].place[VIEW_CODE] : 0;
}

static const char *describe_stack(struct review *r, const struct witness *w)
{
    uint32_t place = review_user_place(r, place_of(r, w->frame ? w->frame : w->op));
    const char *stack = "";
    for (int depth = 0; place && depth < STACK_DEPTH; depth++) {
        stack = review_text(r, "%s%s %s", stack, depth ? " <" : ". Stack:", review_line(r, place));
        place = review_user_place(r, r->profile->stacks.nodes.v[place].parent);
    }
    return *stack || !w->op || !w->op->site ? stack : review_where(r, w->op->site);
}

static const char *describe_host(struct review *r, const struct witness *w)
{
    const struct event *event = activity(w);
    if (!event)
        return "no one recorded call on the host spans it";
    const char *name = event->kind == EVENT_FRAME && place_of(r, event)
                           ? review_line(r, place_of(r, event))
                           : review_name(r, profile_text(r->profile, event->name));
    return review_text(r, "the host is in %s%s", name, describe_stack(r, w));
}

static void report(struct review *r, const struct accelerator *device, const struct gap *gap,
                   const struct witness *w, const struct tally_entry *like)
{
    double time = like->sum / (double)r->slices[SIDE_MAIN].steps;
    double stake = MIN(time, device->wall - device->busy - r->idle_claimed);
    const char *again = like->count > 1 ? review_text(r, " The %u such gaps take %s.", like->count,
                                                      review_portion(r, time))
                                        : "";
    enum severity severity = review_grade(review_share(r, stake), MODERATE, HIGH);
    const char *advice =
        severity == SEVERITY_INFO
            ? ""
            : review_text(
                  r, " That is over %g%% of %s: shorten that work, or queue kernels before it.",
                  100 * MODERATE, r->period);
    struct finding *finding = review_add(
        r, severity, stake, "%s idles for %s while %s.%s%s", review_device(r, device->device),
        units_time(like->most).text, describe_host(r, w), again, advice);
    struct event moment = {.start = gap->start, .length = gap->end - gap->start, .step = gap->step};
    moment.site = activity(w) ? activity(w)->site : 0;
    review_point_at_event(r, finding, idle_first_stream(r, device->device), &moment);
}

static void check_device(struct review *r, const struct accelerator *device, size_t listed)
{
    gap_vec gaps = idle_gaps(r, device->device, sat_round(WORTH_LISTING * device->wall));
    vec_sort(&gaps, by_length);
    gaps.n = MIN(gaps.n, MOST_GAPS);
    vec_sort(&gaps, by_start);
    struct witness *witnesses = find_witnesses(r, device->device, &gaps);
    struct tally causes = {0};
    for (uint32_t i = 0; i < gaps.n; i++) {
        const struct event *event = activity(&witnesses[i]);
        if (!is_reported(r, &witnesses[i], r->profile->devices.v[device->device].rank))
            tally_add(&causes, event ? event->name : 0, i,
                      (double)(gaps.v[i].end - gaps.v[i].start));
    }
    tally_rank(&causes, listed);
    vec_each(cause, &causes.entries)
        report(r, device, &gaps.v[cause->site], &witnesses[cause->site], cause);
    tally_free(&causes);
    free(witnesses);
    vec_free(&gaps);
}

void check_idle_gaps(struct review *r)
{
    size_t listed = MAX(LISTED / r->accelerators.n, 1);
    for (size_t i = 0; i < MIN(r->accelerators.n, MOST_DEVICES) && !review_cancelled(r); i++)
        check_device(r, &r->accelerators.v[i], listed);
}
