/* The longest idle gaps of each accelerator, with what the host was doing and its Python stack. */
#include "advise/checkers.h"

static const double WORTH_LISTING = 0.02, MODERATE = 0.1, HIGH = 0.3;
enum { MOST_GAPS = 1000, MOST_DEVICES = 8, STACK_DEPTH = 3 };

/* What the host was doing during a gap. */
struct gap_cause {
    const struct event *op, *frame, *span; /* the innermost that cover at least half of the gap */
    const struct event *longest;           /* the op that covers most, however little that is */
};

static picos overlap(const struct gap *gap, const struct event *event)
{
    return sat_sub(MIN(event_end(event), gap->end), MAX(event->start, gap->start));
}

static void consider(struct gap_cause *cause, const struct gap *gap, const struct event *event)
{
    const struct event **best = event->kind == EVENT_FRAME  ? &cause->frame
                                : event->kind == EVENT_SPAN ? &cause->span
                                                            : &cause->op;
    picos shared = overlap(gap, event);
    if (shared >= gap_length(gap) / 2 && (!*best || event->length <= (*best)->length))
        *best = event;
    if (event->kind == EVENT_OP && (!cause->longest || shared > overlap(gap, cause->longest)))
        cause->longest = event;
}

static void search_track(const struct advisor *a, const struct track *track, const gap_vec *gaps,
                         struct gap_cause *found)
{
    size_t first = 0;
    vec_each(event, &track->events) {
        while (first < gaps->n && gaps->v[first].end <= event->start)
            first++;
        if (first == gaps->n || advisor_cancelled(a))
            return;
        if (event->kind == EVENT_STEP)
            continue;
        for (size_t i = first; i < gaps->n && gaps->v[i].start < event_end(event); i++)
            consider(&found[i], &gaps->v[i], event);
    }
}

/* TensorFlow 1 files the host's side of an op under its GPU, so the device does not tell. */
static bool is_host_thread(const struct advisor *a, uint32_t index)
{
    const struct profile *p = a->profile;
    if (a->classes->tracks[index] & CLASS(ON_DEVICE))
        return false;
    return p->conventions.flat_ops || p->devices.v[p->tracks.v[index].device].kind == DEVICE_CPU;
}

static struct gap_cause *gap_cause_find(const struct advisor *a, uint32_t rank, const gap_vec *gaps)
{
    struct gap_cause *found = xcalloc(gaps->n, sizeof *found);
    groups_each(track, &a->coverage->rank_tracks, rank)
        if (is_host_thread(a, *track))
            search_track(a, &a->profile->tracks.v[*track], gaps, found);
    return found;
}

static const struct event *gap_cause_event(const struct gap_cause *cause)
{
    /* A frame inside an annotation says more than the annotation. */
    if (cause->frame && (!cause->op || (cause->op->kind == EVENT_ANNOTATION &&
                                        cause->frame->length < cause->op->length)))
        return cause->frame;
    return cause->op ? cause->op : cause->span;
}

static uint32_t place_of(const struct advisor *a, const struct event *event)
{
    return event ? a->profile->sites.v[event->site].place[VIEW_CODE] : 0;
}

static const char *describe_stack(struct advisor *a, const struct event *event, uint32_t place)
{
    const char *stack = "";
    place = advisor_user_place(a, place);
    for (int depth = 0; place && depth < STACK_DEPTH; depth++) {
        stack =
            advisor_text(a, "%s%s %s", stack, depth ? " <" : ". Stack:", advisor_line(a, place));
        place = advisor_user_place(a, a->profile->stacks.nodes.v[place].parent);
    }
    bool has_own_path = event->name == a->profile->sites.v[event->site].name;
    return *stack || has_own_path || event->kind == EVENT_SPAN ? stack
                                                               : advisor_where(a, event->site);
}

static const char *gap_cause_describe(struct advisor *a, const struct gap_cause *cause)
{
    const struct event *event = gap_cause_event(cause) ? gap_cause_event(cause) : cause->longest;
    if (!event)
        return "the host records no op";
    uint32_t place = place_of(a, event) ? place_of(a, event) : place_of(a, cause->frame);
    const char *name = profile_text(a->profile, event->name);
    name = event->kind == EVENT_FRAME && place ? advisor_line(a, place)
                                               : advisor_name(a, name + (*name == '$'));
    return advisor_text(a, "the host %s %s%s",
                        gap_cause_event(cause) ? "is in" : "runs short ops such as", name,
                        describe_stack(a, event, place));
}

/* The gaps of one accelerator in which the host does the same thing. */
struct lull {
    const struct accelerator *device;
    struct tally_entry gaps;
    struct gap longest;
    struct gap_cause cause;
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

static gap_vec longest_gaps(const struct advisor *a, const struct accelerator *device)
{
    gap_vec gaps = idle_gaps(a, device->device, sat_round(WORTH_LISTING * device->wall));
    vec_sort(&gaps, by_length);
    gaps.n = MIN(gaps.n, MOST_GAPS);
    vec_sort(&gaps, by_start);
    return gaps;
}

static bool is_reported(const struct advisor *a, const struct gap_cause *w, uint32_t rank)
{
    class_set classes = w->op ? op_class_of_event(a->classes, w->op, rank) : 0;
    classes |= w->span ? op_class_of_event(a->classes, w->span, rank) : 0;
    return (classes & (CLASS(INPUT) | CLASS(BACKGROUND)) && advisor_alarm(a, "input_wait")) ||
           (classes & CLASS(COMPILE) && advisor_alarm(a, "compilation")) ||
           (classes & CLASS(DEBUG) && advisor_alarm(a, "debug_output")) ||
           (classes & CLASS(LAUNCH) && advisor_alarm(a, "launch_overhead")) ||
           (classes & CLASS(HOST_COLLECTIVE) && advisor_alarm(a, "exposed_communication"));
}

/* With no steps, the wait for the first kernel and after the last is the recording's own doing. */
static bool is_margin(const struct advisor *a, const struct gap *gap)
{
    return !a->profile->has_markers && gap->at_edge;
}

static void note(struct advisor *a, lull_vec *lulls, struct lull lull)
{
    vec_each(known, lulls) {
        if (known->gaps.key != lull.gaps.key)
            continue;
        known->likewise =
            advisor_join(a, known->likewise,
                         advisor_text(a, "%s (%s)", advisor_device(a, lull.device->device),
                                      units_time(lull.gaps.most).text));
        return;
    }
    vec_push(lulls, lull);
}

static void find_lulls(struct advisor *a, const struct accelerator *device, lull_vec *lulls)
{
    uint32_t rank = a->profile->devices.v[device->device].rank;
    gap_vec gaps = longest_gaps(a, device);
    struct gap_cause *found = gap_cause_find(a, rank, &gaps);
    struct tally *causes = advisor_tally(a);
    for (uint32_t i = 0; i < gaps.n; i++) {
        const struct event *event = gap_cause_event(&found[i]);
        if (!is_reported(a, &found[i], rank) && !is_margin(a, &gaps.v[i]))
            tally_add(causes, event ? event->name : 0, i, (double)gap_length(&gaps.v[i]));
    }
    tally_rank(causes, MAX(LISTED / a->accelerators.n, 1));
    vec_each(cause, &causes->entries)
        note(a, lulls, (struct lull){device, *cause, gaps.v[cause->site], found[cause->site], ""});
    free(found);
    vec_free(&gaps);
}

static void report(struct advisor *a, const struct lull *lull)
{
    const struct accelerator *device = lull->device;
    const struct event *event = gap_cause_event(&lull->cause);
    double time = lull->gaps.sum / (double)a->slices[SIDE_MAIN].steps;
    if (time <= WORTH_LISTING * device->wall && lull->gaps.most <= MODERATE * device->wall)
        return;
    double stake = MIN(time, idle_unclaimed(a, device));
    enum severity severity = advisor_grade(advisor_share(a, stake), MODERATE, HIGH);
    const char *total = advisor_text(a, "Such gaps take %s", advisor_portion(a, time));
    if (severity != SEVERITY_INFO)
        total =
            advisor_text(a, "%s (%s): shorten the host's work there, or queue kernels before it",
                         total, advisor_limit(a, advisor_share(a, stake), MODERATE, HIGH));
    struct finding *finding = advisor_add(
        a, severity, stake, "%s idles for %s while %s.%s %s.", advisor_device(a, device->device),
        units_time(lull->gaps.most).text, gap_cause_describe(a, &lull->cause),
        advisor_sentence(a, "Likewise", lull->likewise), total);
    a->idle_claimed += finding->stake;
    struct event moment = {.start = lull->longest.start,
                           .length = gap_length(&lull->longest),
                           .site = event ? event->site : 0,
                           .step = lull->longest.step};
    advisor_point_at_event(a, finding, device->stream, &moment);
}

void check_idle_gaps(struct advisor *a)
{
    lull_vec lulls = {0};
    for (size_t i = 0; i < MIN(a->accelerators.n, MOST_DEVICES) && !advisor_cancelled(a); i++)
        find_lulls(a, &a->accelerators.v[i], &lulls);
    vec_each(lull, &lulls)
        report(a, lull);
    vec_free(&lulls);
}
