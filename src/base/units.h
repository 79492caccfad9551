/* Numbers for people: three significant digits and a unit. */
#pragma once

#include <stdint.h>

/* Time is counted in picoseconds throughout. */
typedef int64_t picos;
#define PICOS_PER_NANO INT64_C(1000)
#define PICOS_PER_MICRO INT64_C(1000000)
#define PICOS_PER_MILLI INT64_C(1000000000)
#define PICOS_PER_SECOND INT64_C(1000000000000)

enum unit { UNIT_COUNT, UNIT_TIME, UNIT_BYTES, UNIT_PERCENT, UNIT_RATE };

/* Returned by value, so that `units_time(t).text` can be an argument of printf. */
struct number_text {
    char text[40];
};

struct number_text units_format(enum unit unit, double value); /* "96.2 ms", "2.10 GB", "39.1k" */
struct number_text units_change(enum unit unit, double value); /* the same with a sign */
struct number_text units_time(double picoseconds);
struct number_text units_bytes(double bytes);
struct number_text units_grouped(int64_t count); /* "2,915" */
/* For machines: up to three decimals, no unit, and times in microseconds. */
struct number_text units_plain(enum unit unit, double value);
