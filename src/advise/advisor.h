/* What a checker works with. Every time here is in picoseconds, for one step on one rank: the mean
 * over the steps and ranks under review. */
#pragma once

#include "advise/advise.h"
#include "analysis/breakdown.h"
#include "analysis/coverage.h"
#include "base/hash.h"

enum { LISTED = 3 }; /* how many items a finding names */

struct tally_entry {
    uint64_t key;
    double sum, most;
    uint32_t site, count;
};

/* Sums by key, such as time by op type, each with the site that gave the most. */
struct tally {
    VEC(struct tally_entry) entries;
    double sum;
    struct map index;
};

struct accelerator {
    uint32_t device, stream; /* the first of its tracks that holds work */
    double busy, wall;
};

/* A piece of the critical path. */
struct stint {
    picos start, end;
    uint32_t site, track;
    uint32_t step : 31;
    uint32_t launches : 1; /* the host asks the device for work in it */
    float left;            /* the share of it that no cause has taken */
};

typedef VEC(struct stint) stint_vec;

static inline double stint_left(const struct stint *stint)
{
    return (double)(stint->end - stint->start) * stint->left;
}

/* In place of a limit: time that is not the job's own, and time that counts as its site does. */
#define LIMIT_EXCUSED LIMIT_COUNT
#define LIMIT_BY_SITE ((enum limit)(LIMIT_COUNT + 1))

struct advisor {
    const struct profile *profile;
    struct slice slices[SIDE_COUNT]; /* the base's is zeroed unless the query compares */
    const atomic_bool *cancel;
    const struct op_classes *classes;
    const struct coverage *coverage;
    const breakdown_vec *steps;
    id_vec rows; /* of `steps`: those under review */
    double wall; /* the step's true time */
    double longest_step;
    VEC(struct accelerator) accelerators; /* the least busy first */
    double accelerators_per_rank;         /* at least 1 */
    const char *period; /* "the step", or "the recording" if there are no markers */

    /* For each site. */
    double *host_time, *device_time; /* its own */
    double *total_time;              /* both, with those of the ops inside it */
    class_set *inner_classes;        /* its classes, with those of the ops inside it */

    double *runs;
    double *critical, *unclaimed; /* its critical time, and what no cause has taken of that */
    class_set *site_classes; /* with one of CLASSES_HOST, CLASS(ON_DEVICE) or CLASS(DEVICE_GAP) */
    uint8_t *site_limits;

    stint_vec path;      /* of every step of the ranks under review: by rank, then time */
    size_t *rank_stints; /* where each rank's begin */
    double idle_gained;  /* what findings about the host have at stake */
    double limits[LIMIT_EXCUSED + 1]; /* the time that causes have taken, by what it counts for */

    uint32_t *user_places; /* see advisor_user_place */
    VEC(void *) arrays;
    VEC(struct tally *) tallies;
    const char *checker; /* the one that is running */
    struct advice *advice;
};

void advisor_open(struct advisor *a, const struct slice slices[SIDE_COUNT],
                  const atomic_bool *cancel);
void advisor_close(struct advisor *a);
/* A zeroed array and an empty tally, which last until the advisor closes. */
void *advisor_array(struct advisor *a, size_t count, size_t size);
struct tally *advisor_tally(struct advisor *a);
void tally_add(struct tally *tally, uint64_t key, uint32_t site, double value);
/* 0 for a key that was never added. Not for a tally that has been ranked. */
double tally_sum(const struct tally *tally, uint64_t key);
/* Keeps only the `most` largest sums, the largest first. Nothing may be added afterwards. */
void tally_rank(struct tally *tally, size_t most);

static inline bool advisor_cancelled(const struct advisor *a)
{
    return a->cancel && atomic_load_explicit(a->cancel, memory_order_relaxed);
}

/* Measuring: advisor.c. */

static inline double advisor_share(const struct advisor *a, double time)
{
    return ratio(time, a->wall);
}

static inline bool advisor_has_event(const struct advisor *a, const struct event *event)
{
    return slice_has_step(&a->slices[SIDE_MAIN], event->step);
}

/* Whether the track is under review, and has an event with any of the classes. */
bool advisor_has_track(const struct advisor *a, const struct track *track, class_set classes);
/* A sum over the steps and ranks under review, as a figure for one of each. */
double advisor_per_step(const struct advisor *a, double sum);
/* The time covered by events with any of the classes. */
double advisor_time(struct advisor *a, class_set classes);
/* Each site's figure. The caller frees the array. */
double *advisor_site_values(const struct slice *slice, enum metric metric);
/* The same for the steps under review, in an array that the advisor owns. */
double *advisor_values(struct advisor *a, enum metric metric);
/* Whether the site does the job's arithmetic: on the accelerator, or on the host if there is none.
 */
bool advisor_is_work(const struct advisor *a, uint32_t site);
/* The site with any of the classes that takes the most time, or 0. */
uint32_t advisor_costliest(const struct advisor *a, class_set classes);
/* The op that the user called: the outermost of the PyTorch ops directly around the site. */
uint32_t advisor_called_op(const struct advisor *a, uint32_t site);
/* The longest event under review with any of the classes, or NULL. Sets *track. */
const struct event *advisor_longest(const struct advisor *a, class_set classes, uint32_t *track);
/* Appends the indexes of the track's ops under review that ran inside no other op. */
void advisor_outer_ops(const struct advisor *a, const struct track *track, id_vec *ops);
/* Whether the site's type is exactly this. */
bool advisor_is_type(const struct advisor *a, uint32_t site, const char *type);

/* The critical path: path.c. */

void advisor_read_path(struct advisor *a);
/* The rank's first stint that ends after `time`, or the end of its stints. */
struct stint *advisor_stint_at(const struct advisor *a, uint32_t rank, picos time);
/* What the step gains in a replay with the finding cured; or all of it if there can be no replay.
 */
double advisor_replay(const struct advisor *a, const struct finding *finding);
/* Once the checkers have run: verdict.c. */
void advisor_give_verdict(struct advisor *a);

/* Words: words.c. The advice owns the texts. */

PRINTF(2) const char *advisor_text(struct advisor *a, const char *format, ...);
/* The list with one more item, after a comma unless it is the first. */
const char *advisor_join(struct advisor *a, const char *list, const char *item);
/* " Next: a, b.", or "" for an empty list. */
const char *advisor_sentence(struct advisor *a, const char *heading, const char *list);
/* A name that is short enough for a sentence. */
const char *advisor_name(struct advisor *a, const char *name);
const char *advisor_type(struct advisor *a, uint32_t site);
const char *advisor_device(struct advisor *a, uint32_t device);
/* A device of a TensorFlow cluster, as "worker/task:0/gpu:1". */
const char *advisor_task_device(struct advisor *a, const char *name);
const char *advisor_scope_path(struct advisor *a, uint32_t place);
/* The end of that path, without the framework's plumbing. */
const char *advisor_scope_label(struct advisor *a, uint32_t place);
const char *advisor_percent(struct advisor *a, double share);
/* "34% of the step" */
const char *advisor_portion(struct advisor *a, double time);
/* "34% of the step (high above 20%)" */
const char *advisor_graded(struct advisor *a, double time, double moderate, double high);
/* "3 copies a step", or "3 copies" if there are no markers. */
const char *advisor_count(struct advisor *a, double count, const char *one, const char *many);
/* "high above 20%" or "limit 5%", whichever the share has passed. */
const char *advisor_limit(struct advisor *a, double share, double moderate, double high);
/* The innermost frame of the user's own code at or around a place in the code view, or 0. */
uint32_t advisor_user_place(struct advisor *a, uint32_t place);
/* Whether a scope at or around the site's is a name that the user knows, and no op's. */
bool advisor_is_user_scope(const struct advisor *a, uint32_t site, uint32_t place);
bool advisor_is_user_frame(struct advisor *a, const struct event *event);
/* A frame as its line, and any other event by its name. */
const char *advisor_event(struct advisor *a, const struct event *event);
/* "train.py:32:forward" */
const char *advisor_line(struct advisor *a, uint32_t place);
/* " at train.py:32:forward", or failing that " in forward/Linear_0", or "". */
const char *advisor_where(struct advisor *a, uint32_t site);

/* Findings: findings.c. */

/* SEVERITY_INFO unless the share is above a threshold. */
enum severity advisor_grade(double share, double moderate, double high);
/* An informational finding has no stake. The pointer is valid until the next is added. */
struct finding *advisor_add_text(struct advisor *a, enum severity severity, double stake,
                                 const char *message);
#define advisor_add(a, severity, stake, ...)                                                       \
    advisor_add_text(a, severity, stake, advisor_text(a, __VA_ARGS__))
/* Adds a sentence to a finding whose cause shows in one more way. */
void advisor_extend(struct advisor *a, struct finding *finding, const char *sentence);
/* Says what to record so that the running checker can work. */
void advisor_lack(struct advisor *a, const char *message);
/* The finding of a checker that has run, or NULL; and the same if that is an alarm. */
struct finding *advisor_finding(const struct advisor *a, const char *checker);
struct finding *advisor_alarm(const struct advisor *a, const char *checker);

/* Whether an alarm has been raised that lesser facts would only crowd. tfprof always gives them. */
bool advisor_has_news(const struct advisor *a);

/* Each gives a finding its target, unless the site, place or event is absent. */
void advisor_point_at_type(struct advisor *a, struct finding *finding, uint32_t site);
/* The site's own row, in the scope view if it has one there, else in the code view. */
void advisor_point_at_site(struct advisor *a, struct finding *finding, uint32_t site);
void advisor_point_at_node(struct advisor *a, struct finding *finding, uint32_t site);
void advisor_point_at_line(struct advisor *a, struct finding *finding, uint32_t site,
                           uint32_t place);
void advisor_point_at_scope(struct advisor *a, struct finding *finding, uint32_t site,
                            uint32_t place);
/* The row of a frame, an annotation or an op, if it has one. */
void advisor_point_at_owner(struct advisor *a, struct finding *finding, const struct event *event);
void advisor_point_at_stint(struct advisor *a, struct finding *finding, const struct stint *stint);
void advisor_point_at_step(struct advisor *a, struct finding *finding, uint32_t step);
void advisor_point_at_event(struct advisor *a, struct finding *finding, uint32_t track,
                            const struct event *event);
/* The longest event with any of the classes, for a finding that has no target yet. */
void advisor_point_at_longest(struct advisor *a, struct finding *finding, class_set classes);

/* Which op types explain the difference between two steps or runs: growth.c. */

struct growth {
    const char *text;  /* sentences, each after a space */
    uint32_t site;     /* on the later side: where the type that grew most did so, or 0 */
    class_set classes; /* that site's */
};

/* `after` is of the advisor's profile. Changes under a twentieth of `change` are left out. */
struct growth growth_explain(struct advisor *a, const struct slice *after,
                             const struct slice *before, double change);
