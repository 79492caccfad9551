/* The table of metrics and other columns. */
#pragma once

#include "query/query.h"

struct column_info {
    const char *name;    /* in options, CSV and JSON */
    const char *heading; /* in tables and on screen */
    enum unit unit;
    const char *help;
};

extern const struct column_info columns[COLUMN_COUNT];
