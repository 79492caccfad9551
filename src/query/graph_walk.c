/* The graph as a tree: each node is listed once, under the first row that reaches it. */
#include "base/sort.h"
#include "query/outline.h"

struct link {
    uint32_t from, to;
};

struct visit {
    uint32_t node, next_link;
};

struct walk {
    const struct outline *flat;
    bool references;
    VEC(struct link) links;
    struct groups links_from;
    uint32_t *moved_to;     /* 0 until the node is entered */
    uint32_t *listed_under; /* the last row that listed the node */
    struct outline out;
    VEC(struct visit) stack;
};

static int by_ends(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void gather_links(struct walk *w, const struct tree_key *key, uint32_t *const *joined_node)
{
    vec_reserve(&w->links, key->profiles[SIDE_MAIN]->edges.n + 1);
    for (int side = 0; side < (joined_node ? SIDE_COUNT : 1); side++) {
        vec_each(edge, &key->profiles[side]->edges) {
            uint32_t consumer = joined_node ? joined_node[side][edge->consumer] : edge->consumer;
            uint32_t source = joined_node ? joined_node[side][edge->source] : edge->source;
            if (consumer && source)
                vec_push(&w->links, key->consumers ? (struct link){source, consumer}
                                                   : (struct link){consumer, source});
        }
    }
    if (joined_node) /* an order that favours neither side */
        vec_sort(&w->links, by_ends);
    w->links_from =
        groups_make(&w->links.v->from, sizeof *w->links.v, w->links.n, w->flat->nodes.n);
}

static void list_node(struct walk *w, uint32_t node, uint32_t parent)
{
    struct outline_node row = w->flat->nodes.v[node];
    row.parent = parent;
    if (!w->moved_to[node]) {
        w->moved_to[node] = w->out.nodes.n;
        vec_push(&w->stack, (struct visit){node, 0});
    } else if (w->references && w->listed_under[node] != parent) {
        row.marks |= MARK_REFERENCE;
        row.origin = w->moved_to[node];
    } else {
        return;
    }
    w->listed_under[node] = parent;
    vec_push(&w->out.nodes, row);
}

static void walk_from(struct walk *w, uint32_t top)
{
    list_node(w, top, 0);
    while (w->stack.n) {
        struct visit *visit = &vec_last(&w->stack);
        if (visit->next_link == groups_size(&w->links_from, visit->node)) {
            w->stack.n--;
            continue;
        }
        uint32_t link = groups_items(&w->links_from, visit->node)[visit->next_link++];
        list_node(w, w->links.v[link].to, w->moved_to[visit->node]);
    }
}

/* Walks from each node not yet entered, but for those that `skipped` marks. */
static void walk_tops(struct walk *w, const bool *skipped, bool in_name_order)
{
    id_vec tops = {0};
    for (uint32_t node = 1; node < w->flat->nodes.n; node++)
        if (!w->moved_to[node] && !(skipped && skipped[node]))
            vec_push(&tops, node);
    if (in_name_order)
        sort_ids(tops.v, tops.n, outline_by_label, w->flat->nodes.v);
    vec_each(top, &tops)
        if (!w->moved_to[*top])
            walk_from(w, *top);
    vec_free(&tops);
}

struct outline outline_walk_graph(const struct outline *flat, const struct tree_key *key,
                                  uint32_t *const *joined_node, uint32_t **moved_to)
{
    size_t count = flat->nodes.n;
    struct walk w = {.flat = flat,
                     .references = key->references,
                     .moved_to = xcalloc(count, sizeof *w.moved_to),
                     .listed_under = xcalloc(count, sizeof *w.listed_under)};
    gather_links(&w, key, joined_node);
    vec_push(&w.out.nodes, flat->nodes.v[0]);
    bool *reached = xcalloc(count, sizeof *reached);
    vec_each(link, &w.links)
        reached[link->to] = true;
    walk_tops(&w, reached, !joined_node);
    walk_tops(&w, NULL, !joined_node); /* what only a cycle reaches */
    free(reached);
    free(w.listed_under);
    vec_free(&w.links);
    vec_free(&w.stack);
    groups_free(&w.links_from);
    *moved_to = w.moved_to;
    return w.out;
}
