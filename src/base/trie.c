#include "base/trie.h"

enum { MOST_LISTED = 8 };

static uint32_t add(struct trie *trie, uint32_t parent, uint32_t label)
{
    vec_push(&trie->nodes, (struct trie_node){parent, label});
    vec_push(&trie->links, (struct trie_links){0});
    return trie->nodes.n - 1;
}

static uint32_t indexed_child(struct trie *trie, uint32_t parent, uint32_t label)
{
    uint32_t hash = hash_u64(map_pair(parent, label)), id;
    for (size_t cursor = hash; (id = hash_next(&trie->index, hash, &cursor));)
        if (trie->nodes.v[id].parent == parent && trie->nodes.v[id].label == label)
            return id;
    id = add(trie, parent, label);
    hash_insert(&trie->index, hash, id);
    return id;
}

uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t label)
{
    if (!trie->nodes.n)
        add(trie, 0, 0);
    uint32_t first = trie->links.v[parent].first_child, listed = 0;
    for (uint32_t id = first; id; id = trie->links.v[id].next_sibling, listed++)
        if (trie->nodes.v[id].label == label)
            return id;
    if (listed == MOST_LISTED)
        return indexed_child(trie, parent, label);
    uint32_t id = add(trie, parent, label);
    trie->links.v[id].next_sibling = first;
    return trie->links.v[parent].first_child = id;
}

void trie_freeze(struct trie *trie)
{
    vec_free(&trie->links);
    hash_free(&trie->index);
}

void trie_free(struct trie *trie)
{
    trie_freeze(trie);
    vec_free(&trie->nodes);
}
