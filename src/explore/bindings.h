/* Which key runs which command, and what to do with a key. */
#pragma once

#include "explore/explorer.h"

void bindings_set_defaults(struct explorer *x);
void bindings_free(struct explorer *x);
/* The first key that is bound to the command, or NULL. */
const char *bindings_key_for(const struct explorer *x, const char *command);

/* Hands a typed or pasted key to the prompt, the sidebar's field, or its binding. */
void explorer_key(struct explorer *x, const struct key *key);
/* Whether keys are going into a text. */
bool explorer_is_typing(const struct explorer *x);
