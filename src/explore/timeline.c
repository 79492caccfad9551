#include "explore/timeline.h"

enum { NARROWEST_WINDOW = 10 * PICOS_PER_NANO, LEAST_COLUMNS_SEEN = 2, CONTEXT = 6 };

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
        size_t levels = lane->track->rank != t->rank ? 0 : t->folded[id] ? 1 : lane->levels.n;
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
    return (struct interval){rank->start, MAX(rank->end, sat_add(rank->start, NARROWEST_WINDOW))};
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
    if (rank == t->rank && t->strips.n)
        return;
    t->rank = rank;
    t->window = whole(t);
    t->zooms.n = 0;
    t->moment = (struct interval){0};
    list_strips(t, (struct strip){0});
}

void timeline_start(struct timeline *t, const struct profile *profile, struct lanes *lanes)
{
    enum { TALLEST_UNFOLDED = 4 }; /* of Python lanes */
    *t = (struct timeline){profile, lanes, xmalloc(lanes->lanes.n, sizeof *t->folded),
                           .columns = 64};
    for (size_t i = 0; i < lanes->lanes.n; i++)
        t->folded[i] = lanes->lanes.v[i].python && lanes->lanes.v[i].levels.n > TALLEST_UNFOLDED;
    choose_rank(t, 0);
}

void timeline_free(struct timeline *t)
{
    lanes_free(t->lanes);
    free(t->folded);
    vec_free(&t->strips);
    vec_free(&t->zooms);
    *t = (struct timeline){0};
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
    choose_rank(t, rank);
    t->window = whole(t);
    t->zooms.n = 0;
    vec_each(window, &t->profile->windows)
        if (window->step == step && window->rank == rank)
            frame(t, (struct interval){window->start, window->end}, 1.02);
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

void timeline_show_event(struct timeline *t, uint32_t id)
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

void timeline_show_moment(struct timeline *t, const struct track *track, struct interval moment)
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
    uint32_t rank;
    struct strip strip;
    size_t index, zooms;
    picos at;
    struct interval window;
    bool folded[];
};

void *timeline_bookmark(const struct timeline *t)
{
    if (!t->strips.n)
        return NULL;
    struct timeline_bookmark *b = xmalloc(1, sizeof *b + t->lanes->lanes.n);
    *b = (struct timeline_bookmark){t->rank,  t->strips.v[t->cursor], t->index, t->zooms.n, t->at,
                                    t->window};
    memcpy(b->folded, t->folded, t->lanes->lanes.n);
    return b;
}

void timeline_recall(struct timeline *t, const void *bookmark)
{
    const struct timeline_bookmark *b = bookmark;
    t->rank = b->rank;
    memcpy(t->folded, b->folded, t->lanes->lanes.n);
    t->at = b->at;
    list_strips(t, b->strip);
    t->index = b->index;
    t->window = b->window;
    t->zooms.n = MIN(t->zooms.n, b->zooms);
}

void timeline_step(struct timeline *t, bool forward)
{
    if (!t->strips.n)
        return;
    const struct lane *lane = lane_of(t, t->cursor);
    size_t level = t->strips.v[t->cursor].level, last = lane->levels.v[level].n - 1;
    picos column = timeline_width(t) / t->columns, start = timeline_event(t)->start;
    size_t far = lane_find(lane, level, sat_add(start, forward ? column : -column));
    t->index = forward ? MIN(MAX(far, t->index + 1), last) : MIN(far, t->index - (t->index > 0));
    keep_in_sight(t);
}

void timeline_toggle_lane(struct timeline *t)
{
    if (!t->strips.n)
        return;
    t->folded[t->strips.v[t->cursor].lane] ^= true;
    list_strips(t, t->strips.v[t->cursor]);
}

void timeline_fold_lanes(struct timeline *t, bool folded)
{
    memset(t->folded, folded, t->lanes->lanes.n);
    if (t->strips.n)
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

void timeline_pan(struct timeline *t, double share)
{
    picos before = t->window.start;
    set_window(t, sat_add(before, sat_round((double)timeline_width(t) * share)), timeline_width(t));
    timeline_select(t, t->cursor, sat_add(t->at, sat_sub(t->window.start, before)));
}

void timeline_zoom_in(struct timeline *t)
{
    if (!t->strips.n)
        return;
    vec_push(&t->zooms, t->window);
    frame(t, extent(timeline_event(t)), 1.1);
    keep_in_sight(t);
}

void timeline_zoom_out(struct timeline *t)
{
    t->window = t->zooms.n ? vec_pop(&t->zooms) : whole(t);
}
