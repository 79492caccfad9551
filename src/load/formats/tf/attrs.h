/* A node's attributes and shapes. */
#pragma once

#include "load/formats/tf/nodes.h"

/* Gives the node what an AttrEntry holds: a short "key=value", its shape or its output shapes. */
void attrs_add(struct tf_graph *tf, struct tf_node *node, const struct wire_field *entry);

/* The sizes joined by "x". */
str_id attrs_shape(struct tf_graph *tf, const int64_t *sizes, size_t count);
/* The product of a shape's sizes, or -1 if it is empty or a size is unknown. */
int64_t attrs_shape_elements(const char *shape);
