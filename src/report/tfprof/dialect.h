/* Where output differs in tfprof's dialect. Each function takes a query of either dialect. */
#pragma once

#include "report/writers.h"

/* Changes the writer and the file to those that the dialect has for this output. */
bool dialect_adapt(const struct query *query, struct output *output, report_writer **writer,
                   struct error *error);

/* Calls `print` with the query, or with one for each step where tfprof writes a file for each. */
bool dialect_print_view(struct engine *engine, const struct query *query,
                        bool (*print)(struct engine *, const struct query *, struct error *),
                        struct error *error);

/* How advice is written: OUTPUT_TFPROF stands for tfprof's own. */
struct output dialect_advice_output(const struct query *query);
