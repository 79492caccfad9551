/* The option table, which feeds the flags, the shell, the sidebar, the help and completion. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "query/query.h"

enum option_type {
    OPTION_COUNT,
    OPTION_MINIMUM,
    OPTION_STEP,
    OPTION_RANK,
    OPTION_ORDER,
    OPTION_PATTERNS,
    OPTION_FLAG,
    OPTION_CHOICE,
    OPTION_SELECT,
    OPTION_OUTPUT,
    OPTION_PATH,
    OPTION_PERCENT,
    OPTION_MOMENT,
    OPTION_DEVICE,
    OPTION_RANGE,
    OPTION_REGEX,
    OPTION_WHAT_IF,
    OPTION_PEAKS,
};

struct option {
    const char *name;
    enum option_type type;
    size_t offset;              /* in struct query */
    const char *initial;        /* with PATH arguments */
    const char *tfprof_initial; /* in tfprof's dialect; NULL for an option that tfprof lacks */
    const char *help;
    const char *label;        /* the sidebar's shorter name, or NULL */
    const char *const *words; /* what it takes, besides numbers */
};

/* tfprof's options come first, in tfprof's order. A NULL name ends the table. */
extern const struct option options[];
extern const char *const output_names[OUTPUT_COUNT + 1];

void query_init(struct query *query, enum dialect dialect);

/* Takes `-` for `_`. */
bool option_name_is(const char *typed, const char *name);
const struct option *option_find(const char *name);
/* Says that there is no such option, and what there is. Returns false. */
bool option_unknown(const char *name, struct error *error);

/* On failure the query is unchanged, and the error says what is valid. */
bool option_set(const struct option *option, struct query *query, const char *value,
                struct error *error);
bool query_set(struct query *query, const char *name, const char *value, struct error *error);
/* Appends the value in a form that option_set takes. */
void option_get(const struct option *option, const struct query *query, struct buf *out);
/* Whether the option has the value that it starts with in the query's dialect. */
bool option_is_default(const struct option *option, const struct query *query);
/* The words that the option takes, by index, and then NULL. */
const char *option_word(const struct option *option, size_t index);

/* Selects the columns that a person would want to see of this profile. */
void query_select_useful(struct query *query, const struct profile *profile);
/* The same for a table of kernels, categories or shapes. */
void query_select_rates(struct query *query, const struct profile *profile, bool with_roofline);

/* language.c: the commands of the shell and the explorer, COMMAND [-option value]... */

/* Splits off the next word of a line, which it changes. NULL at the end. */
char *language_word(char **line);
/* Sets the options in the rest of a line. On failure the query is unchanged. */
bool language_options(char *line, struct query *query, struct error *error);
/* Appends the settings, a line each, as tfprof lists them; then ours that are not at default. */
void language_settings(const struct query *query, struct buf *out);

/* Appends the options or values that could stand for the last word of `line`, if its first word
 * is a command that takes options. Returns where that last word starts. */
size_t language_complete(const char *line, text_vec *candidates);
