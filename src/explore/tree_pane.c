#include "explore/tree_pane.h"

#include "query/line_costs.h"

#include "query/pattern.h"
#include "report/cells.h"

enum { SCROLL_MARGIN = 2 };

/* The hot path ends at a row that holds less than HOT_SHARE of its parent, or than this of where it
 * began. */
static const double LEAST_SHARE = 0.05;

static uint32_t top_line(const struct tree_pane *pane)
{
    const struct result *result = pane->shown->result;
    for (size_t i = pane->zoom.n; i--;)
        if (result->line_of[pane->zoom.v[i]] != NO_LINE)
            return result->line_of[pane->zoom.v[i]];
    return 0;
}

struct report tree_pane_report(const struct tree_pane *pane)
{
    return (struct report){
        .result = pane->shown->result, .top = top_line(pane), .open = pane->open};
}

uint32_t tree_pane_previous(const struct report *report, uint32_t line)
{
    const struct line *lines = report->result->lines.v;
    if (line == report->top)
        return NO_LINE;
    uint32_t visible = line - 1;
    for (uint32_t at = line - 1; at != lines[line].parent; at = lines[at].parent)
        if (!report->open[lines[at].row])
            visible = at;
    return visible;
}

uint32_t tree_pane_scroll(struct tree_pane *pane, int height)
{
    struct report report = tree_pane_report(pane);
    int margin = MIN(SCROLL_MARGIN, (height - 1) / 2), below = 0;
    for (uint32_t line = pane->cursor;
         below < height && (line = report_next(&report, line)) != NO_LINE;)
        below++;
    int wanted = MAX(CLAMP(pane->offset, margin, height - 1 - margin), height - 1 - below);
    uint32_t first = pane->cursor;
    for (pane->offset = 0; pane->offset < wanted && first != report.top; pane->offset++)
        first = tree_pane_previous(&report, first);
    return first;
}

static void put_cursor(struct tree_pane *pane, uint32_t line)
{
    pane->cursor = line;
    pane->row = tree_pane_line(pane)->row;
}

/* Keeps the screen still if the line is on it, and otherwise brings the line near its top half. */
static void follow_with_offset(struct tree_pane *pane, uint32_t line)
{
    enum { NEAR = 120, LANDING = 10 };
    struct report report = tree_pane_report(pane);
    uint32_t at = MIN(line, pane->cursor), far = MAX(line, pane->cursor);
    int distance = 0;
    for (; at >= report.top && at < far && distance < NEAR; distance++)
        at = report_next(&report, at);
    pane->offset =
        at != far ? LANDING : pane->offset + (line > pane->cursor ? distance : -distance);
}

void tree_pane_go(struct tree_pane *pane, uint32_t line)
{
    const struct line *lines = pane->shown->result->lines.v;
    while (line < top_line(pane) || line >= lines[top_line(pane)].end)
        pane->zoom.n--;
    for (uint32_t at = line; at;)
        pane->open[lines[at = lines[at].parent].row] = true;
    follow_with_offset(pane, line);
    put_cursor(pane, line);
}

void tree_pane_move(struct tree_pane *pane, int count, bool scrolls)
{
    struct report report = tree_pane_report(pane);
    for (int direction = count < 0 ? -1 : 1; count; count -= direction) {
        uint32_t line = (direction < 0 ? tree_pane_previous : report_next)(&report, pane->cursor);
        if (line == NO_LINE)
            break;
        put_cursor(pane, line);
        pane->offset += scrolls ? 0 : direction;
    }
}

void tree_pane_go_last(struct tree_pane *pane)
{
    struct report report = tree_pane_report(pane);
    const struct line *lines = report.result->lines.v;
    uint32_t visible = lines[report.top].end - 1;
    for (uint32_t at = visible; at != report.top; at = lines[at].parent)
        if (!pane->open[lines[at].row])
            visible = at;
    put_cursor(pane, visible);
}

void tree_pane_go_sibling(struct tree_pane *pane, bool forward)
{
    const struct line *lines = pane->shown->result->lines.v, *line = tree_pane_line(pane);
    if (pane->cursor == top_line(pane))
        return;
    uint32_t sibling = forward ? line->end : pane->cursor - 1;
    if (sibling == line->parent || sibling == lines[line->parent].end)
        return;
    while (lines[sibling].parent != line->parent)
        sibling = lines[sibling].parent;
    put_cursor(pane, sibling);
}

static double heat(const struct result *result, uint32_t line)
{
    return blocks_heat(result, blocks_direction(result), line);
}

uint32_t tree_pane_hottest(const struct tree_pane *pane, uint32_t line)
{
    const struct result *result = pane->shown->result;
    uint32_t hottest = NO_LINE;
    for (struct flame_block child = {.parent = line};
         blocks_next(result, &pane->shown->crowds, &child);)
        if (hottest == NO_LINE || heat(result, child.line) > heat(result, hottest))
            hottest = child.line;
    return hottest;
}

/* Whether the row's cost lies in itself, or a library that it calls, more than in a child. */
static bool is_hot_spot(const struct result *result, uint32_t line, uint32_t child)
{
    enum metric metric = query_metric(&result->query);
    uint32_t row = result->lines.v[line].row;
    double own = result->sides > 1
                     ? blocks_direction(result) * result_change(result, metric, FIGURE_OWN, row)
                     : result_value(result, SIDE_MAIN, metric, FIGURE_OWN, row);
    bool only_library = result->tree->marks[result->lines.v[child].row] & MARK_LIBRARY &&
                        !line_has_children(result, child);
    return only_library || heat(result, child) <= 0 || own > heat(result, child) ||
           result->query.view == VIEW_OP || result->tree->key.invert;
}

void tree_pane_follow_hot_path(struct tree_pane *pane)
{
    const struct result *result = pane->shown->result;
    uint32_t start = line_has_children(result, pane->cursor) ? pane->cursor : top_line(pane);
    uint32_t line = start;
    for (uint32_t child; (child = tree_pane_hottest(pane, line)) != NO_LINE;) {
        if (line != start && is_hot_spot(result, line, child))
            break;
        bool spread_out = (line != start && heat(result, child) < HOT_SHARE * heat(result, line)) ||
                          heat(result, child) < LEAST_SHARE * heat(result, start);
        line = child;
        if (spread_out)
            break;
    }
    tree_pane_go(pane, line);
}

void tree_pane_unfold(struct tree_pane *pane)
{
    bool *open = &pane->open[tree_pane_line(pane)->row];
    if (!line_has_children(pane->shown->result, pane->cursor))
        return;
    if (*open || pane->cursor == top_line(pane))
        tree_pane_move(pane, 1, false);
    *open = true;
}

void tree_pane_fold(struct tree_pane *pane)
{
    const struct line *line = tree_pane_line(pane);
    if (pane->cursor == top_line(pane)) {
        tree_pane_zoom_out(pane);
    } else if (pane->open[line->row] && line_has_children(pane->shown->result, pane->cursor)) {
        pane->open[line->row] = false;
    } else {
        follow_with_offset(pane, line->parent);
        put_cursor(pane, line->parent);
    }
}

void tree_pane_toggle(struct tree_pane *pane)
{
    pane->open[tree_pane_line(pane)->row] ^= true;
}

void tree_pane_unfold_all(struct tree_pane *pane)
{
    uint32_t row = tree_pane_line(pane)->row;
    memset(pane->open + row, true, pane->shown->result->tree->end[row] - row);
}

void tree_pane_fold_all(struct tree_pane *pane)
{
    const struct result *result = pane->shown->result;
    uint32_t top = top_line(pane), line = pane->cursor;
    while (line != top && result->lines.v[line].parent != top)
        line = result->lines.v[line].parent;
    memset(pane->open, false, result->tree->count);
    tree_pane_go(pane, line);
}

void tree_pane_zoom_in(struct tree_pane *pane)
{
    if (pane->cursor != top_line(pane))
        vec_push(&pane->zoom, tree_pane_line(pane)->row);
}

bool tree_pane_zoom_out(struct tree_pane *pane)
{
    if (!pane->zoom.n)
        return false;
    uint32_t line = top_line(pane);
    pane->zoom.n--;
    tree_pane_go(pane, line);
    pane->offset = INT16_MAX; /* show as much as fits of what lies above it */
    return true;
}

struct shown *shown_hold(struct shown *shown)
{
    if (shown)
        shown->holders++;
    return shown;
}

void shown_release(struct shown *shown)
{
    if (!shown || --shown->holders)
        return;
    result_free(shown->result);
    vec_free(&shown->crowds);
    free(shown->caveat);
    free(shown);
}

void tree_pane_free(struct tree_pane *pane)
{
    shown_release(pane->shown);
    free(pane->open);
    free(pane->unfiltered);
    vec_free(&pane->zoom);
    *pane = (struct tree_pane){0};
}

/* The first row of that label among the children of `parent`, or its descendants; else 0. */
static uint32_t find_label(const struct tree *tree, uint32_t parent, const char *label, bool deep)
{
    for (uint32_t row = parent + 1; row < tree->end[parent]; row = deep ? row + 1 : tree->end[row])
        if (!(tree->marks[row] & MARK_REFERENCE) && !strcmp(tree->label[row], label))
            return row;
    return 0;
}

/* The same row in another tree of the view, or its nearest ancestor that is there. */
static uint32_t translate_row(const struct tree *old, uint32_t row, const struct tree *new)
{
    if (new->key.view == VIEW_GRAPH)
        return find_label(new, 0, old->label[row], true);
    id_vec path = {0};
    for (; row; row = old->parent[row])
        vec_push(&path, row);
    while (path.n) {
        uint32_t child = find_label(new, row, old->label[vec_pop(&path)], false);
        row = child ? child : row;
    }
    vec_free(&path);
    return row;
}

static void change_tree(struct tree_pane *pane, const struct tree *old, const struct tree *new)
{
    bool was_open = old && pane->open[pane->row];
    pane->row = old ? translate_row(old, pane->row, new) : 0;
    pane->zoom.n = 0;
    free(pane->open);
    free(pane->unfiltered);
    pane->unfiltered = NULL;
    pane->open = xcalloc(new->count, sizeof *pane->open);
    pane->open[pane->row] = was_open;
}

static void change_folds(struct tree_pane *pane, const struct result *result, bool *filter_folds)
{
    if (filter_folds) {
        if (pane->unfiltered)
            free(pane->open);
        else
            pane->unfiltered = pane->open;
        pane->open = filter_folds;
    } else if (pane->unfiltered && result->query.patterns[PATTERN_SHOW][0] != PATTERN_ANYWHERE) {
        free(pane->open);
        pane->open = pane->unfiltered;
        pane->unfiltered = NULL;
    }
}

/* The line of the user's row. If that is hidden: the first match of a live filter, or else the
 * nearest ancestor. */
static uint32_t find_cursor(const struct tree_pane *pane)
{
    struct report report = tree_pane_report(pane);
    const struct result *result = report.result;
    uint32_t row = pane->row, line = report.top;
    if (pane->unfiltered && result->line_of[row] == NO_LINE) {
        while (!report_is_leaf(&report, line))
            line++;
        return line;
    }
    while (result->line_of[row] == NO_LINE)
        row = result->tree->parent[row];
    line = result->line_of[row];
    return line >= report.top && line < result->lines.v[report.top].end ? line : report.top;
}

/* With exact lines, a line may be costly without lying on the hot path: it has many callers. */
static bool go_to_costliest_line(struct tree_pane *pane, const struct result *result)
{
    const struct slice *slice = &result->slices[SIDE_MAIN];
    if (result->query.view != VIEW_CODE || result->sides > 1 || !slice->profile->has_exact_lines)
        return false;
    line_cost_vec costs = line_costs(slice, query_metric(&result->query));
    uint32_t line = costs.n && costs.v->own > 0 ? 1 : result->lines.n;
    while (line < result->lines.n &&
           result->tree->origin[result->lines.v[line].row] != costs.v->place)
        line++;
    vec_free(&costs);
    if (line < result->lines.n)
        tree_pane_go(pane, line);
    return line < result->lines.n;
}

void tree_pane_adopt(struct tree_pane *pane, struct result *result, bool *filter_folds)
{
    const struct result *old = tree_pane_result(pane);
    bool afresh =
        !old || old->tree->key.invert != result->tree->key.invert ||
        old->tree->key.merge_repeats != result->tree->key.merge_repeats ||
        old->sides < result->sides ||
        (result->sides > 1 && old->slices[SIDE_BASE].profile != result->slices[SIDE_BASE].profile);
    if (afresh || old->tree != result->tree)
        change_tree(pane, afresh ? NULL : old->tree, result->tree);
    shown_release(pane->shown);
    pane->shown = xmalloc(1, sizeof *pane->shown);
    *pane->shown = (struct shown){result, .holders = 1};
    change_folds(pane, result, filter_folds);
    uint32_t row = pane->row;
    int offset = pane->offset;
    pane->cursor = find_cursor(pane);
    tree_pane_go(pane, pane->cursor);
    if (afresh) {
        if (!go_to_costliest_line(pane, result))
            tree_pane_follow_hot_path(pane);
    } else {
        pane->row = row;
        pane->offset = offset;
    }
}

struct tree_bookmark {
    const struct tree *tree;
    uint32_t row, zooms, edges;
    int offset;
    uint32_t rows[]; /* the zooms, and then each row at which a run of open or folded rows ends */
};

void *tree_pane_bookmark(const struct tree_pane *pane)
{
    const struct tree *tree = tree_pane_result(pane)->tree;
    id_vec rows = {0};
    vec_each(row, &pane->zoom)
        vec_push(&rows, *row);
    bool open = true;
    for (const bool *at = pane->open; (at = memchr(at, open, pane->open + tree->count - at));
         open = !open)
        vec_push(&rows, at - pane->open);
    vec_push(&rows, tree->count);
    struct tree_bookmark *mark = xmalloc(1, sizeof *mark + rows.n * sizeof *rows.v);
    *mark = (struct tree_bookmark){tree, tree_pane_line(pane)->row, pane->zoom.n,
                                   rows.n - pane->zoom.n, pane->offset};
    memcpy(mark->rows, rows.v, rows.n * sizeof *rows.v);
    vec_free(&rows);
    return mark;
}

/* In a tree of another shape, only the cursor can be put back. */
void tree_pane_recall(struct tree_pane *pane, const void *bookmark)
{
    const struct tree_bookmark *mark = bookmark;
    const struct tree *tree = tree_pane_result(pane)->tree;
    pane->zoom.n = 0;
    for (uint32_t i = 0; mark->tree == tree && i < mark->zooms; i++)
        vec_push(&pane->zoom, mark->rows[i]);
    for (uint32_t i = 0, from = 0; mark->tree == tree && i < mark->edges;
         from = mark->rows[mark->zooms + i++])
        memset(pane->open + from, (int)(i % 2), mark->rows[mark->zooms + i] - from);
    pane->row = mark->tree == tree ? mark->row : translate_row(mark->tree, mark->row, tree);
    pane->cursor = find_cursor(pane);
    tree_pane_go(pane, pane->cursor);
    pane->offset = mark->offset;
}
