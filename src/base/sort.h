/* Stable sorts. */
#pragma once

#include "base/util.h"

typedef int (*sort_compare)(const void *context, uint32_t a, uint32_t b);

/* Takes linear time on input that is already in order. */
void sort_ids(uint32_t *ids, size_t count, sort_compare compare, const void *context);
/* Sorts by ascending strcmp of texts[id]. */
void sort_ids_by_text(uint32_t *ids, size_t count, const char *const *texts);

void *sort_items(void *items, size_t count, size_t *capacity, size_t size, sort_compare compare);
/* Sorts a vector, which may move. The comparison's context is the vector's items. */
#define vec_sort_stable(vec, compare)                                                              \
    ((vec)->v = sort_items((vec)->v, (vec)->n, &(vec)->capacity, sizeof *(vec)->v, compare))
