/* The advisor: what to fix first, and what it is worth. */
#pragma once

#include "query/result.h"

enum severity { SEVERITY_INFO, SEVERITY_MODERATE, SEVERITY_HIGH };

/* Where Enter goes. */
enum target { TARGET_NONE, TARGET_ROW, TARGET_STEP, TARGET_MOMENT };

/* A finding that ends the job, or that makes the recording misleading, comes before any gain. So
 * does one rank's holding all the others up, which no tuning cures. */
enum precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_STRAGGLER,
    PRECEDENCE_RECORDING,
    PRECEDENCE_LEAK,
    PRECEDENCE_FAILURE
};

struct site_scale {
    uint32_t site;
    float scale;
};

struct finding {
    const char *checker;
    enum severity severity; /* SEVERITY_INFO is no alarm */
    const char *message;    /* the measured number, the threshold, and what to do */
    double stake;           /* picoseconds per step; never more than the step's wall time */

    double time; /* what it is about, by which findings with no stake are sorted */
    enum precedence precedence;
    VEC(struct site_scale) cure; /* what the replay scales to find the stake; may be empty */

    enum target target;
    enum view view;     /* TARGET_ROW: the row of `site` in this view; in the op view, its type */
    uint32_t site;      /* may also be set for the other targets */
    uint32_t place;     /* if not 0, the scope or code place to go to, rather than the site's own */
    const char *row;    /* that row's name, or NULL */
    int64_t step;       /* a step's number, or STEP_MEAN */
    bool versus_median; /* the step is best seen against the median step */
    uint32_t track;     /* TARGET_MOMENT */
    picos start, end;
    /* A finding about memory: where and when its row is to be seen, and against which moment. */
    const struct pool *pool;
    uint32_t moment, base_moment;
    size_t order; /* in which it was found */
};

/* A checker that lacked its evidence. */
struct skipped {
    const char *checker;
    const char *message; /* what to record */
};

/* What holds the step up most. */
enum limit {
    LIMIT_HOST,
    LIMIT_INPUT,
    LIMIT_COMPUTE,
    LIMIT_MEMORY,
    LIMIT_COMMUNICATION,
    LIMIT_RANK,
    LIMIT_COUNT
};

struct advice {
    const char *verdict; /* one sentence, or NULL for a profile with no times */
    enum limit limit;
    double step_time;
    VEC(struct finding) findings; /* most at stake first */
    VEC(struct skipped) skipped;
    uint32_t idlest; /* the accelerator that is least busy in these steps, or 0 */
    double busy_share;
    text_vec texts; /* the findings' own; others are the profile's */
};

/* Advises on the query's steps and rank. If the query compares, explains the regression too. Other
 * options, what_if among them, are ignored. Returns NULL on an error, or once *cancel is set;
 * `cancel` may be NULL. */
struct advice *advise(struct engine *engine, const struct query *query, const atomic_bool *cancel,
                      struct error *error);
void advice_free(struct advice *advice);
/* A load's digest, which keeps a recording's advice and breakdown: see job.h. */
bool advise_digest(struct builder *b, const atomic_bool *cancel, struct error *error);
/* The factor of each site with the finding cured, for a replay. The caller frees the array. */
float *finding_scales(const struct finding *finding, const struct profile *profile);

/* The verdict, and whether all is well. The caller frees the text. */
char *advice_heading(const struct advice *advice);
/* "Not checked: no Python stacks, under 3 steps.", or NULL. The caller frees the text. */
char *advice_skipped_line(const struct advice *advice);
/* Appends the reason why a checker was skipped, and all that were skipped for it. Appends nothing
 * unless it is the first of them. */
void advice_describe_skipped(const struct advice *advice, const struct skipped *first,
                             struct buf *out);

/* The name of each checker, by index, and then NULL. */
const char *advise_checker_name(size_t index);
