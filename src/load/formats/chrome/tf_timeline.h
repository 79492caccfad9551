/* The rules of the timelines that TensorFlow 1 makes from a RunMetadata. */
#pragma once

#include "load/attribute/recording.h"

/* Notes a snapshot of a tensor in `sizes`: 1 + an index in r->memory, for each node's name. */
void tf_timeline_note_tensor(struct recording *r, struct map *sizes, const struct args *args);
bool tf_timeline_apply(struct recording *r, struct map *sizes, struct error *error);
/* Adds an edge from an input as a GraphDef spells it: "NODE", "NODE:1" or "^NODE". */
void tf_timeline_add_input(struct recording *r, uint32_t node, struct text_span tensor);
