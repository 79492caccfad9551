/* tfprof's command language, which the shell and the explorer's command line share:
 *
 *     COMMAND [-option value]...
 */
#pragma once

#include "query/options.h"

/* Splits off the next word of a line, which it changes. NULL at the end. */
char *language_word(char **line);
/* Sets the options in the rest of a line. On failure the query is unchanged. */
bool language_options(char *line, struct query *query, struct error *error);
/* Appends the settings, a line each, as tfprof lists them; then ours that are not at default. */
void language_settings(const struct query *query, struct buf *out);

/* Appends the options or values that could stand for the last word of `line`, if its first word
 * is a command that takes options. Returns where that last word starts. */
size_t language_complete(const char *line, text_vec *candidates);
