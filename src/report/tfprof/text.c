/* tfprof's text report: its notes, its legend and the cells that every view has. */
#include <stdarg.h>

#include "query/columns.h"
#include "report/tfprof/rows.h"
#include "report/writers.h"

/* Any other column is headed by its name, with spaces. */
static const char *const headings[COLUMN_COUNT] = {
    [METRIC_PARAMS] = "# parameters",
    [METRIC_FLOAT_OPS] = "# float_ops",
    [METRIC_BYTES] = "requested bytes",
    [METRIC_MICROS] = "total execution time",
    [METRIC_ACCELERATOR_MICROS] = "accelerator execution time",
    [METRIC_CPU_MICROS] = "cpu execution time",
    [METRIC_OCCURRENCE] = "op count (run|defined)",
    [COLUMN_DEVICE] = "assigned devices",
};

static const char *const view_notes[VIEW_COUNT] = {
    [VIEW_SCOPE] = "Nodes nested by the slashes in their names; each figure is own/total",
    [VIEW_CODE] = "The Python lines that made the nodes; each figure is own/total",
    [VIEW_GRAPH] = "Each node above the nodes that feed it; each figure is own/total",
    [VIEW_OP] = "Nodes summed by op type; in brackets, the share from this row down, and its own",
};

void rows_cell(struct text_report *text, const char *format, ...)
{
    char *cell;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&cell, format, arguments) < 0)
        alloc_failed();
    va_end(arguments);
    buf_puts(&text->line, text->has_cell ? ", " : "");
    buf_puts(&text->line, cell);
    text->has_cell = true;
    free(cell);
}

/* This keeps the empty name of a node that has no device, as tfprof does. */
void rows_set_cell(struct text_report *text, enum column column, const uint32_t *sites,
                   size_t count)
{
    if (count || column == COLUMN_OP_TYPES)
        rows_cell(text, "%s", "");
    sites_text(text->profile, column, sites, count, true, &text->line);
}

void rows_end_line(struct text_report *text)
{
    buf_putc(&text->line, '\n');
    fwrite(text->line.v, 1, text->line.n, text->out);
    text->line.n = 0;
    text->has_cell = false;
}

static void add_column(struct text_report *text, int column, const char *heading)
{
    const struct query *query = &text->result->query;
    bool is_part = column == METRIC_ACCELERATOR_MICROS || column == METRIC_CPU_MICROS;
    if (!query_selects(query, column) && !(is_part && query_selects(query, METRIC_MICROS)))
        return;
    char *name = xstrdup(heading            ? heading
                         : headings[column] ? headings[column]
                                            : columns[column].name);
    for (char *at = name; !headings[column] && (at = strchr(at, '_'));)
        *at = ' ';
    fprintf(text->out, "%s: %s.\n", name, columns[column].help);
    buf_join(&text->line, " | ", name);
    text->columns.columns[text->columns.count++] = column;
    free(name);
}

/* The code and op views put the first two metrics after the times. */
static void write_heading(struct text_report *text)
{
    enum { MOVED = 2, THROUGH_TIMES = METRIC_CPU_MICROS + 1 };
    enum view view = text->result->query.view;
    bool of_groups = view == VIEW_CODE || view == VIEW_OP;
    fprintf(text->out, "\nDoc:\n%s: %s.\n", view_names[view], view_notes[view]);
    for (int i = 0; i < METRIC_COUNT; i++)
        if (i != METRIC_OCCURRENCE)
            add_column(text, of_groups && i < THROUGH_TIMES ? (i + MOVED) % THROUGH_TIMES : i,
                       NULL);
    add_column(text, COLUMN_DEVICE, NULL);
    add_column(text, COLUMN_OP_TYPES, NULL);
    add_column(text, METRIC_OCCURRENCE, of_groups ? "op occurrence (run|defined)" : NULL);
    add_column(text, COLUMN_INPUT_SHAPES, NULL);
    fputs("\nProfile:\nnode name | ", text->out);
    rows_end_line(text);
}

bool write_tfprof(const struct report *report, FILE *out, struct error *error)
{
    const struct result *result = report->result;
    if (result->sides > 1) /* tfprof's text has no place for a second side */
        return write_table(report, out, error);
    struct text_report text = {report, result, result->slices[SIDE_MAIN].profile, .out = out};
    write_heading(&text);
    bool ok = true;
    if (result->query.view == VIEW_OP)
        write_op_rows(&text);
    else
        ok = write_tree_rows(&text, error);
    buf_free(&text.line);
    return ok;
}
