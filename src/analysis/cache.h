/* An analysis is a plain function of a profile. It is computed when first asked for, and kept until
 * the profile is freed, so columns, panes and checkers share one result. */
#pragma once

#include "model/profile.h"

/* A static constant in the analysis's own file, whose address identifies it. */
struct analysis {
    void *(*compute)(const struct profile *profile, uint64_t key); /* may get other analyses */
    void (*release)(void *result);
};

/* The result, which nobody may change. Each key has its own; an analysis without a parameter passes
 * 0. Any thread may call this, and waits if another is computing the same result. */
const void *analysis_get(const struct profile *profile, const struct analysis *analysis,
                         uint64_t key);
