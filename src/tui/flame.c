/* A tree as a flame graph, growing downwards. In a comparison a block is as wide as both sides
 * together, and says by its sign and colour how it changed. */
#include <math.h>

#include "base/text.h"
#include "explore/search.h"
#include "report/cells.h"
#include "tui/screen.h"

/* A row's own cost looks as hot as a total this many times its size. */
enum { OWN_WEIGHT = 3 };

struct flame {
    struct screen *s;
    const struct result *result;
    struct rect rect;
    const struct tree_pane *pane;
    double cells_per_unit;
    struct buf *scratch;
};

static const char *name_of(const struct flame *f, uint32_t line)
{
    return line ? tree_title(f->result->tree, f->result->lines.v[line].row, f->scratch) : "all";
}

static int role_of(const struct flame *f, uint32_t line)
{
    const struct result *result = f->result;
    const char *search = f->s->x->search.text;
    uint32_t row = result->lines.v[line].row;
    if (line == f->pane->cursor)
        return SOLID | ROLE_CURSOR;
    if (search && *search && search_in(name_of(f, line), search))
        return ROLE_MATCH;
    if (result->sides == 1) { /* warm where the cost is the row's own */
        double own = result_value(result, SIDE_MAIN, query_metric(&result->query), FIGURE_OWN, row);
        int heat = heat_role(OWN_WEIGHT * own * f->cells_per_unit / f->rect.width);
        return SOLID | (heat != ROLE_COOL                         ? heat
                        : result->tree->marks[row] & MARK_LIBRARY ? ROLE_SPAN
                        : result->lines.v[line].depth % 2         ? ROLE_OP
                                                                  : ROLE_COOL);
    }
    double change = ratio(report_growth(result, line), blocks_size(result, line));
    if (fabs(change) < 0.01 || !strcmp(result_status(result, row), "noise"))
        return SOLID | ROLE_SPAN;
    return SOLID | (change > 0 ? ROLE_GREW : ROLE_SHRANK);
}

static void draw_block(const struct flame *f, uint32_t line, int level, int from, int to)
{
    const struct result *result = f->result;
    enum unit unit = columns[query_metric(&result->query)].unit;
    struct pen pen = pen_at(f->rect, level);
    struct number_text figure = result->sides > 1
                                    ? units_change(unit, report_growth(result, line))
                                    : units_format(unit, report_weight(result, SIDE_MAIN, line));
    int role = role_of(f, line);
    pen.x += from;
    pen.right = MIN(pen.right, f->rect.x + to);
    pen_put(&pen, role, line == f->pane->cursor ? "▶" : "▏");
    int name_width = text_width(name_of(f, line));
    if (name_width + text_width(figure.text) + 1 <= pen_room(&pen))
        pen_printf(&pen, role, "%s %s", name_of(f, line), figure.text);
    else
        draw_block_name(&pen, role, name_of(f, line), pen_room(&pen));
    pen_repeat(&pen, role, " ", pen_room(&pen));
    screen_mark(f->s, &pen, f->rect.x + from, click_line, line);
}

/* The recursion goes no deeper than the screen is tall. */
static void draw_subtree(const struct flame *f, uint32_t line, int level, double start)
{
    double cells = blocks_size(f->result, line) * f->cells_per_unit;
    int from = (int)lround(fmin(start, f->rect.width)),
        to = (int)lround(fmin(start + cells, f->rect.width));
    if (to <= from || level >= f->rect.height)
        return;
    draw_block(f, line, level, from, to);
    struct flame_block child = {.parent = line};
    while (blocks_next(f->result, &f->pane->shown->crowds, &child))
        if (blocks_size(f->result, child.line) * f->cells_per_unit >= 0.2)
            draw_subtree(f, child.line, level + 1, start + child.offset * f->cells_per_unit);
}

static void describe_cursor(const struct flame *f, struct rect rect)
{
    struct report report = tree_pane_report(f->pane);
    struct cell cells[MOST_CELLS];
    struct buf figures = {0};
    int count = cells_choose(f->result, cells);
    for (int i = 0; i < count && cells[i].essential; i++) {
        size_t before = figures.n;
        buf_printf(&figures, "  %s%s",
                   f->result->sides > 1 && cells[i].kind == CELL_VALUE ? cells[i].heading : "",
                   f->result->sides > 1 && cells[i].kind == CELL_VALUE ? ": " : "");
        size_t labelled = figures.n;
        cell_format(&report, &cells[i], f->pane->cursor, &figures);
        buf_puts(&figures, cells[i].kind == CELL_SHARE && figures.n > labelled ? "%" : "");
        figures.n = figures.n > labelled ? figures.n : before;
    }
    draw_caption(rect, name_of(f, f->pane->cursor), buf_text(&figures));
    buf_free(&figures);
}

void draw_flame(struct screen *s, struct rect rect, struct tree_pane *pane)
{
    struct buf scratch = {0};
    struct flame f = {s, pane->shown->result, rect, pane, 0, &scratch};
    const struct line *lines = f.result->lines.v;
    describe_cursor(&f, rect_take_bottom(&f.rect, rect.height > 2));
    /* If the cursor would be off the bottom, the picture starts at one of its ancestors. */
    uint32_t top = tree_pane_report(pane).top, first = pane->cursor;
    for (int above = MAX(f.rect.height - 3, 0); above && first != top; above--)
        first = lines[first].parent;
    f.cells_per_unit = ratio(rect.width, blocks_size(f.result, first));
    if (f.cells_per_unit > 0)
        draw_subtree(&f, first, 0, 0);
    else
        draw_notice(f.rect, "Nothing here has a figure to draw.");
    buf_free(&scratch);
}
