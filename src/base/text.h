/* UTF-8 text: cleaning, measuring and matching. */
#pragma once

#include "base/buf.h"
#include "base/util.h"
#include <string.h>

#define TEXT_INVALID 0xffffffffu

/* Decodes the character at *at, which must be before `end`, and steps over it. A byte that starts
 * no valid sequence gives TEXT_INVALID. */
uint32_t text_decode(const char **at, const char *end);
void text_encode(struct buf *out, uint32_t character);

/* Clean text is valid UTF-8 with no control or direction-changing character. */
bool text_is_clean(const char *text, size_t length);
/* Appends the text with each offending byte written as \xNN. */
void text_clean(struct buf *out, const char *text, size_t length);

/* Terminal cells. A character that the locale cannot show counts as one. */
int text_char_width(uint32_t character);
int text_width(const char *text);
/* Appends the text in at most `width` cells. If it is too long, `ellipsis` replaces its middle. */
void text_fit(struct buf *out, const char *text, int width, const char *ellipsis);
/* The length in bytes of the first line when the text is wrapped at spaces to `width` cells. */
size_t text_wrap(const char *text, int width);

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* What follows the last slash or backslash. */
const char *text_basename(const char *path);
/* Reads the whole text as a decimal integer. */
bool text_to_int(const char *text, int64_t *value);
/* Whether `typed` is `word` but for a slip or two of the fingers. */
bool text_resembles(const char *typed, const char *word);

/* Appends a regex that matches just this text. */
void text_quote_regex(struct buf *out, const char *text);
/* Appends the text as one word for a POSIX shell. */
void text_quote_shell(struct buf *out, const char *text);

/* A stretch of text that belongs to someone else and need not end with a NUL. */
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

/* As strsep, for lines that end in LF, CR LF or CR. */
char *text_cut_line(char **rest);
