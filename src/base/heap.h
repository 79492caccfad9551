/* Picks, of several cursors, the one whose key is least. Cursors are known by their index. */
#pragma once

#include "base/vec.h"

struct heap_entry {
    int64_t key;
    size_t cursor;
};

typedef VEC(struct heap_entry) heap;

static inline void heap_add(heap *h, int64_t key, size_t cursor)
{
    vec_extend(h, h->n + 1);
    size_t at = h->n - 1;
    for (; at && h->v[(at - 1) / 2].key > key; at = (at - 1) / 2)
        h->v[at] = h->v[(at - 1) / 2];
    h->v[at] = (struct heap_entry){key, cursor};
}

/* Gives the first cursor a new key, or with INT64_MAX takes it out. */
static inline void heap_advance(heap *h, int64_t key)
{
    struct heap_entry moved =
        key == INT64_MAX ? vec_pop(h) : (struct heap_entry){key, h->v->cursor};
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < h->n; at = child) {
        child += child + 1 < h->n && h->v[child + 1].key < h->v[child].key;
        if (moved.key <= h->v[child].key)
            break;
        h->v[at] = h->v[child];
    }
    h->v[at] = moved;
}

/* The key up to which the first cursor stays the first. */
static inline int64_t heap_second(const heap *h)
{
    return MIN(h->n > 1 ? h->v[1].key : INT64_MAX, h->n > 2 ? h->v[2].key : INT64_MAX);
}
