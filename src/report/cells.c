#include "report/cells.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "load/formats/tf/checkpoint.h"
#include "query/options.h"
#include "query/pattern.h"

enum { LONGEST_SIDE_NAME = 14 };

const struct cell_help cell_helps[] = {
    {"total", "The row with all that is below it"},
    {"self", "The row alone, without what is below it"},
    {"%", "Share of the top row; in a comparison, the change as a share of the base"},
    {"change", "This side less the base; ~ marks a change within the noise between steps"},
    {0},
};

void cell_explain(const struct cell *cell, struct buf *out)
{
    const struct cell_help *help = cell_helps;
    while (help->heading && strcmp(help->heading, cell->heading) != 0)
        help++;
    buf_printf(out, "%s: ", cell->heading);
    if (help->heading && cell->kind != CELL_VALUE)
        buf_puts(out, help->text);
    else
        buf_printf(out, "%s%s%s", columns[cell->column].help, help->heading ? ". " : "",
                   help->heading ? help->text : "");
}

static struct cell make_cell(enum cell_kind kind, int column, enum figure figure,
                             const char *heading)
{
    struct cell cell = {kind, column, figure, SIDE_MAIN, .heading = ""};
    snprintf(cell.heading, sizeof cell.heading, "%s", heading);
    return cell;
}

/* Two files' names often share a long ending, which then says nothing. */
static void shorten_side_name(struct buf *name, const char *other)
{
    const char *text = buf_text(name);
    for (const char *dot = text; (dot = strchr(dot + (*dot != '\0'), '.'));) {
        if (text_ends(other, dot)) {
            name->n = dot - text;
            return;
        }
    }
}

static struct cell side_cell(const struct result *result, enum side side)
{
    struct buf name = {0}, other = {0}, fitted = {0};
    result_side_name(result, side, &name);
    result_side_name(result, !side, &other);
    shorten_side_name(&name, buf_text(&other));
    text_fit(&fitted, buf_text(&name), LONGEST_SIDE_NAME, "..");
    struct cell cell = make_cell(CELL_VALUE, query_metric(&result->query), result_figure(result),
                                 buf_text(&fitted));
    cell.side = side;
    buf_free(&name);
    buf_free(&other);
    buf_free(&fitted);
    return cell;
}

bool report_is_signed(const struct result *result)
{
    return query_metric(&result->query) == METRIC_RESIDUAL_BYTES &&
           !result->slices[SIDE_MAIN].profile->conventions.flat_ops;
}

static int first_metric_cells(const struct result *result, struct cell *cells)
{
    static const char *const figure_names[] = {"self", "total"};
    enum metric metric = query_metric(&result->query);
    enum figure figure = result_figure(result);
    int count = 0;
    if (result->sides > 1) {
        cells[count++] = side_cell(result, SIDE_BASE);
        cells[count++] = side_cell(result, SIDE_MAIN);
        if (!strcmp(cells[0].heading, cells[1].heading)) { /* long names that differ in the cut */
            snprintf(cells[result->query.swap].heading, sizeof cells->heading, "old");
            snprintf(cells[!result->query.swap].heading, sizeof cells->heading, "new");
        }
        cells[count++] = make_cell(CELL_CHANGE, metric, figure, "change");
        cells[count++] = make_cell(CELL_CHANGE_SHARE, metric, figure, "%");
    } else {
        cells[count++] = make_cell(CELL_VALUE, metric, figure,
                                   metric == METRIC_MICROS && !result->tree->key.grouping
                                       ? figure_names[figure && !result->tree->key.invert]
                                       : columns[metric].heading);
        if (!columns[metric].scale && !report_is_signed(result))
            cells[count++] = make_cell(CELL_SHARE, metric, figure, "%");
    }
    for (int i = 0; i < count; i++)
        cells[i].essential = true;
    /* Where no op runs inside another, the op view's two figures are the same. */
    bool flat = figure == FIGURE_OWN && result->slices[SIDE_MAIN].profile->conventions.flat_ops;
    vec_each(portion, &result->portions) {
        struct buf heading = {0};
        text_fit(&heading, portion->name, LONGEST_SIDE_NAME, "..");
        cells[count] = make_cell(CELL_PORTION, metric, figure, buf_text(&heading));
        cells[count++].portion = portion - result->portions.v;
        buf_free(&heading);
    }
    if (result->sides == 1 && !flat && !result->tree->key.grouping && !result->tree->key.invert)
        cells[count++] = make_cell(CELL_VALUE, metric, !figure, figure_names[!figure]);
    return count;
}

int cells_choose(const struct result *result, struct cell cells[MOST_CELLS])
{
    const struct query *query = &result->query;
    int first = query_metric(query), count = first_metric_cells(result, cells);
    for (int i = 0; i < query->select.count; i++) {
        int column = query->select.columns[i];
        if (column == first)
            continue;
        enum cell_kind kind = column >= METRIC_COUNT ? CELL_TEXT
                              : result->sides > 1    ? CELL_CHANGE
                                                     : CELL_VALUE;
        cells[count++] = make_cell(kind, column, result_figure(result), columns[column].heading);
    }
    return count;
}

static enum figure figure_of_line(const struct result *result, enum figure figure, uint32_t line)
{
    return !line && result->query.view == VIEW_OP ? FIGURE_TOTAL : figure;
}

double report_weight(const struct result *result, enum side side, uint32_t line)
{
    return result_value(result, side, query_metric(&result->query),
                        figure_of_line(result, result_figure(result), line),
                        result->lines.v[line].row);
}

double report_growth(const struct result *result, uint32_t line)
{
    return report_weight(result, SIDE_MAIN, line) - report_weight(result, SIDE_BASE, line);
}

static void format_change_share(const struct result *result, uint32_t line, struct buf *out)
{
    const char *status = result_status(result, result->lines.v[line].row);
    bool noise = !strcmp(status, "noise");
    double share =
        100 * ratio(report_growth(result, line), fabs(report_weight(result, SIDE_BASE, line)));
    if (*status && !noise)
        buf_puts(out, status);
    else if (share >= 999.5)
        buf_printf(out, "%sx%s", noise ? "~" : "",
                   units_format(UNIT_COUNT, round(1 + share / 100)).text);
    else if (share != 0)
        buf_printf(out, "%s%+.*f%%", noise ? "~" : "", fabs(share) < 9.95, share);
}

void cell_format(const struct report *report, const struct cell *cell, uint32_t line,
                 struct buf *out)
{
    const struct result *result = report->result;
    uint32_t row = result->lines.v[line].row;
    enum figure figure = figure_of_line(result, cell->figure, line);
    enum unit unit = columns[cell->column].unit;
    double value;
    switch (cell->kind) {
    case CELL_VALUE:
        if ((value = result_value(result, cell->side, cell->column, figure, row)) != 0)
            buf_puts(out, units_format(unit, value).text);
        break;
    case CELL_SHARE:
        value = ratio(report_weight(result, SIDE_MAIN, line),
                      report_weight(result, SIDE_MAIN, report->top));
        if (value != 0)
            buf_printf(out, "%.1f", 100 * value);
        break;
    case CELL_CHANGE:
        if ((value = result_change(result, cell->column, figure, row)) != 0)
            buf_puts(out, units_change(unit, value).text);
        break;
    case CELL_CHANGE_SHARE:
        format_change_share(result, line, out);
        break;
    case CELL_PORTION:
        if ((value = result_portion(result, cell->portion, figure, row)) != 0)
            buf_puts(out, (result->sides > 1 ? units_change : units_format)(unit, value).text);
        break;
    case CELL_TEXT:
        report_text(result, cell->column, row, out);
        break;
    }
}

const char *report_label(const struct report *report, uint32_t line, struct buf *scratch)
{
    const struct line *lines = report->result->lines.v;
    uint32_t above = line == report->top ? 0 : lines[lines[line].parent].row;
    return tree_name_below(report->result->tree, above, lines[line].row, scratch);
}

const char *report_title(const struct report *report, uint32_t line, const char *times,
                         struct buf *scratch)
{
    const struct result *result = report->result;
    const struct tree *tree = result->tree;
    uint32_t row = result->lines.v[line].row, parent = result->lines.v[line].parent;
    struct buf path = {0}, title = {0};
    const char *name = report_label(report, line, &path);
    scratch->n = 0;
    size_t program = result->query.view == VIEW_GRAPH && result->query.for_people
                         ? program_of_node(name).size
                         : 0;
    if (program && (tree->program.size ||
                    (line != report->top &&
                     !strncmp(name, tree->label[result->lines.v[parent].row], program + 1))))
        buf_puts(scratch, name + program + 1);
    else if (result->query.for_people &&
             (!(tree->marks[row] & MARK_PASS) || name == tree->label[row]))
        buf_printf(scratch, "%.*s%s", (int)(strlen(name) - strlen(tree->label[row])), name,
                   tree_title(tree, row, &title));
    else
        buf_puts(scratch, name);
    if (!line && tree->program.size && result->query.for_people)
        buf_printf(scratch, ", in %.*s", (int)tree->program.size, tree->program.text);
    if (tree->repeats && tree->repeats[row] > 1)
        buf_printf(scratch, " %s%u", times, tree->repeats[row]);
    buf_free(&path);
    buf_free(&title);
    return buf_text(scratch);
}

/* The bracket that opens a C++ function's parameters, or NULL. */
static const char *parameters_of(const char *name)
{
    if (!text_ends(name, ")"))
        return NULL;
    int depth = 0;
    for (const char *at = name + strlen(name); --at > name;)
        if (!(depth += (*at == ')') - (*at == '(')))
            return at[-1] == ' ' ? NULL : at;
    return NULL;
}

/* Leaves of a kernel's signature what tells kernels apart: its name and template arguments. */
static void put_bare_kernel(struct buf *out, const char *name, const char *end)
{
    static const char anonymous[] = "(anonymous namespace)::";
    size_t word = out->n;
    for (const char *at = name + (text_starts(name, "void ") ? strlen("void ") : 0); at < end;
         at++) {
        if (text_starts(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (text_starts(at, "::") && out->n > word) {
            out->n = word;
            at++;
        } else {
            buf_putc(out, *at);
            word = isalnum((unsigned char)*at) || *at == '_' ? word : out->n;
        }
    }
}

static void put_start(struct buf *out, const char *text, int width)
{
    const char *end = text + strlen(text), *cut = text;
    for (const char *at = text; at < end && (width -= text_char_width(text_decode(&at, end))) >= 0;)
        cut = at;
    buf_add(out, text, cut - text);
}

/* Shortens FILE:LINE:FUNCTION in the file's name, if that is enough. */
static bool fit_frame(struct buf *out, const char *name, int width, const char *ellipsis)
{
    enum { LEAST_OF_FILE = 3 };
    const char *line = name + strcspn(name, ":");
    int room = width - text_width(line) - text_width(ellipsis);
    if (!*line || !isdigit((unsigned char)line[1]) || room < LEAST_OF_FILE)
        return false;
    put_start(out, name, room);
    buf_printf(out, "%s%s", ellipsis, line);
    return true;
}

void report_fit_name(struct buf *out, const char *name, int width, const char *ellipsis)
{
    bool fits = strlen(name) <= (size_t)width || text_width(name) <= width;
    const char *end = fits || !strpbrk(name, "<:") ? NULL : parameters_of(name);
    if (fits) {
        buf_puts(out, name);
    } else if (!end || (!text_starts(name, "void ") && !strstr(name, "::"))) {
        if (!fit_frame(out, name, width, ellipsis))
            text_fit(out, name, width, ellipsis);
    } else {
        struct buf bare = {0};
        put_bare_kernel(&bare, name, end);
        bool cut = text_width(buf_text(&bare)) > width && width > text_width(ellipsis);
        put_start(out, buf_text(&bare), width - (cut ? text_width(ellipsis) : 0));
        buf_puts(out, cut ? ellipsis : "");
        buf_free(&bare);
    }
}

void report_wrapped(FILE *out, const char *text, int width, int indent)
{
    for (int hang = 0; *text; hang = 2) {
        size_t length = width ? text_wrap(text, MAX(width - indent - hang, 1)) : strlen(text);
        fprintf(out, "%*s%.*s\n", indent + hang, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static void put_tensor(const struct result *result, uint32_t row, struct buf *out)
{
    const struct checkpoint *checkpoint = result->slices[SIDE_MAIN].profile->checkpoint;
    struct buf scratch = {0}, value = {0};
    struct error error;
    const char *name = checkpoint ? tree_name(result->tree, row, &scratch) : NULL;
    if (name && checkpoint_has(checkpoint, name)) {
        if (!checkpoint_text(checkpoint, name, &value, &error))
            buf_printf(out, "(%s)", error.text);
        else
            vec_each(c, &value)
                buf_add(out, c, *c != '\n');
    }
    buf_free(&scratch);
    buf_free(&value);
}

void report_text(const struct result *result, enum column column, uint32_t row, struct buf *out)
{
    if (column == COLUMN_TENSOR_VALUE)
        put_tensor(result, row, out);
    else
        result_text(result, column, row, out);
}

static void describe_base(const struct result *result, struct buf *out)
{
    const struct slice *base = &result->slices[SIDE_BASE];
    const struct query *query = &result->query;
    bool other_file = base->profile != result->slices[SIDE_MAIN].profile;
    if (other_file)
        result_side_name(result, SIDE_BASE, out);
    if (other_file && query->base_step == STEP_SAME && query->base_rank == RANK_SAME)
        return;
    buf_puts(out, other_file ? ", " : "");
    if (!other_file && query->base_step == STEP_SAME)
        result_side_name(result, SIDE_BASE, out);
    else
        slice_describe(base, out);
}

static void describe_memory(const struct result *result, const char *separator, struct buf *out)
{
    const struct slice *main = &result->slices[SIDE_MAIN], *base = &result->slices[SIDE_BASE];
    slice_describe_memory(main, out);
    if (base->pool) {
        buf_puts(out, " vs ");
        slice_describe_memory(base, out);
    }
    if (main->pool->is_partial)
        buf_printf(out, "%solder memory not counted", separator);
}

static void describe_steps(const struct result *result, const char *separator, struct buf *out)
{
    const struct slice *slices = result->slices;
    /* A range is of the recording's time, which says nothing of its length in a prediction. */
    bool is_unknown = result->query.what_if[0] && slice_has_range(&slices[SIDE_MAIN]);
    double wall = is_unknown ? 0 : slice_wall(&slices[SIDE_MAIN]);
    if (result->query.what_if[0]) {
        buf_puts(out, "prediction for ");
        text_clean(out, result->query.what_if, strlen(result->query.what_if));
        buf_puts(out, separator);
    }
    slice_describe(&slices[SIDE_MAIN], out);
    if (result->sides > 1) {
        buf_puts(out, " vs ");
        describe_base(result, out);
    } else if (slice_rank_count(&slices[SIDE_MAIN]) > 1) {
        buf_printf(out, "%s%s of %zu ranks", separator,
                   columns[query_metric(&result->query)].is_mean_of_ranks ? "critical: mean"
                                                                          : "sum",
                   slice_rank_count(&slices[SIDE_MAIN]));
    }
    if (wall > 0)
        buf_printf(out, "%s%s wall", separator, units_time(wall).text);
    if (wall > 0 && result->sides > 1)
        buf_printf(out, " (%s)",
                   units_change(UNIT_TIME, wall - slice_wall(&slices[SIDE_BASE])).text);
}

void report_describe(const struct result *result, const char *separator, struct buf *out)
{
    const char *account = result->query.patterns[PATTERN_ACCOUNT];
    bool shows_memory =
        result->slices[SIDE_MAIN].pool && query_selects(&result->query, METRIC_LIVE_BYTES);
    if (result->tree->key.grouping)
        buf_printf(out, "by %s%s", option_word(option_find("group_by"), result->tree->key.grouping),
                   separator);
    if (!shows_memory || result->query.select.count > 1) {
        describe_steps(result, separator, out);
        buf_puts(out, shows_memory ? separator : "");
    }
    if (shows_memory)
        describe_memory(result, separator, out);
    if (!pattern_matches_all(account)) {
        buf_printf(out, "%scounting only ", separator);
        account += *account == PATTERN_ANYWHERE;
        text_clean(out, account, strlen(account));
    }
    if (result->recounted)
        buf_printf(out, "%stotals of shown rows", separator);
}
