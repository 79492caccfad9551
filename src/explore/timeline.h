/* The state of the timeline view. It shows one rank at a time, as ranks' clocks differ. */
#pragma once

#include "explore/lanes.h"

/* One line of the screen. */
struct strip {
    uint32_t lane, level;
};

struct timeline {
    const struct profile *profile;
    struct lanes *lanes; /* NULL until they are built */
    bool *folded;        /* for each lane: only its top level is shown */
    uint32_t rank;
    VEC(struct strip) strips;
    size_t cursor; /* a strip */
    size_t index;  /* the selected event of that strip */
    picos at;      /* the time that the cursor keeps as it changes strips */
    size_t scroll;
    struct interval window;
    VEC(struct interval) zooms; /* the windows to go back to */
    int columns;                /* as last drawn */
    struct interval moment;     /* of a finding, marked on the axis */
};

void timeline_start(struct timeline *t, const struct profile *profile, struct lanes *lanes);
void timeline_free(struct timeline *t);

/* The selected event and its id; NULL and 0 if the rank has none. */
const struct event *timeline_event(const struct timeline *t);
uint32_t timeline_event_id(const struct timeline *t);

/* Shows a step of a rank, or its whole recording for step 0. */
void timeline_show_step(struct timeline *t, uint32_t rank, uint32_t step);
/* Selects an event, and moves the window only if it could not be made out there. */
void timeline_show_event(struct timeline *t, uint32_t id);
void timeline_show_moment(struct timeline *t, const struct track *track, struct interval moment);
/* The cursor, the folds and the window, in one block of memory; NULL if there is no cursor. */
void *timeline_bookmark(const struct timeline *t);
void timeline_recall(struct timeline *t, const void *bookmark);

/* Selects the event of a strip that is nearest to a time. */
void timeline_select(struct timeline *t, size_t strip, picos time);
/* To the next event that can be told from this one at the present zoom. */
void timeline_step(struct timeline *t, bool forward);
void timeline_toggle_lane(struct timeline *t);
void timeline_fold_lanes(struct timeline *t, bool folded);

/* A factor below 1 zooms in, around the cursor. A pan is a share of the window's width. */
void timeline_scale(struct timeline *t, double factor);
void timeline_pan(struct timeline *t, double share);
void timeline_zoom_in(struct timeline *t);
void timeline_zoom_out(struct timeline *t);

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
