/* tfprof's text report: its legend, and the rows of each view. */
#include <inttypes.h>
#include <stdarg.h>

#include "load/formats/tf/checkpoint.h"
#include "model/shapes.h"
#include "query/filter.h"
#include "report/tfprof/dialect.h"

struct text_report {
    const struct report *report;
    const struct result *result;
    const struct profile *profile;
    FILE *out;
    struct selection columns; /* those that have a heading, in tfprof's order */
    struct buf line;          /* the row being written */
    bool has_cell;            /* whether that has a cell yet */
};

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

/* Adds a cell to the line, or starts one. */
PRINTF(2) static void add_cell(struct text_report *text, const char *format, ...)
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

/* Adds the cell of COLUMN_DEVICE or COLUMN_OP_TYPES: the sorted set over these sites. As in tfprof,
 * it keeps the empty name of a node that has no device. */
static void add_set_cell(struct text_report *text, enum column column, const uint32_t *sites,
                         size_t count)
{
    if (count || column == COLUMN_OP_TYPES)
        add_cell(text, "%s", "");
    sites_text(text->profile, column, sites, count, true, &text->line);
}

/* Ends the line, and writes it. */
static void end_line(struct text_report *text)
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

/* The scope, graph and code views */

/* The occurrence column totals the rows themselves: stand-ins too, but the root only in a recount.
 */
static uint32_t *count_rows(const struct result *result)
{
    const struct tree *tree = result->tree;
    uint32_t *counts = xcalloc(tree->count, sizeof *counts);
    if (!query_selects(&result->query, METRIC_OCCURRENCE))
        return counts;
    if (result->query.displayed_only) {
        for (uint32_t line = 0; line < result->lines.n; line++)
            counts[result->lines.v[line].row] = result->lines.v[line].end - line;
        return counts;
    }
    unsigned counted = result->query.view == VIEW_GRAPH ? ROW_ACCOUNTED : ROW_KEPT;
    for (uint32_t row = tree->count; row-- > 1;) {
        counts[row] += (result->flags[row] & counted) != 0;
        counts[tree->parent[row]] += counts[row];
    }
    return counts;
}

static bool is_accounted(const struct result *result, uint32_t row)
{
    return row && result->flags[row] & ROW_ACCOUNTED;
}

static void add_metric(struct text_report *text, enum metric metric, uint32_t row)
{
    const struct result *result = text->result;
    struct number_text own = {"--"};
    if (is_accounted(result, row))
        own = notation_text(metric, notation_figure(result, metric, FIGURE_OWN, row));
    add_cell(text, "%s/%s%s", own.text,
             notation_text(metric, notation_figure(result, metric, FIGURE_TOTAL, row)).text,
             metric == METRIC_PARAMS      ? " params"
             : metric == METRIC_FLOAT_OPS ? " flops"
                                          : "");
}

static void add_code_cell(struct text_report *text, int column, uint32_t row)
{
    if (column == METRIC_OCCURRENCE || column == COLUMN_INPUT_SHAPES) {
        add_cell(text, "%s N/A in code view",
                 column == METRIC_OCCURRENCE ? "occurrence" : "input_shapes");
    } else if (column < METRIC_COUNT) {
        add_metric(text, column, row);
    } else {
        id_vec sites = {0};
        result_sites(text->result, SIDE_MAIN, row, &sites);
        add_set_cell(text, column, sites.v, sites.n);
        vec_free(&sites);
    }
}

/* These cells describe the row's node whether or not it is accounted. A trace's row may have many.
 */
static void add_node_cell(struct text_report *text, int column, uint32_t row,
                          const uint32_t *row_counts)
{
    const struct groups *of_row = &tree_side(text->result->tree, SIDE_MAIN)->sites;
    const uint32_t *sites = groups_items(of_row, row), count = groups_size(of_row, row);
    const struct site *node = &text->profile->sites.v[count == 1 ? *sites : 0];
    if (column == METRIC_PARAMS && node->shape) {
        add_cell(text, "%s", "");
        shapes_print(text->profile, node->shape, false, &text->line);
    }
    if (column == METRIC_OCCURRENCE) {
        add_metric(text, METRIC_RUN_COUNT, row);
        buf_printf(&text->line, "|%s/%s", is_accounted(text->result, row) ? "1" : "--",
                   notation_text(METRIC_OCCURRENCE, row_counts[row]).text);
    } else if (column < METRIC_COUNT) {
        add_metric(text, column, row);
    } else if (column == COLUMN_INPUT_SHAPES) {
        add_cell(text, "%s", "");
        shapes_print(text->profile, node->inputs, true, &text->line);
        if (count > 1)
            result_text(text->result, column, row, &text->line);
    } else if (column == COLUMN_OP_TYPES && !count) {
        add_cell(text,
                 text->result->query.view == VIEW_GRAPH ? "_TFGraphParent" : "_kTFScopeParent");
    } else if (column == COLUMN_OP_TYPES || node->device || count > 1) {
        add_set_cell(text, column, sites, count);
    }
}

static bool write_value(struct text_report *text, const char *name, struct error *error)
{
    const struct checkpoint *checkpoint = text->profile->checkpoint;
    if (checkpoint_has(checkpoint, name) && !checkpoint_text(checkpoint, name, &text->line, error))
        return false;
    fwrite(text->line.v, 1, text->line.n, text->out);
    text->line.n = 0;
    return true;
}

static bool write_tree_rows(struct text_report *text, struct error *error)
{
    const struct report *report = text->report;
    const struct result *result = text->result;
    bool of_code = result->query.view == VIEW_CODE, ok = true;
    uint32_t *row_counts = count_rows(result);
    struct buf scratch = {0};
    for (uint32_t line = report->top; ok && line != NO_LINE; line = report_next(report, line)) {
        const struct line *at = &result->lines.v[line];
        const char *name = tree_name(result->tree, at->row, &scratch);
        int indent = 2 * (int)(at->depth - result->lines.v[report->top].depth);
        buf_printf(&text->line, "%*s%s (", indent, "", name);
        for (int i = 0; i < text->columns.count; i++) {
            if (of_code)
                add_code_cell(text, text->columns.columns[i], at->row);
            else
                add_node_cell(text, text->columns.columns[i], at->row, row_counts);
        }
        buf_putc(&text->line, ')');
        end_line(text);
        if (line && !of_code && query_selects(&result->query, COLUMN_TENSOR_VALUE))
            ok = write_value(text, name, error);
    }
    buf_free(&scratch);
    free(row_counts);
    return ok;
}

/* The op view */

struct op_list {
    struct text_report *text;
    /* For each row: its own figure plus those of all later rows. The root's is the whole. */
    int64_t *rest[METRIC_COUNT];
    int64_t *site_runs, *site_time; /* only if input shapes are selected */
};

/* The nodes of one op that have the same input shapes. */
struct signature {
    char *label;
    int64_t runs, nodes, time;
};

static void add_up_rests(struct op_list *list)
{
    const struct result *result = list->text->result;
    const struct tree *tree = result->tree;
    id_vec rows = {0};
    for (uint32_t row = 1; row < tree->count; row = tree->end[row])
        if (result->query.displayed_only ? result->line_of[row] != NO_LINE
                                         : result->flags[row] & ROW_KEPT)
            vec_push(&rows, row);
    arrange_sort(result, rows.v, rows.n);
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        const int64_t *own = result->series[SIDE_MAIN][metric].own;
        if (!own)
            continue;
        int64_t *rest = list->rest[metric] = xcalloc(tree->count, sizeof *rest);
        for (size_t i = rows.n; i--;)
            rest[0] = rest[rows.v[i]] = sat_add(rest[0], own[rows.v[i]]);
    }
    vec_free(&rows);
}

static void add_op_metric(const struct op_list *list, enum metric metric, uint32_t row)
{
    const struct result *result = list->text->result;
    const int64_t *rest = list->rest[metric];
    double whole = (double)rest[0], own = (double)result->series[SIDE_MAIN][metric].own[row];
    char cell[160];
    int length =
        snprintf(cell, sizeof cell, "%s%s",
                 notation_text(metric, notation_figure(result, metric, FIGURE_OWN, row)).text,
                 metric == METRIC_PARAMS      ? " params"
                 : metric == METRIC_FLOAT_OPS ? " float_ops"
                                              : "");
    /* Times are divided as microseconds, so that a share on a tie rounds as tfprof's does. */
    double unit = (double)column_plain_unit(metric);
    if (!columns[metric].scale)
        snprintf(cell + length, sizeof cell - length, " (%.2f%%, %.2f%%)",
                 ratio(100 * ((double)rest[row] / unit), whole / unit),
                 ratio(100 * (own / unit), whole / unit));
    add_cell(list->text, "%30s", cell);
}

static void add_occurrence(struct text_report *text, uint32_t row)
{
    char cell[48];
    snprintf(cell, sizeof cell, "%" PRId64 "|%" PRId64,
             notation_figure(text->result, METRIC_RUN_COUNT, FIGURE_OWN, row),
             notation_figure(text->result, METRIC_OCCURRENCE, FIGURE_OWN, row));
    add_cell(text, "%10s", cell);
}

static char *signature_label(const char *inputs)
{
    struct buf label = {0};
    for (; *inputs; inputs++)
        buf_add(&label, *inputs == '|' ? ",\t" : inputs, *inputs == '|' ? 2 : 1);
    return buf_take(&label);
}

static int by_runs(const void *left, const void *right)
{
    const struct signature *a = left, *b = right;
    return a->runs != b->runs ? COMPARE(b->runs, a->runs) : strcmp(a->label, b->label);
}

static void write_signatures(const struct op_list *list, const id_vec *sites)
{
    const struct profile *p = list->text->profile;
    const struct slice *slice = &list->text->result->slices[SIDE_MAIN];
    VEC(struct signature) signatures = {0};
    vec_reserve(&signatures, 1);
    struct shape_texts shapes = {.slots = true};
    vec_each(id, sites) {
        const struct site *site = &p->sites.v[*id];
        str_id inputs = shapes_text(&shapes, p, site->inputs);
        vec_extend(&signatures, (size_t)inputs + 1);
        struct signature *signature = &signatures.v[inputs];
        if (!signature->label)
            signature->label = signature_label(strtab_text(&shapes.texts, inputs));
        signature->runs = sat_add(signature->runs, list->site_runs[*id]);
        signature->time = sat_add(signature->time, list->site_time[*id]);
        signature->nodes += !(site->flags & SITE_PART);
    }
    if (signatures.n && !signatures.v->label) /* every node has shapes */
        signatures.v[0] = vec_pop(&signatures);
    vec_sort(&signatures, by_runs);
    fputc('\n', list->text->out);
    vec_each(signature, &signatures) {
        int64_t micros = notation_whole(slice, METRIC_MICROS, signature->time);
        fprintf(list->text->out,
                "input_type: %s\t(run*%" PRId64 "|defined*%" PRId64 ")\texec_time: %s\n",
                signature->label, notation_whole(slice, METRIC_RUN_COUNT, signature->runs),
                signature->nodes, notation_text(METRIC_MICROS, micros).text);
        free(signature->label);
    }
    fputc('\n', list->text->out);
    vec_free(&signatures);
    shape_texts_free(&shapes);
}

static void write_row(const struct op_list *list, uint32_t row)
{
    struct text_report *text = list->text;
    id_vec sites = {0};
    result_sites(text->result, SIDE_MAIN, row, &sites);
    buf_printf(&text->line, "%-25s", text->result->tree->label[row]);
    for (int i = 0; i < text->columns.count; i++) {
        int column = text->columns.columns[i];
        if (column == METRIC_OCCURRENCE)
            add_occurrence(text, row);
        else if (column < METRIC_COUNT)
            add_op_metric(list, column, row);
        else if (column != COLUMN_INPUT_SHAPES)
            add_set_cell(text, column, sites.v, sites.n);
    }
    end_line(text);
    if (list->site_runs)
        write_signatures(list, &sites);
    vec_free(&sites);
}

static void write_op_rows(struct text_report *text)
{
    const struct result *result = text->result;
    struct op_list list = {.text = text};
    add_up_rests(&list);
    if (query_selects(&result->query, COLUMN_INPUT_SHAPES)) {
        list.site_runs = slice_site_values(&result->slices[SIDE_MAIN], METRIC_RUN_COUNT, VIEW_OP);
        list.site_time = slice_site_values(&result->slices[SIDE_MAIN], METRIC_MICROS, VIEW_OP);
    }
    for (uint32_t line = text->report->top; line != NO_LINE;
         line = report_next(text->report, line)) {
        uint32_t row = result->lines.v[line].row;
        if (row && !result->tree->parent[row]) /* tfprof has neither the root nor details */
            write_row(&list, row);
    }
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        free(list.rest[metric]);
    free(list.site_runs);
    free(list.site_time);
}

/* The whole */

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
    end_line(text);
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
