#include "base/hash.h"

#include "base/alloc.h"

static void place(struct hash_index *index, struct hash_slot slot)
{
    size_t at = slot.hash & index->mask;
    while (index->slots[at].id)
        at = (at + 1) & index->mask;
    index->slots[at] = slot;
}

static void grow(struct hash_index *index)
{
    struct hash_slot *old = index->slots;
    size_t old_size = old ? index->mask + 1 : 0, size = MAX(2 * old_size, 64);
    index->slots = xcalloc(size, sizeof *old);
    index->mask = size - 1;
    for (size_t i = 0; i < old_size; i++)
        if (old[i].id)
            place(index, old[i]);
    free(old);
}

void hash_insert(struct hash_index *index, uint32_t hash, uint32_t id)
{
    if (!index->slots || index->used * 3 > index->mask * 2)
        grow(index);
    place(index, (struct hash_slot){hash, id});
    index->used++;
}

void hash_free(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}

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
