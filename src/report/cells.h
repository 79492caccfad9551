/* The columns of a result as people see them, in a table, in Markdown and on screen. */
#pragma once

#include "report/report.h"

enum cell_kind {
    CELL_VALUE,
    CELL_SHARE, /* of the top row's figure */
    CELL_CHANGE,
    CELL_CHANGE_SHARE, /* of the base's figure; or "new" or "gone" */
    CELL_TEXT,
    CELL_PORTION, /* of the first metric, on one device or rank */
};

struct cell {
    enum cell_kind kind;
    int column; /* an enum column or enum metric */
    enum figure figure;
    enum side side;
    bool essential; /* the last to go when room is short */
    char heading[64];
    size_t portion;
};

enum { MOST_CELLS = COLUMN_COUNT + MOST_PORTIONS + 4 };

/* What the headings that are no column's own mean. A NULL heading ends the table. */
extern const struct cell_help {
    const char *heading, *text;
} cell_helps[];

/* Appends what a cell's figures are. */
void cell_explain(const struct cell *cell, struct buf *out);
/* Returns how many there are. */
int cells_choose(const struct result *result, struct cell cells[MOST_CELLS]);
/* Appends the cell of a line, which is nothing if its figure is absent. */
void cell_format(const struct report *report, const struct cell *cell, uint32_t line,
                 struct buf *out);

/* The figure by which a line is ranked and drawn. The root of the op view has only a total. */
double report_weight(const struct result *result, enum side side, uint32_t line);
/* Whether the first metric counts releases against allocations, so that shares of it mean nothing.
 */
bool report_is_signed(const struct result *result);
double report_growth(const struct result *result, uint32_t line);
/* A line's name, less what its shown parent has said. */
const char *report_label(const struct report *report, uint32_t line, struct buf *scratch);
/* The same as people get it: with plain words for a framework's plumbing, without a program's name
 * that its parent has given, and with `times` before the number of repeats. */
const char *report_title(const struct report *report, uint32_t line, const char *times,
                         struct buf *scratch);
/* Appends a name in at most `width` cells. A kernel's signature first loses its parameters and
 * namespaces, and then its end; a frame keeps its line; any other name loses its middle. */
void report_fit_name(struct buf *out, const char *name, int width, const char *ellipsis);
/* Writes a paragraph whose later lines hang. A width of 0 is no limit. */
void report_wrapped(FILE *out, const char *text, int width, int indent);
/* Appends a text column of a row, on one line. */
void report_text(const struct result *result, enum column column, uint32_t row, struct buf *out);
/* Appends what the figures are: "mean of 8 steps, 412 ms wall". */
void report_describe(const struct result *result, const char *separator, struct buf *out);
