/* Rows for people: an aligned table, and Markdown. */
#include <math.h>

#include "base/text.h"
#include "report/cells.h"

enum { DEEPEST_INDENT = 40, LEAST_NAME_WIDTH = 36, NARROWEST_TEXT = 12, WIDEST_TEXT = 40, GAP = 2 };

struct table {
    const struct report *report;
    struct cell cells[MOST_CELLS];
    int widths[MOST_CELLS], count, name_width;
    id_vec lines;
    struct buf text, scratch;
    struct buf dropped; /* the headings of the columns that did not fit */
};

struct candidate {
    uint32_t line;
    double weight;
};

/* How much a line matters, by what the rows are sorted by. */
static double importance(const struct result *result, uint32_t line)
{
    int order = query_order(&result->query);
    if (order < METRIC_COUNT)
        return fabs(result_value(result, SIDE_MAIN, order, result_figure(result),
                                 result->lines.v[line].row));
    return fabs(result->sides > 1 ? report_growth(result, line)
                                  : report_weight(result, SIDE_MAIN, line));
}

static int by_number(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Keeps the `room` weightiest candidates, in order, and returns how many there are now. */
static size_t add_candidate(struct candidate *best, size_t count, size_t room, struct candidate new)
{
    size_t at = count;
    for (; at && best[at - 1].weight < new.weight; at--)
        best[at] = best[at - 1];
    best[at] = new;
    return MIN(count + 1, room);
}

/* Takes the weightiest lines that there is room for, each with its ancestors. */
static void choose_weightiest(const struct report *report, id_vec *chosen)
{
    const struct line *lines = report->result->lines.v;
    struct candidate *best = xcalloc(report->max_rows + 1, sizeof *best);
    best->line = report->top;
    for (size_t count = 1; count && chosen->n < report->max_rows;) {
        uint32_t line = best->line;
        memmove(best, best + 1, --count * sizeof *best);
        vec_push(chosen, line);
        for (uint32_t child = line + 1; child < lines[line].end; child = lines[child].end)
            count = add_candidate(best, count, report->max_rows,
                                  (struct candidate){child, importance(report->result, child)});
    }
    vec_sort(chosen, by_number);
    free(best);
}

static void table_start(struct table *t, const struct report *report)
{
    const struct query *query = &report->result->query;
    *t = (struct table){.report = report};
    t->count = cells_choose(report->result, t->cells);
    if (report->max_rows && !query->reverse && query_order(query) != ORDER_NAME) {
        choose_weightiest(report, &t->lines);
        return;
    }
    size_t most = report->max_rows ? report->max_rows : SIZE_MAX;
    for (uint32_t line = report->top; line != NO_LINE && t->lines.n < most;
         line = report_next(report, line))
        vec_push(&t->lines, line);
}

static void table_free(struct table *t)
{
    vec_free(&t->lines);
    buf_free(&t->text);
    buf_free(&t->scratch);
    buf_free(&t->dropped);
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

static uint32_t deepest(const struct table *t)
{
    const struct line *lines = t->report->result->lines.v;
    uint32_t depth = 0;
    vec_each(line, &t->lines)
        depth = MAX(depth, lines[*line].depth - lines[t->report->top].depth);
    return depth;
}

/* 0 for a column that holds nothing. */
static int column_width(struct table *t, int cell)
{
    int widest = 0;
    vec_each(line, &t->lines) {
        const char *text = cell_text(t, cell, *line);
        int width = t->text.n ? text_width(text) : 0;
        widest = MAX(widest, width);
    }
    return t->report->width ? MIN(widest, WIDEST_TEXT) : widest;
}

/* Where room is short, columns that are empty or do not fit are left out. */
static void measure(struct table *t)
{
    int room = t->report->width, used = 0, kept = 0;
    for (int i = 0; i < t->count; i++) {
        int filled = column_width(t, i), heading = text_width(t->cells[i].heading);
        int width = MAX(filled, heading), spare = room - used - GAP - LEAST_NAME_WIDTH;
        if (room && t->cells[i].kind == CELL_TEXT)
            width = MIN(width, MAX(spare, NARROWEST_TEXT));
        if (room && !t->cells[i].essential && (!filled || width > spare)) {
            if (filled)
                buf_join(&t->dropped, ", ", t->cells[i].heading);
            continue;
        }
        t->cells[kept] = t->cells[i];
        t->widths[kept++] = width;
        used += width + GAP;
    }
    t->count = kept;
    t->name_width = room ? MAX(room - used, LEAST_NAME_WIDTH / 2) : INT32_MAX;
}

static void put_spaces(struct buf *row, int count)
{
    vec_reserve(row, row->n + count + 1);
    memset(row->v + row->n, ' ', count);
    row->n += count;
}

static void put_cell(struct table *t, int cell, const char *text, struct buf *row)
{
    int padding = MAX(t->widths[cell] - text_width(text), 0);
    bool left = t->cells[cell].kind == CELL_TEXT;
    put_spaces(row, left ? 0 : padding);
    text_fit(row, text, t->widths[cell], "...");
    put_spaces(row, (left ? padding : 0) + GAP);
}

static void put_title(const struct result *result, struct buf *out)
{
    const struct profile *p = result->slices[SIDE_MAIN].profile;
    buf_printf(out, "%s: %s view, ", profile_text(p, p->title), view_names[result->query.view]);
    report_describe(result, ", ", out);
}

static void put_omissions(struct table *t, FILE *out)
{
    const struct report *report = t->report;
    size_t rows = report->result->lines.v[report->top].end - report->top - t->lines.n;
    t->text.n = 0;
    if (report->max_rows && rows)
        buf_printf(&t->text, "%s more row%s", units_grouped((int64_t)rows).text,
                   rows > 1 ? "s" : "");
    if (t->dropped.n)
        buf_join(&t->text, "; ", "no room for ");
    buf_puts(&t->text, buf_text(&t->dropped));
    if (t->text.n && report->more)
        buf_printf(&t->text, " (%s)", report->more);
    t->scratch.n = 0;
    if (t->text.n)
        buf_printf(&t->scratch, "... %s", buf_text(&t->text));
    report_wrapped(out, buf_text(&t->scratch), report->width, 0);
}

bool write_table(const struct report *report, FILE *out, struct error *error)
{
    (void)error;
    struct table t;
    struct buf row = {0};
    table_start(&t, report);
    measure(&t);
    const char *indent = deepest(&t) > (uint32_t)t.name_width / 6 ? " " : "  ";
    put_title(report->result, &row);
    report_wrapped(out, buf_text(&row), report->width, 0);
    row.n = 0;
    for (int i = 0; i < t.count; i++)
        put_cell(&t, i, t.cells[i].heading, &row);
    fprintf(out, "%sname\n", buf_text(&row));
    vec_each(line, &t.lines) {
        row.n = 0;
        for (int i = 0; i < t.count; i++)
            put_cell(&t, i, cell_text(&t, i, *line), &row);
        size_t start = row.n;
        put_indent(&t, *line, indent, MIN(DEEPEST_INDENT, t.name_width / 3), &row);
        report_fit_name(&row, report_title(report, *line, "x", &t.scratch),
                        t.name_width - (int)(row.n - start), "...");
        fprintf(out, "%s\n", buf_text(&row));
    }
    put_omissions(&t, out);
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
        report_markdown(out, report_title(report, *line, "x", &t.scratch));
        for (int i = 0; i < t.count; i++)
            put_markdown_cell(out, cell_text(&t, i, *line));
    }
    fputs(" |\n", out);
    table_free(&t);
    return true;
}
