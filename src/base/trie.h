/* Paths of labels that share their beginnings. Node 0 is the root, the empty path, and a parent's
 * id is below its children's. A zeroed trie is empty. */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

struct trie_node {
    uint32_t parent, label;
};

struct trie {
    VEC(struct trie_node) nodes; /* indexed by id; empty until the root has a child */
    struct hash_index index;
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
