/* A node's attributes and shapes. */
#pragma once

#include "load/formats/tf/nodes.h"
#include "model/shapes.h"

/* Gives the node what an AttrEntry holds: a short "key=value", its shape or its output shapes. */
void attrs_add(struct tf_graph *tf, struct tf_node *node, const struct wire_field *entry);

/* The list of one shape, or 0 if there are no sizes. */
uint32_t attrs_shape(struct tf_graph *tf, const int64_t *sizes, size_t count);
