/* The table of checkers. A row names the function check_NAME, in checkers/, and what it needs.
 *
 * They run in this order, so a cause comes before its symptoms (see review_alarm). Findings with
 * equal stakes keep this order too. */
#pragma once

#include "advise/review.h"

enum need {
    /* Without one of these a checker does not apply, and nothing is said. */
    FOR_COMPARISON = BIT(0),
    FOR_TORCH = BIT(1),
    FOR_GRAPH_DEF = BIT(2),
    /* Without one of these it is skipped, and the user is told what to record. */
    NEED_TIMES = BIT(3),
    NEED_ACCELERATOR = BIT(4),
    NEED_STEPS = BIT(5),
    NEED_STACKS = BIT(6),
    NEED_SHAPES = BIT(7),
    NEED_MEMORY = BIT(8),
    NEED_GRAPH = BIT(9),
    NEED_PEAKS = BIT(10),
};

#define CHECKERS(X)                                                                                \
    X(costliest_ops, NEED_TIMES)                                                                   \
    X(costliest_lines, NEED_TIMES | NEED_STACKS)                                                   \
    X(costliest_nodes, NEED_TIMES)

#define DECLARE_CHECKER(name, needs) void check_##name(struct review *r);
CHECKERS(DECLARE_CHECKER)
