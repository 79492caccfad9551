/* The table of columns: the metrics of model/metrics.h, and then the texts. */
#pragma once

#include "query/query.h"

enum { LAST_USUAL = 100 };

struct column_info {
    const char *name;    /* in options, CSV and JSON */
    const char *heading; /* in tables and on screen */
    enum unit unit;
    const char *help;
    /* Shown without being asked for, if the profile has it, in this order; 0 for never. */
    int usual;
    /* A metric is summed over sites and averaged over steps, unless it has a scale. Then it is a
     * ratio, which does not add up: scale times its sum, over the sum of the metric `per`. */
    double scale;
    enum metric per;
};

extern const struct column_info columns[COLUMN_COUNT];

/* What a metric's figures are divided by for programs, which get times in microseconds. */
static inline int64_t column_plain_unit(enum metric metric)
{
    return columns[metric].unit == UNIT_TIME ? PICOS_PER_MICRO : 1;
}
