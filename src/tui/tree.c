/* The tree widget, which all four views share. Only the lines on screen are ever formatted. */
#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "explore/search.h"
#include "query/options.h"
#include "query/pattern.h"
#include "report/cells.h"
#include "tui/screen.h"

enum { GAP = 2, TEXT_WIDTH = 22, LEAST_NAME = 20, NAME_AFTER_INDENT = 26 };
/* On a wide screen the figures follow the names within these bounds, and the bar gets the rest. */
enum { SNUG_NAME = 44, FARTHEST_FIGURE = 84, WIDEST_BAR = 25 };
enum { LONGEST_CRUMB = 28, MOST_CRUMBS = 32 };
/* A text column goes through its row's sites on every frame. */
enum { MOST_SITES_DESCRIBED = 2000 };

struct layout {
    struct screen *s;
    struct report report;
    struct cell cells[MOST_CELLS];
    int widths[MOST_CELLS]; /* 0 for a cell that is left out */
    int count, bar_after, bar_width, name_width;
    int indent_unit, indent_shift, most_indent;
    double scale; /* the figure of a full bar */
};

/* -1 for a column that cannot be sorted by. */
static int sort_order_of(const struct result *result, const struct cell *cell)
{
    if (cell->figure != result_figure(result))
        return cell->figure == FIGURE_OWN ? ORDER_SELF : ORDER_TOTAL;
    if (cell->kind == CELL_CHANGE && cell->essential)
        return result->query.order_by == ORDER_DELTA ? ORDER_DELTA : ORDER_CHANGE;
    return cell->kind == CELL_CHANGE || (cell->kind == CELL_VALUE && cell->side == SIDE_MAIN)
               ? cell->column
               : -1;
}

static void sort_by(struct explorer *x, int order)
{
    x->query.reverse = query_order(&x->query) == order && !x->query.reverse;
    x->query.order_by = order;
    explorer_want(x, JOB_QUERY);
}

static void click_name(struct explorer *x, const struct click *click)
{
    (void)click;
    sort_by(x, ORDER_NAME);
}

static void click_heading(struct explorer *x, const struct click *click)
{
    const struct result *result = tree_pane_result(explorer_tree(x));
    struct cell cells[MOST_CELLS];
    struct buf help = {0};
    cells_choose(result, cells);
    cell_explain(&cells[click->value], &help);
    explorer_say(x, "%s", buf_text(&help));
    buf_free(&help);
    if (sort_order_of(result, &cells[click->value]) >= 0)
        sort_by(x, sort_order_of(result, &cells[click->value]));
}

static void click_crumb(struct explorer *x, const struct click *click)
{
    tree_pane_go(explorer_tree(x), click->value);
    tree_pane_zoom_in(explorer_tree(x));
}

static void click_fold(struct explorer *x, const struct click *click)
{
    tree_pane_go(explorer_tree(x), click->value);
    tree_pane_toggle(explorer_tree(x));
}

void click_line(struct explorer *x, const struct click *click)
{
    if (explorer_tree(x)->cursor == click->value)
        (x->flame ? click_crumb : click_fold)(x, click);
    else
        tree_pane_go(explorer_tree(x), click->value);
}

static void scroll_lines(struct explorer *x, const struct click *click)
{
    tree_pane_move(explorer_tree(x), click->type == KEY_WHEEL_UP ? -WHEEL_LINES : WHEEL_LINES,
                   true);
}

static const char *name_of(const struct layout *l, uint32_t line, struct buf *scratch)
{
    const struct result *result = l->report.result;
    if (line && line == l->report.top)
        return tree_title(result->tree, result->lines.v[line].row, scratch);
    const char *title = report_title(&l->report, line, "×", scratch);
    if (line)
        return title;
    char *rest = xstrdup(title + strlen(ROOT_NAME));
    scratch->n = 0;
    buf_printf(scratch, "all%s", rest);
    free(rest);
    return buf_text(scratch);
}

static int natural_width(const struct cell *cell)
{
    static const int of_unit[] = {
        [UNIT_COUNT] = 5, [UNIT_TIME] = 7, [UNIT_BYTES] = 7, [UNIT_PERCENT] = 5, [UNIT_RATE] = 5};
    int width = cell->kind == CELL_TEXT    ? TEXT_WIDTH
                : cell->kind == CELL_SHARE ? 5
                : cell->kind == CELL_CHANGE_SHARE
                    ? 6
                    : of_unit[columns[cell->column].unit] + (cell->kind != CELL_VALUE);
    return MAX(width, text_width(cell->heading) + 1);
}

/* A column that holds nothing in this view is left out. */
static bool is_blank(const struct result *result, const struct cell *cell)
{
    if (cell->kind == CELL_TEXT)
        return false;
    bool blank = true;
    for (int side = 0; side < result->sides; side++)
        blank &= !result->series[side][cell->column].total[0];
    return blank;
}

/* Whether the user has asked for this very column, by sorting or selecting. */
static bool is_asked_for(const struct layout *l, const struct cell *cell)
{
    enum { FEW = 3 };
    const struct query *query = &l->report.result->query;
    const struct selection *usual = &l->s->x->usual;
    if (cell->column == (int)query_metric(query))
        return cell->kind == CELL_PORTION ||
               query_order(query) == sort_order_of(l->report.result, cell);
    return cell->kind == CELL_TEXT || cell->column == query->order_by ||
           !memchr(usual->columns, cell->column, usual->count) ||
           (query->select.count <= FEW && query->select.count < usual->count);
}

static void choose_columns(struct layout *l, int width)
{
    const struct result *result = l->report.result;
    int room = width - 1, roomy_name = CLAMP(width * 42 / 100, 40, 60);
    l->count = cells_choose(result, l->cells);
    for (int i = 0; i < l->count && l->cells[i].essential; i++) {
        int wanted = natural_width(&l->cells[i]) + GAP;
        l->widths[i] = room - wanted >= 12 ? wanted : 0;
        room -= l->widths[i];
        l->bar_after = i;
    }
    int most_squeezed = MIN(LEAST_NAME, width / 3);
    for (int i = l->bar_after + 1; i < l->count; i++) {
        int wanted = natural_width(&l->cells[i]) + GAP;
        if (is_asked_for(l, &l->cells[i]) && !is_blank(result, &l->cells[i]) &&
            room - wanted >= most_squeezed)
            room -= l->widths[i] = wanted;
    }
    int bar = (width >= 140 ? 20 : width >= 100 ? 12 : 8) + (result->sides > 1);
    l->bar_width = room - bar - 1 >= 26 && !report_is_signed(result) ? bar : 0;
    room -= l->bar_width ? l->bar_width + 1 : 0;
    for (int i = l->bar_after + 1; i < l->count; i++) {
        int wanted = natural_width(&l->cells[i]) + GAP;
        int least_name = l->cells[i].column == METRIC_ACCELERATOR_MICROS ? 34 : roomy_name;
        if (!l->widths[i] && !is_blank(result, &l->cells[i]) && room - wanted >= least_name)
            room -= l->widths[i] = wanted;
    }
    l->name_width = MAX(room, 1);
}

/* The names' column only grows, so that the figures stand still while the tree scrolls. */
static void close_gap(struct layout *l, struct tree_pane *pane, uint32_t line, int height)
{
    enum { MARGINS = 6, STRIDE = 8 };
    const struct line *lines = l->report.result->lines.v;
    struct buf scratch = {0};
    for (; line != NO_LINE && height--; line = report_next(&l->report, line)) {
        int depth = (int)MIN(lines[line].depth - lines[l->report.top].depth, FARTHEST_FIGURE);
        int width = MARGINS + 2 * depth + text_width(name_of(l, line, &scratch));
        pane->name_width = MAX(pane->name_width, (width + STRIDE - 1) / STRIDE * STRIDE);
    }
    buf_free(&scratch);
    int spare = MAX(l->name_width - CLAMP(pane->name_width, SNUG_NAME, FARTHEST_FIGURE), 0);
    if (spare < STRIDE)
        return;
    l->name_width -= spare;
    l->bar_width += l->bar_width ? MIN(spare, WIDEST_BAR - l->bar_width) / 2 * 2 : 0;
}

/* Deep rows are indented less, and from further left, so that their names keep their room. */
static void choose_indent(struct layout *l, uint32_t first, int height, uint32_t cursor)
{
    const struct result *result = l->report.result;
    const struct line *lines = result->lines.v;
    int top = (int)lines[l->report.top].depth, shallowest = INT32_MAX, deepest = 0;
    l->scale = result->sides > 1 ? fabs(report_growth(result, l->report.top))
                                 : report_weight(result, SIDE_MAIN, l->report.top);
    if (columns[query_metric(&result->query)].unit == UNIT_PERCENT)
        l->scale = 100;
    for (uint32_t line = first; line != NO_LINE && height--; line = report_next(&l->report, line)) {
        shallowest = MIN(shallowest, (int)lines[line].depth - top);
        deepest = MAX(deepest, (int)lines[line].depth - top);
        if (result->sides > 1)
            l->scale = fmax(l->scale, fabs(report_growth(result, line)));
    }
    l->most_indent = MAX(l->name_width - NAME_AFTER_INDENT, l->name_width / 3);
    l->indent_unit = 2 * (deepest - shallowest) <= l->most_indent ? 2 : 1;
    int of_cursor = ((int)lines[cursor].depth - top) * l->indent_unit;
    l->indent_shift = MAX(MIN(deepest * l->indent_unit - l->most_indent, of_cursor - 2), 0);
}

/* What rows unfold into, where a key changes that. */
static void draw_unfolding(const struct layout *l, struct pen *pen)
{
    const struct tree_key *key = &l->report.result->tree->key;
    const char *command = key->invert ? "invert" : key->view == VIEW_GRAPH ? "flip" : "op-detail";
    const char *bound = explorer_key_for(l->s->x, command);
    const char *what = key->view == VIEW_OP ? option_word(option_find("op_detail"), key->op_detail)
                       : key->invert        ? "callers"
                       : key->consumers     ? "consumers"
                                            : "inputs";
    char *text = xasprintf(" › %s (%s)", what, bound ? bound : command);
    if ((key->view == VIEW_GRAPH || key->op_detail || key->invert) &&
        pen->x + text_width(text) < l->name_width)
        pen_put(pen, ROLE_HEADING, text);
    free(text);
}

static void draw_headings(const struct layout *l, struct rect rect)
{
    const struct query *query = &l->report.result->query;
    struct pen pen = pen_highlighting(rect, 0, ROLE_HEADING);
    int order = query_order(query);
    const char *arrow = query->reverse != (order == ORDER_NAME) ? "▲" : "▼";
    pen.highlight = ROLE_TEXT;
    pen_printf(&pen, order == ORDER_NAME ? ROLE_SORTED : ROLE_HEADING, " name%s",
               order == ORDER_NAME ? arrow : "");
    draw_unfolding(l, &pen);
    pen.x = rect.x + l->name_width;
    screen_mark(l->s, &pen, rect.x, click_name, 0);
    for (int i = 0; i < l->count; i++) {
        const struct cell *cell = &l->cells[i];
        int from = pen.x, own = sort_order_of(l->report.result, cell);
        if (l->widths[i]) {
            pen.x += cell->kind == CELL_TEXT
                         ? GAP
                         : l->widths[i] - text_width(cell->heading) - (own == order);
            pen_printf(&pen, own == order ? ROLE_SORTED : ROLE_HEADING, "%s%s",
                       own == order ? arrow : "", cell->heading);
            pen.x = from + l->widths[i];
        }
        screen_mark(l->s, &pen, from, click_heading, i);
        pen.x += i == l->bar_after && l->bar_width ? l->bar_width + 1 : 0;
    }
}

/* What is being searched for, or else a live filter if it is plain text. */
static const char *wanted_text(const struct layout *l)
{
    const char *search = l->s->x->search.text,
               *show = l->report.result->query.patterns[PATTERN_SHOW];
    return search && *search ? search : *show == PATTERN_ANYWHERE ? show + 1 : "";
}

static void draw_name(const struct layout *l, struct pen *pen, uint32_t line, int role)
{
    const struct result *result = l->report.result;
    uint8_t marks = result->tree->marks[result->lines.v[line].row];
    struct buf scratch = {0}, fitted = {0};
    const char *name = name_of(l, line, &scratch);
    report_fit_name(&fitted, name, pen_room(pen) - (marks & MARK_LIBRARY ? 2 : 0), "…");
    const char *text = buf_text(&fitted), *wanted = wanted_text(l);
    const char *match = *wanted && line ? search_in(text, wanted) : NULL;
    if (match) {
        int highlight = pen->highlight;
        pen_printf(pen, role, "%.*s", (int)(match - text), text);
        pen->highlight = ROLE_MATCH;
        pen_printf(pen, role, "%.*s", (int)strlen(wanted), match);
        pen->highlight = highlight;
        text = match + strlen(wanted);
    }
    pen_put(pen, role, text);
    pen_put(pen, ROLE_FAINT, marks & MARK_LIBRARY ? " …" : "");
    buf_free(&scratch);
    buf_free(&fitted);
}

static void draw_branch(const struct layout *l, struct pen *pen, uint32_t line, bool faint)
{
    const struct result *result = l->report.result;
    const struct line *lines = result->lines.v;
    uint8_t marks = result->tree->marks[lines[line].row];
    int left = pen->x, right = pen->right;
    int indent =
        (int)(lines[line].depth - lines[l->report.top].depth) * l->indent_unit - l->indent_shift;
    pen->right = MIN(right, left + l->name_width);
    pen_put(pen, ROLE_FAINT, l->indent_shift && indent <= 0 ? "‹" : " ");
    pen->x += CLAMP(indent, 0, l->most_indent);
    int from = pen->x;
    pen_put(pen, ROLE_FAINT,
            marks & MARK_REFERENCE             ? "↪ "
            : !line_has_children(result, line) ? "  "
            : report_is_leaf(&l->report, line) ? "▸ "
                                               : "▾ ");
    screen_mark(l->s, pen, from, click_fold, line)->wheel = scroll_lines;
    draw_name(l, pen, line,
              faint || marks & (MARK_REFERENCE | MARK_LIBRARY) ? ROLE_FAINT : ROLE_TEXT);
    pen->x = pen->right;
    pen->right = right;
}

static void draw_diverging_bar(struct pen *pen, double share, int width, bool faint)
{
    int half = width / 2, halves = (int)lround(fmin(fmax(-share, 0), 1) * half * 2);
    pen->x += half - (halves + 1) / 2;
    pen_repeat(pen, faint ? ROLE_FAINT : BAR | ROLE_SHRANK, "▐", halves % 2);
    pen_repeat(pen, faint ? ROLE_FAINT : BAR | ROLE_SHRANK, "█", halves / 2);
    pen_put(pen, ROLE_BORDER, "│");
    pen_bar(pen, faint ? ROLE_FAINT : ROLE_GREW, share, half);
}

static uint32_t count_sites(const struct tree *tree, uint32_t row)
{
    const uint32_t *first = tree->sides[SIDE_MAIN].sites.first;
    return first[tree->key.view == VIEW_OP && row ? tree->end[row] : row + 1] - first[row];
}

static void draw_cell(const struct layout *l, struct pen *pen, int index, uint32_t line, bool noise)
{
    const struct cell *cell = &l->cells[index];
    const struct result *result = l->report.result;
    struct buf text = {0};
    if (cell->kind == CELL_TEXT &&
        count_sites(result->tree, result->lines.v[line].row) > MOST_SITES_DESCRIBED)
        buf_puts(&text, "(many)");
    else
        cell_format(&l->report, cell, line, &text);
    int role = !text.n || noise ? ROLE_FAINT : ROLE_TEXT;
    if (role == ROLE_TEXT && cell->essential &&
        (cell->kind == CELL_CHANGE || cell->kind == CELL_CHANGE_SHARE))
        role = report_growth(result, line) < 0 ? ROLE_SHRANK : ROLE_GREW;
    pen->x += GAP;
    (cell->kind == CELL_TEXT ? pen_left : pen_right)(pen, role, text.n ? buf_text(&text) : "·",
                                                     l->widths[index] - GAP);
    buf_free(&text);
}

static void draw_line(const struct layout *l, struct pen pen, uint32_t line)
{
    const struct result *result = l->report.result;
    bool noise = !strcmp(result_status(result, result->lines.v[line].row), "noise");
    screen_mark(l->s, &(struct pen){.x = pen.right, .y = pen.y}, pen.x, click_line, line)->wheel =
        scroll_lines;
    draw_branch(l, &pen, line, noise);
    for (int i = 0; i < l->count; i++) {
        if (l->widths[i])
            draw_cell(l, &pen, i, line, noise);
        if (i != l->bar_after || !l->bar_width)
            continue;
        pen.x++;
        double share = ratio(result->sides > 1 ? report_growth(result, line)
                                               : report_weight(result, SIDE_MAIN, line),
                             l->scale);
        if (result->sides > 1)
            draw_diverging_bar(&pen, share, l->bar_width, noise);
        else
            pen_bar(&pen, line == l->report.top ? ROLE_BORDER : heat_role(share), share,
                    l->bar_width);
    }
}

static void draw_why_empty(const struct layout *l, struct rect rect)
{
    const struct result *result = l->report.result;
    const char *key = explorer_key_for(l->s->x, "options");
    struct buf why = {0};
    if (result_why_empty(result, &why)) {
        why.v[0] = (char)toupper((unsigned char)why.v[0]);
        buf_puts(&why, vec_last(&why) == '.' ? "" : ".");
        if (result->slices[SIDE_MAIN].profile->views & BIT(result->query.view))
            buf_printf(&why, " Undo it in the options (%s).", key ? key : ":options");
        draw_notice(rect, buf_text(&why));
    }
    buf_free(&why);
}

/* The path to the zoomed row. What does not fit is left off its start. */
static void draw_crumbs(struct screen *s, struct pen *pen, const struct tree_pane *pane)
{
    const struct result *result = tree_pane_result(pane);
    const struct line *lines = result->lines.v;
    struct buf scratch = {0};
    uint32_t crumbs[MOST_CRUMBS], count = 0, line = tree_pane_report(pane).top;
    for (int room = pen_room(pen) - (int)strlen("all > .."); line && count < MOST_CRUMBS;
         line = lines[line].parent) {
        room -=
            3 + MIN(text_width(tree_title(result->tree, lines[line].row, &scratch)), LONGEST_CRUMB);
        if (room < 0 && count)
            break;
        crumbs[count++] = line;
    }
    int from = pen->x;
    pen_put(pen, count ? ROLE_TEXT : ROLE_TITLE, "all");
    screen_mark(s, pen, from, click_crumb, 0);
    pen_put(pen, ROLE_FAINT, line ? " › …" : "");
    while (count--) {
        const char *label = tree_title(result->tree, lines[crumbs[count]].row, &scratch);
        pen_put(pen, ROLE_FAINT, " › ");
        from = pen->x;
        pen_left(pen, count ? ROLE_TEXT : ROLE_TITLE, label,
                 MIN(text_width(label), count ? LONGEST_CRUMB : INT32_MAX));
        screen_mark(s, pen, from, click_crumb, crumbs[count]);
    }
    buf_free(&scratch);
}

static void draw_rows(struct screen *s, struct rect rect, struct tree_pane *pane)
{
    struct layout l = {.s = s, .report = tree_pane_report(pane)};
    choose_columns(&l, rect.width);
    struct rect headings = rect_take_top(&rect, rect.height > 1);
    uint32_t line = tree_pane_scroll(pane, rect.height);
    close_gap(&l, pane, line, rect.height);
    draw_headings(&l, headings);
    choose_indent(&l, line, rect.height, pane->cursor);
    for (int y = 0; y < rect.height && line != NO_LINE; y++, line = report_next(&l.report, line))
        draw_line(&l, screen_row(s, rect, y, PANE_MAIN, line == pane->cursor), line);
    rect_take_top(&rect, 1);
    draw_why_empty(&l, rect);
}

void draw_tree(struct screen *s, struct rect rect, struct pane *pane)
{
    struct explorer *x = s->x;
    struct tree_pane *tree = explorer_tree(x);
    struct pen context = pen_at(s->context, 0);
    screen_hints(
        s, pane,
        x->flame ? "help help,enter zoom,back out,flame tree,details details"
        : x->query.what_if[0] && !query_has_base(&x->query)
            ? "help help,hot-path largest gain,what-if what if,details details,export export,close "
              "quit"
        : query_compares(&x->query)
            ? "help help,hot-path growth,swap swap,compare base,details details,export "
              "export,close quit"
            : "help help,details details,search search,options options,close quit,advise "
              "advisor,what-if what if,compare compare,export export,next-view next view,flame "
              "flame,merge-repeats merge,invert bottom-up");
    if (!tree) {
        draw_notice(rect, "Adding up…");
        return;
    }
    if (tree->zoom.n)
        draw_crumbs(s, &context, tree);
    else if (!s->titled && pen_room(&context) > 8)
        pen_left(&context, ROLE_TITLE, profile_text(x->profile, x->profile->title),
                 pen_room(&context) - 2);
    (x->flame && tree_pane_result(tree)->lines.n > 1 ? draw_flame : draw_rows)(s, rect, tree);
}
