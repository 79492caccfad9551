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
