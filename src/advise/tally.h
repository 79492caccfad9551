/* Sums by key, such as time by op type, each with the site that gave the most. */
#pragma once

#include "base/map.h"

struct tally_entry {
    uint64_t key;
    double sum, most;
    uint32_t site, count;
};

/* A zeroed tally is empty. */
struct tally {
    VEC(struct tally_entry) entries;
    double sum;
    struct map index;
};

void tally_add(struct tally *tally, uint64_t key, uint32_t site, double value);
/* 0 for a key that was never added. Not for a tally that has been ranked. */
double tally_sum(const struct tally *tally, uint64_t key);
/* Keeps only the `most` largest sums, the largest first. Nothing may be added afterwards. */
void tally_rank(struct tally *tally, size_t most);
void tally_free(struct tally *tally);
