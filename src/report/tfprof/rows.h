/* What the rows of tfprof's text reports share. */
#pragma once

#include "report/report.h"

struct text_report {
    const struct report *report;
    const struct result *result;
    const struct profile *profile;
    FILE *out;
    struct selection columns; /* those that have a heading, in tfprof's order */
    struct buf line;          /* the row being written */
    bool has_cell;            /* whether that has a cell yet */
};

bool write_tree_rows(struct text_report *text, struct error *error);
void write_op_rows(struct text_report *text);

/* Adds a cell to the line, or starts one. */
PRINTF(2) void rows_cell(struct text_report *text, const char *format, ...);
/* Adds the cell of COLUMN_DEVICE or COLUMN_OP_TYPES: the sorted set over these sites. */
void rows_set_cell(struct text_report *text, enum column column, const uint32_t *sites,
                   size_t count);
/* Ends the line, and writes it. */
void rows_end_line(struct text_report *text);
