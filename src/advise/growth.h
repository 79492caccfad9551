/* Which op types explain the difference between two steps or runs. */
#pragma once

#include "advise/review.h"

struct growth {
    const char *text; /* sentences, each after a space */
    uint32_t site;    /* on the later side: where the type that grew most did so, or 0 */
    unsigned roles;   /* that site's */
};

/* `after` is of the review's profile. Changes under a twentieth of `change` are left out. */
struct growth growth_explain(struct review *r, const struct slice *after,
                             const struct slice *before, double change);
