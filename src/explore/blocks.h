/* The blocks of a flame graph. Those of a crowded line are listed beforehand, so that a frame need
 * not add up a million siblings to place the few that can be seen. */
#pragma once

#include "query/engine.h"

/* Less than this share of another's is too little to speak of. */
#define HOT_SHARE 0.2

struct flame_block {
    uint32_t parent, line;
    double offset; /* the sizes of the siblings before it */
};

/* By parent. A crowded line's hottest child is always there. */
typedef VEC(struct flame_block) block_vec;

/* In a comparison, that of both sides together. */
double blocks_size(const struct result *result, uint32_t line);
/* Whether a comparison's hot path follows growth (1) or savings (-1), and a line's part in that. */
int blocks_direction(const struct result *result);
double blocks_heat(const struct result *result, int direction, uint32_t line);
block_vec blocks_of_crowds(const struct result *result);
/* Sets *block, which starts with only its parent, to the next child that may be wide enough to
 * see, or the hottest. False after the last. */
bool blocks_next(const struct result *result, const block_vec *crowds, struct flame_block *block);
