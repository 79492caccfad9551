/* What is accounted, and its sums: the part of a result that no display filter changes. */
#pragma once

#include "query/engine.h"

struct figures {
    atomic_int references;
    const struct tree *tree;
    int sides;
    struct slice slices[SIDE_COUNT];
    char *account;
    bool host_spans, with_critical;

    enum { LIVE_UNUSED, LIVE_BESIDE_OTHERS, LIVE_ALONE } live; /* alone, only holders have rows */

    bool *accounted[SIDE_COUNT];
    uint8_t *flags;
    /* These are added as queries ask for them, and never changed. */
    struct series series[SIDE_COUNT][METRIC_COUNT];
    int64_t *site_times[SIDE_COUNT];
    float *noise[METRIC_COUNT];
    portion_vec portions[SPLIT_COUNT][METRIC_COUNT];
};

/* For the result's query, tree and slices. */
struct figures *figures_make(const struct result *result, const atomic_bool *cancel,
                             struct error *error);
bool figures_suit(const struct figures *figures, const struct result *result);
void figures_release(struct figures *figures);

/* slice_site_values, as the rows of a tree count them. */
int64_t *figures_site_values(const struct tree_key *key, const struct slice *slice,
                             enum metric metric);
/* Sums a metric over any slice of one side's profile. */
struct series figures_sum(const struct figures *figures, enum side side, const struct slice *slice,
                          enum metric metric);
/* The same for each site's figure, which it frees. */
struct series figures_add_up(const struct figures *figures, enum side side, int64_t *values);
/* The metric on each device or rank that has any of it. */
portion_vec figures_split(const struct figures *figures, enum split split, enum metric metric);
void series_free(struct series *series);

/* For each row, the change that the spread between steps explains; or NULL if no side is a mean of
 * several steps or *cancel gets set. */
float *noise_of_rows(const struct figures *figures, enum metric metric, const atomic_bool *cancel);

/* How the step's wall time changed from the base to the main side of a comparison. */
struct step_change {
    double before, after, noise; /* picoseconds a step */
    size_t steps[SIDE_COUNT];
};

struct step_change noise_of_steps(const struct slice slices[SIDE_COUNT]);
