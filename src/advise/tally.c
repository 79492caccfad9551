#include "advise/tally.h"

void tally_add(struct tally *tally, uint64_t key, uint32_t site, double value)
{
    uint32_t *number = map_at(&tally->index, key);
    if (!*number) {
        vec_push(&tally->entries, (struct tally_entry){.key = key, .most = value, .site = site});
        *number = tally->entries.n;
    }
    struct tally_entry *entry = &tally->entries.v[*number - 1];
    if (value > entry->most) {
        entry->most = value;
        entry->site = site;
    }
    entry->sum += value;
    entry->count++;
    tally->sum += value;
}

double tally_sum(const struct tally *tally, uint64_t key)
{
    uint32_t number = map_get(&tally->index, key);
    return number ? tally->entries.v[number - 1].sum : 0;
}

void tally_rank(struct tally *tally, size_t most)
{
    struct tally_entry *entries = tally->entries.v;
    most = MIN(most, tally->entries.n);
    for (size_t place = 0; place < most; place++) {
        size_t best = place;
        for (size_t i = place + 1; i < tally->entries.n; i++)
            best = entries[i].sum > entries[best].sum ? i : best;
        struct tally_entry swapped = entries[place];
        entries[place] = entries[best];
        entries[best] = swapped;
    }
    tally->entries.n = most;
}

void tally_free(struct tally *tally)
{
    vec_free(&tally->entries);
    map_free(&tally->index);
}
