/* The Advisor panel: a list of the findings, and then of the checkers that were skipped. */
#pragma once

#include "advise/advise.h"

struct advisor_panel {
    struct advice *advice;
    struct slice slices[SIDE_COUNT]; /* what it is, or will be, about */
};
