/* The rules of the timelines that TensorFlow 1 makes from a RunMetadata. */
#pragma once

#include "load/formats/args.h"

/* The bytes of each node's outputs. */
struct tensor_sizes {
    struct map nodes; /* 1 + an index in `bytes`, for each name */
    VEC(int64_t) bytes;
};

void tf_timeline_note_tensor(struct recording *r, struct tensor_sizes *sizes,
                             const struct args *args);
bool tf_timeline_apply(struct recording *r, const struct details *details,
                       const struct tensor_sizes *sizes, struct error *error);
/* Adds an edge from an input as a GraphDef spells it: "NODE", "NODE:1" or "^NODE". */
void tf_timeline_add_input(struct recording *r, uint32_t node, struct text_span tensor);
