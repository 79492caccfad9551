/* A stretch of text that belongs to someone else and need not end with a NUL. */
#pragma once

#include <string.h>

#include "base/util.h"

struct piece {
    const char *text;
    size_t size;
};

static inline struct piece piece_of(const char *text)
{
    return (struct piece){text, strlen(text)};
}

static inline struct piece piece_between(const char *start, const char *end)
{
    return (struct piece){start, end - start};
}

static inline bool piece_is(struct piece piece, const char *text)
{
    return piece.size == strlen(text) && !memcmp(piece.text, text, piece.size);
}

/* Where `text` first occurs in the piece, or NULL. */
static inline const char *piece_find(struct piece piece, const char *text)
{
    return memmem(piece.text, piece.size, text, strlen(text));
}
