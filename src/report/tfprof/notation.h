/* tfprof's numbers: whole ones, with times in microseconds. */
#pragma once

#include "query/result.h"

/* One of the slice's sums, yet to be divided, as such a number. */
int64_t notation_whole(const struct slice *slice, enum metric metric, int64_t sum);
int64_t notation_figure(const struct result *result, enum metric metric, enum figure figure,
                        uint32_t row);
/* "999us", "1.00ms", "39.06k", "2.68KB". */
struct number_text notation_text(enum metric metric, int64_t value);
