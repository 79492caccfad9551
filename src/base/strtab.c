#include "base/strtab.h"

#include "base/text.h"

static str_id find(const struct strtab *table, const void *bytes, size_t length, uint32_t hash)
{
    size_t cursor = hash;
    str_id id;
    while ((id = hash_next(&table->index, hash, &cursor)))
        if (strtab_length(table, id) == length && !memcmp(strtab_text(table, id), bytes, length))
            break;
    return id;
}

static str_id insert(struct strtab *table, const void *bytes, uint32_t length, uint32_t hash)
{
    char *text = (char *)arena_alloc(&table->arena, sizeof length + length + 1) + sizeof length;
    memcpy(text - sizeof length, &length, sizeof length);
    memcpy(text, bytes, length);
    text[length] = '\0';
    vec_push(&table->texts, text);
    hash_insert(&table->index, hash, table->texts.n);
    return table->texts.n;
}

str_id strtab_find(const struct strtab *table, const void *bytes, size_t length)
{
    return length ? find(table, bytes, length, strtab_hash(bytes, length)) : 0;
}

str_id strtab_add(struct strtab *table, const void *bytes, size_t length)
{
    return length ? strtab_add_hashed(table, bytes, length, strtab_hash(bytes, length)) : 0;
}

str_id strtab_add_hashed(struct strtab *table, const void *bytes, size_t length, uint32_t hash)
{
    str_id id = find(table, bytes, length, hash);
    if (id)
        return id;
    if (text_is_clean(bytes, length))
        return insert(table, bytes, length, hash);
    struct buf clean = {0};
    text_clean(&clean, bytes, length);
    id = strtab_add(table, clean.v, clean.n);
    buf_free(&clean);
    return id;
}

void strtab_free(struct strtab *table)
{
    vec_free(&table->texts);
    hash_free(&table->index);
    arena_free(&table->arena);
}

uint32_t memo_find(const struct memo *memo, const void *data, size_t size)
{
    return find(&memo->raw, data, size, strtab_hash(data, size));
}

uint32_t memo_add(struct memo *memo, const void *data, size_t size)
{
    uint32_t hash = strtab_hash(data, size), number = find(&memo->raw, data, size, hash);
    return number ? number : insert(&memo->raw, data, size, hash);
}
