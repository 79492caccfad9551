/* Writes rows. The screen and every export walk the same lines, so they cannot drift apart. */
#pragma once

#include <stdio.h>

#include "advise/advise.h"
#include "model/events.h"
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

/* Each is a row of the table in report.c. */
typedef bool report_writer(const struct report *report, FILE *out, struct error *error);

report_writer write_table, write_markdown, write_csv, write_json, write_folded;
/* tfprof's text report, and its timelines: flame charts, and the graph view's threads. */
report_writer write_tfprof, write_tfprof_timeline;
/* Chrome trace JSON of the real events of the rows shown. */
report_writer write_timeline;
report_writer write_pprof;

/* Writes text so that Markdown shows it as it is, in a table's cell too. */
void report_markdown(FILE *out, const char *text);
void report_csv_text(FILE *out, const char *text);

/* Where the time of each step of the slice went, in any format. A width of 0 is no limit. */
bool write_steps(const struct slice *slice, enum output_format format, int width, FILE *out,
                 struct error *error);
/* The events of a rank that lie in a window, even partly: as a list, or as Chrome trace JSON. */
bool write_window(const struct profile *profile, uint32_t rank, struct interval window,
                  enum output_format format, FILE *out, struct error *error);

/* Of every step of the slice's rank. A width of 0 is no limit. */
void write_info_table(const struct slice *slice, int width, FILE *out);
void write_info_json(const struct slice *slice, FILE *out);

/* Writes the one-line verdict of a comparison's gate, and returns whether it is a regression. */
bool write_verdict(const struct slice *slices, double percent, FILE *out);
/* As a table of `width` cells (0 for no limit), as Markdown or as JSON. */
bool write_advice(const struct advice *advice, enum output_format format, int width,
                  bool lists_skipped, FILE *out, struct error *error);

/* lines.c. `width` may be 0. */
void write_costliest_lines(const struct slice *slice, enum metric metric, int width, FILE *out);
