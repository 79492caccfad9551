/* Critical time: every moment of a rank belongs to the one site that the run was held up by then.
 * The same dependencies, replayed with some sites faster, say what a change would gain. */
#pragma once

#include "model/builder.h"

/* Rows for time that no event explains. Each is the type of sites with SITE_CRITICAL_ONLY. */
enum stand_in {
    STAND_IN_OVERHEAD,     /* the host, in no op, annotation or span */
    STAND_IN_UNRECORDED,   /* the device is busy with something that the file lacks */
    STAND_IN_NO_HOST,      /* gaps between device events, with nothing to say why */
    STAND_IN_PROGRAM_GAPS, /* gaps between the ops of one device program */
    STAND_IN_UNPLACED,     /* sites that have no place in a view: see add_sample */
    STAND_IN_COUNT
};

extern const char *const stand_in_names[STAND_IN_COUNT];

/* Adds to a completed recording its samples of critical_micros, its windows' true times and its
 * events' marks. */
void critical_add(struct builder *b);

/* A piece of the path. Ops that ran side by side each have one as long as their share. */
struct critical_segment {
    picos start, end;
    uint32_t site, step;
    const struct event *event; /* the innermost one; NULL for a gap, or for the host in none */
};

typedef void critical_visitor(void *context, const struct critical_segment *segment);

/* Visits a rank's recorded path, in no particular order. It needs critical_can_replay. */
void critical_walk(const struct profile *profile, uint32_t rank, critical_visitor *visit,
                   void *context);

/* `scales` has a factor for each site's own time. A waiting call scaled to 0 no longer waits. */

/* Whether the profile still has the events that a replay of this rank needs. */
bool critical_can_replay(const struct profile *profile, uint32_t rank);
/* The replay's time in each step of one rank, by the step's id. The caller frees the array. */
picos *critical_replay(const struct profile *profile, uint32_t rank, const float *scales);
/* The profile as the replay of every rank predicts it. It shares all but its times with `profile`,
 * and so must be freed first, by critical_free_prediction. */
struct profile *critical_predict(const struct profile *profile, const float *scales);
void critical_free_prediction(struct profile *prediction);
