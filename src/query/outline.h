/* A view's rows as one profile gives them, before they are joined with a base and put in order.
 * Node 0 is the root, and parents come before their children. The graph's outline is flat. */
#pragma once

#include "query/tree.h"

struct outline_node {
    const char *label;
    uint32_t parent, origin;
    uint32_t marks : 8, repeats : 24;
    str_id title; /* for people, among the tree's labels; 0 if the label will do */
};

struct outline {
    VEC(struct outline_node) nodes;
    uint32_t *site_node; /* for each site; NO_ROW if it has no place */
};

/* Labels that the profile does not hold go into `labels`. */
struct outline outline_make(const struct profile *profile, const struct tree_key *key,
                            struct strtab *labels);
void outline_free(struct outline *outline);
int outline_by_label(const void *nodes, uint32_t a, uint32_t b);
struct groups outline_children(const struct outline *outline);

/* Matches the rows of two runs. Sets joined_node[side] to an array, which the caller frees, of
 * where each of that side's nodes went. Swapping the sides changes neither pairs nor order. With
 * `exact`, only equal names pair up. */
struct outline outline_join(const struct outline sides[SIDE_COUNT], bool exact,
                            uint32_t *joined_node[SIDE_COUNT]);

/* Hangs the nodes of a flat outline on the profiles' edges, depth first. `joined_node` is as above,
 * or NULL for one side. Returns the new outline, and sets *moved_to to where each node went. */
struct outline outline_walk_graph(const struct outline *flat, const struct tree_key *key,
                                  uint32_t *const *joined_node, uint32_t **moved_to);

/* These too return a new outline, and set *moved_to. Labels that they make go into `labels`. */

/* Siblings that differ only in a number become one, and so on below it. */
struct outline outline_merge_repeats(const struct outline *outline, const struct tree_key *key,
                                     struct strtab *labels, uint32_t **moved_to);
/* The nodes that have sites come first, with their callers below them. */
struct outline outline_invert(const struct outline *outline, const bool *has_sites,
                              const struct strtab *labels, uint32_t **moved_to);
/* Puts jvp(X) and transpose(jvp(X)) under X. */
struct outline outline_gather_passes(const struct outline *outline, struct strtab *labels,
                                     uint32_t **moved_to);
bool outline_has_passes(const struct outline *outline);
