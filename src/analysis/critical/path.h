/* What the parts of the critical path share. Times are the recorded ones unless they say otherwise.
 *
 * The host is one timeline, which waits interrupt. Device work starts when the last of its causes
 * has come. The path is found backwards from the end, and then the host's part of it is charged. */
#pragma once

#include "analysis/critical.h"
#include "analysis/op_class.h"
#include "model/events.h"

#define JUST_AFTER (20 * PICOS_PER_MICRO)   /* a start this soon after an end was caused by it */
#define LONGEST_LAG (100 * PICOS_PER_MICRO) /* a longer one needs another explanation */

/* A queue of work that the host does not wait for unless it says so. */
struct stream {
    const struct track *track;
    id_vec works;   /* indexes in the track: its work, less that which only holds other work */
    size_t backlog; /* how many of them were launched before the recording began */
};

/* A piece of work. With no stream, it stands for the host. */
struct work {
    const struct stream *stream;
    size_t index;
};

static inline const struct event *work_event(struct work work)
{
    return &work.stream->track->events.v[work.stream->works.v[work.index]];
}

/* A moment of the host or of some work, and how long after it the effect comes. */
struct cause {
    struct work work;
    picos time, lag;
    uint32_t lag_site; /* 0 for the effect's own */
};

/* The host cannot pass `end` before its work has, and does nothing else from `start` until then. */
struct wait {
    picos start, end;
    struct work work; /* what it did wait for, if anything */
    /* What else it would wait for if that were late: one stream, or with `is_for_all` every one. */
    const struct stream *stream;
    bool is_for_all;
    bool is_hidden;  /* its `work` had ended before it began */
    uint32_t device; /* if it is known, "every one" is every one of this device */
    uint32_t site;
};

/* Work waits for recorded work; or for the host to hand its program over at `time`; or else for
 * what had been launched on some other stream by `time`. */
struct fence {
    struct work work;
    picos time;
    bool is_on_host;
};

struct host_thread {
    const struct track *track;
    bool drives; /* otherwise it is of a pool, and only its ops count */
};

/* One rank's dependencies. */
struct schedule {
    const struct profile *profile;
    uint32_t rank;
    struct interval extent;
    uint32_t stand_ins[STAND_IN_COUNT];
    VEC(struct host_thread) threads; /* those that drive come first, and of them the main one */
    VEC(struct stream) streams;      /* the busiest first */
    id_vec program_tracks;           /* devices' tracks that hold spans and no work */
    VEC(struct wait) waits;          /* in order; the last is the end of the recording */
    /* For the id of work that had to wait for more than its stream and its launch: 1 + an index. */
    struct map fence_indexes;
    VEC(struct fence) fences;
    picos launch_lag, queue_lag; /* the usual ones */
    class_set *classes;          /* of each text, once known */
};

/* The host's time belongs to `step` from the end before until this one. */
struct step_end {
    picos end;
    uint32_t step;
};

/* Critical time as it is found. */
struct charges {
    const struct profile *profile;
    struct builder *builder; /* if sites may be added and events marked */
    const float *scales;     /* may be NULL */
    picos *times;            /* for each step */
    picos *onsets;           /* the same; may be NULL */
    sample_vec *samples;     /* for each step; NULL if only the times are wanted */
    critical_visitor *visit; /* may be NULL */
    void *context;
    uint32_t unplaced;

    /* The sums of the step that is being charged. */
    uint32_t step;
    VEC(picos) sums;
    id_vec charged;

    VEC(struct step_end) steps;
    VEC(struct interval) on_host; /* the path's stretches there, the last first */
};

static inline double scale_of(const struct charges *c, uint32_t site)
{
    return c->scales ? c->scales[site] : 1;
}

static inline picos scaled(const struct charges *c, uint32_t site, picos time)
{
    return scale_of(c, site) == 1 ? time : sat_round((double)time * scale_of(c, site));
}

/* charges.c */

/* Charges a time that ends at the recorded moment `end`. `event` may be NULL. */
void charge(struct charges *c, uint32_t site, uint32_t step, picos time, picos end,
            const struct event *event);
uint32_t charges_step_at(const struct charges *c, picos time);
/* How much of a stretch lies between two steps and in neither. */
picos charges_pause(const struct charges *c, picos start, picos end);
/* Finds the stand-ins' sites. */
void stand_ins_find(const struct profile *profile, uint32_t *sites);

/* schedule.c */

struct schedule *schedule_make(const struct profile *profile, uint32_t rank);
void schedule_free(void *schedule);
class_set schedule_class(const struct schedule *s, str_id name);

/* causes.c */

enum { MOST_CAUSES = 4, MOST_STREAMS = 64 /* that are searched for a cause */ };

/* The first is the one that it did start after. Returns how many there are. */
size_t causes_of(const struct schedule *s, struct work work, struct cause *causes);
/* A stream's last work that was launched by one time and had ended by another, if any. */
struct work stream_last(const struct schedule *s, const struct stream *stream, picos launched,
                        picos ended);
/* Whether the work after this one on its stream, if any, was launched after the time. */
bool stream_is_drained(const struct schedule *s, struct work work, picos time);
void causes_measure_lags(struct schedule *s);

/* waits.c */

void waits_find(struct schedule *s);

/* host.c */

/* A stretch of the host that the replay makes longer or shorter. */
struct stretch {
    picos start, end;
    double scale;
    picos gained; /* by the stretches before it */
};

typedef VEC(struct stretch) stretch_vec;

/* Charges the stretches in c->on_host. Given `stretches`, it finds those instead. */
void host_walk(const struct schedule *s, struct charges *c, stretch_vec *stretches);

/* walk.c and graph.c: each charges one rank. */

void walk_schedule(const struct schedule *s, struct charges *c);
void walk_graph(uint32_t rank, struct charges *c);
