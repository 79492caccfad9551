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

/* The fields of the messages, which the two syntaxes share. */
enum op_message { IN_PROFILE, IN_NODE, IN_METRICS, IN_INSTRUCTION };
enum op_action { TAKE_TREE, TAKE_DEVICE_TYPE, TAKE_CHILD, TAKE_MESSAGE, TAKE_TEXT, TAKE_FIGURE };

struct op_field {
    enum op_message in;
    uint32_t number;
    const char *name;
    enum op_action action;
    int target; /* an op_message, op_text or op_figure */
};

/* Ends with a NULL name. The trees are in order of preference. */
extern const struct op_field op_profile_fields[];

/* Returns the new node's index. */
uint32_t op_profile_add_node(struct op_profile *profile, uint32_t parent);
/* False if the message is damaged or too deep. */
bool op_profile_parse(struct op_profile *profile, struct recording *r, struct text_span message);

/* Makes the sites. `graph_nodes` gives a node for each name that has one. `has_events` says whether
 * the recording has the device's events, and so its step. Returns how many sites are in the graph.
 */
size_t op_profile_apply(struct op_profile *profile, struct recording *r,
                        const struct map *graph_nodes, bool has_events);
/* Whether any node has a time. */
bool op_profile_has_time(const struct op_profile *profile);
