/* Interned strings. Each is cleaned on its way in (text_clean), so whatever holds a str_id holds
 * valid UTF-8 with no control character. A zeroed table is empty, and id 0 is always "". */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/text.h"

typedef uint32_t str_id;

struct strtab {
    VEC(const char *) texts; /* of ids from 1; a 32-bit length lies just before each text */
    struct hash_index index;
    struct arena arena;
};

/* Quicker than hash_bytes on a long name. Unlike that, it is never stored. */
static inline uint32_t strtab_hash(const void *bytes, size_t length)
{
    uint64_t words[2], a = length, b = 0;
    if (length < sizeof words)
        return hash_bytes(bytes, length);
    const char *at = bytes, *last = at + length - sizeof words;
    for (; at < last; at += sizeof words) {
        memcpy(words, at, sizeof words);
        a = hash_mix(a, words[0]);
        b = hash_mix(b, words[1]);
    }
    memcpy(words, last, sizeof words);
    return hash_u64(hash_mix(a, words[0]) + 3 * hash_mix(b, words[1]));
}

str_id strtab_add(struct strtab *table, const void *bytes, size_t length);
/* The same, for bytes that are not empty and their strtab_hash. */
str_id strtab_add_hashed(struct strtab *table, const void *bytes, size_t length, uint32_t hash);
/* The id of a clean string, or 0 if the table lacks it. */
str_id strtab_find(const struct strtab *table, const void *bytes, size_t length);
void strtab_free(struct strtab *table);

/* Valid for as long as the table. */
static inline const char *strtab_text(const struct strtab *table, str_id id)
{
    return id ? table->texts.v[id - 1] : "";
}

static inline size_t strtab_length(const struct strtab *table, str_id id)
{
    uint32_t length = 0;
    if (id)
        memcpy(&length, table->texts.v[id - 1] - sizeof length, sizeof length);
    return length;
}

enum { STRTAB_DEPTHS = 3 };

/* A lookup follows a chain of three places in memory. This asks for one, given those before it. */
static inline void strtab_prefetch(const struct strtab *table, uint32_t hash, size_t depth)
{
    size_t cursor = hash;
    str_id id = depth ? hash_next(&table->index, hash, &cursor) : 0;
    if (!depth && table->index.slots)
        __builtin_prefetch(&table->index.slots[hash & table->index.mask]);
    else if (id && depth == 1)
        __builtin_prefetch(&table->texts.v[id - 1]);
    else if (id)
        __builtin_prefetch(table->texts.v[id - 1] - sizeof(uint32_t));
}

/* Every id is below this. */
static inline size_t strtab_count(const struct strtab *table)
{
    return table->texts.n + 1;
}

/* Numbers each distinct string of bytes, from 1, so that what repeats is worked out once. Unlike a
 * strtab it keeps the bytes as they are. A zeroed memo is empty. */
struct memo {
    struct strtab raw;
};

uint32_t memo_add(struct memo *memo, const void *data, size_t size);
/* 0 if the bytes were never added. */
uint32_t memo_find(const struct memo *memo, const void *data, size_t size);
#define memo_count(memo) ((memo)->raw.texts.n)
#define memo_free(memo) strtab_free(&(memo)->raw)

/* A NUL follows the bytes. */
static inline struct text_span memo_item(const struct memo *memo, uint32_t number)
{
    return (struct text_span){strtab_text(&memo->raw, number), strtab_length(&memo->raw, number)};
}
