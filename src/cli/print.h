/* The commands that print, for the command line and the shell alike. */
#pragma once

#include <stdio.h>

#include "query/engine.h"

/* Writes to standard error, after the program's name. */
void print_failure(const struct error *error);
/* engine_open, with a progress bar and the warnings on standard error. */
struct engine *print_open(struct load_request request, const struct query *query,
                          struct error *error);

/* Writes to the query's output. A failed gate is an error of STATUS_REGRESSION, whose verdict
 * has been printed already. */
typedef bool printer(struct engine *engine, const struct query *query, struct error *error);
printer print_view, print_advice, print_info;
printer print_summary; /* the info, and the top of the op view */

/* Runs `put` on a file that is kept only if it succeeds. A NULL or empty path is standard output.
 */
typedef bool stream_printer(struct engine *, const struct query *, FILE *, struct error *);
bool print_to(const char *path, stream_printer *put, struct engine *engine,
              const struct query *query, struct error *error);
