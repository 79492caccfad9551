/* From sums to lines: which rows are shown, and in what order. */
#pragma once

#include "query/matcher.h"
#include "query/result.h"

/* Returns, for each row, whether it is shown, and sets the result's `hidden` and `hiders`. The
 * answer means nothing once *cancel is set. The caller frees it. */
bool *filter_rows(struct result *result, struct matcher matchers[PATTERN_COUNT],
                  const atomic_bool *cancel);

/* Sorts rows as the query asks. Ties keep their order. */
void arrange_sort(const struct result *result, uint32_t *rows, size_t count);
/* Recounts if the query asks for that, and fills in the result's lines. */
void arrange_lines(struct result *result, const bool *shown, const atomic_bool *cancel);
