/* The Memory tab: a device's level over time, and below it the tree of what is live at one moment.
 * While it is in sight, the query selects live_bytes alone. */
#pragma once

#include "advise/advise.h"
#include "explore/explorer.h"

struct memory_tab {
    bool active;
    struct selection select; /* the query's own, to be put back */
    int order_by;
    bool follows;     /* the hot path of each new moment, until the user moves the cursor */
    unsigned results; /* how many there had been when it last did */
    uint32_t row;     /* and where that led */

    const struct pool *zoomed; /* whose chart shows only `window`, or NULL */
    struct interval window;
    int columns; /* as last drawn */
};

/* The chart of the moment on screen. Its gauge is NULL while there is none. */
struct chart {
    const struct slice *slice;
    const struct gauge *gauge;
    struct interval window;
    int columns;
};

struct chart memory_chart(struct explorer *x);
/* The moments that a column stands for: the one that it begins with, and all up to its last. */
void chart_moments(const struct chart *chart, int column, uint32_t *first, uint32_t *last);
/* May lie outside a zoomed chart. */
int chart_column(const struct chart *chart, uint32_t moment);
/* Puts the moment on the column's highest level. */
void memory_go_to_column(struct explorer *x, int column);

/* Shows a finding's device and moment in the tab, after its row has been navigated to. */
void memory_show_finding(struct explorer *x, const struct finding *finding);
/* Lists the blocks that are live at the slice's moment, of the sites that are `inside`. */
void memory_describe_blocks(const struct slice *slice, const bool *inside, struct page *page);
