/* The Steps tab: a list of each step of each rank. */
#pragma once

#include "analysis/breakdown.h"

struct steps_tab {
    const struct breakdown *rows;
    picos longest;
};
