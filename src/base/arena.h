/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#pragma once

#include "base/vec.h"

struct arena {
    text_vec blocks;
    char *next;
    size_t left;
};

/* Aligned to 4 bytes, and not zeroed. */
void *arena_alloc(struct arena *arena, size_t size);
void arena_free(struct arena *arena);
