/* The rows of the op view in tfprof's text. */
#include <inttypes.h>

#include "base/map.h"
#include "query/columns.h"
#include "query/filter.h"
#include "report/tfprof/notation.h"
#include "report/tfprof/rows.h"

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

static void add_metric(const struct op_list *list, enum metric metric, uint32_t row)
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
    rows_cell(list->text, "%30s", cell);
}

static void add_occurrence(struct text_report *text, uint32_t row)
{
    char cell[48];
    snprintf(cell, sizeof cell, "%" PRId64 "|%" PRId64,
             notation_figure(text->result, METRIC_RUN_COUNT, FIGURE_OWN, row),
             notation_figure(text->result, METRIC_OCCURRENCE, FIGURE_OWN, row));
    rows_cell(text, "%10s", cell);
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
    struct map known = {0};
    vec_each(id, sites) {
        const struct site *site = &p->sites.v[*id];
        uint32_t *number = map_at(&known, site->inputs);
        *number = *number ? *number : known.entries.n;
        vec_extend(&signatures, known.entries.n);
        struct signature *signature = &signatures.v[*number - 1];
        if (!signature->label)
            signature->label = signature_label(profile_text(p, site->inputs));
        signature->runs = sat_add(signature->runs, list->site_runs[*id]);
        signature->time = sat_add(signature->time, list->site_time[*id]);
        signature->nodes += !(site->flags & SITE_PART);
    }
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
    map_free(&known);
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
            add_metric(list, column, row);
        else if (column != COLUMN_INPUT_SHAPES)
            rows_set_cell(text, column, sites.v, sites.n);
    }
    rows_end_line(text);
    if (list->site_runs)
        write_signatures(list, &sites);
    vec_free(&sites);
}

void write_op_rows(struct text_report *text)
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
