/* What is accounted, and its sums: the part of a result that no display filter changes. */
#pragma once

#include "query/engine.h"

struct figures {
    atomic_int references;
    const struct tree *tree;
    int sides;
    struct slice slices[SIDE_COUNT];
    char *account;
    bool host_spans;

    bool *accounted[SIDE_COUNT];
    uint8_t *flags;
    /* These are added as queries ask for them, and never changed. */
    struct series series[SIDE_COUNT][METRIC_COUNT];
    float *noise[METRIC_COUNT];
};

/* For the result's query, tree and slices. */
struct figures *figures_make(const struct result *result, struct error *error);
bool figures_suit(const struct figures *figures, const struct result *result);
void figures_release(struct figures *figures);

/* Sums a metric over any slice of one side's profile. */
struct series figures_sum(const struct figures *figures, enum side side, const struct slice *slice,
                          enum metric metric);
void series_free(struct series *series);
