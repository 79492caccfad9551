/* A map from 64-bit keys to 32-bit values, where 0 stands for absent. A zeroed map is empty. */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

struct map_entry {
    uint64_t key;
    uint32_t value;
};

struct map {
    VEC(struct map_entry) entries; /* in order of insertion */
    struct hash_index index;
};

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

uint32_t map_get(const struct map *map, uint64_t key);
/* Where the key's value is kept, until the next key is added. A new key's value is 0. */
uint32_t *map_at(struct map *map, uint64_t key);
void map_free(struct map *map);
