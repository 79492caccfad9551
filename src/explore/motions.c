/* What each movement does in each pane. */
#include "explore/actions.h"
#include "explore/dialogs.h"
#include "explore/sidebar.h"
#include "explore/travel.h"

/* How many lines down a motion goes; 0 if it is not vertical. */
static int lines_down(const struct explorer *x, enum motion motion)
{
    const int sizes[] = {1, MAX(x->page_height - 1, 1), MAX(x->page_height / 2, 1), INT32_MAX};
    return motion > MOTION_LAST ? 0 : motion % 2 ? sizes[motion / 2] : -sizes[motion / 2];
}

size_t motion_in_list(const struct explorer *x, enum motion motion, size_t cursor, size_t count)
{
    return CLAMP((int64_t)cursor + lines_down(x, motion), 0, (int64_t)count - 1);
}

static void scroll_page(const struct explorer *x, struct page *page, enum motion motion)
{
    page->scroll = (int)motion_in_list(x, motion == MOTION_TOGGLE ? MOTION_PAGE_DOWN : motion,
                                       page->scroll, INT32_MAX);
}

static void enter_row(struct explorer *x, struct tree_pane *pane)
{
    const struct result *result = tree_pane_result(pane);
    uint32_t row = tree_pane_line(pane)->row;
    if (!(result->tree->marks[row] & MARK_REFERENCE))
        tree_pane_zoom_in(pane);
    else if (result->line_of[result->tree->origin[row]] != NO_LINE)
        tree_pane_go(pane, result->line_of[result->tree->origin[row]]);
    else
        explorer_say(x, "the row that it refers to is hidden by the options");
}

static void move_in_tree(struct explorer *x, struct tree_pane *pane, enum motion motion)
{
    static void (*const simple[])(struct tree_pane *) = {
        [MOTION_LAST] = tree_pane_go_last,
        [MOTION_LEFT] = tree_pane_fold,
        [MOTION_RIGHT] = tree_pane_unfold,
        [MOTION_TOGGLE] = tree_pane_toggle,
        [MOTION_UNFOLD_ALL] = tree_pane_unfold_all,
        [MOTION_FOLD_ALL] = tree_pane_fold_all,
        [MOTION_HOT_PATH] = tree_pane_follow_hot_path,
    };
    if (motion < MOTION_FIRST)
        tree_pane_move(pane, lines_down(x, motion), motion > MOTION_DOWN);
    else if (motion == MOTION_FIRST)
        tree_pane_go(pane, tree_pane_report(pane).top);
    else if (motion < COUNT_OF(simple))
        simple[motion](pane);
    else if (motion == MOTION_ENTER || motion == MOTION_CLOSER)
        enter_row(x, pane);
    else if (motion == MOTION_BACK || motion == MOTION_FARTHER)
        tree_pane_zoom_out(pane);
}

/* In a flame graph children lie below their parent, and siblings side by side. */
static void move_in_flame(struct explorer *x, struct tree_pane *pane, enum motion motion)
{
    const struct result *result = tree_pane_result(pane);
    if (motion == MOTION_LEFT || motion == MOTION_RIGHT)
        tree_pane_go_sibling(pane, motion == MOTION_RIGHT);
    else if (motion == MOTION_UP)
        tree_pane_go(pane, tree_pane_line(pane)->parent);
    else if (motion == MOTION_DOWN && line_has_children(result, pane->cursor))
        tree_pane_go(pane, tree_pane_hottest(result, pane->cursor));
    else if (motion != MOTION_DOWN)
        move_in_tree(x, pane, motion);
}

static void move_in_steps(struct explorer *x, enum motion motion)
{
    if (!x->steps.rows.n)
        return;
    x->steps.cursor = motion_in_list(x, motion, x->steps.cursor, x->steps.rows.n);
    if (motion != MOTION_ENTER)
        return;
    const struct breakdown *row = &x->steps.rows.v[x->steps.cursor];
    x->query.step = x->profile->steps.v[row->step].number;
    if (x->profile->ranks.n > 1)
        x->query.rank = x->profile->ranks.v[row->rank].number;
    travel_to_step(x);
    explorer_show_tab(x, x->query.view);
}

static void move_in_timeline(struct explorer *x, enum motion motion)
{
    struct timeline *t = &x->timeline;
    if (!t->strips.n)
        return;
    if (motion <= MOTION_LAST)
        timeline_select(t, motion_in_list(x, motion, t->cursor, t->strips.n), t->at);
    else if (motion == MOTION_LEFT || motion == MOTION_RIGHT)
        timeline_step(t, motion == MOTION_RIGHT);
    else if (motion == MOTION_TOGGLE)
        timeline_toggle_lane(t);
    else if (motion == MOTION_UNFOLD_ALL || motion == MOTION_FOLD_ALL)
        timeline_fold_lanes(t, motion == MOTION_FOLD_ALL);
    else if (motion == MOTION_ENTER)
        timeline_zoom_in(t);
    else if (motion == MOTION_BACK)
        timeline_zoom_out(t);
    else if (motion == MOTION_CLOSER || motion == MOTION_FARTHER)
        timeline_scale(t, motion == MOTION_CLOSER ? 0.5 : 2);
    else if (motion == MOTION_PAN_LEFT || motion == MOTION_PAN_RIGHT)
        timeline_pan(t, motion == MOTION_PAN_LEFT ? -0.25 : 0.25);
}

static void move_in_advisor(struct explorer *x, enum motion motion)
{
    const struct advice *advice = x->advisor.advice;
    if (!advice)
        return;
    x->advisor.cursor =
        motion_in_list(x, motion, x->advisor.cursor, advice->findings.n + advice->skipped.n);
    if (motion == MOTION_ENTER && x->advisor.cursor < advice->findings.n)
        travel_to_finding(x, &advice->findings.v[x->advisor.cursor]);
}

void act_move(struct explorer *x, int motion, char *none)
{
    (void)none;
    if (x->menu.title && motion == MOTION_ENTER)
        menu_choose(x);
    else if (x->menu.title)
        x->menu.cursor = motion_in_list(x, motion, x->menu.cursor, x->menu.items.n);
    else if (x->pager_title)
        scroll_page(x, &x->pager, motion);
    else if (x->focus == PANE_OPTIONS)
        sidebar_move(x, motion);
    else if (x->focus == PANE_ADVISOR)
        move_in_advisor(x, motion);
    else if (x->focus == PANE_DETAILS && motion <= MOTION_LAST)
        scroll_page(x, &x->details, motion);
    else if (x->tab == TAB_STEPS)
        move_in_steps(x, motion);
    else if (x->tab == TAB_TIMELINE)
        move_in_timeline(x, motion);
    else if (explorer_tree(x))
        (x->flame ? move_in_flame : move_in_tree)(x, explorer_tree(x), motion);
}
