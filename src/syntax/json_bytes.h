/* Searches sixteen bytes at a time. Each search stops at a NUL, and padding must follow the text.
 */
#pragma once

#include <string.h>

#include "base/util.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef uint8_t json_bytes __attribute__((vector_size(16)));
typedef int8_t json_marks __attribute__((vector_size(16))); /* what comparing those gives */

static inline json_bytes json_load(const char *at)
{
    json_bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each byte that is marked, the first lowest. */
static inline uint32_t json_bits(json_marks marks)
{
#ifdef __SSE2__
    return _mm_movemask_epi8((__m128i)marks);
#else
    uint32_t bits = 0;
    for (size_t i = 0; i < sizeof marks; i++)
        bits |= (marks[i] & 1u) << i;
    return bits;
#endif
}

/* The next quote, backslash or control byte. */
static inline const char *json_next_special(const char *at)
{
    for (;; at += sizeof(json_bytes)) {
        json_bytes c = json_load(at);
        uint32_t found = json_bits((c == '"') | (c == '\\') | (c < ' '));
        if (found)
            return at + __builtin_ctz(found);
    }
}

static inline const char *json_next_colon_or_brace(const char *at)
{
    for (;; at += sizeof(json_bytes)) {
        json_bytes c = json_load(at);
        uint32_t found = json_bits((c == ':') | (c == '{') | (c == '}') | (c == 0));
        if (found)
            return at + __builtin_ctz(found);
    }
}

/* Steps over digits and points. */
static inline const char *json_past_number(const char *at)
{
    for (;; at += sizeof(json_bytes)) {
        uint32_t found = json_bits(json_load(at) - '.' > '9' - '.');
        if (found)
            return at + __builtin_ctz(found);
    }
}
