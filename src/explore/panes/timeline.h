/* The Timeline tab. It shows one rank, and beside it any that are pinned. */
#pragma once

#include "explore/explorer.h"
#include "explore/lanes.h"
#include "load/excerpt.h"

/* One line of the screen. */
struct strip {
    uint32_t lane, level;
};

/* Where to go as soon as the lanes are built. */
struct timeline_target {
    enum { TO_STEP, TO_SITE, TO_MOMENT } kind;
    uint32_t site;
    const struct track *track;
    struct interval moment;
};

struct timeline {
    struct timeline_target target;
    const struct profile *profile; /* the explorer's, or the excerpt's */
    struct excerpt *excerpt;       /* may be NULL */
    id_vec pinned;
    uint32_t wanted_rank; /* for the next job to lay out */
    unsigned layouts;     /* how many jobs have done so */
    char *failure;        /* why the last one could not, or NULL */
    struct lanes *lanes;  /* NULL until they are built */
    bool *folded;         /* for each lane: only its top level is shown */
    uint32_t rank;
    VEC(struct strip) strips;
    size_t cursor; /* a strip */
    size_t index;  /* the selected event of that strip */
    picos at;      /* the time that the cursor keeps as it changes strips */
    size_t scroll;
    struct interval window;
    VEC(struct interval) zooms; /* the windows to go back to */
    int columns;                /* as last drawn */
    /* While a range is being chosen, it reaches from `anchor` to `reach`. */
    enum { NOT_CHOOSING, CHOOSING_BY_KEYS, CHOOSING_BY_MOUSE } choosing;
    struct interval anchor, reach;
    bool pressed_again;     /* the button went down on the selected event */
    struct interval moment; /* of a finding, marked on the axis */
};

/* timeline_ranks.c */

/* The ranks of the excerpt that shows this one; none if it needs no excerpt. The caller frees them.
 */
id_vec timeline_ranks_for(const struct explorer *x, const struct timeline *t, uint32_t rank);
bool timeline_is_ready_for(const struct explorer *x, const struct timeline *t, uint32_t rank);
bool timeline_is_pinned(const struct explorer *x, uint32_t rank);

/* timeline_cursor.c */

/* The selected event and its id; NULL and 0 if the rank has none. */
const struct event *timeline_event(const struct timeline *t);
uint32_t timeline_event_id(const struct timeline *t);

/* Selects the event of a strip that is nearest to a time. */
void timeline_select(struct timeline *t, size_t strip, picos time);
void timeline_toggle_lane(struct timeline *t);

/* A factor below 1 zooms in, around the cursor. */
void timeline_scale(struct timeline *t, double factor);
void timeline_zoom_in(struct timeline *t);
void timeline_move(struct explorer *x, struct pane *pane, enum motion motion);

void timeline_choose_rank(struct timeline *t, uint32_t rank);
void timeline_show_step(struct timeline *t, uint32_t rank, uint32_t step);
void timeline_show_event(struct timeline *t, uint32_t id);
void timeline_show_moment(struct timeline *t, const struct track *track, struct interval moment);
/* Selects the next event of the critical path, or the one before. False if there is none. */
bool timeline_follow_path(struct timeline *t, int direction);

void *timeline_bookmark(struct pane *pane);
void timeline_recall(struct pane *pane, const void *mark);

/* timeline.c */

/* The range that is being chosen, or else the query's; empty if there is none. */
struct interval timeline_range(const struct explorer *x, const struct timeline *t);
/* Has the four views show the range that was being chosen. */
void timeline_keep_range(struct explorer *x, struct timeline *t);

static inline const struct lane *timeline_lane(const struct timeline *t, size_t strip)
{
    return &t->lanes->lanes.v[t->strips.v[strip].lane];
}

static inline struct interval timeline_extent(const struct event *event)
{
    return (struct interval){event->start, event_end(event)};
}

static inline picos timeline_width(const struct timeline *t)
{
    return MAX(sat_sub(t->window.end, t->window.start), 1);
}

static inline bool timeline_shows(const struct timeline *t, const struct event *event)
{
    return event->start < t->window.end && event_end(event) >= t->window.start;
}

/* Where a column of the screen starts. */
static inline picos timeline_time(const struct timeline *t, double column)
{
    return sat_add(t->window.start,
                   sat_round(column * (double)timeline_width(t) / MAX(t->columns, 1)));
}
