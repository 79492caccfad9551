#include "explore/history.h"

#include "explore/actions.h"

static struct position position_of(struct explorer *x)
{
    const struct tree_pane *tree = explorer_tree_in_sight(x);
    struct item item = explorer_item(x, PANE_MAIN);
    const struct query *q = &x->query;
    return (struct position){q->step,      q->rank,       q->base_step,
                             q->base_rank, q->time_range, item.window,
                             x->tab,       item.id,       tree ? tree->zoom.n : 0,
                             q->view};
}

struct place history_here(struct explorer *x)
{
    struct pane *pane = &x->panes[x->tab];
    const struct tree_pane *tree = pane->type->bookmark ? NULL : explorer_tree_in_sight(x);
    void *bookmark = tree                   ? tree_pane_bookmark(tree)
                     : pane->type->bookmark ? pane->type->bookmark(pane)
                                            : NULL;
    return (struct place){position_of(x), x->flame, pane->list, bookmark};
}

void history_recall(struct explorer *x, const struct place *place)
{
    struct pane *pane = &x->panes[x->tab];
    if (place->at.tab != x->tab)
        return;
    if (place->list.cursor < pane->list.count)
        pane->list = (struct list){pane->list.count, place->list.cursor, place->list.scroll};
    if (place->bookmark && pane->type->recall)
        pane->type->recall(pane, place->bookmark);
    else if (place->bookmark && explorer_tree(x))
        tree_pane_recall(explorer_tree(x), place->bookmark);
}

static bool is_here(struct explorer *x, const struct place *place)
{
    struct position now = position_of(x);
    return !explorer_awaits(x, JOB_QUERY) && !memcmp(&now, &place->at, sizeof now);
}

void history_add(struct explorer *x, struct place from)
{
    vec_push(&x->history.back, from);
    while (x->history.forward.n && !is_here(x, &from))
        free(vec_pop(&x->history.forward).bookmark);
}

void history_update(struct explorer *x)
{
    struct history *h = &x->history;
    if (h->returning && !explorer_awaits(x, JOB_QUERY)) {
        history_recall(x, &h->destination);
        h->returning = false;
        explorer_update(x);
    }
    if (h->back.n && !x->prompt && is_here(x, &vec_last(&h->back)))
        free(vec_pop(&h->back).bookmark);
}

void act_history(struct explorer *x, int direction)
{
    struct history *h = &x->history;
    place_vec *from = direction < 0 ? &h->back : &h->forward,
              *to = direction < 0 ? &h->forward : &h->back;
    if (!from->n) {
        explorer_say(x, direction < 0 ? "there is no jump to go back from"
                                      : "there is nothing to go forward to");
        return;
    }
    vec_push(to, h->returning ? h->destination : history_here(x));
    if (!h->returning)
        free(h->destination.bookmark);
    h->destination = vec_pop(from);
    const struct position *at = &h->destination.at;
    bool same_steps = x->query.step == at->step && x->query.rank == at->rank;
    struct position now = position_of(x);
    bool same_query = !memcmp(&now, at, offsetof(struct position, window)) && now.view == at->view;
    x->query.step = at->step;
    x->query.rank = at->rank;
    x->query.base_step = at->base_step;
    x->query.base_rank = at->base_rank;
    x->query.time_range = at->time_range;
    x->query.view = at->view;
    x->flame = h->destination.flame;
    x->focus = PANE_MAIN;
    if (!same_steps)
        explorer_follow_step(x);
    if (!same_query)
        explorer_want(x, JOB_QUERY);
    if (x->tab != at->tab)
        explorer_show_tab(x, at->tab);
    history_recall(x, &h->destination);
    h->returning = true;
}
