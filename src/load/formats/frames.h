/* The names that profilers give to Python frames. */
#pragma once

#include "load/attribute/recording.h"

/* Reads PyTorch's "dir/file.py(44): f" or XSpace's "$file.py:44 f". Any other name is a function
 * with no file. */
struct frame frames_parse(struct recording *r, struct text_span name);
/* Makes the meaning, which has its name, that of a frame. */
void frames_describe(struct recording *r, struct meaning *meaning);
