/* Splits each row's figure by device or by rank. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "query/sums.h"

/* The same on both sides of a comparison. */
static const char *name_of(const struct profile *p, enum split split, size_t index)
{
    const char *name =
        profile_text(p, split == SPLIT_RANK ? p->ranks.v[index].name : p->devices.v[index].name);
    if (text_starts(name, "/job:localhost/") || text_starts(name, "/device:"))
        name = text_basename(name);
    return !*name ? "no device" : name + (text_starts(name, "device:") ? strlen("device:") : 0);
}

/* Each site's figure on the devices or the rank of this name; NULL if there is no such rank. */
static int64_t *values_on(const struct slice *whole, enum split split, const char *name,
                          enum metric metric, const struct tree_key *key)
{
    const struct profile *p = whole->profile;
    struct slice slice = *whole;
    if (split == SPLIT_RANK) {
        for (slice.rank = 0; (size_t)slice.rank < p->ranks.n; slice.rank++)
            if (slice_has_rank(whole, slice.rank) && !strcmp(name_of(p, split, slice.rank), name))
                return figures_site_values(key, &slice, metric);
        return NULL;
    }
    int64_t *values = figures_site_values(key, whole, metric);
    bool *named = xcalloc(p->devices.n, sizeof *named);
    for (size_t device = 0; device < p->devices.n; device++)
        named[device] = !strcmp(name_of(p, split, device), name);
    for (size_t site = 1; site < p->sites.n; site++)
        values[site] = named[p->sites.v[site].device] ? values[site] : 0;
    free(named);
    return values;
}

static double total_of(const struct portion *portion)
{
    const int64_t *base = portion->series[SIDE_BASE].total;
    return (double)portion->series[SIDE_MAIN].total[0] + (base ? (double)base[0] : 0);
}

/* Ranks take about the same time in all, so they count by how far their rows are from the mean. */
static double oddness(const struct figures *f, const struct portion *portion, enum metric metric)
{
    const struct series *whole = &f->series[SIDE_MAIN][metric];
    double sum = 0,
           scale = ratio((double)portion->series[SIDE_MAIN].total[0], (double)whole->total[0]);
    for (uint32_t row = 1; row < f->tree->count; row++)
        sum += fabs((double)portion->series[SIDE_MAIN].own[row] - scale * (double)whole->own[row]);
    return sum;
}

/* Adds the lightest portion to `others`, and removes it. */
static void drop_lightest(const struct figures *f, portion_vec *portions, struct portion *others)
{
    struct portion *lightest = portions->v;
    vec_each(portion, portions)
        lightest = portion->weight <= lightest->weight ? portion : lightest;
    for (int side = 0; side < f->sides; side++) {
        struct series *to = &others->series[side], *from = &lightest->series[side];
        *to = to->own ? *to : figures_add_up(f, side, NULL);
        for (uint32_t row = 0; row < f->tree->count; row++) {
            to->own[row] = sat_add(to->own[row], from->own[row]);
            to->total[row] = sat_add(to->total[row], from->total[row]);
        }
        series_free(from);
    }
    memmove(lightest, lightest + 1, (portions->v + --portions->n - lightest) * sizeof *lightest);
}

portion_vec figures_split(const struct figures *f, enum split split, enum metric metric)
{
    struct strtab names = {0};
    for (int side = 0; side < f->sides; side++) {
        const struct profile *p = f->slices[side].profile;
        for (size_t i = 0; i < (split == SPLIT_RANK ? p->ranks.n : p->devices.n); i++)
            strtab_add(&names, name_of(p, split, i), strlen(name_of(p, split, i)));
    }
    portion_vec portions = {0};
    struct portion others = {.name = "others"};
    vec_reserve(&portions, 1);
    for (str_id id = 1; id < strtab_count(&names); id++) {
        struct portion portion = {0};
        struct buf name = {0};
        text_fit(&name, strtab_text(&names, id), sizeof portion.name / 4 - 1, "..");
        snprintf(portion.name, sizeof portion.name, "%s",
                 strtab_length(&names, id) < sizeof portion.name ? strtab_text(&names, id)
                                                                 : buf_text(&name));
        buf_free(&name);
        for (int side = 0; side < f->sides; side++)
            portion.series[side] = figures_add_up(
                f, side,
                values_on(&f->slices[side], split, strtab_text(&names, id), metric, &f->tree->key));
        portion.weight = split == SPLIT_RANK ? oddness(f, &portion, metric) : total_of(&portion);
        if (total_of(&portion) != 0)
            vec_push(&portions, portion);
        else
            for (int side = 0; side < f->sides; side++)
                series_free(&portion.series[side]);
        while (portions.n > (size_t)MOST_PORTIONS - !!others.series->own)
            drop_lightest(f, &portions, &others);
    }
    if (others.series->own)
        vec_push(&portions, others);
    strtab_free(&names);
    return portions;
}
