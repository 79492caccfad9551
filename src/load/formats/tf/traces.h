/* The Python stacks that made the nodes, and the code view that follows from them. */
#pragma once

#include "load/formats/tf/nodes.h"

/* One file's stacks. They name strings by ids, which the file may define only at its end. */
struct trace_file {
    struct memo stacks;
    struct map strings;
};

/* Gives the node this CodeDef, unless it has a stack already. */
void traces_add(struct tf_graph *tf, struct trace_file *file, struct tf_node *node,
                const struct wire_field *code);
void traces_add_string(struct tf_graph *tf, struct trace_file *file,
                       const struct wire_field *entry);
/* Turns the file's stacks into frames, and frees `file`. `ok` is whether the file was read well,
 * and so is the result. */
bool traces_close(struct tf_graph *tf, struct trace_file *file, const char *path, bool ok,
                  struct error *error);

/* Gives each node that has a stack its place in the code view. */
void traces_place_nodes(struct tf_graph *tf);
