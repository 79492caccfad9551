/* Which ranks the timeline shows. One whose events the profile has is shown as it is. Several, or
 * one whose events must be read again, are shown from an excerpt. */
#include <inttypes.h>

#include "explore/actions.h"
#include "explore/panes/timeline.h"

enum { MOST_PINNED = 16 };

id_vec timeline_ranks_for(const struct explorer *x, const struct timeline *t, uint32_t rank)
{
    id_vec ranks = {0};
    vec_push(&ranks, rank);
    vec_each(pinned, &t->pinned)
        if (*pinned != rank)
            vec_push(&ranks, *pinned);
    if (ranks.n == 1 && !x->profile->lacks_events)
        vec_free(&ranks);
    return ranks;
}

bool timeline_is_ready_for(const struct explorer *x, const struct timeline *t, uint32_t rank)
{
    id_vec wanted = timeline_ranks_for(x, t, rank);
    const id_vec *held = t->excerpt ? &t->excerpt->ranks : &(id_vec){0};
    bool same = t->lanes && wanted.n == held->n &&
                (!wanted.n || !memcmp(wanted.v, held->v, wanted.n * sizeof *wanted.v));
    vec_free(&wanted);
    return same;
}

bool timeline_is_pinned(const struct explorer *x, uint32_t rank)
{
    vec_each(pinned, &((const struct timeline *)x->panes[PANE_TIMELINE].state)->pinned)
        if (*pinned == rank)
            return true;
    return false;
}

/* The rank under the cursor of the heat map, the steps or the timeline; or else the query's. */
static uint32_t rank_in_hand(struct explorer *x, const char *number)
{
    const struct profile *p = x->profile;
    struct item item = explorer_item(x, PANE_MAIN);
    int64_t wanted = x->query.rank;
    if (*number && !text_to_int(number, &wanted))
        return UINT32_MAX;
    if (!*number && !item.shown && item.id != NO_ROW)
        return item.rank;
    vec_each(rank, &p->ranks)
        if (rank->number == wanted)
            return rank - p->ranks.v;
    return UINT32_MAX;
}

void act_pin_rank(struct explorer *x, char *number)
{
    struct pane *pane = &x->panes[PANE_TIMELINE];
    struct timeline *t = pane->state;
    uint32_t rank = rank_in_hand(x, number);
    if (rank == UINT32_MAX || x->profile->ranks.n < 2) {
        explorer_complain(x, x->profile->ranks.n < 2 ? "this profile has one rank"
                                                     : "name one of the ranks, as in :pin-rank 3");
        return;
    }
    bool was_pinned = timeline_is_pinned(x, rank);
    if (!was_pinned && t->pinned.n == MOST_PINNED) {
        explorer_complain(x, "at most %d ranks can be pinned", MOST_PINNED);
        return;
    }
    vec_keep(pinned, &t->pinned, *pinned != rank);
    if (!was_pinned)
        vec_push(&t->pinned, rank);
    struct buf list = {0};
    vec_each(pinned, &t->pinned)
        buf_printf(&list, "%s%" PRId64, list.n ? ", " : "", x->profile->ranks.v[*pinned].number);
    const char *key = explorer_key_for(x, pane->command);
    explorer_say(x, "pinned to the timeline (%s): %s", key ? key : ":timeline",
                 list.n ? buf_text(&list) : "no rank");
    buf_free(&list);
    pane->type->follow_step(x, pane);
}
