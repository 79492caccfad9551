#include "query/tree.h"

#include "base/sort.h"
#include "base/text.h"
#include "query/outline.h"

static int side_count(const struct tree *tree)
{
    return tree->key.profiles[SIDE_BASE] ? SIDE_COUNT : 1;
}

static void move_sites(struct tree *tree, int side, const uint32_t *moved_to)
{
    uint32_t *site_row = tree->sides[side].site_row;
    for (size_t site = 0; site < tree->key.profiles[side]->sites.n; site++)
        if (site_row[site] != NO_ROW)
            site_row[site] = moved_to[site_row[site]];
}

static void adopt(struct tree *tree, struct outline *outline, struct outline new,
                  uint32_t **moved_to)
{
    for (int side = 0; side < side_count(tree); side++)
        move_sites(tree, side, *moved_to);
    outline_free(outline);
    free(*moved_to);
    *outline = new;
}

static void reshape(struct tree *tree, struct outline *outline)
{
    uint32_t *moved_to;
    if (tree->key.merge_repeats)
        adopt(tree, outline, outline_merge_repeats(outline, &tree->key, &tree->labels, &moved_to),
              &moved_to);
    if (tree->key.invert) {
        bool *has_sites = xcalloc(outline->nodes.n, sizeof *has_sites);
        for (int side = 0; side < side_count(tree); side++)
            for (size_t site = 0; site < tree->key.profiles[side]->sites.n; site++)
                if (tree->sides[side].site_row[site] != NO_ROW)
                    has_sites[tree->sides[side].site_row[site]] = true;
        adopt(tree, outline, outline_invert(outline, has_sites, &tree->labels, &moved_to),
              &moved_to);
        free(has_sites);
    } else if ((tree->has_passes = tree->key.for_people && outline_has_passes(outline))) {
        adopt(tree, outline, outline_gather_passes(outline, &tree->labels, &moved_to), &moved_to);
    }
}

/* Makes the outline of both sides, with each side's site_row naming its nodes. */
static struct outline make_outline(struct tree *tree)
{
    struct outline sides[SIDE_COUNT] = {0};
    uint32_t *joined_node[SIDE_COUNT] = {0}, *moved_to;
    bool joins = side_count(tree) > 1;
    for (int side = 0; side < side_count(tree); side++) {
        sides[side] = outline_make(tree->key.profiles[side], &tree->key, &tree->labels);
        tree->sides[side].site_row = sides[side].site_node;
        sides[side].site_node = NULL;
    }
    struct outline outline =
        joins ? outline_join(sides, tree->key.grouping == GROUP_SHAPE, joined_node)
              : sides[SIDE_MAIN];
    for (int side = 0; joins && side < SIDE_COUNT; side++) {
        move_sites(tree, side, joined_node[side]);
        outline_free(&sides[side]);
    }
    if (tree->key.view == VIEW_GRAPH)
        adopt(tree, &outline,
              outline_walk_graph(&outline, &tree->key, joins ? joined_node : NULL, &moved_to),
              &moved_to);
    reshape(tree, &outline);
    free(joined_node[SIDE_MAIN]);
    free(joined_node[SIDE_BASE]);
    return outline;
}

/* The row of each node in depth-first order, and in *sizes the size of its subtree. */
static uint32_t *number_rows(const struct outline *outline, bool in_name_order, uint32_t **sizes)
{
    const struct outline_node *nodes = outline->nodes.v;
    size_t count = outline->nodes.n;
    uint32_t *size = xcalloc(count, sizeof *size), *row = xcalloc(count, sizeof *row);
    for (size_t node = count; node-- > 1;)
        size[nodes[node].parent] += ++size[node];
    size[0]++;
    struct groups children = outline_children(outline);
    for (size_t node = 0; node < count; node++) {
        uint32_t *child = groups_items(&children, node), n = groups_size(&children, node);
        if (in_name_order && n > 1)
            sort_ids(child, n, outline_by_label, nodes);
        for (uint32_t i = 0, next = row[node] + 1; i < n; next += size[child[i++]])
            row[child[i]] = next;
    }
    groups_free(&children);
    *sizes = size;
    return row;
}

static void lay_out(struct tree *tree, const struct outline *outline)
{
    enum view view = tree->key.view;
    bool keeps_order =
        view == VIEW_GRAPH ||
        (view == VIEW_CODE && tree->key.profiles[SIDE_MAIN]->conventions.declared_nodes);
    uint32_t *size, *row_of = number_rows(outline, !keeps_order, &size);
    size_t count = tree->count = outline->nodes.n;
    tree->parent = xmalloc(count, sizeof *tree->parent);
    tree->end = xmalloc(count, sizeof *tree->end);
    tree->label = xmalloc(count, sizeof *tree->label);
    tree->origin = xmalloc(count, sizeof *tree->origin);
    tree->marks = xmalloc(count, sizeof *tree->marks);
    tree->repeats = tree->key.merge_repeats ? xmalloc(count, sizeof *tree->repeats) : NULL;
    for (size_t i = 0; i < count; i++) {
        const struct outline_node *node = &outline->nodes.v[i];
        uint32_t row = row_of[i];
        tree->parent[row] = row_of[node->parent];
        tree->end[row] = row + size[i];
        tree->label[row] = node->label;
        tree->origin[row] = node->marks & MARK_REFERENCE ? row_of[node->origin] : node->origin;
        tree->marks[row] = node->marks;
        if (node->title && !tree->titles)
            tree->titles = xcalloc(count, sizeof *tree->titles);
        if (node->title)
            tree->titles[row] = strtab_text(&tree->labels, node->title);
        if (tree->repeats)
            tree->repeats[row] = node->repeats ? node->repeats : 1;
    }
    for (int side = 0; side < side_count(tree); side++)
        move_sites(tree, side, row_of);
    free(row_of);
    free(size);
}

/* Counts the site as open, or no longer, in its row and its type's. Returns which already were. */
static uint8_t count_open(const struct tree *tree, uint32_t row, uint32_t *open, int change)
{
    if (row == NO_ROW)
        return 0;
    uint32_t type = tree->parent[row] ? tree->parent[row] : row;
    uint8_t nested = (open[type] ? NESTED_IN_TYPE : 0) | (open[row] ? NESTED_IN_ROW : 0);
    open[type] += change;
    open[row] += row != type ? change : 0;
    return nested;
}

static uint8_t *find_nested(const struct tree *tree, const struct profile *p,
                            const uint32_t *site_row)
{
    uint8_t *nested = xcalloc(p->sites.n, sizeof *nested);
    uint32_t *open = xcalloc(tree->count, sizeof *open);
    struct groups inside =
        groups_make(&p->sites.v->parent, sizeof *p->sites.v, p->sites.n, p->sites.n);
    uint32_t *entered = xcalloc(p->sites.n, sizeof *entered);
    entered[0] = 1; /* site 0 is not inside itself */
    for (uint32_t site = 0; site || entered[0] < groups_size(&inside, 0);) {
        if (entered[site] < groups_size(&inside, site)) {
            site = groups_items(&inside, site)[entered[site]++];
            nested[site] = count_open(tree, site_row[site], open, 1);
        } else {
            count_open(tree, site_row[site], open, -1);
            site = p->sites.v[site].parent;
        }
    }
    groups_free(&inside);
    free(entered);
    free(open);
    return nested;
}

static void find_trunks(struct tree *tree)
{
    uint32_t open[LONGEST_PATH + 1] = {0}, depth = 0;
    for (uint32_t row = 1; row < tree->count; row++) {
        while (tree->end[open[depth]] <= row)
            depth--;
        if (depth < LONGEST_PATH) {
            open[++depth] = row;
            continue;
        }
        if (!tree->trunk)
            tree->trunk = xcalloc(tree->count, sizeof *tree->trunk);
        tree->trunk[row] = open[depth];
    }
}

struct text_span program_of_node(const char *name)
{
    const char *end = strstr(name, ")/");
    return span_between(name, end ? end + 1 : name);
}

static struct text_span only_program(const struct tree *tree)
{
    struct text_span only = span_of("");
    for (uint32_t row = 1; row < tree->count; row++) {
        struct text_span program = program_of_node(tree->label[row]);
        if (only.size && program.size &&
            (only.size != program.size || memcmp(only.text, program.text, only.size) != 0))
            return span_of("");
        only = program.size ? program : only;
    }
    return only;
}

struct tree *tree_build(const struct tree_key *key)
{
    struct tree *tree = xcalloc(1, sizeof *tree);
    memcpy(&tree->key, key, sizeof *key);
    struct outline outline = make_outline(tree);
    lay_out(tree, &outline);
    outline_free(&outline);
    if (key->view == VIEW_SCOPE)
        find_trunks(tree);
    if (key->view == VIEW_GRAPH && !key->profiles[SIDE_MAIN]->conventions.declared_nodes)
        tree->program = only_program(tree);
    for (int i = 0; i < side_count(tree); i++) {
        struct tree_side *side = &tree->sides[i];
        const struct profile *p = key->profiles[i];
        side->sites = groups_make(side->site_row, sizeof *side->site_row, p->sites.n, tree->count);
        if (key->view == VIEW_OP && !key->grouping)
            side->nested = find_nested(tree, p, side->site_row);
    }
    return tree;
}

void tree_free(struct tree *tree)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(tree->sides[side].site_row);
        free(tree->sides[side].nested);
        groups_free(&tree->sides[side].sites);
    }
    free(tree->parent);
    free(tree->end);
    free(tree->label);
    free(tree->origin);
    free(tree->marks);
    free(tree->titles);
    free(tree->repeats);
    free(tree->trunk);
    strtab_free(&tree->labels);
    free(tree);
}

static uint32_t previous_part(const struct tree *tree, uint32_t row, uint32_t above)
{
    uint32_t parent = tree->parent[row];
    return tree->marks[row] & MARK_PASS && parent != above ? tree->parent[parent] : parent;
}

static void put_path(const struct tree *tree, uint32_t above, uint32_t row, struct buf *out)
{
    size_t length = 0;
    for (uint32_t at = row; at && at != above; at = previous_part(tree, at, above))
        length += strlen(tree->label[at]) + (at != row);
    vec_reserve(out, out->n + length + 1);
    out->n += length;
    char *to = out->v + out->n;
    for (uint32_t at = row; at && at != above; at = previous_part(tree, at, above)) {
        size_t part = strlen(tree->label[at]);
        if (at != row)
            *--to = '/';
        memcpy(to -= part, tree->label[at], part);
    }
}

const char *tree_name_below(const struct tree *tree, uint32_t above, uint32_t row,
                            struct buf *scratch)
{
    if (tree->key.view != VIEW_SCOPE || tree->parent[row] == above || row == above)
        return tree->label[row];
    scratch->n = 0;
    uint32_t trunk = tree->trunk ? tree->trunk[row] : 0;
    if (!trunk || tree->parent[row] == trunk) {
        put_path(tree, above, row, scratch);
    } else {
        put_path(tree, MIN(above, trunk), trunk, scratch);
        buf_join(scratch, "/", ".../");
        buf_puts(scratch, tree->label[row]);
    }
    return buf_text(scratch);
}

const char *tree_name(const struct tree *tree, uint32_t row, struct buf *scratch)
{
    return tree_name_below(tree, 0, row, scratch);
}

const char *name_for_people(const char *name, struct buf *scratch)
{
    static const char backward[] = "autograd::engine::evaluate_function: ",
                      inner[] = "torch::autograd::";
    static const char *const plain[][2] = {{STEP_MARKER_NAME, "(rest of the step)"},
                                           {"(gradients)", "(backward pass)"},
                                           {"record_param_comms", "(collective call)"}};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (*name == *plain[i][0] && !strcmp(name, plain[i][0]))
            return plain[i][1];
    if (*name == 'e' && text_starts(name, "enumerate(DataLoader)#") && text_ends(name, ".__next__"))
        return "DataLoader: next batch";
    if (*name != *backward || !text_starts(name, backward))
        return name;
    name += strlen(backward);
    scratch->n = 0;
    buf_printf(scratch, "backward: %s", name + (text_starts(name, inner) ? strlen(inner) : 0));
    return buf_text(scratch);
}

const char *tree_title(const struct tree *tree, uint32_t row, struct buf *scratch)
{
    return tree->titles && tree->titles[row] ? tree->titles[row]
                                             : name_for_people(tree->label[row], scratch);
}

const struct frame *tree_frame(const struct tree *tree, uint32_t row,
                               const struct profile **profile)
{
    *profile = tree->key.profiles[tree->marks[row] & MARK_BASE_ONLY ? SIDE_BASE : SIDE_MAIN];
    return &(*profile)->frames.v[tree->origin[row]];
}
