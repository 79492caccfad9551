/* Going from a thing in one pane to the same thing in another. */
#pragma once

#include "explore/explorer.h"

/* The op that best stands for a row: its costliest own site, or else the costliest below it. 0 if
 * there is none. */
uint32_t travel_site_of_row(const struct result *result, enum side side, uint32_t row);
/* The site under the cursor of the main pane, or 0. */
uint32_t travel_current_site(struct explorer *x);

void travel_to_finding(struct explorer *x, const struct finding *finding);
/* Has the timeline show the query's step and rank, now or when it is next opened. */
void travel_to_step(struct explorer *x);
/* The steps view's part of that. */
void travel_in_steps(struct explorer *x);
/* Completes a journey whose pane has become ready. */
void travel_arrive(struct explorer *x);
