/* Rows for people: an aligned table, and Markdown. */
#include <math.h>

#include "base/text.h"
#include "report/cells.h"
#include "report/writers.h"

enum { DEEPEST_INDENT = 40, LEAST_NAME_WIDTH = 36, WIDEST_TEXT = 40, GAP = 2 };

struct table {
    const struct report *report;
    struct cell cells[MOST_CELLS];
    int widths[MOST_CELLS], count, name_width;
    id_vec lines;
    struct buf text, scratch;
};

static double importance(const struct result *result, uint32_t line)
{
    return fabs(result->sides > 1 ? report_growth(result, line)
                                  : report_weight(result, SIDE_MAIN, line));
}

static int by_number(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Takes the weightiest lines that there is room for, each with its ancestors. */
static void choose_weightiest(const struct report *report, id_vec *chosen)
{
    const struct result *result = report->result;
    const struct line *lines = result->lines.v;
    id_vec candidates = {0};
    vec_push(&candidates, report->top);
    while (candidates.n && chosen->n < report->max_rows) {
        size_t best = 0;
        for (size_t i = 1; i < candidates.n; i++)
            if (importance(result, candidates.v[i]) > importance(result, candidates.v[best]))
                best = i;
        uint32_t line = candidates.v[best];
        memmove(candidates.v + best, candidates.v + best + 1,
                (--candidates.n - best) * sizeof line);
        vec_push(chosen, line);
        for (uint32_t child = line + 1; child < lines[line].end; child = lines[child].end)
            vec_push(&candidates, child);
    }
    vec_sort(chosen, by_number);
    vec_free(&candidates);
}

static void table_start(struct table *t, const struct report *report)
{
    *t = (struct table){.report = report};
    t->count = cells_choose(report->result, t->cells);
    if (report->max_rows)
        choose_weightiest(report, &t->lines);
    else
        for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line))
            vec_push(&t->lines, line);
}

static void table_free(struct table *t)
{
    vec_free(&t->lines);
    buf_free(&t->text);
    buf_free(&t->scratch);
}

static const char *cell_text(struct table *t, int cell, uint32_t line)
{
    t->text.n = 0;
    cell_format(t->report, &t->cells[cell], line, &t->text);
    return t->text.n ? buf_text(&t->text) : "-";
}

/* A row deeper than the indent can show gets its depth as a number. */
static void put_indent(const struct table *t, uint32_t line, const char *unit, int most,
                       struct buf *out)
{
    const struct line *lines = t->report->result->lines.v;
    uint32_t depth = lines[line].depth - lines[t->report->top].depth;
    for (int i = 0; i < (int)MIN(depth, (uint32_t)most); i++)
        buf_puts(out, unit);
    if (depth > (uint32_t)most)
        buf_printf(out, "(%u) ", depth);
    if (t->report->result->tree->marks[lines[line].row] & MARK_REFERENCE)
        buf_puts(out, "(see) ");
}

static void measure(struct table *t)
{
    int room = t->report->width, used = 0;
    for (int i = 0; i < t->count; i++) {
        t->widths[i] = text_width(t->cells[i].heading);
        vec_each(line, &t->lines) {
            int width = text_width(cell_text(t, i, *line));
            t->widths[i] = MAX(t->widths[i], room ? MIN(width, WIDEST_TEXT) : width);
        }
        if (room && !t->cells[i].essential && used + t->widths[i] + GAP + LEAST_NAME_WIDTH > room)
            t->count = i;
        else
            used += t->widths[i] + GAP;
    }
    t->name_width = room ? MAX(room - used, LEAST_NAME_WIDTH / 2) : INT32_MAX;
}

static void put_cell(struct table *t, int cell, const char *text, struct buf *row)
{
    int padding = MAX(t->widths[cell] - text_width(text), 0);
    bool left = t->cells[cell].kind == CELL_TEXT;
    buf_printf(row, "%*s", left ? 0 : padding, "");
    text_fit(row, text, t->widths[cell], "...");
    buf_printf(row, "%*s", (left ? padding : 0) + GAP, "");
}

static void put_title(const struct result *result, struct buf *out)
{
    const struct profile *p = result->slices[SIDE_MAIN].profile;
    buf_printf(out, "%s: %s view, ", profile_text(p, p->title), view_names[result->query.view]);
    report_describe(result, ", ", out);
}

bool write_table(const struct report *report, FILE *out, struct error *error)
{
    (void)error;
    struct table t;
    struct buf row = {0};
    table_start(&t, report);
    measure(&t);
    put_title(report->result, &row);
    buf_putc(&row, '\n');
    for (int i = 0; i < t.count; i++)
        put_cell(&t, i, t.cells[i].heading, &row);
    fprintf(out, "%sname\n", buf_text(&row));
    vec_each(line, &t.lines) {
        row.n = 0;
        for (int i = 0; i < t.count; i++)
            put_cell(&t, i, cell_text(&t, i, *line), &row);
        size_t start = row.n;
        put_indent(&t, *line, "  ", MIN(DEEPEST_INDENT, t.name_width / 6), &row);
        text_fit(&row, report_label(report, *line, &t.scratch), t.name_width - (int)(row.n - start),
                 "...");
        fprintf(out, "%s\n", buf_text(&row));
    }
    size_t left_out = report->result->lines.v[report->top].end - report->top - t.lines.n;
    if (report->max_rows && left_out)
        fprintf(out, "... and %s smaller rows\n", units_grouped((int64_t)left_out).text);
    buf_free(&row);
    table_free(&t);
    return true;
}

void report_markdown(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|~&#!$", *text))
            fputc('\\', out);
        fputc(*text, out);
    }
}

static void put_markdown_cell(FILE *out, const char *text)
{
    fputs(" | ", out);
    report_markdown(out, text);
}

bool write_markdown(const struct report *report, FILE *out, struct error *error)
{
    (void)error;
    struct table t;
    table_start(&t, report);
    put_title(report->result, &t.text);
    report_markdown(out, buf_text(&t.text));
    fputs("\n\n| name", out);
    for (int i = 0; i < t.count; i++)
        put_markdown_cell(out, t.cells[i].heading);
    fputs(" |\n| :--", out);
    for (int i = 0; i < t.count; i++)
        fputs(t.cells[i].kind == CELL_TEXT ? " | :--" : " | --:", out);
    vec_each(line, &t.lines) {
        t.text.n = 0;
        put_indent(&t, *line, "&nbsp;&nbsp;", DEEPEST_INDENT, &t.text);
        fprintf(out, " |\n| %s", buf_text(&t.text));
        report_markdown(out, report_label(report, *line, &t.scratch));
        for (int i = 0; i < t.count; i++)
            put_markdown_cell(out, cell_text(&t, i, *line));
    }
    fputs(" |\n", out);
    table_free(&t);
    return true;
}
