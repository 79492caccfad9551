/* Reading a result. */
#pragma once

#include "query/engine.h"

enum figure { FIGURE_OWN, FIGURE_TOTAL };

/* A row's sum, yet to be divided by slice_divisor or by what the metric is a ratio to. */
int64_t result_sum(const struct result *result, enum side side, enum metric metric,
                   enum figure figure, uint32_t row);
/* A row's figure in the metric's unit (picoseconds for times). */
double result_value(const struct result *result, enum side side, enum metric metric,
                    enum figure figure, uint32_t row);
/* The main side's figure less the base's. */
double result_change(const struct result *result, enum metric metric, enum figure figure,
                     uint32_t row);

/* A row's figure on one device or rank; in a comparison, its change. */
double result_portion(const struct result *result, size_t portion, enum figure figure,
                      uint32_t row);

/* The figure that ranks rows: the total, but own in the op view, which is a flat profile. */
static inline enum figure result_figure(const struct result *result)
{
    return result->query.view == VIEW_OP ? FIGURE_OWN : FIGURE_TOTAL;
}

/* "new", "gone", "noise" (within the spread between steps) or "". */
const char *result_status(const struct result *result, uint32_t row);

/* Appends the ids of the row's accounted sites. In the op view those of its details count too. */
void result_sites(const struct result *result, enum side side, uint32_t row, id_vec *sites);
/* Appends the distinct values of a text column other than COLUMN_TENSOR_VALUE over some sites,
 * sorted and joined. With `blanks`, the empty text is one of them. */
void sites_text(const struct profile *p, enum column column, const uint32_t *sites, size_t count,
                bool blanks, struct buf *out);
/* The same over the row's accounted sites, without blanks. */
void result_text(const struct result *result, enum column column, uint32_t row, struct buf *out);

/* Appends the name of one side, such as "step 2" or "before.json". */
void result_side_name(const struct result *result, enum side side, struct buf *out);
/* Appends why there is no row below the root, and what to do. False if there are rows. */
bool result_why_empty(const struct result *result, struct buf *out);
/* Appends the short names of the options that hid rows. */
void result_hiders(const struct result *result, struct buf *out);
/* Says how many ops the selected FLOP and parameter totals leave out, if any. */
void result_caveats(const struct result *result, struct buf *out);
/* Appends how the steps make the figures misleading: work outside them, or no markers. */
void result_step_caveats(const struct result *result, struct buf *out);
