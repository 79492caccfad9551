/* Matches the rows of two runs, despite what changes between runs by accident.
 *
 * Under a pair of parents, children are grouped by their name less addresses, program ids, numeric
 * suffixes and line numbers. If a group has as many on each side, they pair up in numeric order.
 * Otherwise equal names pair first, then the rest in order, and what is left is new or gone. */
#include <ctype.h>

#include "base/sort.h"
#include "query/outline.h"

#define DIGITS "0123456789"

struct joined_side {
    const struct outline *outline;
    const char **stems;
    struct groups children;
    uint32_t *joined_node;
};

struct joiner {
    struct joined_side sides[SIDE_COUNT];
    struct outline joined;
    id_vec sources[SIDE_COUNT]; /* each joined node's node on each side, or NO_ROW */
};

/* The length of the accidental part that starts here, if any. */
static size_t accident_length(const char *at)
{
    if (at[0] == '0' && at[1] == 'x' && isxdigit((unsigned char)at[2]))
        return 2 + strspn(at + 2, DIGITS "abcdefABCDEF");
    if ((*at != '(' && *at != '.' && *at != ':') || !isdigit((unsigned char)at[1]))
        return 0;
    size_t length = 1 + strspn(at + 1, DIGITS);
    if (*at == '(')
        return at[length] == ')' ? length + 1 : 0;
    return strchr(*at == '.' ? "./" : ": ", at[length]) ? length : 0;
}

static const char *stem_of(const char *label, struct strtab *stems, struct buf *scratch)
{
    scratch->n = 0;
    for (const char *at = label; *at;) {
        size_t skipped = accident_length(at);
        if (!skipped)
            buf_putc(scratch, *at);
        at += MAX(skipped, 1);
    }
    return label[scratch->n] ? strtab_text(stems, strtab_add(stems, scratch->v, scratch->n))
                             : label;
}

static const char *label_of(const struct joined_side *side, uint32_t node)
{
    return side->outline->nodes.v[node].label;
}

static int by_stem(const void *context, uint32_t a, uint32_t b)
{
    const struct joined_side *side = context;
    int order = strcmp(side->stems[a], side->stems[b]);
    return order ? order : strverscmp(label_of(side, a), label_of(side, b));
}

static void prepare_side(struct joined_side *side, const struct outline *outline,
                         struct strtab *stems)
{
    size_t count = outline->nodes.n;
    *side = (struct joined_side){outline, xmalloc(count, sizeof *side->stems),
                                 .joined_node = xcalloc(count, sizeof *side->joined_node)};
    struct buf scratch = {0};
    for (size_t node = 0; node < count; node++)
        side->stems[node] =
            stems ? stem_of(label_of(side, node), stems, &scratch) : label_of(side, node);
    buf_free(&scratch);
    struct groups children = outline_children(outline);
    for (size_t node = 0; node < count; node++)
        sort_ids(groups_items(&children, node), groups_size(&children, node), by_stem, side);
    side->children = children;
}

static void add_pair(struct joiner *j, uint32_t parent, uint32_t main, uint32_t base)
{
    const uint32_t nodes[] = {main, base};
    enum side from = main == NO_ROW ? SIDE_BASE : SIDE_MAIN;
    struct outline_node node = j->sides[from].outline->nodes.v[nodes[from]];
    node.parent = parent;
    node.marks |= from == SIDE_BASE ? MARK_BASE_ONLY : 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        vec_push(&j->sources[side], nodes[side]);
        if (nodes[side] != NO_ROW)
            j->sides[side].joined_node[nodes[side]] = j->joined.nodes.n;
    }
    vec_push(&j->joined.nodes, node);
}

/* A stretch of one side's sorted children. */
struct run {
    const uint32_t *at, *end;
};

static void pair_equal_names(struct joiner *j, uint32_t parent, struct run a, struct run b)
{
    while (a.at < a.end && b.at < b.end) {
        int order = strverscmp(label_of(&j->sides[0], *a.at), label_of(&j->sides[1], *b.at));
        if (!order)
            add_pair(j, parent, *a.at, *b.at);
        a.at += order <= 0;
        b.at += order >= 0;
    }
}

static uint32_t next_unpaired(const struct joined_side *side, struct run *run)
{
    while (run->at < run->end && side->joined_node[*run->at])
        run->at++;
    return run->at < run->end ? *run->at : NO_ROW;
}

static void pair_group(struct joiner *j, uint32_t parent, struct run a, struct run b)
{
    if (a.end - a.at != b.end - b.at)
        pair_equal_names(j, parent, a, b);
    for (;;) {
        uint32_t main = next_unpaired(&j->sides[0], &a), base = next_unpaired(&j->sides[1], &b);
        if (main == NO_ROW && base == NO_ROW)
            return;
        add_pair(j, parent, main, base);
    }
}

static struct run take_stem(const struct joined_side *side, struct run *rest, const char *stem)
{
    const uint32_t *start = rest->at;
    while (rest->at < rest->end && !strcmp(side->stems[*rest->at], stem))
        rest->at++;
    return (struct run){start, rest->at};
}

static void pair_children(struct joiner *j, uint32_t parent)
{
    struct run rest[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct groups *children = &j->sides[side].children;
        uint32_t node = j->sources[side].v[parent];
        rest[side].at = node == NO_ROW ? children->items : groups_items(children, node);
        rest[side].end = rest[side].at + (node == NO_ROW ? 0 : groups_size(children, node));
    }
    for (;;) {
        const char *stem = NULL;
        for (int side = 0; side < SIDE_COUNT; side++) {
            const char *next =
                rest[side].at < rest[side].end ? j->sides[side].stems[*rest[side].at] : NULL;
            if (next && (!stem || strcmp(next, stem) < 0))
                stem = next;
        }
        if (!stem)
            return;
        pair_group(j, parent, take_stem(&j->sides[0], &rest[0], stem),
                   take_stem(&j->sides[1], &rest[1], stem));
    }
}

struct outline outline_join(const struct outline sides[SIDE_COUNT], bool exact,
                            uint32_t *joined_node[SIDE_COUNT])
{
    struct joiner j = {0};
    struct strtab stems = {0};
    for (int side = 0; side < SIDE_COUNT; side++)
        prepare_side(&j.sides[side], &sides[side], exact ? NULL : &stems);
    add_pair(&j, 0, 0, 0);
    for (uint32_t node = 0; node < j.joined.nodes.n; node++)
        pair_children(&j, node);
    for (int side = 0; side < SIDE_COUNT; side++) {
        joined_node[side] = j.sides[side].joined_node;
        free(j.sides[side].stems);
        groups_free(&j.sides[side].children);
        vec_free(&j.sources[side]);
    }
    strtab_free(&stems);
    return j.joined;
}
