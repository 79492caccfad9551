/* tfprof's text report: its notes, its legend and the cells that every view has. */
#include <stdarg.h>

#include "base/map.h"
#include "base/sort.h"
#include "query/columns.h"
#include "report/tfprof/rows.h"
#include "report/writers.h"

/* In the order of the scope and graph views. The others put the first two after the times. */
static const struct heading {
    int column;
    const char *text;
} headings[] = {
    {METRIC_PARAMS, "# parameters"},
    {METRIC_FLOAT_OPS, "# float_ops"},
    {METRIC_BYTES, "requested bytes"},
    {METRIC_PEAK_BYTES, "peak bytes"},
    {METRIC_RESIDUAL_BYTES, "residual bytes"},
    {METRIC_OUTPUT_BYTES, "output bytes"},
    {METRIC_MICROS, "total execution time"},
    {METRIC_ACCELERATOR_MICROS, "accelerator execution time"},
    {METRIC_CPU_MICROS, "cpu execution time"},
    {METRIC_RUN_COUNT, "run count"},
    {METRIC_ACCESSED_BYTES, "accessed bytes"},
    {METRIC_UTILIZATION, "utilization"},
    {COLUMN_DEVICE, "assigned devices"},
    {COLUMN_OP_TYPES, "op types"},
    {METRIC_OCCURRENCE, "op count (run|defined)"},
    {COLUMN_INPUT_SHAPES, "input shapes"},
};

enum { MOVED_HEADINGS = 2, HEADINGS_THROUGH_TIMES = 9 };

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

static int by_text(const void *context, uint32_t a, uint32_t b)
{
    return strcmp(profile_text(context, a), profile_text(context, b));
}

/* Unlike result_text, this keeps the empty name of a node that has no device, as tfprof does. */
void rows_set_cell(struct text_report *text, enum column column, const uint32_t *sites,
                   size_t count)
{
    const struct profile *p = text->profile;
    id_vec names = {0};
    struct map seen = {0};
    for (size_t i = 0; i < count; i++) {
        const struct site *site = &p->sites.v[sites[i]];
        size_t distinct = names.n;
        if (column == COLUMN_OP_TYPES)
            profile_site_types(p, site, &names);
        else
            vec_push(&names, p->devices.v[site->device].name);
        for (size_t at = distinct; at < names.n; at++)
            if (!(*map_at(&seen, names.v[at]))++)
                names.v[distinct++] = names.v[at];
        names.n = distinct;
    }
    sort_ids(names.v, names.n, by_text, p);
    if (names.n || column == COLUMN_OP_TYPES)
        rows_cell(text, "%s", "");
    for (size_t i = 0; i < names.n; i++)
        buf_printf(&text->line, "%s%s", i ? "|" : "", profile_text(p, names.v[i]));
    vec_free(&names);
    map_free(&seen);
}

void rows_end_line(struct text_report *text)
{
    buf_putc(&text->line, '\n');
    fwrite(text->line.v, 1, text->line.n, text->out);
    text->line.n = 0;
    text->has_cell = false;
}

static bool is_selected(const struct query *query, int column)
{
    bool is_part = column == METRIC_ACCELERATOR_MICROS || column == METRIC_CPU_MICROS;
    return query_selects(query, column) || (is_part && query_selects(query, METRIC_MICROS));
}

static void write_heading(struct text_report *text)
{
    const struct query *query = &text->result->query;
    bool of_groups = query->view == VIEW_CODE || query->view == VIEW_OP;
    fprintf(text->out, "\nDoc:\n%s: %s.\n", view_names[query->view], view_notes[query->view]);
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        bool moved = of_groups && i < HEADINGS_THROUGH_TIMES;
        const struct heading *heading =
            &headings[moved ? (i + MOVED_HEADINGS) % HEADINGS_THROUGH_TIMES : i];
        if (!is_selected(query, heading->column))
            continue;
        bool renamed = of_groups && heading->column == METRIC_OCCURRENCE;
        const char *name = renamed ? "op occurrence (run|defined)" : heading->text;
        fprintf(text->out, "%s: %s.\n", name, columns[heading->column].help);
        buf_join(&text->line, " | ", name);
        text->columns.columns[text->columns.count++] = heading->column;
    }
    fputs("\nProfile:\nnode name | ", text->out);
    rows_end_line(text);
}

bool write_tfprof(const struct report *report, FILE *out, struct error *error)
{
    const struct result *result = report->result;
    if (result->sides > 1)
        return error_usage(error, "tfprof's text cannot show a comparison; use --output=table");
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
