/* Carries the user's place over from one result to the next. */
#include "explore/tree_pane.h"
#include "query/pattern.h"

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

void tree_pane_adopt(struct tree_pane *pane, struct result *result, bool *filter_folds)
{
    const struct result *old = tree_pane_result(pane);
    bool afresh =
        !old || old->sides < result->sides ||
        (result->sides > 1 && old->slices[SIDE_BASE].profile != result->slices[SIDE_BASE].profile);
    if (afresh || old->tree != result->tree)
        change_tree(pane, afresh ? NULL : old->tree, result->tree);
    shown_release(pane->shown);
    pane->shown = xmalloc(1, sizeof *pane->shown);
    *pane->shown = (struct shown){result, 1, NULL};
    change_folds(pane, result, filter_folds);
    uint32_t row = pane->row;
    int offset = pane->offset;
    pane->cursor = find_cursor(pane);
    tree_pane_go(pane, pane->cursor);
    if (afresh) {
        tree_pane_follow_hot_path(pane);
    } else {
        pane->row = row;
        pane->offset = offset;
    }
}
