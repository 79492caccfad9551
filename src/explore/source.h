/* The user's source files: finding them on this machine, and showing the lines around a frame. */
#pragma once

#include "explore/explorer.h"

/* The innermost place, at or above this one, in the user's own code; else in any file; else 0. */
uint32_t source_place(const struct profile *profile, uint32_t place);
/* Adds the lines around the place's frame to the page, with their time in the margin: with exact
 * lines, its whole function, and the hottest marked. */
void source_describe(const struct explorer_setup *setup, const struct slice *slice,
                     enum metric metric, uint32_t place, struct page *page);
/* The code place of a row: its own in the code view, and elsewhere that of `site`. */
uint32_t source_place_of_row(const struct result *result, enum side side, uint32_t row,
                             uint32_t site);
