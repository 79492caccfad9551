#include "query/sums.h"

#include "analysis/kernels.h"
#include "query/pattern.h"

/* tfprof's type for a scope that is not itself a node. */
#define STAND_IN_TYPE "_kTFScopeParent"

struct type_filter {
    struct pattern *pattern; /* NULL matches everything */
    const struct profile *profile;
    uint8_t *verdicts; /* for each string: 0 untried, 1 no, 2 yes */
    id_vec types;
};

static bool has_matching_type(struct type_filter *f, const struct site *site)
{
    if (!f->pattern)
        return true;
    f->types.n = 0;
    profile_site_types(f->profile, site, &f->types);
    vec_each(type, &f->types) {
        if (!f->verdicts[*type])
            f->verdicts[*type] = 1 + pattern_matches(f->pattern, profile_text(f->profile, *type),
                                                     strtab_length(&f->profile->strings, *type));
        if (f->verdicts[*type] == 2)
            return true;
    }
    return false;
}

/* Not 0 for each site that holds memory, and in the op view for the ops around it. */
static int64_t *find_holders(const struct slice *slice, enum view view)
{
    int64_t *live = slice_site_values(slice, METRIC_LIVE_BYTES, view);
    for (size_t site = slice->profile->sites.n; view == VIEW_OP && site-- > 1;)
        live[slice->profile->sites.v[site].parent] |= live[site];
    return live;
}

static void account_sites(struct figures *f, enum side side, struct pattern *pattern)
{
    const struct slice *slice = &f->slices[side];
    const struct profile *p = slice->profile;
    enum view view = f->tree->key.view;
    const uint32_t *site_row = tree_side(f->tree, side)->site_row;
    uint16_t *present = !p->conventions.declared_nodes || f->sides > 1 || f->with_critical
                            ? slice_site_presence(slice, view, f->with_critical)
                            : NULL;
    struct type_filter filter = {
        pattern, p, xcalloc(pattern ? strtab_count(&p->strings) : 0, 1), {0}};
    f->accounted[side] = xcalloc(p->sites.n, sizeof(bool));
    int64_t *live = f->live ? find_holders(slice, view) : NULL;
    for (size_t id = 1; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        if (site_row[id] == NO_ROW || (site->flags & SITE_HOST_SPAN && !f->host_spans) ||
            (site->flags & SITE_CRITICAL_ONLY && !f->with_critical) ||
            !has_matching_type(&filter, site))
            continue;
        bool holds = live && live[id], ran = !present || present[id] || holds;
        if ((!ran && site->flags & SITE_CRITICAL_ONLY) || (!holds && site->flags & SITE_MEMORY))
            continue;
        f->accounted[side][id] = ran || p->conventions.declared_nodes;
        if (f->live == LIVE_ALONE && !holds && view != VIEW_GRAPH)
            continue;
        /* A graph keeps its shape whichever of its nodes ran. */
        if (f->accounted[side][id] || view == VIEW_GRAPH)
            f->flags[site_row[id]] |= ROW_ACCOUNTED | ROW_KEPT;
        if (ran)
            f->flags[site_row[id]] |= side == SIDE_MAIN ? ROW_IN_MAIN : ROW_IN_BASE;
    }
    free(live);
    free(present);
    free(filter.verdicts);
    vec_free(&filter.types);
}

static bool has_sites(const struct figures *f, uint32_t row)
{
    return groups_size(&tree_side(f->tree, SIDE_MAIN)->sites, row) ||
           groups_size(&tree_side(f->tree, SIDE_BASE)->sites, row);
}

/* Decides on the rows that no accounted site has decided, and keeps the ancestors of the kept. */
static void account_rows(struct figures *f, struct pattern *pattern)
{
    const struct tree *tree = f->tree;
    enum view view = tree->key.view;
    bool stand_ins = view != VIEW_OP && !pattern;
    if (pattern && view == VIEW_SCOPE)
        stand_ins = pattern_matches(pattern, STAND_IN_TYPE, strlen(STAND_IN_TYPE));
    bool kept_alone =
        f->slices[SIDE_MAIN].profile->conventions.declared_nodes || view == VIEW_GRAPH;
    for (uint32_t row = tree->count; row-- > 1;) {
        uint8_t *flags = &f->flags[row];
        bool kept = *flags & ROW_KEPT;
        if (view == VIEW_OP || (f->live && !pattern)
                ? kept
                : stand_ins && (kept || kept_alone) && !has_sites(f, row))
            *flags |= ROW_ACCOUNTED | ROW_KEPT;
        f->flags[tree->parent[row]] |= *flags & ~ROW_ACCOUNTED;
    }
    f->flags[0] |= ROW_KEPT;
}

static int use_of_live(const struct result *result)
{
    const struct query *query = &result->query;
    if (!query_uses(query, METRIC_LIVE_BYTES) ||
        (!result->slices[SIDE_MAIN].pool && !result->slices[SIDE_BASE].pool))
        return LIVE_UNUSED;
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (metric != METRIC_LIVE_BYTES && query_uses(query, metric))
            return LIVE_BESIDE_OTHERS;
    return LIVE_ALONE;
}

struct figures *figures_make(const struct result *result, const atomic_bool *cancel,
                             struct error *error)
{
    const char *account = result->query.patterns[PATTERN_ACCOUNT];
    struct pattern *pattern = NULL;
    if (!pattern_matches_all(account) && !(pattern = pattern_compile(account, error)))
        return NULL;
    if (pattern)
        pattern_watch(pattern, cancel);
    struct figures *f = xcalloc(1, sizeof *f);
    f->references = 1;
    f->tree = result->tree;
    f->sides = result->sides;
    memcpy(f->slices, result->slices, sizeof f->slices);
    f->account = xstrdup(account);
    f->live = use_of_live(result);
    f->host_spans = result->query.host_spans;
    f->with_critical = query_uses(&result->query, METRIC_CRITICAL_MICROS);
    f->flags = xcalloc(f->tree->count, sizeof *f->flags);
    for (int side = 0; side < f->sides; side++)
        account_sites(f, side, pattern);
    account_rows(f, pattern);
    if (pattern && !pattern_check(pattern, error)) {
        figures_release(f);
        f = NULL;
    }
    pattern_free(pattern);
    return f;
}

bool figures_suit(const struct figures *f, const struct result *result)
{
    return f && f->tree == result->tree && f->sides == result->sides &&
           slice_equal(&f->slices[SIDE_MAIN], &result->slices[SIDE_MAIN]) &&
           slice_equal(&f->slices[SIDE_BASE], &result->slices[SIDE_BASE]) &&
           slice_same_moment(&f->slices[SIDE_MAIN], &result->slices[SIDE_MAIN]) &&
           slice_same_moment(&f->slices[SIDE_BASE], &result->slices[SIDE_BASE]) &&
           (int)f->live == use_of_live(result) && f->host_spans == result->query.host_spans &&
           f->with_critical == query_uses(&result->query, METRIC_CRITICAL_MICROS) &&
           !strcmp(f->account, result->query.patterns[PATTERN_ACCOUNT]);
}

void series_free(struct series *series)
{
    free(series->own);
    free(series->total);
    *series = (struct series){0};
}

void figures_release(struct figures *f)
{
    if (!f || --f->references)
        return;
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        series_free(&f->series[SIDE_MAIN][metric]);
        series_free(&f->series[SIDE_BASE][metric]);
        free(f->noise[metric]);
        for (int split = 0; split < SPLIT_COUNT; split++) {
            vec_each(portion, &f->portions[split][metric])
                for (int side = 0; side < SIDE_COUNT; side++)
                    series_free(&portion->series[side]);
            vec_free(&f->portions[split][metric]);
        }
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(f->accounted[side]);
        free(f->site_times[side]);
    }
    free(f->flags);
    free(f->account);
    free(f);
}

static void add_to(int64_t *sum, int64_t value)
{
    *sum = sat_add(*sum, value);
}

static void total_tree(const struct tree *tree, struct series series)
{
    for (uint32_t row = tree->count; row-- > 1;) {
        add_to(&series.total[row], series.own[row]);
        add_to(&series.total[tree->parent[row]], series.total[row]);
    }
}

/* The flat profile of the tree in which ops ran inside each other. This uses `values` up. */
static void total_ops(const struct tree *tree, const struct tree_side *side,
                      const struct profile *p, int64_t *values, struct series series)
{
    for (uint32_t row = tree->count; row-- > 1;)
        add_to(tree->parent[row] ? &series.own[tree->parent[row]] : &series.total[0],
               series.own[row]);
    for (size_t site = p->sites.n; site-- > 1;) {
        uint32_t row = side->site_row[site];
        add_to(&values[p->sites.v[site].parent], values[site]);
        if (row == NO_ROW)
            continue;
        if (!(side->nested[site] & NESTED_IN_ROW))
            add_to(&series.total[row], values[site]);
        if (tree->parent[row] && !(side->nested[site] & NESTED_IN_TYPE))
            add_to(&series.total[tree->parent[row]], values[site]);
    }
}

/* The runs of a site that is part of an op are its kernels. */
static void count_kernels(const struct slice *slice, int64_t *runs)
{
    int64_t *kernels = slice_site_values(slice, METRIC_KERNEL_COUNT, VIEW_OP);
    for (size_t site = 1; site < slice->profile->sites.n; site++)
        runs[site] = kernels[site] ? kernels[site] : runs[site];
    free(kernels);
}

/* Rows of device work hold no host time, even where a site has both. */
int64_t *figures_site_values(const struct tree_key *key, const struct slice *slice,
                             enum metric metric)
{
    bool of_kernels = (key->grouping == GROUP_KERNEL || key->grouping == GROUP_CATEGORY) &&
                      kernels_of(slice->profile)->any;
    if (of_kernels && metric == METRIC_CPU_MICROS)
        return xcalloc(slice->profile->sites.n, sizeof(int64_t));
    int64_t *values = slice_site_values(
        slice, of_kernels && metric == METRIC_MICROS ? METRIC_ACCELERATOR_MICROS : metric,
        key->view);
    if (of_kernels && metric == METRIC_RUN_COUNT)
        count_kernels(slice, values);
    return values;
}

struct series figures_add_up(const struct figures *f, enum side side, int64_t *values)
{
    const struct slice *slice = &f->slices[side];
    const struct tree *tree = f->tree;
    const struct tree_side *places = tree_side(tree, side);
    struct series series = {xcalloc(tree->count, sizeof *series.own),
                            xcalloc(tree->count, sizeof *series.total), 0};
    if (!values)
        return series;
    for (size_t site = 1; site < slice->profile->sites.n; site++) {
        if (values[site] && f->accounted[side][site])
            add_to(&series.own[places->site_row[site]], values[site]);
        else if (values[site])
            values[site] = 0;
    }
    if (tree->key.view == VIEW_OP && !tree->key.grouping)
        total_ops(tree, places, slice->profile, values, series);
    else
        total_tree(tree, series);
    free(values);
    return series;
}

struct series figures_sum(const struct figures *f, enum side side, const struct slice *slice,
                          enum metric metric)
{
    bool recorded = slice->profile->metrics & BIT(metric) || columns[metric].derive;
    struct series series = figures_add_up(
        f, side, recorded ? figures_site_values(&f->tree->key, slice, metric) : NULL);
    series.whole = columns[metric].whole ? columns[metric].whole(slice) : 0;
    return series;
}
