/* The prompts on the bottom line, and the menus. */
#pragma once

#include "explore/explorer.h"

void prompt_open(struct explorer *x, enum prompt_kind kind, const char *text);
/* False if the prompt has no use for the key. */
bool prompt_key(struct explorer *x, const struct key *key);

void menu_open(struct explorer *x, const char *title);
/* The menu takes the label and the command over. A command may hold several lines. */
void menu_add(struct explorer *x, char *label, char *command, bool unfinished);
void menu_choose(struct explorer *x);
void menu_close(struct explorer *x);
/* Offers the bases to compare with, the likeliest first. */
void menu_open_compare(struct explorer *x);
