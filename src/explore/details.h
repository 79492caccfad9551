/* The details pane's text, for a row, an event or a step. */
#pragma once

#include "explore/jobs.h"

/* Asks for new details if the pane is open and the cursor has moved. */
void details_follow(struct explorer *x);
/* A time that is not negative, to the nanosecond: "33,549.5 us". */
struct number_text details_exact(double time);

/* What is known of an op whatever the row: its type, device, shapes and attributes. */
void details_of_site(const struct profile *profile, uint32_t site, struct page *page);
void details_of_stack(const struct profile *profile, uint32_t place, struct page *page);
void details_of_row(struct job *job);
