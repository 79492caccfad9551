/* What the timeline has in sight and selected, and the moves that change it. */
#include "explore/panes/timeline.h"

enum { NARROWEST_WINDOW = 10 * PICOS_PER_NANO, LEAST_COLUMNS_SEEN = 2, CONTEXT = 6 };

const struct event *timeline_event(const struct timeline *t)
{
    return t->strips.n
               ? lane_event(timeline_lane(t, t->cursor), t->strips.v[t->cursor].level, t->index)
               : NULL;
}

uint32_t timeline_event_id(const struct timeline *t)
{
    const struct track *track = t->strips.n ? timeline_lane(t, t->cursor)->track : NULL;
    return track ? track->first_id + (timeline_event(t) - track->events.v) : 0;
}

void timeline_select(struct timeline *t, size_t strip, picos time)
{
    if (!t->strips.n)
        return;
    t->cursor = MIN(strip, t->strips.n - 1);
    t->at = time;
    const struct lane *lane = timeline_lane(t, t->cursor);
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

void timeline_choose_rank(struct timeline *t, uint32_t rank)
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

void timeline_show_step(struct timeline *t, uint32_t rank, uint32_t step)
{
    timeline_choose_rank(t, rank);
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

/* Puts the cursor's time on the selected event, and pans if that is out of sight. */
static void keep_in_sight(struct timeline *t)
{
    struct interval seen = timeline_extent(timeline_event(t));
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

void timeline_show_event(struct timeline *t, uint32_t id)
{
    const struct track *track;
    const struct event *event = profile_event(t->profile, id, &track);
    timeline_choose_rank(t, track->rank);
    bool found = false;
    for (uint32_t lane = 0; lane < t->lanes->lanes.n && !found; lane++)
        found = t->lanes->lanes.v[lane].track == track && select_event(t, lane, event);
    bool too_long = event->length > timeline_width(t);
    if (too_long ||
        (event->length && event->length < timeline_width(t) / t->columns * LEAST_COLUMNS_SEEN)) {
        vec_push(&t->zooms, t->window);
        frame(t, timeline_extent(event), too_long ? 2 : CONTEXT);
    }
    if (found)
        keep_in_sight(t);
}

void timeline_show_moment(struct timeline *t, const struct track *track, struct interval moment)
{
    timeline_choose_rank(t, track->rank);
    vec_push(&t->zooms, t->window);
    frame(t, moment, 2);
    t->moment = moment;
    size_t strip = 0;
    while (strip < t->strips.n && timeline_lane(t, strip)->track != track)
        strip++;
    select_in_sight(t, strip);
}

struct timeline_mark {
    unsigned layout;
    uint32_t rank;
    struct strip strip;
    size_t index, zooms;
    picos at;
    struct interval window;
    struct interval zoomed[]; /* and after them whether each lane is folded */
};

void *timeline_bookmark(struct pane *pane)
{
    const struct timeline *t = pane->state;
    if (!t->strips.n)
        return NULL;
    struct timeline_mark *b =
        xmalloc(1, sizeof *b + t->zooms.n * sizeof *b->zoomed + t->lanes->lanes.n);
    *b = (struct timeline_mark){t->layouts, t->rank,  t->strips.v[t->cursor], t->index, t->zooms.n,
                                t->at,      t->window};
    for (size_t i = 0; i < b->zooms; i++)
        b->zoomed[i] = t->zooms.v[i];
    memcpy(b->zoomed + b->zooms, t->folded, t->lanes->lanes.n);
    return b;
}

void timeline_recall(struct pane *pane, const void *mark)
{
    struct timeline *t = pane->state;
    const struct timeline_mark *b = mark;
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
    const struct lane *lane = timeline_lane(t, t->cursor);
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
    frame(t, timeline_extent(timeline_event(t)), 1.1);
    keep_in_sight(t);
}

static void pan(struct timeline *t, double widths)
{
    picos before = t->window.start;
    set_window(t, sat_add(before, sat_round((double)timeline_width(t) * widths)),
               timeline_width(t));
    timeline_select(t, t->cursor, sat_add(t->at, sat_sub(t->window.start, before)));
}

void timeline_move(struct explorer *x, struct pane *pane, enum motion motion)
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
bool timeline_follow_path(struct timeline *t, int direction)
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
