#include "query/outline.h"

#include "analysis/kernels.h"
#include "analysis/op_class.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/shapes.h"

enum { LONGEST_FUNCTION = 19, CUT_FUNCTION = 17, CONTEXT_PARTS = 4 };

static uint32_t add_node(struct outline *o, uint32_t parent, const char *label, uint32_t origin)
{
    vec_push(&o->nodes, (struct outline_node){label, parent, .origin = origin});
    return o->nodes.n - 1;
}

/* `node_of_place` may be NULL where nodes are the places themselves. */
static void place_sites(struct outline *o, const struct profile *p, enum view view,
                        const uint32_t *node_of_place)
{
    for (size_t site = 0; site < p->sites.n; site++) {
        uint32_t place = p->sites.v[site].place[view];
        o->site_node[site] = !place ? NO_ROW : node_of_place ? node_of_place[place] : place;
    }
}

static void outline_scopes(struct outline *o, const struct profile *p)
{
    vec_reserve(&o->nodes, trie_count(&p->scopes));
    for (uint32_t place = 1; place < trie_count(&p->scopes); place++) {
        struct trie_node node = p->scopes.nodes.v[place];
        add_node(o, node.parent, profile_text(p, node.label), place);
    }
    place_sites(o, p, VIEW_SCOPE, NULL);
}

/* XLA files a collective under the op whose operand or result it moves, such as dot_general. It
 * gets a row beside that op's, which bears the same recorded name. */
static void name_collectives(struct outline *o, const struct profile *p, struct strtab *labels)
{
    struct map rows = {0};
    uint8_t *verdicts = xcalloc(strtab_count(&p->strings), 1); /* 0 untried, 1 no, 2 yes */
    for (size_t id = 1; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        if (o->site_node[id] == NO_ROW || !p->sites.v[id].name)
            continue;
        if (!verdicts[site->type])
            verdicts[site->type] =
                1 + !!(op_class_of_name(profile_text(p, site->type)) & CLASS(COLLECTIVE));
        struct outline_node like = o->nodes.v[o->site_node[id]];
        if (verdicts[site->type] != 2 || op_class_of_name(like.label) & CLASS(COLLECTIVE))
            continue;
        uint32_t *row = map_at(&rows, map_pair(o->site_node[id], site->type));
        if (!*row) {
            char *title = xasprintf("%s (for %s)", profile_text(p, site->type), like.label);
            *row = add_node(o, like.parent, like.label, like.origin);
            o->nodes.v[*row].title = strtab_add(labels, title, strlen(title));
            free(title);
        }
        o->site_node[id] = *row;
    }
    free(verdicts);
    map_free(&rows);
}

static void outline_graph(struct outline *o, const struct profile *p)
{
    vec_reserve(&o->nodes, p->nodes.n);
    for (uint32_t node = 1; node < p->nodes.n; node++)
        add_node(o, 0, profile_text(p, p->nodes.v[node]), node);
    place_sites(o, p, VIEW_GRAPH, NULL);
}

/* The node under `parent` with this label, made if need be. Node ids are the trie's. */
static uint32_t merge_node(struct outline *o, struct trie *trie, uint32_t parent,
                           const struct strtab *labels, str_id label, uint32_t origin)
{
    uint32_t node = trie_child(trie, parent, label);
    if (node == o->nodes.n)
        add_node(o, parent, strtab_text(labels, label), origin);
    return node;
}

static str_id frame_label(const struct profile *p, uint32_t place, bool cut, struct strtab *labels)
{
    const struct frame *frame = &p->frames.v[place];
    const char *label = profile_text(p, p->stacks.nodes.v[place].label);
    const char *function = profile_text(p, frame->function);
    if (!cut || !frame->file || strlen(function) <= LONGEST_FUNCTION)
        return strtab_add(labels, label, strlen(label));
    struct buf text = {0};
    buf_printf(&text, "%s:%d:%.*s...%s", text_basename(profile_text(p, frame->file)), frame->line,
               CUT_FUNCTION, function, frame->gradient ? " (gradient)" : "");
    str_id id = strtab_add(labels, text.v, text.n);
    buf_free(&text);
    return id;
}

static void outline_code(struct outline *o, const struct profile *p, const struct tree_key *key,
                         struct strtab *labels)
{
    struct trie trie = {0};
    uint32_t *node_of_place = xcalloc(trie_count(&p->stacks), sizeof *node_of_place);
    for (uint32_t place = 1; place < trie_count(&p->stacks); place++) {
        uint32_t parent = node_of_place[p->stacks.nodes.v[place].parent], node = parent;
        bool library = key->fold_library && profile_is_library(p, &p->frames.v[place]);
        if (!library || !(o->nodes.v[parent].marks & MARK_LIBRARY)) {
            str_id label = frame_label(p, place, key->cut_functions, labels);
            node = merge_node(o, &trie, parent, labels, label, place);
            o->nodes.v[node].marks |= library ? MARK_LIBRARY : 0;
        }
        node_of_place[place] = node;
    }
    place_sites(o, p, VIEW_CODE, node_of_place);
    free(node_of_place);
    trie_free(&trie);
}

/* An op with no name of its own is known by the innermost scopes around it. */
static const char *context_label(const struct profile *p, uint32_t place, struct buf *text)
{
    uint32_t parts[CONTEXT_PARTS], count = 0;
    place = place ? p->scopes.nodes.v[place].parent : 0;
    for (; place && count < CONTEXT_PARTS; place = p->scopes.nodes.v[place].parent)
        parts[count++] = p->scopes.nodes.v[place].label;
    text->n = 0;
    buf_puts(text, place ? "..." : "");
    while (count--)
        buf_join(text, "/", profile_text(p, parts[count]));
    return buf_text(text);
}

/* The label of a site's row below its type, or "" if it has none. */
static const char *detail_label(const struct profile *p, const struct site *site,
                                enum op_detail detail, struct shape_texts *shapes,
                                struct buf *scratch)
{
    if (detail == DETAIL_SHAPES)
        return strtab_text(&shapes->texts, shapes_text(shapes, p, site->inputs));
    str_id name = detail == DETAIL_NODES ? site->name : detail == DETAIL_KERNELS ? site->kernel : 0;
    if (name && name != site->type)
        return profile_text(p, name);
    return detail == DETAIL_NODES ? context_label(p, site->place[VIEW_SCOPE], scratch) : "";
}

static void outline_ops(struct outline *o, const struct profile *p, enum op_detail detail,
                        struct strtab *labels)
{
    uint32_t *node_of_type = xcalloc(strtab_count(&p->strings), sizeof *node_of_type);
    struct map detail_nodes = {0};
    struct shape_texts shapes = {.slots = true};
    struct buf scratch = {0};
    for (size_t id = 0; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        o->site_node[id] = NO_ROW;
        if (!site_in_view(site, VIEW_OP))
            continue;
        uint32_t *type = &node_of_type[site->type];
        if (!*type)
            *type = add_node(o, 0, profile_text(p, site->type), 0);
        const char *text = detail_label(p, site, detail, &shapes, &scratch);
        str_id label = *text ? strtab_add(labels, text, strlen(text)) : 0;
        uint32_t *node = label ? map_at(&detail_nodes, map_pair(*type, label)) : type;
        if (!*node)
            *node = add_node(o, *type, strtab_text(labels, label), 0);
        o->site_node[id] = *node;
    }
    buf_free(&scratch);
    map_free(&detail_nodes);
    shape_texts_free(&shapes);
    free(node_of_type);
}

/* Kernels and categories are those of device work. Where there is none, ops have categories. */
static void outline_groups(struct outline *o, const struct profile *p, enum grouping grouping,
                           struct strtab *labels)
{
    const struct kernels *kernels = grouping == GROUP_SHAPE ? NULL : kernels_of(p);
    struct trie trie = {0};
    struct map nodes = {0};
    struct buf text = {0};
    for (size_t id = 0; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        o->site_node[id] = NO_ROW;
        if (!site_in_view(site, VIEW_OP) ||
            (kernels && !kernels->name[id] && (kernels->any || grouping == GROUP_KERNEL)))
            continue;
        uint32_t *node = map_at(&nodes, !kernels ? map_pair(site->type, site->inputs)
                                        : grouping == GROUP_KERNEL ? kernels->name[id]
                                                                   : kernels->category[id]);
        if (!*node) {
            text.n = 0;
            if (!kernels)
                shapes_print_op(p, site, &text);
            else
                buf_puts(&text, grouping == GROUP_KERNEL
                                    ? strtab_text(&kernels->names, kernels->name[id])
                                    : category_name(kernels->category[id]));
            *node = merge_node(o, &trie, 0, labels, strtab_add(labels, text.v, text.n), 0);
        }
        o->site_node[id] = *node;
    }
    buf_free(&text);
    map_free(&nodes);
    trie_free(&trie);
}

struct outline outline_make(const struct profile *profile, const struct tree_key *key,
                            struct strtab *labels)
{
    struct outline o = {.site_node = xmalloc(profile->sites.n, sizeof *o.site_node)};
    add_node(&o, 0, ROOT_NAME, 0);
    if (key->view == VIEW_SCOPE)
        outline_scopes(&o, profile);
    else if (key->view == VIEW_CODE)
        outline_code(&o, profile, key, labels);
    else if (key->view == VIEW_GRAPH)
        outline_graph(&o, profile);
    else if (key->grouping)
        outline_groups(&o, profile, key->grouping, labels);
    else
        outline_ops(&o, profile, key->op_detail, labels);
    if (key->for_people && profile->conventions.trace_style == TRACE_STYLE_XLA &&
        !profile->conventions.declared_nodes)
        name_collectives(&o, profile, labels);
    return o;
}

int outline_by_label(const void *nodes, uint32_t a, uint32_t b)
{
    const struct outline_node *node = nodes;
    return strcmp(node[a].label, node[b].label);
}

struct groups outline_children(const struct outline *outline)
{
    size_t count = outline->nodes.n;
    struct groups children =
        groups_make(&outline->nodes.v->parent, sizeof *outline->nodes.v, count, count);
    children.first[0]++; /* the root is not its own child */
    return children;
}

void outline_free(struct outline *outline)
{
    vec_free(&outline->nodes);
    free(outline->site_node);
    outline->site_node = NULL;
}
