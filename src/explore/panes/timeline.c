/* The Timeline tab. */
#include "explore/timeline.h"

#include "explore/actions.h"
#include "explore/jobs.h"

/* A recording whose steps fill less of it than this, or that has more of them, opens on one. */
enum { MOST_STEPS_AT_A_GLANCE = 4 };
static const double LEAST_FILLED = 0.3;

/* Where to go as soon as the lanes are built. */
struct timeline_target {
    enum { TO_STEP, TO_EVENT, TO_MOMENT } kind;
    uint32_t event;
    struct destination moment;
};

struct timeline_tab {
    struct timeline timeline; /* first, for those who draw it */
    struct timeline_target target;
};

static struct timeline *timeline_of(const struct explorer *x)
{
    return x->panes[PANE_TIMELINE].state;
}

static void arrive_at_step(struct explorer *x)
{
    const struct profile *p = x->profile;
    struct slice slice;
    struct error unused;
    if (!slice_make(&slice, p, x->query.step, x->query.rank, 0, &unused))
        return;
    uint32_t rank = MAX(slice.rank, 0);
    double extent = (double)sat_sub(p->ranks.v[rank].end, p->ranks.v[rank].start);
    if (slice.mean && (slice.steps > MOST_STEPS_AT_A_GLANCE ||
                       slice_wall(&slice) * (double)slice.steps < LEAST_FILLED * extent))
        slice_make(&slice, p, STEP_MEDIAN, x->query.rank, 0, &unused);
    uint32_t step = slice.mean ? 0 : slice.first_step;
    for (size_t i = p->windows.n; i--;) /* of a rank's recordings, the one that holds the step */
        if (p->windows.v[i].step == step && slice_has_rank(&slice, p->windows.v[i].rank))
            rank = p->windows.v[i].rank;
    timeline_show_step(timeline_of(x), rank, step);
}

static void aim(struct explorer *x, struct timeline_tab *tab, struct timeline_target target)
{
    tab->target = target;
    if (!tab->timeline.lanes)
        return;
    if (target.kind == TO_STEP)
        arrive_at_step(x);
    else if (target.kind == TO_EVENT)
        timeline_show_event(&tab->timeline, target.event);
    else
        timeline_show_moment(&tab->timeline, target.moment.track, target.moment.moment);
}

static void follow_step(struct explorer *x, struct pane *pane)
{
    aim(x, pane->state, (struct timeline_target){.kind = TO_STEP});
}

/* The longest event of a site, in the query's step if there is one there. 0 if it has none. */
static uint32_t longest_event(const struct explorer *x, uint32_t site)
{
    uint32_t step = profile_find_step(x->profile, x->query.step), best_id = 0;
    const struct event *best = NULL;
    vec_each(track, &x->profile->tracks) {
        vec_each(event, &track->events) {
            if (event->site != site)
                continue;
            int order = best && step ? COMPARE(event->step == step, best->step == step) : 0;
            if (!best || order > 0 || (!order && event->length > best->length)) {
                best = event;
                best_id = track->first_id + (event - track->events.v);
            }
        }
    }
    return best_id;
}

static bool go(struct explorer *x, struct pane *pane, const struct destination *to)
{
    uint32_t event = to->track ? 0 : longest_event(x, to->site);
    if (!event && !to->track)
        return false;
    explorer_show_tab(x, pane->id);
    aim(x, pane->state, (struct timeline_target){event ? TO_EVENT : TO_MOMENT, event, *to});
    return true;
}

static bool run_lanes(struct job *job)
{
    job->made = lanes_build(job->profile, &job->progress.cancel);
    return true;
}

static void finish_lanes(struct explorer *x, struct job *job)
{
    struct timeline_tab *tab = job->pane->state;
    timeline_free(&tab->timeline);
    timeline_start(&tab->timeline, x->profile, job_take(job, NULL));
    aim(x, tab, tab->target);
}

static void discard_lanes(void *lanes)
{
    lanes_free(lanes);
}

static const struct job_type lanes_job = {QUEUE_OTHER, .run = run_lanes, .finish = finish_lanes,
                                          .discard = discard_lanes};

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    struct timeline *t = pane->state;
    if (!t->strips.n)
        return;
    if (motion <= MOTION_LAST)
        timeline_select(t, motion_in_list(x, motion, t->cursor, t->strips.n), t->at);
    else if (motion == MOTION_LEFT || motion == MOTION_RIGHT)
        timeline_step(t, motion == MOTION_RIGHT);
    else if (motion == MOTION_TOGGLE)
        timeline_toggle_lane(t);
    else if (motion == MOTION_UNFOLD_ALL || motion == MOTION_FOLD_ALL)
        timeline_fold_lanes(t, motion == MOTION_FOLD_ALL);
    else if (motion == MOTION_ENTER)
        timeline_zoom_in(t);
    else if (motion == MOTION_BACK)
        timeline_zoom_out(t);
    else if (motion == MOTION_CLOSER || motion == MOTION_FARTHER)
        timeline_scale(t, motion == MOTION_CLOSER ? 0.5 : 2);
    else if (motion == MOTION_PAN_LEFT || motion == MOTION_PAN_RIGHT)
        timeline_pan(t, motion == MOTION_PAN_LEFT ? -0.25 : 0.25);
}

static struct item item(struct explorer *x, struct pane *pane)
{
    const struct timeline *t = pane->state;
    const struct event *event = timeline_event(t);
    if (!event)
        return (struct item){NO_ROW, .rank = t->rank};
    uint32_t id = timeline_event_id(t);
    return (struct item){id, .name = profile_text(x->profile, event->name), .site = event->site,
                         .event = id, .rank = t->rank};
}

static void select_event(struct explorer *x, uint32_t id)
{
    timeline_show_event(timeline_of(x), id);
}

static void *bookmark(struct explorer *x)
{
    return timeline_bookmark(timeline_of(x));
}

static void recall(struct explorer *x, const void *mark)
{
    timeline_recall(timeline_of(x), mark);
}

static void release(struct pane *pane)
{
    timeline_free(pane->state);
}

const struct pane_type timeline_pane_type = {.size = sizeof(struct timeline_tab),
                                             .release = release,
                                             .job = &lanes_job,
                                             .shows_one_rank = true,
                                             .exports_as = OUTPUT_TIMELINE,
                                             .follow_step = follow_step,
                                             .move = move,
                                             .item = item,
                                             .go = go,
                                             .select = select_event,
                                             .bookmark = bookmark,
                                             .recall = recall};

void act_jump_link(struct explorer *x)
{
    uint32_t id = explorer_item(x, PANE_MAIN).event;
    if (!id) {
        explorer_say(x, "select a launch or a kernel in the timeline first");
        return;
    }
    const struct track *track;
    const struct event *event = profile_event(x->profile, id, &track);
    /* An op's launch is among the events inside it. */
    const struct event *linked = event, *end = track->events.v + track->events.n;
    while (linked < end && !linked->link && linked->start <= event_end(event))
        linked++;
    if (linked < end && linked->link && (linked == event || event_holds(event, linked)))
        timeline_show_event(timeline_of(x), linked->link);
    else
        explorer_say(x, event_on_device(event) ? "its launch was not recorded"
                                               : "it launched nothing");
}
