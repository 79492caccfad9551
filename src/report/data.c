/* Rows for programs: CSV, and the same keys as a JSON tree. */
#include "report/cells.h"
#include "syntax/json_writer.h"

enum form { FORM_MAIN, FORM_BASE, FORM_DELTA };
enum { KEY_NAME = COLUMN_COUNT, KEY_DEPTH, KEY_STATUS, KEY_REFERENCE, KEY_REPEATS, KEY_PORTION };

struct key {
    int column;
    enum form form;
    enum figure figure;
    char name[128];
    size_t portion;
};

typedef VEC(struct key) key_vec;

static void add_key(key_vec *keys, int column, enum form form, enum figure figure, const char *name)
{
    static const char *const prefixes[] = {"", "base_", "delta_"};
    struct key key = {column, form, figure, .name = ""};
    snprintf(key.name, sizeof key.name, "%s%s%s", prefixes[form],
             figure == FIGURE_TOTAL ? "total_" : "", name);
    vec_push(keys, key);
}

static void add_column(key_vec *keys, int column, bool compares, bool *added)
{
    if (added[column])
        return;
    added[column] = true;
    bool is_metric = column < METRIC_COUNT;
    for (int form = FORM_MAIN; form <= (is_metric && compares ? FORM_DELTA : FORM_MAIN); form++)
        for (int figure = FIGURE_OWN; figure <= (is_metric ? FIGURE_TOTAL : FIGURE_OWN); figure++)
            add_key(keys, column, form, figure, columns[column].name);
}

static key_vec choose_keys(const struct result *result)
{
    key_vec keys = {0};
    bool added[COLUMN_COUNT] = {0}, compares = result->sides > 1;
    add_key(&keys, KEY_NAME, FORM_MAIN, FIGURE_OWN, "name");
    add_key(&keys, KEY_DEPTH, FORM_MAIN, FIGURE_OWN, "depth");
    for (int i = 0; i < result->query.select.count; i++) {
        int column = result->query.select.columns[i];
        add_column(&keys, column, compares, added);
        if (column == METRIC_MICROS) {
            add_column(&keys, METRIC_ACCELERATOR_MICROS, compares, added);
            add_column(&keys, METRIC_CPU_MICROS, compares, added);
        }
    }
    if (compares)
        add_key(&keys, KEY_STATUS, FORM_MAIN, FIGURE_OWN, "status");
    if (result->tree->key.references)
        add_key(&keys, KEY_REFERENCE, FORM_MAIN, FIGURE_OWN, "reference");
    if (result->tree->repeats)
        add_key(&keys, KEY_REPEATS, FORM_MAIN, FIGURE_OWN, "repeats");
    vec_each(portion, &result->portions) {
        char *name = xasprintf("%s@%s", columns[query_metric(&result->query)].name, portion->name);
        for (int figure = FIGURE_OWN; figure <= FIGURE_TOTAL; figure++) {
            add_key(&keys, KEY_PORTION, compares ? FORM_DELTA : FORM_MAIN, figure, name);
            vec_last(&keys).portion = portion - result->portions.v;
        }
        free(name);
    }
    return keys;
}

static bool is_text(const struct key *key)
{
    return key->column >= METRIC_COUNT && key->column != KEY_DEPTH && key->column < KEY_REFERENCE;
}

/* A whole figure keeps every digit, which a double would not beyond 2^53. */
static bool whole_figure(const struct result *result, const struct key *key, enum side side,
                         uint32_t row, int64_t *whole)
{
    int64_t sum = result_sum(result, side, key->column, key->figure, row);
    int64_t divisor = slice_divisor(&result->slices[side]) * column_plain_unit(key->column);
    *whole = sum / divisor;
    return !columns[key->column].scale && sum % divisor == 0;
}

static void put_figure(const struct result *result, const struct key *key, uint32_t row,
                       struct buf *out)
{
    enum side side = key->form == FORM_BASE ? SIDE_BASE : SIDE_MAIN;
    bool is_change = key->form == FORM_DELTA;
    int64_t whole, base = 0;
    if (whole_figure(result, key, side, row, &whole) &&
        (!is_change || whole_figure(result, key, SIDE_BASE, row, &base))) {
        buf_put_integer(out, sat_sub(whole, base));
        return;
    }
    double value = is_change ? result_change(result, key->column, key->figure, row)
                             : result_value(result, side, key->column, key->figure, row);
    buf_puts(out, units_plain(columns[key->column].unit, value).text);
}

static const char *value_of(const struct report *report, const struct key *key, uint32_t line,
                            struct buf *scratch)
{
    const struct result *result = report->result;
    const struct line *lines = result->lines.v;
    uint32_t row = lines[line].row;
    scratch->n = 0;
    if (key->column == KEY_NAME)
        return tree_name(result->tree, row, scratch);
    if (key->column == KEY_STATUS)
        return result_status(result, row);
    if (key->column == KEY_REFERENCE)
        return result->tree->marks[row] & MARK_REFERENCE ? "1" : "0";
    if (key->column == KEY_DEPTH) {
        buf_put_integer(scratch, lines[line].depth - lines[report->top].depth);
    } else if (key->column == KEY_REPEATS) {
        buf_put_integer(scratch, result->tree->repeats[row]);
    } else if (key->column == KEY_PORTION) {
        buf_puts(scratch, units_plain(columns[query_metric(&result->query)].unit,
                                      result_portion(result, key->portion, key->figure, row))
                              .text);
    } else if (key->column >= METRIC_COUNT) {
        report_text(result, key->column, row, scratch);
    } else {
        put_figure(result, key, row, scratch);
    }
    return buf_text(scratch);
}

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
void report_csv_text(FILE *out, const char *text)
{
    const char *start = text + strspn(text, " ");
    bool quoted = strpbrk(text, "\",;"), formula = *start && strchr("=+-@", *start);
    fputs(quoted ? "\"" : "", out);
    fputs(formula ? "'" : "", out);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1)
        fprintf(out, "%.*s\"\"", (int)(quote - text), text);
    fputs(text, out);
    fputs(quoted ? "\"" : "", out);
}

bool write_csv(const struct report *report, FILE *out, struct error *error)
{
    (void)error;
    key_vec keys = choose_keys(report->result);
    struct buf scratch = {0};
    vec_each(key, &keys) {
        report_csv_text(out, key->name);
        fputc(key == &vec_last(&keys) ? '\n' : ',', out);
    }
    for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line)) {
        vec_each(key, &keys) {
            const char *value = value_of(report, key, line, &scratch);
            if (is_text(key))
                report_csv_text(out, value);
            else
                fputs(value, out);
            fputc(key == &vec_last(&keys) ? '\n' : ',', out);
        }
    }
    buf_free(&scratch);
    vec_free(&keys);
    return true;
}

static void put_moment(struct json_writer *w, const char *key, const struct slice *slice)
{
    if (!slice->pool)
        return;
    const struct profile *p = slice->profile;
    char *name = memory_device_name(p, slice->pool);
    json_open(w, key, '{');
    json_put_text(w, "device", name);
    json_put_integer(w, "rank", p->ranks.v[p->devices.v[slice->pool->device].rank].number);
    json_put_integer(w, "event", slice->moment);
    json_put_integer(w, "level", gauge_level(gauge_of(p, slice->pool), slice->moment));
    json_close(w, "}");
    free(name);
}

bool write_json(const struct report *report, FILE *out, struct error *error)
{
    (void)error;
    const struct line *lines = report->result->lines.v;
    key_vec keys = choose_keys(report->result);
    struct buf scratch = {0};
    struct json_writer w = {out, .spaced = true};
    json_open(&w, NULL, '{');
    json_put_text(&w, "view", view_names[report->result->query.view]);
    put_moment(&w, "memory", &report->result->slices[SIDE_MAIN]);
    put_moment(&w, "base_memory", &report->result->slices[SIDE_BASE]);
    json_key(&w, "root");
    for (uint32_t line = report->top, next; line != NO_LINE; line = next) {
        json_open_line(&w, "\n");
        vec_each(key, &keys)
            (is_text(key) ? json_put_text
                          : json_put_literal)(&w, key->name, value_of(report, key, line, &scratch));
        json_open(&w, "children", '[');
        next = report_next(report, line);
        uint32_t next_depth = lines[next == NO_LINE ? report->top : next].depth;
        for (uint32_t depth = next_depth; depth <= lines[line].depth; depth++)
            json_close(&w, "]}");
    }
    json_finish(&w, "}\n");
    buf_free(&scratch);
    vec_free(&keys);
    return true;
}
