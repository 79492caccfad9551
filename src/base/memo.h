/* Numbers each distinct string of bytes, from 1, so that what repeats is worked out once. Unlike a
 * strtab it keeps the bytes as they are. A zeroed memo is empty. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"

struct memo_item {
    const uint8_t *data; /* a NUL follows it */
    size_t size;
};

struct memo {
    VEC(struct memo_item) items; /* number n is items.v[n - 1] */
    struct hash_index index;
    struct arena arena;
};

uint32_t memo_add(struct memo *memo, const void *data, size_t size);
/* 0 if the bytes were never added. */
uint32_t memo_find(const struct memo *memo, const void *data, size_t size);
void memo_free(struct memo *memo);
