/* The rules of the timelines that TensorFlow 1 makes from a RunMetadata. */
#pragma once

#include "load/trace/recording.h"

/* Notes a snapshot of a tensor in `sizes`: 1 + an index in r->memory, for each node's name. */
void tf_timeline_note_tensor(struct recording *r, struct map *sizes, const struct args *args);
bool tf_timeline_apply(struct recording *r, struct map *sizes, struct error *error);
