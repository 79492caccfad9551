#include "report/sheet.h"

#include <math.h>

#include "base/text.h"
#include "report/cells.h"
#include "syntax/json_writer.h"

enum { GAP = 2, NARROWEST_TEXT = 12 };

void sheet_column(struct sheet *sheet, const char *key, const char *heading, enum sheet_type type)
{
    vec_push(&sheet->columns, (struct sheet_column){key, heading, type});
}

void sheet_number(struct sheet *sheet, double number)
{
    vec_push(&sheet->cells, (struct sheet_cell){number, NULL});
}

void sheet_text(struct sheet *sheet, const char *text)
{
    vec_push(&sheet->cells, (struct sheet_cell){NAN, xstrdup(text)});
}

void sheet_free(struct sheet *sheet)
{
    vec_each(cell, &sheet->cells)
        free(cell->text);
    vec_free(&sheet->cells);
    vec_free(&sheet->columns);
    buf_free(&sheet->title);
}

static size_t row_count(const struct sheet *sheet)
{
    return sheet->columns.n ? sheet->cells.n / sheet->columns.n : 0;
}

/* Row 0 is the headings or the keys. NULL if the cell is absent. */
static const char *text_at(const struct sheet *sheet, size_t row, const struct sheet_column *column,
                           bool for_people, struct number_text *scratch)
{
    if (!row)
        return for_people ? column->heading : column->key;
    struct sheet_cell cell =
        sheet->cells.v[(row - 1) * sheet->columns.n + (column - sheet->columns.v)];
    if (cell.text || !isfinite(cell.number))
        return cell.text;
    if (column->type == SHEET_ID)
        snprintf(scratch->text, sizeof scratch->text, "%.0f", cell.number);
    else if (for_people && cell.number == 0)
        return NULL;
    else
        *scratch = (for_people ? units_format : units_plain)((enum unit)column->type, cell.number);
    return scratch->text;
}

/* Where room is short, the widest column of text gives way. */
static int *measure(const struct sheet *sheet, int room)
{
    int *widths = xcalloc(sheet->columns.n, sizeof *widths), used = -GAP, *widest = NULL;
    struct number_text scratch;
    vec_each(column, &sheet->columns) {
        int *width = &widths[column - sheet->columns.v];
        for (size_t row = 0; column->heading && row <= row_count(sheet); row++) {
            const char *text = text_at(sheet, row, column, true, &scratch);
            int cells = text ? text_width(text) : 1;
            *width = MAX(*width, cells);
        }
        used += column->heading ? *width + GAP : 0;
        widest = column->type == SHEET_TEXT && (!widest || *width > *widest) ? width : widest;
    }
    if (room && widest && used > room)
        *widest = MAX(*widest - (used - room), MIN(*widest, NARROWEST_TEXT));
    return widths;
}

static void put_table(const struct sheet *sheet, int room, FILE *out)
{
    int *widths = measure(sheet, room);
    struct buf line = {0}, fitted = {0};
    struct number_text scratch;
    for (size_t row = 0; row <= row_count(sheet); row++, line.n = 0) {
        vec_each(column, &sheet->columns) {
            const char *text = text_at(sheet, row, column, true, &scratch);
            int width = widths[column - sheet->columns.v];
            if (!column->heading)
                continue;
            fitted.n = 0;
            report_fit_name(&fitted, text ? text : "-", width, "...");
            int padding = MAX(width - text_width(buf_text(&fitted)), 0);
            int before = column->type == SHEET_TEXT ? 0 : padding;
            buf_printf(&line, "%*s%s%*s", before, "", buf_text(&fitted), padding - before + GAP,
                       "");
        }
        while (line.n && vec_last(&line) == ' ')
            line.n--;
        fprintf(out, "%s\n", buf_text(&line));
    }
    buf_free(&line);
    buf_free(&fitted);
    free(widths);
}

static void put_markdown(const struct sheet *sheet, FILE *out)
{
    struct number_text scratch;
    for (size_t row = 0; row <= row_count(sheet); row++) {
        vec_each(column, &sheet->columns) {
            const char *text = text_at(sheet, row, column, true, &scratch);
            if (!column->heading)
                continue;
            fputs("| ", out);
            report_markdown(out, text ? text : "-");
            fputc(' ', out);
        }
        fputs(row ? "" : "|\n", out);
        vec_each(column, &sheet->columns)
            if (!row && column->heading)
                fputs(column->type == SHEET_TEXT ? "| :-- " : "| --: ", out);
        fputs("|\n", out);
    }
}

static void put_csv(const struct sheet *sheet, FILE *out)
{
    struct number_text scratch;
    for (size_t row = 0; row <= row_count(sheet); row++) {
        const char *separator = "";
        vec_each(column, &sheet->columns) {
            const char *text = text_at(sheet, row, column, false, &scratch);
            if (!column->key)
                continue;
            fputs(separator, out);
            separator = ",";
            if (text && column->type == SHEET_TEXT)
                report_csv_text(out, text);
            else if (text)
                fputs(text, out);
        }
        fputc('\n', out);
    }
}

static void put_json(const struct sheet *sheet, FILE *out)
{
    struct json_writer w = {out, .spaced = true};
    struct number_text scratch;
    json_open(&w, NULL, '{');
    json_open(&w, sheet->name, '[');
    for (size_t row = 1; row <= row_count(sheet); row++) {
        json_open_line(&w, "\n");
        vec_each(column, &sheet->columns) {
            const char *text = text_at(sheet, row, column, false, &scratch);
            if (column->key)
                (column->type == SHEET_TEXT || !text ? json_put_text
                                                     : json_put_literal)(&w, column->key, text);
        }
        json_close(&w, "}");
    }
    json_finish(&w, "]}\n");
}

bool sheet_put(const struct sheet *sheet, enum output_format format, int width, FILE *out,
               struct error *error)
{
    char *title = xstrndup(sheet->title.n ? sheet->title.v : "", sheet->title.n);
    if (format == OUTPUT_MARKDOWN) {
        report_markdown(out, title);
        fputs(*title ? "\n\n" : "", out);
        put_markdown(sheet, out);
    } else if (format == OUTPUT_CSV) {
        put_csv(sheet, out);
    } else if (format == OUTPUT_JSON) {
        put_json(sheet, out);
    } else if (format <= OUTPUT_TABLE && format != OUTPUT_NONE) {
        report_wrapped(out, title, width, 0);
        put_table(sheet, width, out);
    }
    free(title);
    return format <= OUTPUT_TABLE || BIT(format) & SHEET_FORMATS ||
           error_usage(error, "%s can be written as table, markdown, csv or json", sheet->name);
}
