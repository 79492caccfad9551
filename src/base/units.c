#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const struct scale {
    double first;
    const char *suffixes[8];
} scales[] = {
    [UNIT_COUNT] = {1, {"", "k", "M", "G", "T", "P", "E"}},
    [UNIT_TIME] = {PICOS_PER_NANO, {" ns", " us", " ms", " s"}},
    [UNIT_BYTES] = {1, {" B", " kB", " MB", " GB", " TB", " PB", " EB"}},
    [UNIT_PERCENT] = {1, {"%"}},
    [UNIT_RATE] = {1, {""}},
};

struct number_text units_format(enum unit unit, double value)
{
    struct number_text out = {"0"};
    if (value == 0)
        return out;
    const char *const *suffix = scales[unit].suffixes;
    for (value /= scales[unit].first; fabs(value) >= 999.5 && suffix[1]; suffix++)
        value /= 1000;
    bool whole = suffix == scales[unit].suffixes && value == floor(value);
    int decimals = whole || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    snprintf(out.text, sizeof out.text, "%.*f%s", decimals, value, *suffix);
    return out;
}

struct number_text units_change(enum unit unit, double value)
{
    struct number_text out;
    snprintf(out.text, sizeof out.text, "%s%.30s", value > 0 ? "+" : "",
             units_format(unit, value).text);
    return out;
}

struct number_text units_time(double picoseconds)
{
    return units_format(UNIT_TIME, picoseconds);
}

struct number_text units_bytes(double bytes)
{
    return units_format(UNIT_BYTES, bytes);
}

struct number_text units_grouped(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct number_text out = {""};
    for (int i = 0, n = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            out.text[n++] = ',';
        out.text[n++] = digits[i];
    }
    return out;
}

struct number_text units_plain(enum unit unit, double value)
{
    struct number_text out;
    if (unit == UNIT_TIME)
        value /= PICOS_PER_MICRO;
    if (value == 0x1p63) { /* a saturated sum, which a double overshoots by one */
        snprintf(out.text, sizeof out.text, "%" PRId64, INT64_MAX);
        return out;
    }
    snprintf(out.text, sizeof out.text, "%.3f", fabs(value) < 0.0005 ? 0 : value);
    char *end = out.text + strlen(out.text);
    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    return out;
}
