/* What each line of source code costs, from wherever it is called. */
#pragma once

#include "query/slice.h"

struct line_cost {
    str_id file;
    int32_t line;
    uint32_t place; /* of its places in the code view, the one with most of `own` */
    double own;     /* with its backward ops, and the libraries that it calls */
    double total;   /* with all that it calls; a line that recurses counts once */
};

typedef VEC(struct line_cost) line_cost_vec;

/* The greatest `own` first. */
line_cost_vec line_costs(const struct slice *slice, enum metric metric);
/* The time by which a query's reader would judge a line. */
enum metric line_metric(const struct query *query);
/* The text of a file that the profile holds, or NULL. */
const char *line_source(const struct profile *profile, str_id file);
