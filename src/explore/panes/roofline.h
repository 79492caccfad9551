/* The roofline: the rows of the tree last looked at, by arithmetic intensity and achieved rate. */
#pragma once

#include "explore/tree_pane.h"

struct point {
    uint32_t line;
    double time;                   /* rated */
    double flop_rate, byte_rate;   /* per second */
    double roof_share, time_share; /* of the ideal rate, and of the top row's rated time */
};

typedef VEC(struct point) point_vec;

/* NULL until the tree's result has its rates. */
const struct result *roofline_result(const struct tree_pane *tree);
/* Its time is 0 if the line has no rated work. */
struct point roofline_point(const struct tree_pane *tree, enum side side, uint32_t line);
/* The visible lines that have rated work and no visible children, in the tree's order. */
point_vec roofline_points(const struct tree_pane *tree);
