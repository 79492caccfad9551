/* A stable sort of ids. */
#pragma once

#include "base/util.h"

typedef int (*sort_compare)(const void *context, uint32_t a, uint32_t b);

/* Takes linear time on input that is already in order. */
void sort_ids(uint32_t *ids, size_t count, sort_compare compare, const void *context);
/* Sorts by ascending strcmp of texts[id]. */
void sort_ids_by_text(uint32_t *ids, size_t count, const char *const *texts);
/* Rearranges items of at most 64 bytes, in place, so that item i is the old item order[i]. This
 * uses `order` up. */
void sort_apply(void *items, size_t count, size_t size, uint32_t *order);
