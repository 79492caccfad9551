#include "base/groups.h"

#include "base/alloc.h"

struct groups groups_make(const uint32_t *keys, size_t stride, size_t count, size_t key_count)
{
    size_t step = stride / sizeof *keys;
    uint32_t *first = xcalloc(key_count + 2, sizeof *first);
    for (size_t i = 0; i < count; i++)
        if (keys[i * step] < key_count)
            first[keys[i * step] + 2]++;
    for (size_t key = 2; key < key_count + 2; key++)
        first[key] += first[key - 1];
    uint32_t *items = xmalloc(first[key_count + 1], sizeof *items);
    for (size_t i = 0; i < count; i++)
        if (keys[i * step] < key_count)
            items[first[keys[i * step] + 1]++] = i;
    return (struct groups){first, items};
}

void groups_free(struct groups *groups)
{
    free(groups->first);
    free(groups->items);
    *groups = (struct groups){0};
}
