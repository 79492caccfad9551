/* The Ranks tab: a heat map of ranks by steps, which shows whom the others wait for. */
#pragma once

#include "analysis/stragglers.h"

struct ranks_tab {
    const struct lags *lags; /* NULL until the rest is ready too */
    standing_vec standings;  /* over all steps, in order of rank's number: the map's columns */
    uint32_t *columns;       /* for each rank: its index there, or UINT32_MAX */
    size_t column;           /* the cursor's */
    uint32_t step;           /* the cursor's, or 0 for the line of all steps */
    int zoom;                /* how many times the ranks of a cell are halved */
    /* As last drawn. A cell stands for its rank and step with the largest lead. */
    size_t ranks_per_cell, steps_per_line;
};

/* The cursor's rank in the cursor's step; NULL on the line of all steps, or if it has none there.
 */
const struct lag *ranks_current_lag(const struct ranks_tab *tab);
/* Puts the cursor on what the cell that holds this column and step stands for. */
void ranks_select(struct ranks_tab *tab, size_t column, uint32_t step);
