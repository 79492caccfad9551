/* Items gathered by a small key, such as the children of each parent. */
#pragma once

#include "base/util.h"

/* The items with key k are items[first[k]] up to items[first[k + 1]], in ascending order. */
struct groups {
    uint32_t *first, *items;
};

/* Groups the items 0 to count - 1. Item i's key lies `stride` * i bytes after `keys`, and an item
 * whose key is not below `key_count` is left out. */
struct groups groups_make(const uint32_t *keys, size_t stride, size_t count, size_t key_count);
void groups_free(struct groups *groups);

static inline uint32_t groups_size(const struct groups *groups, uint32_t key)
{
    return groups->first[key + 1] - groups->first[key];
}

static inline uint32_t *groups_items(const struct groups *groups, uint32_t key)
{
    return groups->items + groups->first[key];
}

/* Declares `item` as a pointer to each item of one key in turn. */
#define groups_each(item, groups, key)                                                             \
    for (const uint32_t *item = groups_items(groups, key),                                         \
                        *item##_end = item + groups_size(groups, key);                             \
         item < item##_end; item++)
