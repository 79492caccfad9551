#include "base/sort.h"

#include <string.h>

#include "base/alloc.h"
#include "base/spill.h"

enum { SHORT_RUN = 8 };

struct sorter {
    sort_compare compare;
    const void *context;
    uint32_t *spare;
};

static void insertion_sort(const struct sorter *s, uint32_t *ids, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t id = ids[i];
        size_t at = i;
        for (; at && s->compare(s->context, ids[at - 1], id) > 0; at--)
            ids[at] = ids[at - 1];
        ids[at] = id;
    }
}

static void merge_sort(const struct sorter *s, uint32_t *ids, size_t count)
{
    if (count <= SHORT_RUN) {
        insertion_sort(s, ids, count);
        return;
    }
    size_t half = count / 2;
    merge_sort(s, ids, half);
    merge_sort(s, ids + half, count - half);
    if (s->compare(s->context, ids[half - 1], ids[half]) <= 0)
        return;
    memcpy(s->spare, ids, half * sizeof *ids);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool take_right = right < count && s->compare(s->context, s->spare[left], ids[right]) > 0;
        ids[to] = take_right ? ids[right++] : s->spare[left++];
    }
}

void sort_ids(uint32_t *ids, size_t count, sort_compare compare, const void *context)
{
    uint32_t small[64];
    bool fits = count / 2 <= COUNT_OF(small);
    struct sorter sorter = {compare, context, fits ? small : xmalloc(count / 2, sizeof *ids)};
    merge_sort(&sorter, ids, count);
    if (!fits)
        free(sorter.spare);
}

static int by_text(const void *context, uint32_t a, uint32_t b)
{
    const char *const *texts = context;
    return strcmp(texts[a], texts[b]);
}

void sort_ids_by_text(uint32_t *ids, size_t count, const char *const *texts)
{
    sort_ids(ids, count, by_text, texts);
}

/* Items may each have far to go, as a thread's events do when they come one kind after another.
 * Sorting those in place would wait on memory at every move; gathering a copy does not. */
void *sort_items(void *items, size_t count, size_t *capacity, size_t size, sort_compare compare)
{
    size_t ordered = 1;
    while (ordered < count && compare(items, ordered - 1, ordered) <= 0)
        ordered++;
    if (ordered >= count)
        return items;
    void *(*allocate)(size_t, size_t) = spill_size(items) ? spill_alloc : xmalloc;
    uint32_t *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    sort_ids(order, count, compare, items);
    char *sorted = allocate(*capacity = count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(sorted + i * size, (char *)items + order[i] * size, size);
    spill_free(order);
    spill_free(items);
    return sorted;
}
