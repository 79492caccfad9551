/* Everything that the user can ask for, by name. Keys, the command line, the configuration file
 * and the mouse all come through the table in actions.c. */
#pragma once

#include "explore/explorer.h"

/* Runs one command. A failure is left in the explorer's notice. */
void action_run(struct explorer *x, const char *command);
/* Runs each line of a configuration, and keeps a warning of each that fails. */
void action_run_config(struct explorer *x, const char *path, const char *text);
bool action_exists(const char *name);
editor_completer action_complete;

/* Hands a typed or pasted key to the prompt, the pane that has the focus, or its binding. */
void explorer_key(struct explorer *x, const struct key *key);
/* Whether keys are going into a text. */
bool explorer_is_typing(const struct explorer *x);

/* A handler takes nothing, a number from the table, or the rest of the command, trimmed. */
typedef void plain_action(struct explorer *x);
typedef void variant_action(struct explorer *x, int variant);
typedef void text_action(struct explorer *x, char *text);

plain_action act_peak_or_end, act_device, act_memory_tree, act_sort, act_sort_by, act_range,
    act_merge_repeats, act_invert, act_split, act_reverse, act_metric, act_rank, act_flip,
    act_library, act_op_detail, act_group_by, act_swap, act_next_view, act_jump_link, act_command,
    act_copy, act_edit, act_filter;
variant_action act_event, act_move, act_step, act_search_again, act_history;
text_action act_bind, act_pin_rank, act_meters, act_set, act_compare, act_search, act_export,
    act_capture;
void act_tab(struct explorer *x, int tab, char *line);

plain_action act_mark_steps;
variant_action act_follow_path;
text_action act_what_if;
/* Takes the factor that act_what_if asked for. With none, the prediction ends. */
void what_if_answer(struct explorer *x, const char *factor);

/* Ends a query's comparison. */
void compare_clear(struct query *query);
