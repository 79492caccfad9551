#include "explore/panes/timeline.h"

#include "analysis/op_class.h"
#include "explore/actions.h"
#include "explore/history.h"
#include "explore/jobs.h"

enum { NARROWEST_WINDOW = 10 * PICOS_PER_NANO, LEAST_COLUMNS_SEEN = 2, CONTEXT = 6 };

/* A recording whose steps fill less of it than this, or that has more of them, opens on one. */
enum { MOST_STEPS_AT_A_GLANCE = 4 };
static const double LEAST_FILLED = 0.3;

static const struct lane *lane_of(const struct timeline *t, size_t strip)
{
    return &t->lanes->lanes.v[t->strips.v[strip].lane];
}

const struct event *timeline_event(const struct timeline *t)
{
    return t->strips.n ? lane_event(lane_of(t, t->cursor), t->strips.v[t->cursor].level, t->index)
                       : NULL;
}

uint32_t timeline_event_id(const struct timeline *t)
{
    const struct track *track = t->strips.n ? lane_of(t, t->cursor)->track : NULL;
    return track ? track->first_id + (timeline_event(t) - track->events.v) : 0;
}

void timeline_select(struct timeline *t, size_t strip, picos time)
{
    if (!t->strips.n)
        return;
    t->cursor = MIN(strip, t->strips.n - 1);
    t->at = time;
    const struct lane *lane = lane_of(t, t->cursor);
    size_t level = t->strips.v[t->cursor].level, next = lane_find(lane, level, time);
    if (next == lane->levels.v[level].n ||
        (next && sat_sub(time, event_end(lane_event(lane, level, next - 1))) <
                     sat_sub(lane_event(lane, level, next)->start, time)))
        next--;
    t->index = next;
}

/* Lists the strips again, and puts the cursor on the given one, or else on its lane. */
static void list_strips(struct timeline *t, struct strip wanted)
{
    size_t cursor = 0;
    t->strips.n = 0;
    for (uint32_t id = 0; id < t->lanes->lanes.n; id++) {
        const struct lane *lane = &t->lanes->lanes.v[id];
        bool is_shown = t->excerpt || lane->track->rank == t->rank;
        size_t levels = !is_shown ? 0 : t->folded[id] ? 1 : lane->levels.n;
        for (uint32_t level = 0; level < levels; level++) {
            cursor = id == wanted.lane && level <= wanted.level ? t->strips.n : cursor;
            vec_push(&t->strips, (struct strip){id, level});
        }
    }
    timeline_select(t, cursor, t->at);
}

static struct interval whole(const struct timeline *t)
{
    const struct rank *rank = &t->profile->ranks.v[t->rank];
    struct interval all = {rank->start, MAX(rank->end, sat_add(rank->start, NARROWEST_WINDOW))};
    for (size_t i = 0; t->excerpt && i < t->excerpt->ranks.n; i++) {
        rank = &t->profile->ranks.v[t->excerpt->ranks.v[i]];
        all = (struct interval){MIN(all.start, rank->start), MAX(all.end, rank->end)};
    }
    return all;
}

static void set_window(struct timeline *t, picos start, picos width)
{
    struct interval all = whole(t);
    width = MIN(MAX(width, NARROWEST_WINDOW), sat_sub(all.end, all.start));
    t->window.start = CLAMP(start, all.start, sat_sub(all.end, width));
    t->window.end = sat_add(t->window.start, width);
}

static picos middle_of(struct interval stretch)
{
    return stretch.start / 2 + stretch.end / 2;
}

static void frame(struct timeline *t, struct interval stretch, double widths)
{
    picos width =
        MAX(sat_round((double)sat_sub(stretch.end, stretch.start) * widths), NARROWEST_WINDOW);
    set_window(t, sat_sub(middle_of(stretch), width / 2), width);
}

static void choose_rank(struct timeline *t, uint32_t rank)
{
    rank = t->excerpt ? t->excerpt->ranks.v[0] : rank;
    if (rank == t->rank && t->strips.n)
        return;
    t->rank = rank;
    t->window = whole(t);
    t->zooms.n = 0;
    t->choosing = NOT_CHOOSING;
    t->moment = (struct interval){0};
    list_strips(t, (struct strip){0});
}

/* From `first` on, finds a strip that has something in the window. */
static void select_in_sight(struct timeline *t, size_t first)
{
    for (size_t i = 0; i < t->strips.n; i++) {
        timeline_select(t, (first + i) % t->strips.n, middle_of(t->window));
        if (timeline_shows(t, timeline_event(t)))
            return;
    }
}

static void timeline_show_step(struct timeline *t, uint32_t rank, uint32_t step)
{
    choose_rank(t, rank);
    t->window = whole(t);
    t->zooms.n = 0;
    vec_each(window, &t->profile->windows) {
        struct window held = window_held(t->profile, *window);
        if (window->step == step && window->rank == rank)
            frame(t, (struct interval){MIN(window->start, held.start), MAX(window->end, held.end)},
                  1.02);
    }
    select_in_sight(t, t->cursor);
}

static struct interval extent(const struct event *event)
{
    return (struct interval){event->start, event_end(event)};
}

/* Puts the cursor's time on the selected event, and pans if that is out of sight. */
static void keep_in_sight(struct timeline *t)
{
    struct interval seen = extent(timeline_event(t));
    if (!timeline_shows(t, timeline_event(t)))
        set_window(t, sat_sub(seen.start, timeline_width(t) / 2), timeline_width(t));
    t->at = middle_of(
        (struct interval){MAX(seen.start, t->window.start), MIN(seen.end, t->window.end)});
}

static bool select_event(struct timeline *t, uint32_t id, const struct event *event)
{
    const struct lane *lane = &t->lanes->lanes.v[id];
    for (uint32_t level = 0; level < lane->levels.n; level++) {
        size_t index = lane_find(lane, level, event->start);
        for (; index < lane->levels.v[level].n && lane_event(lane, level, index) <= event;
             index++) {
            if (lane_event(lane, level, index) != event)
                continue;
            t->folded[id] &= !level;
            list_strips(t, (struct strip){id, level});
            t->index = index;
            return true;
        }
    }
    return false;
}

static void timeline_show_event(struct timeline *t, uint32_t id)
{
    const struct track *track;
    const struct event *event = profile_event(t->profile, id, &track);
    choose_rank(t, track->rank);
    bool found = false;
    for (uint32_t lane = 0; lane < t->lanes->lanes.n && !found; lane++)
        found = t->lanes->lanes.v[lane].track == track && select_event(t, lane, event);
    bool too_long = event->length > timeline_width(t);
    if (too_long ||
        (event->length && event->length < timeline_width(t) / t->columns * LEAST_COLUMNS_SEEN)) {
        vec_push(&t->zooms, t->window);
        frame(t, extent(event), too_long ? 2 : CONTEXT);
    }
    if (found)
        keep_in_sight(t);
}

static void timeline_show_moment(struct timeline *t, const struct track *track,
                                 struct interval moment)
{
    choose_rank(t, track->rank);
    vec_push(&t->zooms, t->window);
    frame(t, moment, 2);
    t->moment = moment;
    size_t strip = 0;
    while (strip < t->strips.n && lane_of(t, strip)->track != track)
        strip++;
    select_in_sight(t, strip);
}

struct timeline_bookmark {
    unsigned layout;
    uint32_t rank;
    struct strip strip;
    size_t index, zooms;
    picos at;
    struct interval window;
    struct interval zoomed[]; /* and after them whether each lane is folded */
};

static void *bookmark(struct pane *pane)
{
    const struct timeline *t = pane->state;
    if (!t->strips.n)
        return NULL;
    struct timeline_bookmark *b =
        xmalloc(1, sizeof *b + t->zooms.n * sizeof *b->zoomed + t->lanes->lanes.n);
    *b = (struct timeline_bookmark){
        t->layouts, t->rank, t->strips.v[t->cursor], t->index, t->zooms.n, t->at, t->window};
    for (size_t i = 0; i < b->zooms; i++)
        b->zoomed[i] = t->zooms.v[i];
    memcpy(b->zoomed + b->zooms, t->folded, t->lanes->lanes.n);
    return b;
}

static void recall(struct pane *pane, const void *mark)
{
    struct timeline *t = pane->state;
    const struct timeline_bookmark *b = mark;
    if (b->layout != t->layouts)
        return;
    t->rank = b->rank;
    memcpy(t->folded, b->zoomed + b->zooms, t->lanes->lanes.n);
    t->at = b->at;
    list_strips(t, b->strip);
    t->index = b->index;
    t->window = b->window;
    for (t->zooms.n = 0; t->zooms.n < b->zooms;) {
        struct interval zoom = b->zoomed[t->zooms.n];
        vec_push(&t->zooms, zoom);
    }
}

static void timeline_step(struct timeline *t, bool forward)
{
    const struct lane *lane = lane_of(t, t->cursor);
    size_t level = t->strips.v[t->cursor].level, last = lane->levels.v[level].n - 1;
    picos column = timeline_width(t) / t->columns, start = timeline_event(t)->start;
    size_t far = lane_find(lane, level, sat_add(start, forward ? column : -column));
    t->index = forward ? MIN(MAX(far, t->index + 1), last) : MIN(far, t->index - (t->index > 0));
    keep_in_sight(t);
}

void timeline_toggle_lane(struct timeline *t)
{
    t->folded[t->strips.v[t->cursor].lane] ^= true;
    list_strips(t, t->strips.v[t->cursor]);
}

void timeline_scale(struct timeline *t, double factor)
{
    const struct event *event = timeline_event(t);
    if (event && timeline_shows(t, event))
        t->at = CLAMP(t->at, event->start, event_end(event));
    t->at = CLAMP(t->at, t->window.start, t->window.end);
    if (factor < 1 && timeline_width(t) <= NARROWEST_WINDOW)
        return;
    set_window(t, sat_sub(t->at, sat_round((double)sat_sub(t->at, t->window.start) * factor)),
               sat_round((double)timeline_width(t) * factor));
}

void timeline_zoom_in(struct timeline *t)
{
    vec_push(&t->zooms, t->window);
    frame(t, extent(timeline_event(t)), 1.1);
    keep_in_sight(t);
}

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
    uint32_t step = profile_find_step(x->profile, x->query.step), best_id = 0;
    const struct event *best = NULL;
    vec_each(track, &p->tracks) {
        if (x->query.rank >= 0 && x->profile->ranks.v[track->rank].number != x->query.rank)
            continue;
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
    if (old.ranks.n > 1)
        explorer_say(x,
                     t->excerpt->is_aligned
                         ? "%zu ranks, on one clock by their collectives"
                         : "%zu ranks, from their starts: no collective joins them all",
                     old.ranks.n);
    bool is_crowded = old.ranks.n > 2;
    vec_each(lane, &t->lanes->lanes)
        t->folded[lane - t->lanes->lanes.v] =
            is_crowded || (lane->python && lane->levels.n > TALLEST_UNFOLDED);
    choose_rank(t, 0);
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
    struct interval reach = t->choosing == CHOOSING_BY_KEYS ? extent(timeline_event(t)) : t->reach;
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
        t->anchor = extent(timeline_event(t));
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

static void pan(struct timeline *t, double widths)
{
    picos before = t->window.start;
    set_window(t, sat_add(before, sat_round((double)timeline_width(t) * widths)),
               timeline_width(t));
    timeline_select(t, t->cursor, sat_add(t->at, sat_sub(t->window.start, before)));
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    struct timeline *t = pane->state;
    if (!t->strips.n)
        return;
    if (motion == MOTION_UNFOLD_ALL || motion == MOTION_FOLD_ALL) {
        memset(t->folded, motion == MOTION_FOLD_ALL, t->lanes->lanes.n);
        list_strips(t, t->strips.v[t->cursor]);
    }
    if (motion <= MOTION_LAST)
        timeline_select(t, motion_in_list(x, motion, t->cursor, t->strips.n), t->at);
    else if (motion == MOTION_LEFT || motion == MOTION_RIGHT)
        timeline_step(t, motion == MOTION_RIGHT);
    else if (motion == MOTION_TOGGLE)
        timeline_toggle_lane(t);
    else if (motion == MOTION_ENTER)
        timeline_zoom_in(t);
    else if (motion == MOTION_BACK)
        t->window = t->zooms.n ? vec_pop(&t->zooms) : whole(t);
    else if (motion == MOTION_CLOSER || motion == MOTION_FARTHER)
        timeline_scale(t, motion == MOTION_CLOSER ? 0.5 : 2);
    else if (motion == MOTION_PAN_LEFT || motion == MOTION_PAN_RIGHT)
        pan(t, motion == MOTION_PAN_LEFT ? -0.25 : 0.25);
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
                         .rank = lane_of(t, t->cursor)->track->rank,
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
                                             .move = move,
                                             .key = take_key,
                                             .item = item,
                                             .go = go,
                                             .select = select_id,
                                             .bookmark = bookmark,
                                             .recall = recall};

/* A lane's nearest event of the path that starts after `from`, or before it, and not past `until`.
 */
static const struct event *next_on_path(const struct track *track, picos from, picos until)
{
    const struct event *events = track->events.v;
    size_t i = events_from(track, until > from ? from + 1 : from);
    for (; until > from && i < track->events.n && events[i].start <= until; i++)
        if (events[i].is_critical)
            return &events[i];
    while (until < from && i-- && events[i].start >= until)
        if (events[i].is_critical)
            return &events[i];
    return NULL;
}

/* Looks ever farther, so that a long track that is off the path is not searched to its end. */
static bool follow_path(struct timeline *t, int direction)
{
    struct interval all = whole(t);
    const struct event *here = timeline_event(t), *best = NULL;
    picos column = timeline_width(t) / t->columns;
    picos from = here->is_critical && timeline_shows(t, here)
                     ? sat_add(here->start, direction * MIN(column / 2, here->length / 4))
                 : direction > 0 ? MAX(here->start, t->window.start) - 1
                                 : MIN(event_end(here), t->window.end);
    const struct track *found = NULL;
    for (picos reach = MAX(column, 1); !best && reach / 2 <= all.end - all.start;
         reach = sat_mul(reach, 2)) {
        vec_each(lane, &t->lanes->lanes) {
            picos until = best ? best->start : sat_add(from, direction * reach);
            const struct event *event =
                lane->track->rank == t->rank ? next_on_path(lane->track, from, until) : NULL;
            found = event ? lane->track : found;
            best = event ? event : best;
        }
    }
    for (uint32_t lane = 0; best && lane < t->lanes->lanes.n; lane++)
        if (t->lanes->lanes.v[lane].track == found && select_event(t, lane, best))
            break;
    keep_in_sight(t);
    return best;
}

void act_follow_path(struct explorer *x, int direction)
{
    struct timeline *t = x->panes[PANE_TIMELINE].state;
    if (x->tab != PANE_TIMELINE || !t->strips.n)
        explorer_say(x, "the critical path is followed in the timeline");
    else if (!follow_path(t, direction))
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
