/* Clicks and the wheel, on the spots that the last frame noted. */
#include "explore/dialogs.h"
#include "explore/sidebar.h"
#include "tui/screen.h"

enum { WHEEL_LINES = 3 };

/* The topmost spot under the mouse: a pane, or else a thing in one. */
static const struct spot *spot_at(const struct screen *s, const struct key *key, bool pane)
{
    for (size_t i = s->spots.n; i--;) {
        const struct spot *spot = &s->spots.v[i];
        struct rect r = spot->rect;
        if (key->x >= r.x && key->x < r.x + r.width && key->y >= r.y && key->y < r.y + r.height &&
            (spot->kind == SPOT_PANE) == pane)
            return spot;
    }
    return NULL;
}

static void click_in_tree(struct explorer *x, struct tree_pane *pane, const struct spot *spot)
{
    if (spot->kind == SPOT_SORT) {
        x->query.reverse = query_order(&x->query) == (int)spot->value && !x->query.reverse;
        x->query.order_by = (int)spot->value;
        explorer_want(x, JOB_QUERY);
        return;
    }
    bool again = pane->cursor == spot->value;
    tree_pane_go(pane, spot->value);
    if (spot->kind == SPOT_CRUMB || (again && x->flame))
        tree_pane_zoom_in(pane);
    else if (spot->kind == SPOT_FOLD || again)
        tree_pane_toggle(pane);
}

static void click_in_timeline(struct timeline *t, const struct spot *spot, int column)
{
    uint32_t before = timeline_event_id(t);
    timeline_select(t, spot->value,
                    spot->kind == SPOT_LANE ? t->at : timeline_time(t, column + 0.5));
    if (spot->kind == SPOT_LANE)
        timeline_toggle_lane(t);
    else if (timeline_event_id(t) == before)
        timeline_zoom_in(t);
}

/* The first click selects an item, and a second one opens it. */
static void click_in_list(struct explorer *x, size_t *cursor, size_t item)
{
    if (*cursor == item)
        act_move(x, MOTION_ENTER, NULL);
    else
        *cursor = item;
}

static void click(struct explorer *x, const struct spot *spot, int column)
{
    switch (spot->kind) {
    case SPOT_COMMAND:
        action_run(x, spot->command);
        break;
    case SPOT_STEP:
        click_in_list(x, &x->steps.cursor, spot->value);
        break;
    case SPOT_FINDING:
        click_in_list(x, &x->advisor.cursor, spot->value);
        break;
    case SPOT_STRIP:
    case SPOT_LANE:
        click_in_timeline(&x->timeline, spot, column);
        break;
    case SPOT_FIELD:
        sidebar_go(x, spot->value, true);
        if (!x->sidebar.editing)
            sidebar_move(x, MOTION_TOGGLE);
        break;
    default:
        click_in_tree(x, explorer_tree(x), spot);
    }
}

static void turn_wheel(struct explorer *x, const struct spot *spot, const struct key *key)
{
    bool up = key->type == KEY_WHEEL_UP;
    if (spot && spot->kind == SPOT_STRIP && !x->menu.title) {
        timeline_select(&x->timeline, spot->value,
                        timeline_time(&x->timeline, key->x - spot->rect.x + 0.5));
        timeline_scale(&x->timeline, up ? 0.8 : 1.25);
    } else if (spot && spot->kind <= SPOT_FOLD && spot->kind >= SPOT_LINE && !x->flame &&
               !x->menu.title) {
        tree_pane_move(explorer_tree(x), up ? -WHEEL_LINES : WHEEL_LINES, true);
    } else if (x->profile) {
        for (int i = 0; i < (x->pager_title || x->focus == PANE_DETAILS ? WHEEL_LINES : 1); i++)
            act_move(x, up ? MOTION_UP : MOTION_DOWN, NULL);
    }
}

void screen_mouse(struct screen *s, const struct key *key)
{
    struct explorer *x = s->x;
    const struct spot *pane = spot_at(s, key, true), *spot = spot_at(s, key, false);
    if (x->prompt)
        return;
    x->notice.n = 0;
    if (pane && !x->menu.title)
        x->focus = pane->value;
    if (key->type != KEY_CLICK) {
        turn_wheel(x, spot, key);
    } else if (spot && spot->kind == SPOT_MENU_ITEM) {
        x->menu.cursor = spot->value;
        menu_choose(x);
    } else if (x->menu.title) {
        menu_close(x);
    } else if (spot) {
        click(x, spot, key->x - spot->rect.x);
    }
}
