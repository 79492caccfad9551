/* The Collectives tab: a row for each group, kind and size, in the query's step and rank. */
#pragma once

#include "query/traffic.h"

struct collectives_tab {
    struct traffic_table {
        struct slice slice;
        traffic_vec rows;
    } * table; /* NULL until it is summed */
};
