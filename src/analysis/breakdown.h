/* Where each step's wall time went. */
#pragma once

#include <stdatomic.h>

#include "model/builder.h"

/* Each moment of a step is given to one part, so the parts add up to its wall time. */
enum part { PART_COMPUTE, PART_COMMUNICATION, PART_INPUT, PART_IDLE, PART_COUNT };

/* One step on one rank. */
struct breakdown {
    uint32_t step, rank;
    picos start, wall;
    picos parts[PART_COUNT];
    bool outlier;   /* much slower than the median step */
    bool straggler; /* the rank that the others waited for */
    picos lead;     /* how much less a straggler waited than the typical rank */
};

/* A step is an outlier above this many times the median, given three steps. */
#define OUTLIER_FACTOR 1.5

typedef VEC(struct breakdown) breakdown_vec;

extern const char *const part_names[PART_COUNT];

/* One for each row of the coverage: by step, then rank. */
const breakdown_vec *breakdown_of(const struct profile *profile);
/* A load's digest, which keeps a recording's breakdown for when its events are gone. */
bool breakdown_digest(struct builder *b, const atomic_bool *cancel, struct error *error);
