/* Which sites hold the time of kernels, what those are called for short, and their categories. */
#pragma once

#include "model/kernel_names.h"

struct kernels {
    bool any; /* whether the profile has device work */
    /* For each site. A site of device work has a name, in `names`, and the category of its kernel.
     * Any other op has that of the innermost counted op at or around it, or else of its type. */
    str_id *name;
    uint8_t *category;
    struct strtab names;
};

const struct kernels *kernels_of(const struct profile *profile);
