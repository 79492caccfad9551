/* The rows of the scope, graph and code views in tfprof's text. */
#include "load/formats/tf/checkpoint.h"
#include "report/tfprof/notation.h"
#include "report/tfprof/rows.h"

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
    rows_cell(text, "%s/%s%s", own.text,
              notation_text(metric, notation_figure(result, metric, FIGURE_TOTAL, row)).text,
              metric == METRIC_PARAMS      ? " params"
              : metric == METRIC_FLOAT_OPS ? " flops"
                                           : "");
}

static void add_code_cell(struct text_report *text, int column, uint32_t row)
{
    if (column == METRIC_OCCURRENCE || column == COLUMN_INPUT_SHAPES) {
        rows_cell(text, "%s N/A in code view",
                  column == METRIC_OCCURRENCE ? "occurrence" : "input_shapes");
    } else if (column < METRIC_COUNT) {
        add_metric(text, column, row);
    } else {
        id_vec sites = {0};
        result_sites(text->result, SIDE_MAIN, row, &sites);
        rows_set_cell(text, column, sites.v, sites.n);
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
    if (column == METRIC_PARAMS && node->shape)
        rows_cell(text, "%s", profile_text(text->profile, node->shape));
    if (column == METRIC_OCCURRENCE) {
        add_metric(text, METRIC_RUN_COUNT, row);
        buf_printf(&text->line, "|%s/%s", is_accounted(text->result, row) ? "1" : "--",
                   notation_text(METRIC_OCCURRENCE, row_counts[row]).text);
    } else if (column < METRIC_COUNT) {
        add_metric(text, column, row);
    } else if (column == COLUMN_INPUT_SHAPES) {
        rows_cell(text, "%s", profile_text(text->profile, node->inputs));
        if (count > 1)
            result_text(text->result, column, row, &text->line);
    } else if (column == COLUMN_OP_TYPES && !count) {
        rows_cell(text,
                  text->result->query.view == VIEW_GRAPH ? "_TFGraphParent" : "_kTFScopeParent");
    } else if (column == COLUMN_OP_TYPES || node->device || count > 1) {
        rows_set_cell(text, column, sites, count);
    }
}

static bool write_value(struct text_report *text, const char *name, struct error *error)
{
    const struct checkpoint *checkpoint = text->profile->checkpoint;
    if (!checkpoint_has(checkpoint, name))
        return true;
    if (!checkpoint_text(checkpoint, name, &text->line, error))
        return false;
    fwrite(text->line.v, 1, text->line.n, text->out);
    text->line.n = 0;
    return true;
}

bool write_tree_rows(struct text_report *text, struct error *error)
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
        rows_end_line(text);
        if (line && !of_code && query_selects(&result->query, COLUMN_TENSOR_VALUE))
            ok = write_value(text, name, error);
    }
    buf_free(&scratch);
    free(row_counts);
    return ok;
}
