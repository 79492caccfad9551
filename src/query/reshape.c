/* Other shapes for an outline: repeats merged, bottom-up, and JAX's passes under their layer. */
#include <ctype.h>

#include "base/hash.h"
#include "base/text.h"
#include "query/outline.h"

/* Bottom-up, each row repeats its callers. It keeps as many as fit in about this many rows. */
enum { MOST_INVERTED_ROWS = 8 << 20, MOST_CALLERS = 100, LEAST_CALLERS = 4 };

struct shaper {
    struct outline out;
    struct trie trie; /* its ids are those of the nodes of `out` */
    struct strtab keys;
    uint32_t *moved_to;
};

static struct shaper shaper_start(const struct outline *in)
{
    struct shaper s = {.moved_to = xcalloc(in->nodes.n, sizeof *s.moved_to)};
    vec_push(&s.out.nodes, in->nodes.v[0]);
    return s;
}

static const char *title_of(const struct outline_node *node, const struct strtab *labels)
{
    return node->title ? strtab_text(labels, node->title) : node->label;
}

static str_id key_of(struct shaper *s, const char *text)
{
    return strtab_add(&s->keys, text, strlen(text));
}

/* The child of `parent` with this key, which if need be is made as a copy of `like`. */
static uint32_t child_of(struct shaper *s, uint32_t parent, str_id key, struct outline_node like)
{
    uint32_t node = trie_child(&s->trie, parent, key);
    like.parent = parent;
    if (node == s->out.nodes.n)
        vec_push(&s->out.nodes, like);
    return node;
}

static struct outline shaper_finish(struct shaper *s, uint32_t **moved_to)
{
    trie_free(&s->trie);
    strtab_free(&s->keys);
    *moved_to = s->moved_to;
    return s->out;
}

/* The next number in a name, and its length; or NULL. The 2 of Conv2D is part of a word. */
static const char *next_number(const char *at, size_t *length)
{
    for (; *(at += strcspn(at, "0123456789")); at += *length)
        if (!isalpha((unsigned char)at[ *length = strspn(at, "0123456789")]))
            return at;
    return NULL;
}

/* Appends the name with a star for each number whose bit is set. */
static void put_starred(struct buf *out, const char *name, uint64_t starred)
{
    size_t length;
    for (const char *number; (number = next_number(name, &length)); name = number + length) {
        buf_add(out, name, number - name + (starred & 1 ? 0 : length));
        buf_puts(out, starred & 1 ? "*" : "");
        starred = starred >> 1 | (starred & UINT64_C(1) << 63);
    }
    buf_puts(out, name);
}

/* A bit for each number in which two names differ. */
static uint64_t differences(const char *a, const char *b)
{
    uint64_t bits = 0;
    size_t a_length, b_length;
    for (int i = 0;; i++, a += a_length, b += b_length) {
        a = next_number(a, &a_length);
        b = next_number(b, &b_length);
        if (!a || !b)
            return bits | (uint64_t)(a || b) << MIN(i, 63);
        bits |= (uint64_t)(a_length != b_length || memcmp(a, b, a_length) != 0) << MIN(i, 63);
    }
}

/* Lines of code differ in a number without being repeats, and so do op types and shapes. */
static bool may_repeat(const struct tree_key *key, const struct outline_node *node)
{
    return key->view == VIEW_CODE
               ? !strchr(node->label, ':')
               : key->view == VIEW_SCOPE || (node->parent && key->op_detail == DETAIL_NODES);
}

struct outline outline_merge_repeats(const struct outline *in, const struct tree_key *key,
                                     struct strtab *labels, uint32_t **moved_to)
{
    struct shaper s = shaper_start(in);
    uint64_t *varying = xcalloc(in->nodes.n, sizeof *varying);
    struct map seen = {0};
    struct buf text = {0};
    for (size_t i = 1; i < in->nodes.n; i++, text.n = 0) {
        const struct outline_node *node = &in->nodes.v[i];
        put_starred(&text, title_of(node, labels), may_repeat(key, node) ? UINT64_MAX : 0);
        if (text.n > 2 && (text_ends(buf_text(&text), "_*") || text_ends(buf_text(&text), ".*")))
            text.n -= 2; /* the first dense is followed by dense_1 */
        uint32_t to = s.moved_to[i] =
            child_of(&s, s.moved_to[node->parent], key_of(&s, buf_text(&text)), *node);
        struct outline_node *merged = &s.out.nodes.v[to];
        merged->repeats += !(*map_at(&seen, map_pair(to, key_of(&s, node->label))))++;
        varying[to] |= differences(merged->label, node->label);
        merged->label = strlen(node->label) > strlen(merged->label) ? node->label : merged->label;
    }
    for (size_t i = 1; i < s.out.nodes.n; i++, text.n = 0) {
        if (!varying[i])
            continue;
        put_starred(&text, s.out.nodes.v[i].label, varying[i]);
        s.out.nodes.v[i].label = strtab_text(labels, strtab_add(labels, text.v, text.n));
    }
    buf_free(&text);
    map_free(&seen);
    free(varying);
    return shaper_finish(&s, moved_to);
}

/* A node's sites go to the end of its chain of callers, so that each row on the way totals them. */
struct outline outline_invert(const struct outline *in, const bool *has_sites,
                              const struct strtab *labels, uint32_t **moved_to)
{
    struct shaper s = shaper_start(in);
    str_id *keys = xcalloc(in->nodes.n, sizeof *keys);
    size_t longest = CLAMP(MOST_INVERTED_ROWS / in->nodes.n, LEAST_CALLERS, MOST_CALLERS);
    for (uint32_t i = 1; i < in->nodes.n; i++) {
        keys[i] = key_of(&s, title_of(&in->nodes.v[i], labels));
        for (uint32_t at = i, depth = 0; has_sites[i] && at && depth <= longest;
             at = in->nodes.v[at].parent, depth++) {
            struct outline_node like = in->nodes.v[at];
            like.repeats = 0;
            s.moved_to[i] = child_of(&s, s.moved_to[i], keys[at], like);
        }
    }
    free(keys);
    return shaper_finish(&s, moved_to);
}

/* "forward" for jvp(LAYER) and "backward" for transpose(jvp(LAYER)); otherwise NULL. */
static const char *pass_of(const char *label, struct text_span *layer)
{
    static const struct {
        const char *start, *end, *pass;
    } forms[] = {{"jvp(", ")", "forward"}, {"transpose(jvp(", "))", "backward"}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (text_starts(label, forms[i].start) && text_ends(label, forms[i].end)) {
            *layer = span_between(label + strlen(forms[i].start),
                                  label + strlen(label) - strlen(forms[i].end));
            return forms[i].pass;
        }
    }
    return NULL;
}

bool outline_has_passes(const struct outline *outline)
{
    struct text_span layer;
    vec_each(node, &outline->nodes)
        if (pass_of(node->label, &layer))
            return true;
    return false;
}

struct outline outline_gather_passes(const struct outline *in, struct strtab *labels,
                                     uint32_t **moved_to)
{
    struct shaper s = shaper_start(in);
    for (size_t i = 1; i < in->nodes.n; i++) {
        struct outline_node node = in->nodes.v[i];
        struct text_span layer;
        const char *pass = pass_of(node.label, &layer);
        uint32_t parent = s.moved_to[node.parent];
        if (pass && layer.size) {
            const char *label = strtab_text(labels, strtab_add(labels, layer.text, layer.size));
            parent = child_of(&s, parent, key_of(&s, label),
                              (struct outline_node){label, .repeats = node.repeats});
            node.marks |= MARK_PASS;
            node.repeats = 0;
        }
        str_id key = key_of(&s, title_of(&node, labels));
        node.title = pass ? strtab_add(labels, pass, strlen(pass)) : node.title;
        s.moved_to[i] = child_of(&s, parent, key, node);
    }
    return shaper_finish(&s, moved_to);
}
