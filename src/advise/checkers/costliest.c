/* The three op types, lines and nodes that take the most time. These raise no alarm. */
#include "advise/checkers.h"
#include "advise/tally.h"

enum { LISTED = 3 };
static const double LEAST_LINE = PICOS_PER_MILLI, LEAST_NODE = 100 * PICOS_PER_MICRO;
static const double LEAST_NEXT = 0.01;

/* In a trace, the host's side of an op that runs on an accelerator is only its dispatch. */
static bool counts_host(const struct review *r)
{
    return !r->accelerators.n || r->profile->is_static_graph;
}

static double cost(const struct review *r, uint32_t site)
{
    bool on_host = counts_host(r) && review_is_op(r, site);
    return r->device_time[site] + (on_host ? r->host_time[site] : 0);
}

static double whole_cost(const struct review *r)
{
    double whole = 0;
    for (uint32_t site = 1; site < r->profile->sites.n; site++)
        whole += cost(r, site);
    return whole;
}

typedef const char *(*namer)(struct review *r, uint32_t site);

/* Reports the first entries that reach `least`. Returns NULL if none does. */
static struct finding *report(struct review *r, struct tally *tally, const char *noun, namer name,
                              double least, bool with_place)
{
    tally_rank(tally, LISTED);
    const struct tally_entry *top = tally->entries.v;
    double whole = whole_cost(r);
    size_t count = 0;
    while (count < tally->entries.n && top[count].sum >= MAX(least, count ? LEAST_NEXT * whole : 0))
        count++;
    if (!count)
        return NULL;
    const char *where = with_place ? review_where(r, top->site) : "", *next = "";
    if (*where)
        where = review_text(r, ",%s%s", top->count > 1 ? " most" : "", where);
    for (size_t i = 1; i < count; i++)
        next = review_join(
            r, next,
            review_text(r, "%s (%s)", name(r, top[i].site), review_percent(r, top[i].sum / whole)));
    return review_add(r, SEVERITY_INFO, 0, "Costliest %s: %s, %s of %s time (%s)%s.%s", noun,
                      name(r, top->site), review_percent(r, top->sum / whole),
                      counts_host(r) ? "op" : "device", units_time(top->sum).text, where,
                      review_sentence(r, "Next", next));
}

void check_costliest_ops(struct review *r)
{
    struct tally types = {0};
    for (uint32_t site = 1; site < r->profile->sites.n; site++)
        if (cost(r, site) > 0)
            tally_add(&types, r->profile->sites.v[site].type, site, cost(r, site));
    struct finding *finding = report(r, &types, "op", review_type, 0, true);
    if (finding)
        review_point_at_type(r, finding, types.entries.v->site);
    tally_free(&types);
}

static uint32_t line_of(struct review *r, uint32_t site)
{
    return review_user_place(r, r->profile->sites.v[site].place[VIEW_CODE]);
}

static const char *line_name(struct review *r, uint32_t site)
{
    return review_line(r, line_of(r, site));
}

void check_costliest_lines(struct review *r)
{
    struct tally lines = {0};
    for (uint32_t site = 1; site < r->profile->sites.n; site++) {
        const struct frame *frame = &r->profile->frames.v[line_of(r, site)];
        if (line_of(r, site) && cost(r, site) > 0)
            tally_add(&lines, map_pair(frame->file, frame->line), site, cost(r, site));
    }
    struct finding *finding = report(r, &lines, "line", line_name, LEAST_LINE, false);
    if (finding)
        review_point_at_line(r, finding, lines.entries.v->site, line_of(r, lines.entries.v->site));
    tally_free(&lines);
}

static const char *node_name(struct review *r, uint32_t site)
{
    return review_scope_label(r, r->profile->sites.v[site].place[VIEW_SCOPE]);
}

void check_costliest_nodes(struct review *r)
{
    const struct profile *p = r->profile;
    double *scopes = xcalloc(trie_count(&p->scopes), sizeof *scopes);
    for (uint32_t site = 1; site < p->sites.n; site++)
        scopes[p->sites.v[site].place[VIEW_SCOPE]] += cost(r, site);
    struct tally nodes = {0};
    for (uint32_t site = 1; site < p->sites.n; site++) {
        uint32_t scope = p->sites.v[site].place[VIEW_SCOPE];
        if (scope && scopes[scope] >= LEAST_NODE && cost(r, site) > 0)
            tally_add(&nodes, scope, site, cost(r, site));
    }
    tally_rank(&nodes, LISTED);
    /* Nodes with no scope around them would only repeat the op types. */
    bool has_context = false;
    vec_each(node, &nodes.entries)
        has_context |= strcmp(node_name(r, node->site), review_type(r, node->site)) != 0;
    struct finding *finding = has_context ? report(r, &nodes, "node", node_name, 0, false) : NULL;
    if (finding)
        review_point_at_site(r, finding, nodes.entries.v->site);
    tally_free(&nodes);
    free(scopes);
}
