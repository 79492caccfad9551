/* Reads the lines of an XSpace, once its planes' tables are known. */
#pragma once

#include "load/formats/xla/plane.h"

struct line_extent {
    const struct plane *plane;
    uint64_t start, end;
};

/* Adds a thread to the recording for each line, and returns how many events were damaged. */
uint64_t lines_read(struct recording *r, struct input *in, const struct line_extent *extents,
                    size_t count);
