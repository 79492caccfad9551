/* Going from a thing in one pane to the same thing in another. */
#pragma once

#include "explore/explorer.h"

/* The op that best stands for a row: its costliest own site, or else the costliest below it. 0 if
 * there is none. */
uint32_t navigate_site_of_row(const struct result *result, enum side side, uint32_t row);
/* The site under the cursor of the tab, or 0. */
uint32_t navigate_current_site(struct explorer *x);
/* False if the tab has no such thing. */
bool navigate_to(struct explorer *x, int tab, struct destination to);
