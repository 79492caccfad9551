/* The tensors that ops took and gave, from a file beside the trace, and the graph that follows.
 *
 * Such a file may cover one step alone. So a graph node is the Nth outermost op of a step that has
 * some scope, line and input shapes, and the ops of every step find their nodes by that. */
#pragma once

#include "load/attribute/recording.h"

struct flow_tensor {
    uint32_t id, storage;
};

/* One run of an op. Its inputs and then its outputs lie in dataflow.tensors. */
struct flow_op {
    str_id name;
    uint32_t shape; /* of its outputs */
    int64_t bytes;  /* the same */
    size_t first_tensor;
    uint32_t inputs, outputs;
    uint32_t written; /* how many of the first inputs it changes in place */
    uint32_t node, step;
};

/* One run of a graph node. */
struct flow_run {
    uint32_t node; /* its id in the profile, or 0 */
    uint32_t op;   /* 1 + the index of this very run in the file, or 0 */
    uint32_t site, step;
};

/* A zeroed one is empty. */
struct dataflow {
    VEC(struct flow_op) ops; /* in the order in which they ended */
    VEC(struct flow_tensor) tensors;
    struct map op_of_key; /* 1 + the index, for the `group` of its raw event */

    struct memo contexts;
    struct map runs, node_of_run, names; /* by context and step; by context and count; their uses */
    VEC(struct flow_run) placed;         /* the pass adds each, once it has its site */
};

/* Finds the node of an op that lies in no other node, if it is one. */
struct flow_run dataflow_node(struct recording *r, const struct raw_event *raw, uint32_t scope,
                              uint32_t stack, uint32_t step);
/* Adds the edges and outputs, once every op has its node. False if no op of the trace was in the
 * file. */
bool dataflow_connect(struct recording *r);
void dataflow_free(struct dataflow *flow);

/* formats/chrome/execution_trace.c. Damage is a warning, and what came before it is kept. */
void execution_trace_read(struct dataflow *flow, struct builder *b, struct input *in);
