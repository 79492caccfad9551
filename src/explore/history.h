/* Going back to where a jump began, and forward again. */
#pragma once

#include "explore/explorer.h"

/* Notes the tab, its cursor and folds, and the part of the profile that is looked at. */
struct place history_here(struct explorer *x);
/* Puts the tab's cursor and folds back. */
void history_recall(struct explorer *x, const struct place *place);
/* Records that a jump began at `from`, which it takes over. */
void history_add(struct explorer *x, struct place from);
/* Completes a return that had to wait for its rows, and forgets a jump that is undone. */
void history_update(struct explorer *x);
