/* The Advisor panel: a list of the findings, and then one line for the checkers that were
 * skipped, which opens into their reasons. */
#pragma once

#include "advise/advise.h"

struct advisor_panel {
    struct advice *advice;
    struct slice slices[SIDE_COUNT]; /* what it is, or will be, about */
    char *heading;
    text_vec lines; /* the items after the findings */
    bool shows_reasons;
    const struct finding *curing; /* whose cure the next job is to predict, in place of advising */
};
