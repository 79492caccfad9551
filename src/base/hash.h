/* Hashing, an index that finds an item's id from its hash, and a map of numbers built on it. */
#pragma once

#include <string.h>

#include "base/vec.h"

static inline uint64_t hash_mix(uint64_t a, uint64_t b)
{
    uint64_t h = (a ^ b) * 0x9e3779b97f4a7c15u;
    return h ^ h >> 29;
}

static inline uint32_t hash_u64(uint64_t key)
{
    return hash_mix(hash_mix(key, 0), key >> 32) >> 32;
}

static inline uint32_t hash_bytes(const void *data, size_t length)
{
    const unsigned char *at = data;
    uint64_t h = length, word = 0;
    if (length < 8) {
        for (size_t i = 0; i < length; i++)
            word = word << 8 | at[i];
        return hash_u64(word << 8 | length);
    }
    const unsigned char *last = at + length - 8;
    for (; at < last; at += 8) {
        memcpy(&word, at, 8);
        h = hash_mix(h, word);
    }
    memcpy(&word, last, 8);
    return hash_u64(hash_mix(h, word));
}

/* Open addressing over ids above 0. The items themselves stay with the caller. */
struct hash_slot {
    uint32_t hash, id;
};

struct hash_index {
    struct hash_slot *slots;
    size_t mask, used;
};

/* The next id filed under `hash`, or 0. Start with *cursor equal to `hash`. */
static inline uint32_t hash_next(const struct hash_index *index, uint32_t hash, size_t *cursor)
{
    while (index->slots) {
        struct hash_slot slot = index->slots[(*cursor)++ & index->mask];
        if (!slot.id || slot.hash == hash)
            return slot.id;
    }
    return 0;
}

void hash_insert(struct hash_index *index, uint32_t hash, uint32_t id);
void hash_free(struct hash_index *index);

/* A map from 64-bit keys to 32-bit values, where 0 stands for absent. A zeroed map is empty. */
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
