#include "query/filter.h"

#include <math.h>

#include "base/sort.h"
#include "query/options.h"

/* A minimum that is in force, and the figure that it is held against. */
struct threshold {
    enum metric metric;
    enum figure figure;
    double least[SIDE_COUNT];
    unsigned option;
};

struct filter {
    struct result *result;
    const struct tree *tree;
    struct matcher *matchers;
    struct threshold thresholds[METRIC_COUNT];
    int threshold_count;
    unsigned pattern_options[PATTERN_COUNT], depth_option;
    uint8_t *hider; /* for each row: 0 if it is shown, else the number of the option that hid it */
};

/* In `hider`, for a row that is no row at all. */
enum { UNACCOUNTED = MOST_OPTIONS + 1 };

/* From 1, in the order of options[]. */
static unsigned option_number(const struct result *result, const void *field)
{
    size_t offset = (const char *)field - (const char *)&result->query;
    unsigned index = 0;
    while (options[index].name && options[index].offset != offset)
        index++;
    return index + 1;
}

static void add_threshold(struct filter *f, enum metric metric)
{
    const struct result *result = f->result;
    const struct minimum *minimum = &result->query.minimum[metric];
    enum view view = result->query.view;
    if ((minimum->value <= 0 && minimum->share <= 0) ||
        (metric == METRIC_OCCURRENCE && view == VIEW_CODE))
        return;
    bool is_static =
        metric == METRIC_PARAMS || metric == METRIC_FLOAT_OPS || metric == METRIC_OCCURRENCE;
    struct threshold *t = &f->thresholds[f->threshold_count++];
    t->metric = metric == METRIC_OCCURRENCE && view != VIEW_OP ? METRIC_RUN_COUNT : metric;
    t->figure = view == VIEW_OP || (is_static && view != VIEW_CODE) ? FIGURE_OWN : FIGURE_TOTAL;
    t->option = option_number(result, minimum);
    for (int side = 0; side < result->sides; side++)
        t->least[side] = (double)minimum->value +
                         minimum->share * result_value(result, side, t->metric, FIGURE_TOTAL, 0);
}

/* In a comparison it is enough for one side to reach a minimum. */
static unsigned below_minimum(const struct filter *f, uint32_t row)
{
    for (const struct threshold *t = f->thresholds; t < f->thresholds + f->threshold_count; t++) {
        bool reached = false;
        for (int side = 0; side < f->result->sides; side++)
            reached |= result_value(f->result, side, t->metric, t->figure, row) >= t->least[side];
        if (!reached)
            return t->option;
    }
    return 0;
}

static bool matches(const struct filter *f, enum pattern_role role, uint32_t row)
{
    return matcher_matches(&f->matchers[role], row);
}

static unsigned judge(const struct filter *f, uint32_t row, bool needs_show)
{
    unsigned hider = below_minimum(f, row);
    if (hider)
        return hider;
    if (matches(f, PATTERN_HIDE, row))
        return f->pattern_options[PATTERN_HIDE];
    return needs_show && !matches(f, PATTERN_SHOW, row) ? f->pattern_options[PATTERN_SHOW] : 0;
}

static void hide_range(struct filter *f, uint32_t row, uint32_t end, unsigned hider)
{
    for (; row < end; row++)
        f->hider[row] = f->result->flags[row] & ROW_ACCOUNTED ? hider : UNACCOUNTED;
}

/* Judges a row whose depth is known, and returns the next row to look at. */
static uint32_t judge_started(struct filter *f, uint32_t row, int64_t depth)
{
    uint32_t end = f->tree->end[row];
    if (depth > f->result->query.max_depth) {
        hide_range(f, row, end, f->depth_option);
        return end;
    }
    f->hider[row] = judge(f, row, true);
    if (!matches(f, PATTERN_TRIM, row))
        return row + 1;
    hide_range(f, row + (f->tree->key.view != VIEW_CODE), end, f->pattern_options[PATTERN_TRIM]);
    return end;
}

static void filter_tree(struct filter *f, const atomic_bool *cancel)
{
    const struct tree *tree = f->tree;
    if (matches(f, PATTERN_TRIM, 0)) {
        hide_range(f, 1, tree->count, f->pattern_options[PATTERN_TRIM]);
        return;
    }
    /* The root has depth 1, and so has every row above the start. */
    uint32_t *depth = xmalloc(tree->count, sizeof *depth);
    unsigned needed = tree->key.view == VIEW_GRAPH ? ROW_ACCOUNTED : ROW_KEPT;
    depth[0] = 1;
    for (uint32_t row = 1; row < tree->count && !*cancel;) {
        depth[row] = depth[tree->parent[row]];
        if (!(f->result->flags[row] & needed))
            f->hider[row++] = UNACCOUNTED;
        else if (depth[row] == 1 && !matches(f, PATTERN_START, row))
            f->hider[row++] = f->pattern_options[PATTERN_START];
        else
            row = judge_started(f, row, ++depth[row]);
    }
    free(depth);
}

/* A type's details are shown with it, and a detail that matches brings its type along. */
static void judge_type(struct filter *f, uint32_t type, const atomic_bool *cancel)
{
    unsigned hider = f->hider[type] = judge(f, type, true);
    bool searching = hider == f->pattern_options[PATTERN_SHOW] &&
                     f->result->query.patterns[PATTERN_SHOW][0] == PATTERN_ANYWHERE;
    for (uint32_t row = type + 1; row < f->tree->end[type] && !*cancel; row++)
        f->hider[row] = !(f->result->flags[row] & ROW_KEPT) ? UNACCOUNTED
                        : hider && !searching               ? hider
                                                            : judge(f, row, searching);
}

/* The op view is a list: start, max_depth and trim cut a stretch out of it in sorted order. */
static void filter_ops(struct filter *f, const atomic_bool *cancel)
{
    const struct tree *tree = f->tree;
    const struct query *query = &f->result->query;
    id_vec types = {0};
    hide_range(f, 1, tree->count, f->pattern_options[PATTERN_START]);
    for (uint32_t row = 1; row < tree->count; row = tree->end[row])
        if (f->result->flags[row] & ROW_KEPT)
            vec_push(&types, row);
    if (f->matchers[PATTERN_START].pattern || f->matchers[PATTERN_TRIM].pattern ||
        query->max_depth < (int64_t)types.n)
        arrange_sort(f->result, types.v, types.n);
    bool started = pattern_is_empty(query->patterns[PATTERN_START]);
    int64_t room = sat_add(MAX(query->max_depth, -1), query->rules.extra_op_rows);
    unsigned ended_by = 0;
    vec_each(type, &types) {
        if (*cancel || !(started = started || matches(f, PATTERN_START, *type)))
            continue;
        if (!ended_by && room-- <= 0)
            ended_by = f->depth_option;
        if (!ended_by && matches(f, PATTERN_TRIM, *type))
            ended_by = f->pattern_options[PATTERN_TRIM];
        if (ended_by)
            hide_range(f, *type, tree->end[*type], ended_by);
        else
            judge_type(f, *type, cancel);
    }
    vec_free(&types);
}

static void keep_ancestors(struct filter *f)
{
    bool *needed = xcalloc(f->tree->count, sizeof *needed);
    for (uint32_t row = f->tree->count; row-- > 1;) {
        if (needed[row] && f->hider[row] == f->pattern_options[PATTERN_SHOW])
            f->hider[row] = 0;
        needed[f->tree->parent[row]] |= needed[row] || !f->hider[row];
    }
    free(needed);
}

/* For each row, whether it is shown. */
/* Critical time gives what a step's marker held to the stand-in for overhead, so where it leads,
 * people are spared the marker's empty row. */
static void drop_empty_marker(struct filter *f)
{
    const struct result *result = f->result;
    if (!result->query.for_people || query_metric(&result->query) != METRIC_CRITICAL_MICROS)
        return;
    for (uint32_t row = 1; row < f->tree->count; row = f->tree->end[row]) {
        bool empty = !strcmp(f->tree->label[row], STEP_MARKER_NAME);
        for (int side = 0; empty && side < result->sides; side++)
            empty = !result_sum(result, side, METRIC_CRITICAL_MICROS, result_figure(result), row);
        if (empty)
            memset(f->hider + row, UNACCOUNTED, f->tree->end[row] - row);
    }
}

static bool *filter_rows(struct result *result, struct matcher matchers[PATTERN_COUNT],
                         const atomic_bool *cancel)
{
    const struct query *query = &result->query;
    uint32_t count = result->tree->count;
    struct filter f = {result, result->tree, matchers, .hider = xcalloc(count, sizeof *f.hider),
                       .depth_option = option_number(result, &query->max_depth)};
    for (int role = 0; role < PATTERN_COUNT; role++)
        f.pattern_options[role] = option_number(result, query->patterns[role]);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        add_threshold(&f, metric);
    (query->view == VIEW_OP ? filter_ops : filter_tree)(&f, cancel);
    drop_empty_marker(&f);
    if (query->patterns[PATTERN_SHOW][0] == PATTERN_ANYWHERE)
        keep_ancestors(&f);
    bool *shown = xmalloc(count, sizeof *shown);
    for (uint32_t row = 0; row < count; row++) {
        shown[row] = !f.hider[row];
        if (f.hider[row] && f.hider[row] != UNACCOUNTED) {
            result->hidden++;
            result->hiders[f.hider[row] - 1] = true;
        }
    }
    free(f.hider);
    return shown;
}

struct sorter {
    const struct result *result;
    int order, direction;
    double *keys;      /* for each row */
    struct buf *names; /* two scratch buffers */
};

static int by_key(const void *context, uint32_t a, uint32_t b)
{
    const struct sorter *s = context;
    return COMPARE(s->keys[b], s->keys[a]);
}

static int by_name(const void *context, uint32_t a, uint32_t b)
{
    const struct sorter *s = context;
    const struct tree *tree = s->result->tree;
    if (tree->parent[a] == tree->parent[b])
        return s->direction * strcmp(tree->label[a], tree->label[b]);
    return s->direction *
           strcmp(tree_name(tree, a, &s->names[0]), tree_name(tree, b, &s->names[1]));
}

static struct sorter sorter_make(const struct result *result)
{
    const struct query *query = &result->query;
    struct sorter s = {result, query_order(query), query->reverse ? -1 : 1,
                       xmalloc(result->tree->count, sizeof *s.keys), xcalloc(2, sizeof *s.names)};
    if (s.order == METRIC_OCCURRENCE && (query->view == VIEW_SCOPE || query->view == VIEW_GRAPH))
        s.order = ORDER_NAME;
    return s;
}

static void sorter_free(struct sorter *s)
{
    free(s->keys);
    buf_free(&s->names[0]);
    buf_free(&s->names[1]);
    free(s->names);
}

static double key_of(const struct sorter *s, uint32_t row)
{
    const struct result *result = s->result;
    enum figure figure = s->order == METRIC_OCCURRENCE ? FIGURE_OWN : result_figure(result);
    if (s->order == ORDER_DELTA || s->order == ORDER_CHANGE) {
        double change = result_change(result, query_metric(&result->query), figure, row);
        if (s->order == ORDER_CHANGE && change == 0) /* after any change, and the largest first */
            return -1 / (1 + fabs(result_value(result, SIDE_MAIN, query_metric(&result->query),
                                               figure, row)));
        /* Of two changes of one size, the growth comes first. */
        return s->order == ORDER_CHANGE && change < 0 ? nextafter(-change, 0) : change;
    }
    if (s->order == ORDER_SELF || s->order == ORDER_TOTAL)
        return result_value(result, SIDE_MAIN, query_metric(&result->query),
                            s->order == ORDER_SELF ? FIGURE_OWN : FIGURE_TOTAL, row);
    return result_value(result, SIDE_MAIN, s->order, figure, row);
}

static void sort_rows(struct sorter *s, uint32_t *rows, size_t count)
{
    for (size_t i = 0; i < count && count > 1 && s->order != ORDER_NAME; i++)
        s->keys[rows[i]] = s->direction * key_of(s, rows[i]);
    if (count > 1)
        sort_ids(rows, count, s->order == ORDER_NAME ? by_name : by_key, s);
}

void arrange_sort(const struct result *result, uint32_t *rows, size_t count)
{
    struct sorter sorter = sorter_make(result);
    sort_rows(&sorter, rows, count);
    sorter_free(&sorter);
}

/* For each shown row its nearest shown ancestor, and NO_ROW for the root and the rest. */
static uint32_t *find_anchors(const struct tree *tree, const bool *shown)
{
    uint32_t *anchor = xcalloc(tree->count, sizeof *anchor);
    for (uint32_t row = 1; row < tree->count; row++)
        anchor[row] = shown[tree->parent[row]] ? tree->parent[row] : anchor[tree->parent[row]];
    for (uint32_t row = 0; row < tree->count; row++)
        if (!row || !shown[row])
            anchor[row] = NO_ROW;
    return anchor;
}

static int64_t *recount(const struct tree *tree, const uint32_t *anchor, struct series series)
{
    int64_t *total = xcalloc(tree->count, sizeof *total);
    for (uint32_t row = tree->count; row-- > 1;) {
        if (anchor[row] == NO_ROW)
            continue;
        if (tree->key.view != VIEW_OP) {
            total[row] = sat_add(total[row], series.own[row]);
            total[anchor[row]] = sat_add(total[anchor[row]], total[row]);
        } else {
            total[row] = series.total[row];
            total[0] = sat_add(total[0], anchor[row] ? 0 : series.own[row]);
        }
    }
    return total;
}

static void recount_all(struct result *result, const uint32_t *anchor)
{
    result->recounted = true;
    for (int side = 0; side < result->sides; side++) {
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            struct series *series = &result->series[side][metric];
            if (series->total)
                series->total = recount(result->tree, anchor, *series);
        }
    }
}

/* Gives each shown row its line. A row's anchor has the lower number, so it has its line first. */
static void number_lines(struct result *result, const uint32_t *anchor, const atomic_bool *cancel)
{
    uint32_t count = result->tree->count, *size = xcalloc(count, sizeof *size);
    for (uint32_t row = count; row-- > 1;)
        if (anchor[row] != NO_ROW)
            size[anchor[row]] += ++size[row];
    vec_reserve(&result->lines, size[0] + 1);
    struct line *lines = result->lines.v;
    result->lines.n = size[0] + 1;
    lines[0] = (struct line){.end = size[0] + 1};
    result->line_of[0] = 0;
    struct groups children = groups_make(anchor, sizeof *anchor, count, count);
    struct sorter sorter = sorter_make(result);
    for (uint32_t row = 0; row < count && !*cancel; row++) {
        uint32_t *child = groups_items(&children, row), n = groups_size(&children, row);
        uint32_t parent = result->line_of[row];
        sort_rows(&sorter, child, n);
        for (uint32_t i = 0, next = parent + 1; i < n; next += size[child[i++]]) {
            result->line_of[child[i]] = next;
            lines[next] =
                (struct line){child[i], parent, next + size[child[i]], lines[parent].depth + 1};
        }
    }
    sorter_free(&sorter);
    groups_free(&children);
    free(size);
}

void filter_lines(struct result *result, struct matcher matchers[PATTERN_COUNT],
                  const atomic_bool *cancel)
{
    bool *shown = filter_rows(result, matchers, cancel);
    uint32_t *anchor = find_anchors(result->tree, shown);
    free(shown);
    if (result->query.displayed_only && result->query.view != VIEW_CODE)
        recount_all(result, anchor);
    result->line_of = xmalloc(result->tree->count, sizeof *result->line_of);
    memset(result->line_of, 0xff, result->tree->count * sizeof *result->line_of);
    number_lines(result, anchor, cancel);
    free(anchor);
}
