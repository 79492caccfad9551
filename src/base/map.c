#include "base/map.h"

static struct map_entry *find(const struct map *map, uint64_t key, uint32_t hash)
{
    size_t cursor = hash;
    for (uint32_t id; (id = hash_next(&map->index, hash, &cursor));)
        if (map->entries.v[id - 1].key == key)
            return &map->entries.v[id - 1];
    return NULL;
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    const struct map_entry *entry = find(map, key, hash_u64(key));
    return entry ? entry->value : 0;
}

uint32_t *map_at(struct map *map, uint64_t key)
{
    uint32_t hash = hash_u64(key);
    struct map_entry *entry = find(map, key, hash);
    if (entry)
        return &entry->value;
    vec_push(&map->entries, (struct map_entry){.key = key});
    hash_insert(&map->index, hash, map->entries.n);
    return &vec_last(&map->entries).value;
}

void map_free(struct map *map)
{
    vec_free(&map->entries);
    hash_free(&map->index);
}
