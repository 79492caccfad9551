/* Small macros and saturating arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define BIT(n) (1u << (n))
#define PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* Sets `index` to the first of `count` items for which `is_before`, an expression of it, fails. */
#define BISECT(index, count, is_before)                                                            \
    for (size_t low_ = 0, high_ = (count); (index) = (low_ + high_) / 2, low_ < high_;)            \
    (is_before) ? (low_ = (index) + 1) : (high_ = (index))

static inline int64_t sat_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (a < 0 ? INT64_MIN : INT64_MAX) : sum;
}

static inline int64_t sat_sub(int64_t a, int64_t b)
{
    int64_t difference;
    return __builtin_sub_overflow(a, b, &difference) ? (a < 0 ? INT64_MIN : INT64_MAX) : difference;
}

static inline int64_t sat_mul(int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return product;
}

/* The nearest integer; NaN gives 0. */
static inline int64_t sat_round(double value)
{
    if (value >= 0x1p63)
        return INT64_MAX;
    if (value <= -0x1p63)
        return INT64_MIN;
    return value >= 0 ? (int64_t)(value + 0.5) : value < 0 ? (int64_t)(value - 0.5) : 0;
}

/* a / b, or 0 when there is nothing to divide by. */
static inline double ratio(double a, double b)
{
    return b != 0 ? a / b : 0;
}

/* What two threads write should lie this far apart. */
enum { CACHE_LINE = 128 };

/* Input past one of these is refused. The manual's LIMITS section states them. */
enum {
    LIMIT_SYNTAX_DEPTH = 200,     /* brackets in JSON and text format; nested protobuf messages */
    LIMIT_NAME_BYTES = 16 << 20,  /* one string or token */
    LIMIT_RECORD_BYTES = 1 << 30, /* one protobuf record that has to be held whole */
    LIMIT_EVENTS = 2000000000,
    LIMIT_SITES = 250000000,
    LIMIT_STEPS = 10000000,
    LIMIT_TRACKS = 1000000,
    LIMIT_RANKS = 65535,
};
