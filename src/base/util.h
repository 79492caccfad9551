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
