/* Search as you type, through a tree's rows or the timeline's events. */
#pragma once

#include "explore/explorer.h"

/* Where `wanted` occurs in the text, or NULL. Case matters only if `wanted` holds a capital. */
const char *search_in(const char *text, const char *wanted);

/* Ends the typing, and leaves the cursor on the match. */
void search_accept(struct explorer *x);
/* Appends "match 3 of 41" while the cursor is on one. */
void search_describe(struct explorer *x, struct buf *out);
void search_change(struct explorer *x, const char *text);
/* Puts the cursor and the folds back as they were before typing began. */
void search_cancel(struct explorer *x);
