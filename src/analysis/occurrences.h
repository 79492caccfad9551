/* Finds a site's events without going through them all. */
#pragma once

#include "model/profile.h"

/* Does the slow part beforehand, on any thread. */
void occurrences_prepare(const struct profile *profile);
/* The id of the site's longest event, or 0. One in `step` wins, unless that is 0. A `rank` of 0 or
 * more is the number of the only rank to look at. */
uint32_t occurrences_longest(const struct profile *profile, uint32_t site, uint32_t step,
                             int64_t rank);
