/* The Steps tab: a list of each step of each rank. */
#pragma once

#include "analysis/breakdown.h"
#include "query/query.h"

struct steps_tab {
    const struct breakdown *rows;
    picos longest;
    double *mfu; /* for each row, by `peaks`; 0 where it is unknown */
    bool has_mfu;
    struct given_peaks peaks;
};
