/* Everything that the user can ask for, by name. Keys, the command line, the configuration file
 * and the mouse all come through this table. */
#pragma once

#include "explore/explorer.h"

/* `variant` comes from the table, and `argument` is the rest of the command, trimmed. */
typedef void action_handler(struct explorer *x, int variant, char *argument);

struct action {
    const char *name;
    action_handler *run;
    int variant;
    bool early; /* works before the profile is there, as in the configuration file */
    const char *help;
    const char *argument; /* what it takes, or NULL */
};

/* A row with no handler heads a group, and a NULL name ends the table. */
extern const struct action actions[];

const struct action *action_find(const char *name);
/* Runs one command. A failure is left in the explorer's notice. */
void action_run(struct explorer *x, const char *command);
/* Runs each line of a configuration, and keeps a warning of each that fails. */
void action_run_config(struct explorer *x, const char *path, const char *text);
editor_completer action_complete;

/* What a movement means depends on the pane that has the focus. */
enum motion {
    MOTION_UP,
    MOTION_DOWN,
    MOTION_PAGE_UP,
    MOTION_PAGE_DOWN,
    MOTION_HALF_UP,
    MOTION_HALF_DOWN,
    MOTION_FIRST,
    MOTION_LAST,
    MOTION_LEFT,
    MOTION_RIGHT,
    MOTION_TOGGLE,
    MOTION_UNFOLD_ALL,
    MOTION_FOLD_ALL,
    MOTION_HOT_PATH,
    MOTION_ENTER,
    MOTION_BACK,
    MOTION_CLOSER,
    MOTION_FARTHER,
    MOTION_PAN_LEFT,
    MOTION_PAN_RIGHT,
};

/* Where a vertical motion takes a cursor in a list of `count`. Others leave it. */
size_t motion_in_list(const struct explorer *x, enum motion motion, size_t cursor, size_t count);

action_handler act_move; /* motions.c */
action_handler act_view, act_set, act_sort, act_reverse, act_metric, act_step, act_rank, act_flip,
    act_library, act_op_detail, act_swap, act_compare; /* settings.c */
action_handler act_next_view, act_jump_link;           /* travel.c */
action_handler act_search_again;                       /* search.c */
action_handler act_export;                             /* export.c */
action_handler act_command, act_copy;                  /* command_line.c */
action_handler act_edit;                               /* source.c */
action_handler act_capture;                            /* loading.c */
action_handler act_bind, act_help;                     /* bindings.c */
action_handler act_filter;                             /* sidebar.c */

/* Ends a query's comparison. */
void compare_clear(struct query *query);
