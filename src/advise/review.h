/* What a checker works with. Every time here is in picoseconds, for one step on one rank: the mean
 * over the steps and ranks under review. */
#pragma once

#include "advise/advise.h"
#include "advise/ledger.h"

struct accelerator {
    uint32_t device;
    double busy, wall;
};

struct review {
    const struct profile *profile;
    struct slice slices[SIDE_COUNT]; /* the base's is zeroed unless the query compares */
    struct ledger ledger;
    id_vec rows; /* of the ledger: those under review */
    double wall;
    VEC(struct accelerator) accelerators; /* the least busy first */
    double accelerators_per_rank;         /* at least 1 */
    const char *period; /* "the step", or "the recording" if there are no markers */

    /* For each site. */
    double *host_time, *device_time; /* its own */
    double *total_time;              /* both, with those of the ops inside it */
    unsigned *inner_roles;           /* its roles, with those of the ops inside it */

    double idle_claimed;   /* accelerators' idle time that findings have explained so far */
    uint32_t *user_places; /* see review_user_place */
    text_vec texts;
    const char *checker; /* the one that is running */
    struct advice *advice;
};

void review_open(struct review *r, const struct slice slices[SIDE_COUNT],
                 const atomic_bool *cancel);
void review_close(struct review *r);

static inline bool review_cancelled(const struct review *r)
{
    return ledger_cancelled(&r->ledger);
}

/* Measuring: review.c. */

static inline double review_share(const struct review *r, double time)
{
    return ratio(time, r->wall);
}

static inline bool review_has_event(const struct review *r, const struct event *event)
{
    return slice_has_step(&r->slices[SIDE_MAIN], event->step);
}

/* Whether the track is under review, and has an event with any of the roles. */
bool review_has_track(const struct review *r, const struct track *track, unsigned roles);
/* A sum over the steps and ranks under review, as a figure for one of each. */
double review_per_step(const struct review *r, double sum);
/* The mean of a figure that is given for each row of the ledger. */
double review_mean(const struct review *r, const picos *times);
/* The time covered by events with any of the roles. */
double review_time(struct review *r, unsigned roles);
/* The part of that time which no event with one of the `hiding` roles covers. */
double review_exposed(struct review *r, unsigned roles, unsigned hiding);
/* The part of it in which nothing computes, nor communicates unless that is what the roles do. */
double review_stall(struct review *r, unsigned roles);
/* Each site's figure. The caller frees the array. */
double *review_site_values(const struct slice *slice, enum metric metric);
/* Whether the site is an op, and not a marker, annotation, runtime call or frame. */
bool review_is_op(const struct review *r, uint32_t site);
/* The site with any of the roles that takes the most time, or 0. */
uint32_t review_costliest(const struct review *r, unsigned roles);
/* The op that the user called: the outermost of the PyTorch ops directly around the site. */
uint32_t review_called_op(const struct review *r, uint32_t site);
/* The longest event under review with any of the roles, or NULL. Sets *track. */
const struct event *review_longest(const struct review *r, unsigned roles, uint32_t *track);
/* Appends the indexes of the track's ops under review that ran inside no other op. */
void review_outer_ops(const struct review *r, const struct track *track, id_vec *ops);
/* Whether the site's type is exactly this. */
bool review_is_type(const struct review *r, uint32_t site, const char *type);

/* Words: words.c. The review owns the texts. */

PRINTF(2) const char *review_text(struct review *r, const char *format, ...);
/* The list with one more item, after a comma unless it is the first. */
const char *review_join(struct review *r, const char *list, const char *item);
/* " Next: a, b.", or "" for an empty list. */
const char *review_sentence(struct review *r, const char *heading, const char *list);
/* A name that is short enough for a sentence. */
const char *review_name(struct review *r, const char *name);
const char *review_type(struct review *r, uint32_t site);
const char *review_device(struct review *r, uint32_t device);
/* A device of a TensorFlow cluster, as "worker/task:0/gpu:1". */
const char *review_task_device(struct review *r, const char *name);
const char *review_scope_path(struct review *r, uint32_t place);
/* The end of that path, without the framework's plumbing. */
const char *review_scope_label(struct review *r, uint32_t place);
const char *review_percent(struct review *r, double share);
/* "34% of the step" */
const char *review_portion(struct review *r, double time);
/* "3 copies a step", or "3 copies" if there are no markers. */
const char *review_count(struct review *r, double count, const char *one, const char *many);
/* "high above 20%" or "limit 5%", whichever the share has passed. */
const char *review_limit(struct review *r, double share, double moderate, double high);
/* The innermost frame of the user's own code at or around a place in the code view, or 0. */
uint32_t review_user_place(struct review *r, uint32_t place);
/* "train.py:32:forward" */
const char *review_line(struct review *r, uint32_t place);
/* " at train.py:32:forward", or failing that " in forward/Linear_0", or "". */
const char *review_where(struct review *r, uint32_t site);

/* Findings: findings.c. */

/* SEVERITY_INFO unless the share is above a threshold. */
enum severity review_grade(double share, double moderate, double high);
/* An informational finding has no stake. The pointer is valid until the next is added. */
PRINTF(4)
struct finding *review_add(struct review *r, enum severity severity, double stake,
                           const char *format, ...);
/* Adds a sentence to a finding whose cause shows in one more way. */
void review_extend(struct finding *finding, const char *sentence);
/* A pattern is an alarm only if the time involved is worth the trouble. */
enum severity review_grade_pattern(const struct review *r, double time);
/* Says what to record so that the running checker can work. */
void review_lack(struct review *r, const char *message);
/* What an earlier checker raised an alarm about, or NULL. One cause gives one finding. */
struct finding *review_alarm(const struct review *r, const char *checker);

/* Each gives a finding its target, unless the site, place or event is absent. */
void review_point_at_type(struct review *r, struct finding *finding, uint32_t site);
/* The site's own row, in the scope view if it has one there, else in the code view. */
void review_point_at_site(struct review *r, struct finding *finding, uint32_t site);
void review_point_at_node(struct review *r, struct finding *finding, uint32_t site);
void review_point_at_line(struct review *r, struct finding *finding, uint32_t site, uint32_t place);
void review_point_at_step(struct review *r, struct finding *finding, uint32_t step);
void review_point_at_event(struct review *r, struct finding *finding, uint32_t track,
                           const struct event *event);
/* The longest event with any of the roles. */
void review_point_at_longest(struct review *r, struct finding *finding, unsigned roles);
