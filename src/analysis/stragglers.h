/* Which rank holds the others up.
 *
 * Ranks that do like work take equally long over a step, so the one that spends the least of it
 * waiting in collectives is the one that the others wait for. That holds however the delay travels:
 * a slow rank's neighbours wait for it in one group, and the rest wait for those in the next. */
#pragma once

#include "model/profile.h"

/* A rank always straggles when its lead is above this share of the step. */
#define STRAGGLER_SHARE 0.1

/* One step on one rank. */
struct lag {
    uint32_t step, rank;
    picos wall;
    picos work;    /* the part of it outside collectives */
    picos waiting; /* for other ranks, with nothing else to do */
    picos lead;    /* how much less it waited than the typical rank of its role */
    bool straggles;
};

struct lags {
    VEC(struct lag) rows; /* by step, then rank, as the coverage's */
    uint32_t *roles;      /* for each rank. 0 if it has no peer; pipeline stages differ */
    uint32_t *firsts;     /* for each rank, the first recording of the same rank and role */
};

const struct lags *lags_of(const struct profile *profile);

/* One rank over several steps, as means. */
struct standing {
    uint32_t rank, typical; /* the median rank of its role */
    double wall, waiting, lead;
    uint32_t steps, steps_straggling, worst_step;
    bool straggles;
};

typedef VEC(struct standing) standing_vec;

/* Each rank that has a peer, over the steps from `first` up to `end`. The largest lead comes first.
 * The caller frees the vector. */
standing_vec lags_standings(const struct profile *profile, uint32_t first, uint32_t end);
