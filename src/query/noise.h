/* Telling a change from the spread between steps. */
#pragma once

#include "query/sums.h"

/* The figures of one side's steps, added one at a time. */
struct spread {
    double count, mean, squares;
};

void spread_add(struct spread *spread, double value);
/* Twice the standard error of the difference between the two means. A side with a single step
 * borrows the other's spread; if both have one, nothing is known and the bound is 0. */
double noise_bound(const struct spread *a, const struct spread *b);

/* That bound for each row, or NULL if no side is a mean of several steps or *cancel gets set. */
float *noise_of_rows(const struct figures *figures, enum metric metric, const atomic_bool *cancel);

/* How the step's wall time changed from the base to the main side of a comparison. */
struct step_change {
    double before, after, noise; /* picoseconds a step */
    size_t steps[SIDE_COUNT];
};

struct step_change noise_of_steps(const struct slice slices[SIDE_COUNT]);
