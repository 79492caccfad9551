/* Puts the shown rows in printed order. */
#include "base/sort.h"
#include "query/filter.h"

struct sorter {
    const struct result *result;
    int order, direction;
    VEC(double) keys;
    id_vec positions;
    struct buf *names; /* two scratch buffers */
};

static int by_key(const void *context, uint32_t a, uint32_t b)
{
    const double *keys = context;
    return COMPARE(keys[b], keys[a]);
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
                       .names = xcalloc(2, sizeof *s.names)};
    if (s.order == METRIC_OCCURRENCE && (query->view == VIEW_SCOPE || query->view == VIEW_GRAPH))
        s.order = ORDER_NAME;
    return s;
}

static void sorter_free(struct sorter *s)
{
    vec_free(&s->keys);
    vec_free(&s->positions);
    buf_free(&s->names[0]);
    buf_free(&s->names[1]);
    free(s->names);
}

static double key_of(const struct sorter *s, uint32_t row)
{
    const struct result *result = s->result;
    enum figure figure = s->order == METRIC_OCCURRENCE ? FIGURE_OWN : result_figure(result);
    if (s->order == ORDER_DELTA)
        return result_change(result, query_metric(&result->query), figure, row);
    return result_value(result, SIDE_MAIN, s->order, figure, row);
}

static void sort_rows(struct sorter *s, uint32_t *rows, size_t count)
{
    if (count < 2)
        return;
    if (s->order == ORDER_NAME) {
        sort_ids(rows, count, by_name, s);
        return;
    }
    vec_reserve(&s->keys, count);
    vec_reserve(&s->positions, count);
    for (size_t i = 0; i < count; i++) {
        s->keys.v[i] = s->direction * key_of(s, rows[i]);
        s->positions.v[i] = i;
    }
    sort_ids(s->positions.v, count, by_key, s->keys.v);
    for (size_t i = 0; i < count; i++)
        s->positions.v[i] = rows[s->positions.v[i]];
    memcpy(rows, s->positions.v, count * sizeof *rows);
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

void arrange_lines(struct result *result, const bool *shown, const atomic_bool *cancel)
{
    uint32_t *anchor = find_anchors(result->tree, shown);
    if (result->query.displayed_only && result->query.view != VIEW_CODE)
        recount_all(result, anchor);
    result->line_of = xmalloc(result->tree->count, sizeof *result->line_of);
    memset(result->line_of, 0xff, result->tree->count * sizeof *result->line_of);
    number_lines(result, anchor, cancel);
    free(anchor);
}
