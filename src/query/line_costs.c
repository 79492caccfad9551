#include "query/line_costs.h"

#include "base/sort.h"

/* For each place of the code view. */
struct tally {
    double own, total;
    uint32_t line;  /* 1 + the index of its line's cost, or 0 */
    uint32_t owner; /* the place whose line its own time is */
};

static int by_own(const void *context, uint32_t a, uint32_t b)
{
    const struct line_cost *costs = context;
    return COMPARE(costs[b].own, costs[a].own);
}

static void find_lines(const struct profile *p, struct tally *places, line_cost_vec *costs)
{
    struct map known = {0};
    for (uint32_t id = 1; id < trie_count(&p->stacks); id++) {
        const struct frame *frame = &p->frames.v[id];
        uint32_t above = places[p->stacks.nodes.v[id].parent].owner;
        bool owns =
            frame->file && !frame->gradient &&
            (!above || !profile_is_library(p, frame) || profile_is_library(p, &p->frames.v[above]));
        places[id].owner = owns ? id : above;
        if (!frame->file)
            continue;
        uint32_t *line = map_at(&known, map_pair(frame->file, frame->line));
        if (!*line)
            vec_push(costs, (struct line_cost){frame->file, frame->line, .place = id});
        places[id].line = *line = *line ? *line : costs->n;
    }
    map_free(&known);
}

/* A place adds its total to its line unless that line is open above it. */
static void add_totals(const struct profile *p, const struct tally *places, line_cost_vec *costs)
{
    const uint32_t leaving = UINT32_C(1) << 31;
    size_t count = p->stacks.nodes.n;
    struct groups children =
        groups_make(&p->stacks.nodes.v->parent, sizeof *p->stacks.nodes.v, count, count);
    uint32_t *open = xcalloc(costs->n + 1, sizeof *open);
    id_vec pending = {0};
    for (vec_push(&pending, 0); pending.n;) {
        uint32_t next = vec_pop(&pending), id = next & ~leaving, line = places[id].line;
        if (next & leaving) {
            open[line]--;
            continue;
        }
        if (!open[line]++ && line && costs->v)
            costs->v[line - 1].total += places[id].total;
        vec_push(&pending, id | leaving);
        for (uint32_t i = !id; i < groups_size(&children, id); i++) /* the root is its own parent */
            vec_push(&pending, groups_items(&children, id)[i]);
    }
    vec_free(&pending);
    free(open);
    groups_free(&children);
}

line_cost_vec line_costs(const struct slice *slice, enum metric metric)
{
    const struct profile *p = slice->profile;
    line_cost_vec costs = {0};
    if (!p->stacks.nodes.n)
        return costs;
    struct tally *places = xcalloc(p->stacks.nodes.n, sizeof *places);
    find_lines(p, places, &costs);
    int64_t *values = slice_site_values(slice, metric, VIEW_CODE);
    for (size_t site = 1; site < p->sites.n; site++) {
        struct tally *place = &places[p->sites.v[site].place[VIEW_CODE]];
        double value = (double)values[site] / (double)slice_divisor(slice);
        place->total += value;
        places[place->owner].own += value;
    }
    for (size_t id = p->stacks.nodes.n; --id;) {
        places[p->stacks.nodes.v[id].parent].total += places[id].total;
        struct line_cost *cost = places[id].line ? &costs.v[places[id].line - 1] : NULL;
        if (cost && places[id].own > places[cost->place].own)
            cost->place = id;
        if (cost)
            cost->own += places[id].own;
    }
    add_totals(p, places, &costs);
    vec_sort_stable(&costs, by_own);
    free(values);
    free(places);
    return costs;
}

enum metric line_metric(const struct query *query)
{
    enum metric metric = query_metric(query);
    return columns[metric].unit == UNIT_TIME ? metric : METRIC_MICROS;
}

const char *line_source(const struct profile *profile, str_id file)
{
    vec_each(source, &profile->sources)
        if (source->file == file)
            return source->text;
    return NULL;
}
