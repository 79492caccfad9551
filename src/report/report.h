/* Writes rows. The screen and every export walk the same lines, so they cannot drift apart. */
#pragma once

#include <stdio.h>

#include "query/result.h"

struct report {
    const struct result *result;
    uint32_t top;     /* the line that is written first: 0, or the one zoomed into */
    const bool *open; /* for each row, whether its children are written; NULL for all */
    int width;        /* a table's room in cells; 0 for no limit */
    size_t max_rows;  /* of a table; 0 for no limit */
    const char *more; /* how to see what a table leaves out; may be NULL */
};

/* for (line = report->top; line != NO_LINE; line = report_next(report, line)) */
static inline uint32_t report_next(const struct report *report, uint32_t line)
{
    const struct line *lines = report->result->lines.v;
    bool enter = !report->open || line == report->top || report->open[lines[line].row];
    line = enter ? line + 1 : lines[line].end;
    return line < lines[report->top].end ? line : NO_LINE;
}

/* Whether none of the line's children is written, so that it stands for its whole subtree. */
static inline bool report_is_leaf(const struct report *report, uint32_t line)
{
    uint32_t next = report_next(report, line);
    return next == NO_LINE || report->result->lines.v[next].parent != line;
}

/* Writes to the output's file, safely, or to standard output. */
bool report_write(const struct report *report, const struct output *output, struct error *error);
/* A file name's usual ending, such as ".csv". */
const char *report_extension(enum output_format format);
