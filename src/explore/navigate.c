#include "explore/navigate.h"

static uint32_t costliest_site(const struct result *result, enum side side, uint32_t row,
                               uint32_t end, const int64_t *values)
{
    const struct groups *sites = &tree_side(result->tree, side)->sites;
    const struct site *all = result->slices[side].profile->sites.v;
    uint32_t best = 0;
    for (uint32_t i = sites->first[row]; i < sites->first[end]; i++) {
        uint32_t id = sites->items[i];
        int order = COMPARE(all[id].flags & SITE_OP, all[best].flags & SITE_OP);
        if (result->accounted[side][id] &&
            (!best || order > 0 || (!order && values[id] > values[best])))
            best = id;
    }
    return best;
}

uint32_t navigate_site_of_row(const struct result *result, enum side side, uint32_t row)
{
    const struct tree *tree = result->tree;
    const struct slice *slice = &result->slices[side];
    row = tree->marks[row] & MARK_REFERENCE ? tree->origin[row] : row;
    const int64_t *values = result->site_times[side];
    uint32_t site =
        tree->key.view == VIEW_OP ? 0 : costliest_site(result, side, row, row + 1, values);
    if (!(slice->profile->sites.v[site].flags & SITE_OP) ||
        (tree->key.view == VIEW_CODE && !values[site]))
        site = costliest_site(result, side, row, tree->end[row], values);
    return site;
}

uint32_t navigate_current_site(struct explorer *x)
{
    struct item item = explorer_item(x, PANE_MAIN);
    if (!item.shown)
        return item.site;
    const struct result *result = item.shown->result;
    enum side side = explorer_side(x, result);
    uint32_t row = item.id;
    uint32_t followed = tree_side(result->tree, side)->site_row[x->followed_site];
    bool still_followed =
        followed != NO_ROW && (followed == row || (result->tree->marks[followed] & MARK_LIBRARY &&
                                                   result->tree->parent[followed] == row));
    return still_followed ? x->followed_site : navigate_site_of_row(result, side, row);
}

bool navigate_to(struct explorer *x, int tab, struct destination to)
{
    struct pane *pane = &x->panes[tab];
    return pane->type->go && explorer_offers(x, tab) && pane->type->go(x, pane, &to);
}

void act_next_view(struct explorer *x)
{
    uint32_t site = navigate_current_site(x);
    for (int i = 1; site && i < TAB_COUNT; i++)
        if (navigate_to(x, ((int)x->tab + i) % TAB_COUNT, (struct destination){.site = site}))
            return;
    explorer_say(x, "no other view has this");
}
