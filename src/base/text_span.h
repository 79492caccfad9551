/* A stretch of text that belongs to someone else and need not end with a NUL. */
#pragma once

#include <string.h>

#include "base/util.h"

struct text_span {
    const char *text;
    size_t size;
};

static inline struct text_span span_of(const char *text)
{
    return (struct text_span){text, strlen(text)};
}

static inline struct text_span span_between(const char *start, const char *end)
{
    return (struct text_span){start, end - start};
}

static inline bool span_is(struct text_span span, const char *text)
{
    return span.size == strlen(text) && !memcmp(span.text, text, span.size);
}

/* Where `text` first occurs in the span, or NULL. */
static inline const char *span_find(struct text_span span, const char *text)
{
    return memmem(span.text, span.size, text, strlen(text));
}
