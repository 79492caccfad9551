/* Clicks and the wheel, on the spots that the last frame noted. */
#include "explore/actions.h"
#include "tui/screen.h"

/* The topmost spot under the mouse: a pane, or else a thing in one. */
static const struct spot *spot_at(const struct screen *s, const struct key *key, bool pane)
{
    for (size_t i = s->spots.n; i--;) {
        const struct spot *spot = &s->spots.v[i];
        struct rect r = spot->rect;
        if (key->x >= r.x && key->x < r.x + r.width && key->y >= r.y && key->y < r.y + r.height &&
            !spot->click == pane)
            return spot;
    }
    return NULL;
}

void click_command(struct explorer *x, const struct click *click)
{
    action_run(x, click->command);
}

void click_item(struct explorer *x, const struct click *click)
{
    struct list *list = x->menu.title ? &x->menu.list : &explorer_pane(x, x->focus)->list;
    bool opens = list->cursor == click->value || x->menu.title;
    list->cursor = click->value;
    if (opens)
        act_move(x, MOTION_ENTER);
}

void screen_mouse(struct screen *s, const struct key *key)
{
    struct explorer *x = s->x;
    const struct spot *pane = spot_at(s, key, true), *spot = spot_at(s, key, false);
    struct click click = {0};
    if (spot)
        click = (struct click){key->type, spot->value, key->x - spot->rect.x, spot->command};
    if (x->prompt)
        return;
    x->notice.n = 0;
    if (pane)
        x->focus = pane->value;
    if (key->type == KEY_CLICK && spot)
        spot->click(x, &click);
    else if (key->type == KEY_CLICK)
        menu_close(x);
    else if (spot && spot->wheel)
        spot->wheel(x, &click);
    else if (x->profile)
        for (int i = 0; i < (x->pager_title || x->focus == PANE_DETAILS ? WHEEL_LINES : 1); i++)
            act_move(x, key->type == KEY_WHEEL_UP ? MOTION_UP : MOTION_DOWN);
}
