#include "base/trie.h"

uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t label)
{
    uint32_t hash = hash_u64((uint64_t)parent << 32 | label);
    size_t cursor = hash;
    for (uint32_t id; (id = hash_next(&trie->index, hash, &cursor));)
        if (trie->nodes.v[id].parent == parent && trie->nodes.v[id].label == label)
            return id;
    vec_extend(&trie->nodes, 1);
    vec_push(&trie->nodes, (struct trie_node){parent, label});
    hash_insert(&trie->index, hash, trie->nodes.n - 1);
    return trie->nodes.n - 1;
}

void trie_freeze(struct trie *trie)
{
    hash_free(&trie->index);
}

void trie_free(struct trie *trie)
{
    trie_freeze(trie);
    vec_free(&trie->nodes);
}
