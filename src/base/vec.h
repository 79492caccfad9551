/* Growable arrays. A zeroed vector is empty, and growing one moves its items. */
#pragma once

#include <string.h>

#include "base/alloc.h"
#include "base/spill.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *v;                                                                                   \
        size_t n, capacity;                                                                        \
    }

typedef VEC(uint32_t) id_vec;
typedef VEC(char *) text_vec;

static inline void *vec_with_room(void *items, size_t *capacity, size_t wanted, size_t size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 4);
    return xrealloc(items, *capacity, size);
}

#define vec_reserve(vec, wanted)                                                                   \
    ((vec)->v = vec_with_room((vec)->v, &(vec)->capacity, (wanted), sizeof *(vec)->v))

/* The item is evaluated after the vector has grown and before it is counted. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->n + 1), (vec)->v[(vec)->n] = (__VA_ARGS__), (void)(vec)->n++)

/* Lengthens the vector to at least `wanted` items; the new ones are zeroed. */
#define vec_extend(vec, wanted)                                                                    \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        if (wanted_ > (vec)->n) {                                                                  \
            vec_reserve(vec, wanted_);                                                             \
            memset((vec)->v + (vec)->n, 0, (wanted_ - (vec)->n) * sizeof *(vec)->v);               \
            (vec)->n = wanted_;                                                                    \
        }                                                                                          \
    } while (0)

/* Gives back the room for items that never came. */
#define vec_shrink(vec)                                                                            \
    ((vec)->n < (vec)->capacity                                                                    \
         ? (void)((vec)->v = xrealloc((vec)->v, (vec)->capacity = (vec)->n, sizeof *(vec)->v))     \
         : (void)0)

#define vec_last(vec) ((vec)->v[(vec)->n - 1])
#define vec_pop(vec) ((vec)->v[--(vec)->n])
#define vec_free(vec)                                                                              \
    (spill_free((vec)->v), (vec)->v = NULL, (void)((vec)->n = (vec)->capacity = 0))

/* Declares `item` as a pointer to each item in turn. The vector must not grow meanwhile. */
#define vec_each(item, vec)                                                                        \
    for (__typeof__(&*(vec)->v) item = (vec)->v; item && item < (vec)->v + (vec)->n; item++)

/* Keeps the items for which the condition, which names each as the pointer `item`, holds. */
#define vec_keep(item, vec, condition)                                                             \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        vec_each(item, vec)                                                                        \
            if (condition)                                                                         \
                (vec)->v[kept_++] = *item;                                                         \
        (vec)->n = kept_;                                                                          \
    } while (0)

#define vec_sort(vec, compare)                                                                     \
    ((vec)->n > 1 ? qsort((vec)->v, (vec)->n, sizeof *(vec)->v, compare) : (void)0)

static inline void text_vec_free(text_vec *texts)
{
    vec_each(text, texts)
        free(*text);
    vec_free(texts);
}
