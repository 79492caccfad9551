/* Paths of labels that share their beginnings. Node 0 is the root, the empty path, and a parent's
 * id is below its children's. A zeroed trie is empty. */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

struct trie_node {
    uint32_t parent, label;
};

/* Most nodes have few children, which are made together. Those are quicker to find in a list. */
struct trie_links {
    uint32_t first_child, next_sibling;
};

struct trie {
    VEC(struct trie_node) nodes; /* indexed by id; empty until the root has a child */
    VEC(struct trie_links) links;
    struct hash_index index; /* of the children that no list has room for */
};

/* The child of `parent` with this label, which is made if need be. */
uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t label);
/* Frees what only trie_child needs. */
void trie_freeze(struct trie *trie);
void trie_free(struct trie *trie);

/* Every id is below this. */
static inline size_t trie_count(const struct trie *trie)
{
    return MAX(trie->nodes.n, 1);
}
