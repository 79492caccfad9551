#include "query/what_if.h"

#include <math.h>

#include "analysis/kernels.h"
#include "model/shapes.h"
#include "query/pattern.h"

enum { MOST_RULES = 64, LARGEST_SCALE = 1000000, LONGEST_SCOPE = 64 /* labels in a path */ };

struct rule {
    char *regex;
    double scale;
};

typedef VEC(struct rule) rule_vec;

static void rules_free(rule_vec *rules)
{
    vec_each(rule, rules)
        free(rule->regex);
    vec_free(rules);
}

/* A rule ends at the first semicolon that follows "=NUMBER". */
static size_t rule_length(const char *text)
{
    for (const char *equals = text; (equals = strchr(equals, '=')); equals++) {
        char *end;
        strtod(equals + 1, &end);
        if (end > equals + 1 && *end == ';')
            return end - text;
    }
    return strlen(text);
}

static bool add_rule(rule_vec *rules, char *text, struct error *error)
{
    vec_push(rules, (struct rule){text, 1});
    char *equals = strrchr(text, '='), *end;
    if (!equals || equals == text)
        return error_usage(error, "'%s' is not REGEX=SCALE, as in aten::mm=0.5", text);
    double scale = vec_last(rules).scale = strtod(equals + 1, &end);
    if (end == equals + 1 || *end || !isfinite(scale))
        return error_usage(
            error, "the scale '%s' is no number; 0.5 halves a time, and 0 removes it", equals + 1);
    if (scale < 0)
        return error_usage(error, "the scale %s is negative; 0.5 halves a time, and 0 removes it",
                           equals + 1);
    if (scale > LARGEST_SCALE)
        return error_usage(error, "the scale %s is over the limit of a million", equals + 1);
    *equals = '\0';
    return rules->n <= MOST_RULES || error_usage(error, "over the limit of %d rules", MOST_RULES);
}

static bool parse(const char *text, rule_vec *rules, struct error *error)
{
    for (size_t length; *text; text += length + (text[length] == ';'))
        if (!add_rule(rules, xstrndup(text, length = rule_length(text)), error))
            return false;
    return true;
}

bool what_if_check(const char *text, struct error *error)
{
    rule_vec rules = {0};
    bool ok = parse(text, &rules, error);
    for (size_t i = 0; ok && i < rules.n; i++) {
        struct pattern *pattern = pattern_compile_one(rules.v[i].regex, error);
        ok = pattern;
        pattern_free(pattern);
    }
    rules_free(&rules);
    return ok;
}

struct matching {
    const struct profile *p;
    struct pattern *pattern;
    uint8_t *verdicts; /* for each string: 0 untried, 1 no, 2 yes */
    struct map shape_verdicts;
};

static bool matches(struct matching *m, const char *text)
{
    return pattern_matches(m->pattern, text, strlen(text));
}

static bool text_matches(struct matching *m, str_id id)
{
    if (id && !m->verdicts[id])
        m->verdicts[id] = 1 + matches(m, profile_text(m->p, id));
    return m->verdicts[id] == 2;
}

static bool path_matches(struct matching *m, uint32_t place, struct buf *path)
{
    const struct trie_node *nodes = m->p->scopes.nodes.v;
    str_id labels[LONGEST_SCOPE];
    size_t count = 0;
    for (; place && count < LONGEST_SCOPE; place = nodes[place].parent)
        labels[count++] = nodes[place].label;
    if (place || count < 2)
        return false;
    for (path->n = 0; count--;)
        buf_join(path, "/", profile_text(m->p, labels[count]));
    return matches(m, buf_text(path));
}

/* For each place, whether it or one above it matches. */
static bool *match_places(struct matching *m, const struct trie *trie, bool by_path)
{
    bool *inside = xcalloc(trie_count(trie), sizeof *inside);
    struct buf path = {0};
    for (uint32_t place = 1; place < trie_count(trie); place++) {
        struct trie_node node = trie->nodes.v[place];
        inside[place] = inside[node.parent] || text_matches(m, node.label) ||
                        (by_path && path_matches(m, place, &path));
    }
    buf_free(&path);
    return inside;
}

/* Whether the site is device work of a matching short name. */
static bool kernel_matches(struct matching *m, const struct kernels *kernels, uint8_t *verdicts,
                           size_t site)
{
    str_id name = kernels->name[site];
    if (name && !verdicts[name])
        verdicts[name] = 1 + matches(m, strtab_text(&kernels->names, name));
    return verdicts[name] == 2;
}

/* Whether the site is in a matching row of group_by=shape. */
static bool shape_matches(struct matching *m, const struct site *site)
{
    uint32_t *verdict = map_at(&m->shape_verdicts, map_pair(site->type, site->inputs));
    if (!*verdict) {
        struct buf label = {0};
        shapes_print_op(m->p, site, &label);
        *verdict = 1 + matches(m, buf_text(&label));
        buf_free(&label);
    }
    return *verdict == 2;
}

static bool apply(struct matching *m, double scale, float *scales)
{
    const struct profile *p = m->p;
    const struct kernels *kernels = kernels_of(p);
    uint8_t *kernel_verdicts = xcalloc(strtab_count(&kernels->names), 1);
    bool *scopes = match_places(m, &p->scopes, true), *stacks = match_places(m, &p->stacks, false);
    bool *inside = xcalloc(p->sites.n, sizeof *inside), any = false;
    unsigned categories = 0;
    for (enum category category = CATEGORY_NONE + 1; category < CATEGORY_COUNT; category++)
        categories |= matches(m, category_name(category)) ? BIT(category) : 0;
    for (size_t id = 1; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        inside[id] = inside[site->parent] || scopes[site->place[VIEW_SCOPE]] ||
                     stacks[site->place[VIEW_CODE]] || text_matches(m, site->type) ||
                     text_matches(m, site->kernel) || text_matches(m, site->name) ||
                     text_matches(m, p->nodes.v[site->place[VIEW_GRAPH]]) ||
                     kernel_matches(m, kernels, kernel_verdicts, id) ||
                     (site->inputs && shape_matches(m, site)) ||
                     (kernels->name[id] && categories & BIT(kernels->category[id]));
        /* With no device work, ops have the categories, each for its own time alone. */
        bool scaled = inside[id] || (!kernels->any && categories & BIT(kernels->category[id]));
        if (scaled)
            scales[id] = (float)fmin(scales[id] * scale, LARGEST_SCALE);
        any |= scaled;
    }
    free(kernel_verdicts);
    free(scopes);
    free(stacks);
    free(inside);
    return any;
}

float *what_if_scales(const struct profile *p, const char *text, uint64_t *matched,
                      struct error *error)
{
    float *scales = xmalloc(p->sites.n, sizeof *scales);
    for (size_t site = 0; site < p->sites.n; site++)
        scales[site] = 1;
    rule_vec rules = {0};
    bool ok = parse(text, &rules, error);
    for (size_t i = 0; ok && i < rules.n; i++) {
        struct matching m = {p, pattern_compile_one(rules.v[i].regex, error),
                             .verdicts = xcalloc(strtab_count(&p->strings), 1)};
        if (m.pattern) {
            pattern_watch(m.pattern, NULL);
            *matched |= (uint64_t)apply(&m, rules.v[i].scale, scales) << i;
        }
        ok = m.pattern && pattern_check(m.pattern, error);
        pattern_free(m.pattern);
        free(m.verdicts);
        map_free(&m.shape_verdicts);
    }
    rules_free(&rules);
    if (ok)
        return scales;
    free(scales);
    return NULL;
}

bool what_if_all_matched(const char *text, uint64_t matched, struct error *error)
{
    rule_vec rules = {0};
    bool ok = parse(text, &rules, error);
    for (size_t i = 0; ok && i < rules.n; i++)
        if (!(matched >> i & 1))
            ok =
                error_usage(error,
                            "what_if: '%s' matches nothing; it must match the whole of an op type, "
                            "annotation, kernel, category, scope or frame",
                            rules.v[i].regex);
    rules_free(&rules);
    return ok;
}
