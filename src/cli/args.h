/* The command line. */
#pragma once

#include "capture/capture.h"
#include "load/load.h"
#include "query/options.h"

/* The first four are the views. */
enum command {
    COMMAND_ADVISE = VIEW_COUNT,
    COMMAND_INFO,
    COMMAND_DIFF,
    COMMAND_SHELL,
    COMMAND_CAPTURE,
    COMMAND_HELP,
    COMMAND_NONE,
};

struct command_info {
    const char *name, *help;
};

/* The flags that are not options of the query. */
enum flag {
    FLAG_DEMO = LOAD_FLAGS, /* tfprof's input flags come first */
    FLAG_FORMAT,
    FLAG_THEME,
    FLAG_SOURCE_ROOT,
    FLAG_SCRIPT,
    FLAG_COMPLETION,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
};

struct flag_info {
    const char *name;
    const char *value_name; /* NULL if it takes no value */
    const char *help;
};

extern const struct command_info commands[COMMAND_NONE];
extern const struct flag_info flags[FLAG_COUNT];

struct setting {
    const struct option *option;
    const char *value;
};

struct args {
    int command;
    const char *flags[FLAG_COUNT]; /* NULL where not given */
    VEC(const char *) paths;
    VEC(struct setting) settings;
    struct capture_request capture;
};

bool args_parse(struct args *args, char **argv, struct error *error);
void args_free(struct args *args);

/* The command with this name, or COMMAND_NONE. */
int args_command(const char *name);
bool args_has_input_flags(const struct args *args);
bool args_sets(const struct args *args, const char *option);
/* Applies the options that were given. */
bool args_apply(const struct args *args, struct query *query, struct error *error);
struct load_request args_request(const struct args *args);
