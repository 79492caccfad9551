/* What-if: rules of the form REGEX=SCALE, joined by semicolons. Each multiplies the time of what it
 * matches, and of all that lies inside that or was launched by it. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/* Whether the text is such rules. */
bool what_if_check(const char *rules, struct error *error);
/* The factor for each site's own time, which the caller frees. `matched` gets a bit for each rule
 * that matches something. NULL if a pattern was too slow. */
float *what_if_scales(const struct profile *profile, const char *rules, uint64_t *matched,
                      struct error *error);
/* A usage error, unless every rule has matched. */
bool what_if_all_matched(const char *rules, uint64_t matched, struct error *error);
