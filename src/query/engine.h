/* Runs queries. An engine caches trees, sums and pattern matches, and serves one thread at a time.
 * A result never changes, may be read on any thread, and must be freed before its engine. */
#pragma once

#include <stdatomic.h>

#include "load/load.h"
#include "query/rates.h"
#include "query/slice.h"
#include "query/tree.h"

enum row_flag {
    ROW_ACCOUNTED = BIT(0), /* its own figures count */
    ROW_KEPT = BIT(1),      /* it or a descendant is accounted */
    ROW_IN_MAIN = BIT(2),   /* something at or below it ran on this side of a comparison */
    ROW_IN_BASE = BIT(3),
};

/* One metric for every row, yet to be divided by slice_divisor. In the op view, own is the sum
 * over the type's sites, and total adds what ran inside them. */
struct series {
    int64_t *own, *total;
    double whole; /* of a metric that has one */
};

/* One device's or rank's part of the first metric, on each side. */
struct portion {
    char name[64];
    struct series series[SIDE_COUNT];
    double weight; /* its claim to a column */
};

typedef VEC(struct portion) portion_vec;
/* Of more than this, the last is "others". */
enum { MOST_PORTIONS = 16 };

/* A shown row. Lines are in printed order, so a line's descendants follow it directly. */
struct line {
    uint32_t row;
    uint32_t parent, end; /* lines: the shown ancestor, and the one after the subtree */
    uint32_t depth;       /* shown ancestors; 0 for the root, which is line 0 */
};

#define NO_LINE UINT32_MAX

struct result {
    struct query query;
    const struct tree *tree;
    int sides;
    struct slice slices[SIDE_COUNT];
    const bool *accounted[SIDE_COUNT]; /* for each site */
    const uint8_t *flags;              /* for each row */
    /* Filled for the times, and for the metrics that the query selects, sorts or filters by. */
    struct series series[SIDE_COUNT][METRIC_COUNT];

    const int64_t *site_times[SIDE_COUNT]; /* as the op view counts them: result_add_site_times */

    portion_vec portions; /* if the query splits rows */

    VEC(struct line) lines;
    uint32_t *line_of;         /* for each row; NO_LINE if it is not shown */
    uint32_t hidden;           /* kept rows that are not shown */
    bool hiders[MOST_OPTIONS]; /* for each row of options[], whether it hid any */
    /* In a comparison with several steps on a side: for each row, the largest change of
     * query_metric's total that the spread between steps explains. Otherwise NULL. */
    const float *noise;
    struct roof roof; /* if the query is `with_rates` */

    struct figures *figures; /* owns most of the above */
    bool recounted;          /* the totals are of shown rows only, and are the result's own */
};

/* load_profile, with what the query asks of loading: opening.c. */
struct profile *engine_load(struct load_request request, const struct query *query,
                            struct error *error);

struct engine *engine_new(const struct profile *profile);
/* Loads the profile, and meanwhile the query's base, into an engine that owns both. */
struct engine *engine_open(const struct load_request *request, const struct query *query,
                           struct error *error);
/* load_summarize, of recordings that are prepared as an engine's are. */
bool engine_summarize(struct load_request request, const struct query *query, struct buf *out,
                      text_vec *warnings, struct error *error);
/* excerpt_make, likewise. */
struct excerpt *engine_excerpt(const struct profile *profile, const id_vec *ranks,
                               struct load_request request, const struct query *query,
                               struct error *error);
void engine_free(struct engine *engine);
const struct profile *engine_profile(const struct engine *engine);
/* What the query is about: that profile, or with what_if its prediction, which is made if need be.
 */
const struct profile *engine_subject(struct engine *engine, const struct query *query,
                                     struct error *error);
/* Makes the prediction that a what_if of this text then stands for. Every rank must allow it: see
 * critical_can_replay. */
void engine_predict(struct engine *engine, const char *label, const float *scales);
/* The base that was loaded from this path, or NULL. */
const struct profile *engine_base(const struct engine *engine, const char *path);
/* Loads the query's base file, unless it has none or that is done. `progress` may be NULL. */
bool engine_load_base(struct engine *engine, const struct query *query, struct progress *progress,
                      struct error *error);

/* The parts of the profiles that the query looks at. The base's is zeroed if it does not compare.
 */
bool engine_slices(const struct engine *engine, const struct query *query,
                   struct slice slices[SIDE_COUNT], struct error *error);
/* Returns NULL on an error, or once *cancel is set. `cancel` may be NULL. */
struct result *engine_run(struct engine *engine, const struct query *query,
                          const atomic_bool *cancel, struct error *error);
/* On the engine's thread. */
void result_add_site_times(struct result *result);
void result_free(struct result *result);
