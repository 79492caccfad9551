#pragma once

#include "analysis/breakdown.h"

static inline breakdown_vec breakdown_steps(const struct profile *profile)
{
    breakdown_vec copy = {0};
    vec_each(row, breakdown_of(profile))
        vec_push(&copy, *row);
    return copy;
}
