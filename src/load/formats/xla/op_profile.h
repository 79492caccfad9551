/* A TPU's op profile: a tree of categories or programs, and their instructions, with totals. */
#pragma once

#include "load/attribute/recording.h"

enum op_figure {
    FIGURE_TIME_SHARE,
    FIGURE_FLOPS_SHARE,
    FIGURE_PICOS,
    FIGURE_FLOPS,
    FIGURE_BYTES,
    FIGURE_RUNS,
    FIGURE_COUNT
};

enum op_text { TEXT_NAME, TEXT_EXPRESSION, TEXT_PROVENANCE, TEXT_CATEGORY, TEXT_COUNT };

struct op_node {
    uint32_t parent;
    str_id texts[TEXT_COUNT];
    double figures[FIGURE_COUNT];
};

/* The file holds the same time in several trees. The best is kept. */
struct op_profile {
    VEC(struct op_node) nodes; /* parents first; the first is the root */
    str_id device_type;
};

/* False if the message is damaged or too deep. */
bool op_profile_parse(struct op_profile *profile, struct recording *r, struct text_span message);

/* Makes the sites. `graph_nodes` gives a node for each name that has one. `has_events` says whether
 * the recording has the device's events, and so its step. Returns how many sites are in the graph.
 */
size_t op_profile_apply(struct op_profile *profile, struct recording *r,
                        const struct map *graph_nodes, bool has_events);
/* Whether any node has a time. */
bool op_profile_has_time(const struct op_profile *profile);
