/* The advisor's findings as text, Markdown and JSON. */
#include <inttypes.h>

#include "base/text.h"
#include "report/report.h"
#include "syntax/json_writer.h"

enum { MARGIN = 10, LEAST_ROOM = 20, LONGEST_ROW = 100 };

static const char *const severity_names[] = {"info", "moderate", "high"};

static const char *const limit_names[LIMIT_COUNT] = {"host",   "input",         "compute",
                                                     "memory", "communication", "rank"};

static void put_json(const struct advice *advice, FILE *out)
{
    struct json_writer w = {out, .spaced = true};
    json_open(&w, NULL, '{');
    json_put_text(&w, "verdict", advice->verdict);
    json_put_text(&w, "limit", advice->verdict ? limit_names[advice->limit] : NULL);
    w.line_break = "\n";
    json_open(&w, "findings", '[');
    vec_each(f, &advice->findings) {
        json_open_line(&w, "\n");
        json_put_text(&w, "checker", f->checker);
        json_put_text(&w, "severity", severity_names[f->severity]);
        json_put_text(&w, "message", f->message);
        json_put_literal(&w, "micros_at_stake", units_plain(UNIT_TIME, f->stake).text);
        json_put_text(&w, "view", f->row ? view_names[f->view] : NULL);
        json_put_text(&w, "row", f->row);
        if (f->step != STEP_MEAN || f->target == TARGET_STEP)
            json_put_integer(&w, "step", f->step);
        else
            json_put_literal(&w, "step", "null");
        json_close(&w, "}");
    }
    json_close(&w, "]");
    w.line_break = "\n";
    json_open(&w, "skipped", '[');
    vec_each(s, &advice->skipped) {
        json_open_line(&w, "\n");
        json_put_text(&w, "checker", s->checker);
        json_put_text(&w, "message", s->message);
        json_close(&w, "}");
    }
    json_finish(&w, "]}\n");
}

/* Appends where to look, with a row's name in at most `room` cells. */
static void describe_target(const struct finding *f, int room, struct buf *out)
{
    if (f->step != STEP_MEAN || f->target == TARGET_STEP)
        buf_printf(out, "step %" PRId64, f->step);
    if (f->row) {
        buf_printf(out, "%s%s view, ", out->n ? ", " : "", view_names[f->view]);
        text_fit(out, f->row, MAX(room - (int)out->n, LEAST_ROOM), "...");
    } else if (f->target == TARGET_MOMENT) {
        buf_join(out, ", ", "the explorer's timeline");
    }
}

static void put_wrapped(FILE *out, const char *lead, const char *text, int width)
{
    for (int margin = (int)strlen(lead); *text; lead = "") {
        size_t length = width ? text_wrap(text, MAX(width - margin, LEAST_ROOM)) : strlen(text);
        fprintf(out, "%*s%.*s\n", margin, lead, (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

static void put_finding(const struct finding *f, int width, FILE *out)
{
    static const char margin[MARGIN + 1] = "          ", see[] = "          See: ";
    fprintf(out, "%*s  %-9s %s\n", MARGIN - 2, f->stake > 0 ? units_time(f->stake).text : "-",
            severity_names[f->severity], f->checker);
    put_wrapped(out, margin, f->message, width);
    struct buf target = {0};
    describe_target(f, width ? width - (int)strlen(see) : LONGEST_ROW, &target);
    put_wrapped(out, see, buf_text(&target), width);
    buf_free(&target);
}

static void put_markdown_row(const struct finding *f, FILE *out)
{
    struct buf target = {0};
    describe_target(f, LONGEST_ROW, &target);
    const char *cells[] = {severity_names[f->severity], f->checker, f->message, buf_text(&target)};
    fprintf(out, "| %s", f->stake > 0 ? units_time(f->stake).text : "");
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        fputs(" | ", out);
        report_markdown(out, cells[i]);
    }
    fputs(" |\n", out);
    buf_free(&target);
}

static void put_findings(const struct advice *advice, bool markdown, int width, FILE *out)
{
    char *heading = advice_heading(advice);
    if (markdown)
        report_markdown(out, heading);
    else
        put_wrapped(out, "", heading, width);
    fputs(markdown ? "\n" : "", out);
    free(heading);
    if (!advice->findings.n)
        return;
    fputc('\n', out);
    fputs(markdown ? "| at stake | severity | checker | finding | see |\n"
                     "| ---: | --- | --- | --- | --- |\n"
                   : "at stake  severity  checker\n",
          out);
    vec_each(finding, &advice->findings) {
        fputs(markdown || finding == advice->findings.v ? "" : "\n", out);
        if (markdown)
            put_markdown_row(finding, out);
        else
            put_finding(finding, width, out);
    }
}

static void put_reasons(const struct advice *advice, bool markdown, int width, FILE *out)
{
    vec_each(skipped, &advice->skipped) {
        struct buf text = {0};
        advice_describe_skipped(advice, skipped, &text);
        if (markdown && text.n) {
            fputs("- ", out);
            report_markdown(out, buf_text(&text));
            fputc('\n', out);
        } else {
            put_wrapped(out, "- ", buf_text(&text), width);
        }
        buf_free(&text);
    }
}

/* One line, unless the list is asked for. Markdown folds the list under that line. */
static void put_skipped(const struct advice *advice, bool markdown, int width, bool lists,
                        FILE *out)
{
    char *line = advice_skipped_line(advice);
    if (!line)
        return;
    fputc('\n', out);
    if (markdown) {
        fprintf(out, "<details%s><summary>%s</summary>\n\n", lists ? " open" : "", line);
        put_reasons(advice, markdown, width, out);
        fputs("\n</details>\n", out);
    } else if (lists) {
        fputs("Not checked:\n", out);
        put_reasons(advice, markdown, width, out);
    } else {
        char *text = xasprintf("%s --not_checked says what to record.", line);
        put_wrapped(out, "", text, width);
        free(text);
    }
    free(line);
}

bool write_advice(const struct advice *advice, enum output_format format, int width,
                  bool lists_skipped, FILE *out, struct error *error)
{
    if (format == OUTPUT_JSON) {
        put_json(advice, out);
        return true;
    }
    if (format != OUTPUT_MARKDOWN && format > OUTPUT_TABLE)
        return error_usage(error, "advice is written as table, markdown or json");
    put_findings(advice, format == OUTPUT_MARKDOWN, width, out);
    put_skipped(advice, format == OUTPUT_MARKDOWN, width, lists_skipped, out);
    return true;
}
