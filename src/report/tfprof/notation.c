#include "report/tfprof/notation.h"

#include <inttypes.h>
#include <stdio.h>

#include "query/columns.h"

int64_t notation_whole(const struct slice *slice, enum metric metric, int64_t sum)
{
    int64_t divisor = slice_divisor(slice) * column_plain_unit(metric);
    return sat_add(sum, divisor / 2) / divisor;
}

int64_t notation_figure(const struct result *result, enum metric metric, enum figure figure,
                        uint32_t row)
{
    if (columns[metric].scale)
        return sat_round(result_value(result, SIDE_MAIN, metric, figure, row));
    return notation_whole(&result->slices[SIDE_MAIN], metric,
                          result_sum(result, SIDE_MAIN, metric, figure, row));
}

struct number_text notation_text(enum metric metric, int64_t value)
{
    static const char *const suffixes[][5] = {
        [UNIT_COUNT] = {"", "k", "m", "b"},
        [UNIT_TIME] = {"us", "ms", "sec"},
        [UNIT_BYTES] = {"B", "KB", "MB"},
        [UNIT_PERCENT] = {"%"},
    };
    const char *const *suffix = suffixes[columns[metric].unit];
    int64_t scale = 1;
    for (; suffix[1] && value >= scale * 1000; suffix++)
        scale *= 1000;
    struct number_text out;
    if (scale == 1)
        snprintf(out.text, sizeof out.text, "%" PRId64 "%s", value, *suffix);
    else
        snprintf(out.text, sizeof out.text, "%.2f%s", (double)value / (double)scale, *suffix);
    return out;
}
