/* Where output differs in tfprof's dialect. */
#pragma once

#include "query/engine.h"
#include "report/report.h"

/* These take a query of either dialect. */

/* Changes the writer and the file to those that the dialect has for this output. */
bool dialect_adapt(const struct query *query, struct output *output, report_writer **writer,
                   struct error *error);

/* The output with the name that the dialect gives its file. */
struct output dialect_first_file(const struct query *query);

/* Calls `print` with the query, or with one for each step where tfprof writes a file for each. */
bool dialect_print_view(struct engine *engine, const struct query *query,
                        bool (*print)(struct engine *, const struct query *, struct error *),
                        struct error *error);

/* How advice is written: OUTPUT_TFPROF stands for tfprof's own. */
struct output dialect_advice_output(const struct query *query);

/* tfprof's own advice, from its three checkers, in its own words and order. */
bool write_tfprof_advice(struct engine *engine, FILE *out, struct error *error);

report_writer write_tfprof_pprof;
/* "microseconds", "bytes" or "count". */
const char *pprof_unit(enum metric metric);

/* tfprof's numbers: whole ones, with times in microseconds. */

/* One of the slice's sums, yet to be divided, as such a number. */
int64_t notation_whole(const struct slice *slice, enum metric metric, int64_t sum);
int64_t notation_figure(const struct result *result, enum metric metric, enum figure figure,
                        uint32_t row);
/* "999us", "1.00ms", "39.06k", "2.68KB". */
struct number_text notation_text(enum metric metric, int64_t value);
