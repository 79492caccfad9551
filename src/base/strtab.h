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

str_id strtab_add(struct strtab *table, const void *bytes, size_t length);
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
