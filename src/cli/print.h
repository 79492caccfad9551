/* The commands that print, for the command line and the shell alike. */
#pragma once

#include "query/engine.h"

/* Writes to standard error, after the program's name. */
void print_failure(const struct error *error);
void print_warnings(const struct profile *profile);
/* engine_open, with a progress bar and the warnings on standard error. */
struct engine *print_open(struct load_request request, const struct query *query,
                          struct error *error);

/* Each writes to the query's output. A failed gate is an error of STATUS_REGRESSION, whose verdict
 * has been printed already. */
bool print_view(struct engine *engine, const struct query *query, struct error *error);
bool print_advice(struct engine *engine, const struct query *query, struct error *error);
bool print_info(struct engine *engine, const struct query *query, struct error *error);
/* The info, and the top of the op view. */
bool print_summary(struct engine *engine, const struct query *query, struct error *error);
