/* Search as you type, through a tree's rows or the timeline's events. */
#pragma once

#include "explore/explorer.h"

/* Where `wanted` occurs in the text, or NULL. Case matters only if `wanted` holds a capital. */
const char *search_in(const char *text, const char *wanted);

/* Says that nothing matched, and where it looked. */
void search_complain(struct explorer *x);
void search_change(struct explorer *x, const char *text);
/* Puts the cursor and the folds back as they were before typing began. */
void search_cancel(struct explorer *x);
