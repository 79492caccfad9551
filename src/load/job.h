/* Makes one job of several recordings: which rank each is, and which ranks are missing. */
#pragma once

#include "model/builder.h"

enum { LARGEST_WORLD = 1 << 20 }; /* no job is believed to have more ranks */

/* Call before a recording is merged. If it follows another of the same process and repeats its step
 * numbers, its own go on from those. */
void job_follow_on(struct builder *whole, struct profile *next);
/* Gives every rank its number and its cohort. */
void job_number_ranks(struct builder *b);
void job_warn_of_missing(struct builder *b);
