/* The command line: its commands, their flags, and what was typed. */
#pragma once

#include <stdio.h>

#include "capture/capture.h"
#include "query/engine.h"
#include "query/options.h"

/* Writes to the query's output. A failed gate is an error of STATUS_REGRESSION, whose verdict
 * has been printed already. */
typedef bool printer(struct engine *engine, const struct query *query, struct error *error);

/* A flag that is not an option of the query. A NULL name ends a table of them. */
struct flag {
    const char *name;
    const char *value_name; /* NULL for a boolean, which takes a value only after `=` */
    const char *help;
    enum { FLAG_IS_TEXT, FLAG_IS_NUMBER, FLAG_IS_BOOLEAN } type;
    size_t offset;       /* of its const char *, int64_t or bool */
    int64_t least, most; /* of a number */
};

#define FLAG_TEXT(type, field) FLAG_IS_TEXT, offsetof(type, field), 0, 0
#define FLAG_BOOLEAN(type, field) FLAG_IS_BOOLEAN, offsetof(type, field), 0, 0
#define FLAG_NUMBER(type, field, least, most) FLAG_IS_NUMBER, offsetof(type, field), least, most

/* An option of the query, or else one of the command's own flags. */
struct setting {
    const struct option *option;
    const struct flag *flag;
    const char *value;
};

struct args {
    const struct command *command;
    VEC(const char *) operands;
    VEC(struct setting) settings;
    struct load_request request; /* but for its paths: see args_request */
    struct capture_request capture;
    const char *theme, *source_root, *script, *completion;
    const char *demo; /* "true", or which */
    bool help, version;
};

struct command {
    const char *name;
    const char *operands; /* for the usage line; NULL if it takes none */
    const char *help;
    const struct flag *flags; /* its own, which args_read_flags stores; may be NULL */
    /* Does the whole command. NULL stands for command_open. */
    bool (*run)(struct args *args, struct error *error);

    /* What command_open does with the profile. */
    printer *print;
    enum view view;
    const char *options; /* those of the query that its help lists, between spaces; "*" for all */
    bool explores;       /* on a terminal, it opens the explorer in place of printing */
    bool in_shell;
    bool wraps_program; /* its operands are a command line, which gets the signals as they were */
};

/* commands.c */

extern const struct command *const commands[]; /* NULL ends it */
extern const struct command no_command, help_command, shell_command;

const struct command *command_find(const char *name);
void command_handle_signals(void);
/* Opens the operands as one profile, and prints or explores it. */
bool command_open(struct args *args, struct error *error);

/* args.c */

extern const struct flag common_flags[];

bool args_parse(struct args *args, char **argv, struct error *error);
void args_free(struct args *args);
/* Stores the command's own flags that were given in the struct that its table describes. */
bool args_read_flags(const struct args *args, void *values, struct error *error);
/* Applies the options that were given. */
bool args_apply(const struct args *args, struct query *query, struct error *error);
bool args_sets(const struct args *args, const char *option);
bool args_has_input_flags(const struct args *args);
struct load_request args_request(const struct args *args);

/* help.c and completion.c */

/* One screen, which starts with examples. */
void help_brief(FILE *out);
/* The command's own help, or with no command the brief one. */
void help_command_line(const struct command *command, FILE *out);
void help_shell(FILE *out);
bool completion_write(const char *shell, FILE *out, struct error *error);

/* print.c */

/* Writes to standard error, after the program's name. */
void print_failure(const struct error *error);
/* The terminal's, if the output is text for one; else 0. */
int print_width(const struct output *output);
/* engine_open, with a progress bar and the warnings on standard error. */
struct engine *print_open(struct load_request request, const struct query *query,
                          struct error *error);

printer print_view, print_advice, print_info, print_steps;
printer print_summary; /* the info, and the top of the op view */

/* Runs `put` on a file that is kept only if it succeeds. A NULL or empty path is standard output.
 */
typedef bool stream_printer(struct engine *, const struct query *, FILE *, struct error *);
bool print_to(const char *path, stream_printer *put, struct engine *engine,
              const struct query *query, struct error *error);
