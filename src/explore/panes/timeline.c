#include "explore/panes/timeline.h"

#include "analysis/occurrences.h"
#include "analysis/op_class.h"
#include "explore/actions.h"
#include "explore/history.h"
#include "explore/jobs.h"

/* A recording whose steps fill less of it than this, or that has more of them, opens on one. */
enum { MOST_STEPS_AT_A_GLANCE = 4 };
static const double LEAST_FILLED = 0.3;

/* Sets the rank to show for the query, and returns the step, or 0 for all of them. */
static uint32_t find_step(const struct explorer *x, const struct timeline *t, uint32_t *shown)
{
    const struct profile *p = x->profile;
    struct slice slice;
    struct error unused;
    int64_t number = x->query.rank == RANK_ALL && t->pinned.n ? p->ranks.v[t->pinned.v[0]].number
                                                              : x->query.rank;
    *shown = t->rank;
    if (!slice_make(&slice, p, x->query.step, number, 0, &unused))
        return 0;
    uint32_t rank = MAX(slice.rank, 0);
    double extent = (double)sat_sub(p->ranks.v[rank].end, p->ranks.v[rank].start);
    if (slice.mean && (slice.steps > MOST_STEPS_AT_A_GLANCE ||
                       slice_wall(&slice) * (double)slice.steps < LEAST_FILLED * extent))
        slice_make(&slice, p, STEP_MEDIAN, number, 0, &unused);
    uint32_t step = slice.mean ? 0 : slice.first_step;
    for (size_t i = p->windows.n; i--;) /* of a rank's recordings, the one that holds the step */
        if (p->windows.v[i].step == step && slice_has_rank(&slice, p->windows.v[i].rank))
            rank = p->windows.v[i].rank;
    *shown = rank;
    return step;
}

/* The longest event of a site, in the query's step if there is one there. 0 if it has none. */
static uint32_t longest_event(const struct explorer *x, const struct profile *p, uint32_t site)
{
    return occurrences_longest(p, site, profile_find_step(x->profile, x->query.step),
                               x->query.rank);
}

/* Of a profile with no events: the rank on which a site took longest. */
static uint32_t busiest_rank(const struct explorer *x, uint32_t site, uint32_t otherwise)
{
    picos most = 0;
    vec_each(set, &x->profile->sample_sets) {
        if (x->query.rank >= 0 && x->profile->ranks.v[set->rank].number != x->query.rank)
            continue;
        for (int metric = METRIC_ACCELERATOR_MICROS; metric <= METRIC_CPU_MICROS; metric++) {
            vec_each(sample, &set->samples[metric]) {
                otherwise = sample->site == site && sample->value > most ? set->rank : otherwise;
                most = sample->site == site ? MAX(most, sample->value) : most;
            }
        }
    }
    return otherwise;
}

static void aim(struct explorer *x, struct timeline *t, struct timeline_target target)
{
    t->target = target;
    uint32_t rank, step = find_step(x, t, &rank);
    if (target.kind == TO_MOMENT) {
        t->pinned.n = 0;
        rank = target.track->rank;
    } else if (target.kind == TO_SITE && x->profile->lacks_events && !t->pinned.n) {
        rank = busiest_rank(x, target.site, rank);
    }
    t->wanted_rank = rank;
    if (!timeline_is_ready_for(x, t, rank)) {
        x->panes[PANE_TIMELINE].asked = false;
        return;
    }
    uint32_t event = target.kind == TO_SITE ? longest_event(x, t->profile, target.site) : 0;
    if (event)
        timeline_show_event(t, event);
    else if (target.kind == TO_MOMENT)
        timeline_show_moment(t, target.track, target.moment);
    else
        timeline_show_step(t, rank, step);
}

static void follow_step(struct explorer *x, struct pane *pane)
{
    aim(x, pane->state, (struct timeline_target){.kind = TO_STEP});
}

static bool go(struct explorer *x, struct pane *pane, const struct destination *to)
{
    bool may_have = x->profile->lacks_events && x->profile->sites.v[to->site].flags & SITE_OP;
    if (!to->track && !may_have && !longest_event(x, x->profile, to->site))
        return false;
    explorer_show_tab(x, pane->id);
    aim(x, pane->state,
        (struct timeline_target){to->track ? TO_MOMENT : TO_SITE, to->site, to->track, to->moment});
    return true;
}

static void show(struct explorer *x, struct pane *pane)
{
    struct timeline *t = pane->state;
    if (x->profile && !t->lanes && !t->failure)
        aim(x, t, t->target);
}

struct layout {
    id_vec ranks;
    struct excerpt *excerpt;
    struct lanes *lanes;
};

static void prepare_lanes(struct explorer *x, struct job *job)
{
    const struct timeline *t = job->pane->state;
    struct layout *layout = job->made = xcalloc(1, sizeof *layout);
    layout->ranks = timeline_ranks_for(x, t, t->wanted_rank);
}

static bool run_lanes(struct job *job)
{
    struct layout *layout = job->made;
    struct load_request request = {.format = job->setup->request.format,
                                   .progress = &job->progress};
    if (layout->ranks.n && !(layout->excerpt = engine_excerpt(job->profile, &layout->ranks, request,
                                                              &job->query, &job->error)))
        return false;
    const struct profile *p = layout->excerpt ? &layout->excerpt->profile : job->profile;
    op_classes_of(p); /* which drawing must not wait for */
    occurrences_prepare(p);
    layout->lanes = lanes_build(p, &job->progress.cancel);
    return true;
}

static void finish_lanes(struct explorer *x, struct job *job)
{
    enum { TALLEST_UNFOLDED = 4 }; /* of Python lanes */
    struct timeline *t = job->pane->state;
    struct layout *made = job->made, old = {made->ranks, t->excerpt, t->lanes};
    t->excerpt = made->excerpt;
    t->lanes = made->lanes;
    *made = old;
    t->profile = t->excerpt ? &t->excerpt->profile : x->profile;
    t->layouts++;
    t->strips.n = t->scroll = 0;
    t->choosing = NOT_CHOOSING;
    free(t->failure);
    t->failure = job->ok ? NULL : xstrdup(job->error.text);
    if (!job->ok) {
        t->rank = t->wanted_rank;
        return;
    }
    t->folded = xrealloc(t->folded, t->lanes->lanes.n, sizeof *t->folded);
    t->columns = 64;
    if (t->excerpt && old.ranks.n > 1)
        explorer_say(x,
                     t->excerpt->is_aligned
                         ? "%zu ranks, on one clock by their collectives"
                         : "%zu ranks, from their starts: no collective joins them all",
                     old.ranks.n);
    bool is_crowded = old.ranks.n > 2;
    vec_each(lane, &t->lanes->lanes)
        t->folded[lane - t->lanes->lanes.v] =
            is_crowded || (lane->python && lane->levels.n > TALLEST_UNFOLDED);
    timeline_choose_rank(t, 0);
    aim(x, t, t->target);
}

static void discard_lanes(void *made)
{
    struct layout *layout = made;
    lanes_free(layout->lanes);
    excerpt_release(layout->excerpt);
    vec_free(&layout->ranks);
    free(layout);
}

static const struct job_type lanes_job = {
    QUEUE_OTHER,      .doing = "reading events…", .prepare = prepare_lanes,
    .run = run_lanes, .finish = finish_lanes,     .discard = discard_lanes};

struct interval timeline_range(const struct explorer *x, const struct timeline *t)
{
    struct interval reach =
        t->choosing == CHOOSING_BY_KEYS ? timeline_extent(timeline_event(t)) : t->reach;
    struct slice slice = {.profile = t->profile, .range = x->query.time_range};
    return t->choosing
               ? (struct interval){MIN(t->anchor.start, reach.start), MAX(t->anchor.end, reach.end)}
               : slice_range_on(&slice, t->rank);
}

void timeline_keep_range(struct explorer *x, struct timeline *t)
{
    const struct rank *rank = &t->profile->ranks.v[t->rank];
    struct interval range = timeline_range(x, t);
    struct place from = history_here(x);
    t->choosing = NOT_CHOOSING;
    /* To whole nanoseconds, which is how the option is written. */
    range.start = MAX(sat_sub(range.start, rank->start), 0) / PICOS_PER_NANO * PICOS_PER_NANO;
    range.end = sat_add(MAX(sat_sub(range.end, rank->start), range.start + 1), PICOS_PER_NANO - 1) /
                PICOS_PER_NANO * PICOS_PER_NANO;
    x->query.time_range = range;
    x->query.step = STEP_MEAN;
    x->query.rank = t->profile->ranks.n > 1 ? rank->number : x->query.rank;
    history_add(x, from);
    explorer_want(x, JOB_QUERY);
    const char *key = explorer_key_for(x, "mean-step");
    explorer_say(x, "views 1 to 4 show these %s; %s undoes it",
                 units_time((double)(range.end - range.start)).text, key ? key : ":mean-step");
}

void act_range(struct explorer *x)
{
    struct timeline *t = x->panes[PANE_TIMELINE].state;
    if (x->tab != PANE_TIMELINE || !t->strips.n) {
        explorer_say(x, "a range of time is chosen in the timeline");
    } else if (t->choosing) {
        timeline_keep_range(x, t);
    } else {
        t->choosing = CHOOSING_BY_KEYS;
        t->anchor = timeline_extent(timeline_event(t));
        x->focus = PANE_MAIN;
    }
}

static bool take_key(struct explorer *x, struct pane *pane, const struct key *key)
{
    struct timeline *t = pane->state;
    if (!t->choosing || (!key_is(key, "Enter") && !key_is(key, "Escape")))
        return false;
    if (key_is(key, "Enter"))
        timeline_keep_range(x, t);
    t->choosing = NOT_CHOOSING;
    return true;
}

static struct item item(struct explorer *x, struct pane *pane)
{
    const struct timeline *t = pane->state;
    const struct event *event = timeline_event(t);
    if (!event)
        return (struct item){NO_ROW, .rank = t->rank};
    uint32_t id = timeline_event_id(t);
    return (struct item){id,
                         .name = profile_text(x->profile, event->name),
                         .site = event->site,
                         .event = id,
                         .excerpt = t->excerpt,
                         .rank = timeline_lane(t, t->cursor)->track->rank,
                         .window = t->window};
}

static void select_id(struct pane *pane, uint32_t id)
{
    struct timeline *t = pane->state;
    const struct track *last = t->strips.n ? &vec_last(&t->profile->tracks) : NULL;
    if (last && id && id < last->first_id + last->events.n) /* it may be of an earlier excerpt */
        timeline_show_event(t, id);
}

static bool write_file(struct job *job, FILE *out)
{
    return write_window(job->profile, job->item.rank, job->item.window, job->query.output.format,
                        out, &job->error);
}

static void release(struct pane *pane)
{
    struct timeline *t = pane->state;
    lanes_free(t->lanes);
    excerpt_release(t->excerpt);
    vec_free(&t->pinned);
    free(t->failure);
    free(t->folded);
    vec_free(&t->strips);
    vec_free(&t->zooms);
}

const struct pane_type timeline_pane_type = {.size = sizeof(struct timeline),
                                             .release = release,
                                             .job = &lanes_job,
                                             .show = show,
                                             .shows_one_rank = true,
                                             .exports_as = OUTPUT_TIMELINE,
                                             .formats = SHEET_FORMATS | BIT(OUTPUT_TIMELINE),
                                             .write = write_file,
                                             .follow_step = follow_step,
                                             .move = timeline_move,
                                             .key = take_key,
                                             .item = item,
                                             .go = go,
                                             .select = select_id,
                                             .bookmark = timeline_bookmark,
                                             .recall = timeline_recall};

void act_follow_path(struct explorer *x, int direction)
{
    struct timeline *t = x->panes[PANE_TIMELINE].state;
    if (x->tab != PANE_TIMELINE || !t->strips.n)
        explorer_say(x, "the critical path is followed in the timeline");
    else if (!timeline_follow_path(t, direction))
        explorer_say(x, "the critical path %s here", direction > 0 ? "ends" : "starts");
}

void act_jump_link(struct explorer *x)
{
    struct timeline *t = x->panes[PANE_TIMELINE].state;
    uint32_t id = explorer_item(x, PANE_MAIN).event;
    if (!id) {
        explorer_say(x, "select a launch or a kernel in the timeline first");
        return;
    }
    const struct track *track;
    const struct event *event = profile_event(t->profile, id, &track);
    /* An op's launch is among the events inside it. */
    const struct event *linked = event, *end = track->events.v + track->events.n;
    while (linked < end && !linked->link && linked->start <= event_end(event))
        linked++;
    if (linked < end && linked->link && (linked == event || event_holds(event, linked)))
        timeline_show_event(t, linked->link);
    else
        explorer_say(x, event_on_device(event) ? "its launch was not recorded"
                                               : "it launched nothing");
}
