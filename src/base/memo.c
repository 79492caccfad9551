#include "base/memo.h"

static uint32_t find(const struct memo *memo, const void *data, size_t size, uint32_t hash)
{
    size_t cursor = hash;
    uint32_t number;
    while ((number = hash_next(&memo->index, hash, &cursor))) {
        const struct memo_item *item = &memo->items.v[number - 1];
        if (item->size == size && !memcmp(item->data, data, size))
            break;
    }
    return number;
}

uint32_t memo_find(const struct memo *memo, const void *data, size_t size)
{
    return find(memo, data, size, hash_bytes(data, size));
}

uint32_t memo_add(struct memo *memo, const void *data, size_t size)
{
    uint32_t hash = hash_bytes(data, size), number = find(memo, data, size, hash);
    if (number)
        return number;
    uint8_t *copy = memcpy(arena_alloc(&memo->arena, size + 1), data, size);
    copy[size] = '\0';
    vec_push(&memo->items, (struct memo_item){copy, size});
    hash_insert(&memo->index, hash, memo->items.n);
    return memo->items.n;
}

void memo_free(struct memo *memo)
{
    vec_free(&memo->items);
    hash_free(&memo->index);
    arena_free(&memo->arena);
}
