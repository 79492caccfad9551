/* The three op types, lines and nodes that take the most time. These raise no alarm. */
#include "advise/checkers.h"

static const double LEAST_LINE = PICOS_PER_MILLI, LEAST_NODE = 100 * PICOS_PER_MICRO;
static const double LEAST_NEXT = 0.01;

/* In a trace, the host's side of an op that runs on an accelerator is only its dispatch. */
static bool counts_host(const struct advisor *a)
{
    return !a->accelerators.n || a->profile->conventions.flat_ops;
}

static double cost(const struct advisor *a, uint32_t site)
{
    bool on_host = counts_host(a) && a->site_classes[site] & CLASS(HOST_OP) &&
                   !(a->site_classes[site] & (CLASS(BACKGROUND) | CLASS(INPUT) | CLASS(COMPILE)));
    return a->device_time[site] + (on_host ? a->host_time[site] : 0);
}

static double whole_cost(const struct advisor *a)
{
    double whole = 0;
    for (uint32_t site = 1; site < a->profile->sites.n; site++)
        whole += cost(a, site);
    return whole;
}

typedef const char *(*namer)(struct advisor *a, uint32_t site);

/* Reports the first entries that reach `least`. Returns NULL if none does. */
static struct finding *report(struct advisor *a, struct tally *tally, const char *noun, namer name,
                              double least, bool with_place)
{
    tally_rank(tally, LISTED);
    const struct tally_entry *top = tally->entries.v;
    double whole = whole_cost(a);
    size_t count = 0;
    while (count < tally->entries.n && top[count].sum >= MAX(least, count ? LEAST_NEXT * whole : 0))
        count++;
    if (!count)
        return NULL;
    const char *where = with_place ? advisor_where(a, top->site) : "", *next = "";
    if (*where)
        where = advisor_text(a, ",%s%s", top->count > 1 ? " most" : "", where);
    for (size_t i = 1; i < count; i++)
        next = advisor_join(a, next,
                            advisor_text(a, "%s (%s)", name(a, top[i].site),
                                         advisor_percent(a, top[i].sum / whole)));
    return advisor_add(a, SEVERITY_INFO, 0, "Costliest %s: %s, %s of %s time (%s)%s.%s", noun,
                       name(a, top->site), advisor_percent(a, top->sum / whole),
                       counts_host(a) ? "op" : "device", units_time(top->sum).text, where,
                       advisor_sentence(a, "Next", next));
}

void check_costliest_ops(struct advisor *a)
{
    struct tally *types = advisor_tally(a);
    for (uint32_t site = 1; site < a->profile->sites.n; site++)
        if (cost(a, site) > 0)
            tally_add(types, a->profile->sites.v[site].type, site, cost(a, site));
    struct finding *finding = report(a, types, "op", advisor_type, 0, true);
    if (finding) {
        finding->time = MIN(types->entries.v->sum / a->accelerators_per_rank, a->wall);
        advisor_point_at_type(a, finding, types->entries.v->site);
    }
}

static uint32_t line_of(struct advisor *a, uint32_t site)
{
    return advisor_user_place(a, a->profile->sites.v[site].place[VIEW_CODE]);
}

static const char *line_name(struct advisor *a, uint32_t site)
{
    return advisor_line(a, line_of(a, site));
}

void check_costliest_lines(struct advisor *a)
{
    struct tally *lines = advisor_tally(a);
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        const struct frame *frame = &a->profile->frames.v[line_of(a, site)];
        if (line_of(a, site) && cost(a, site) > 0)
            tally_add(lines, map_pair(frame->file, frame->line), site, cost(a, site));
    }
    struct finding *finding = report(a, lines, "line", line_name, LEAST_LINE, false);
    if (finding)
        advisor_point_at_line(a, finding, lines->entries.v->site,
                              line_of(a, lines->entries.v->site));
}

static const char *node_name(struct advisor *a, uint32_t site)
{
    return advisor_scope_label(a, a->profile->sites.v[site].place[VIEW_SCOPE]);
}

void check_costliest_nodes(struct advisor *a)
{
    if (advisor_has_news(a))
        return;
    const struct profile *p = a->profile;
    double *scopes = advisor_array(a, trie_count(&p->scopes), sizeof *scopes);
    for (uint32_t site = 1; site < p->sites.n; site++)
        scopes[p->sites.v[site].place[VIEW_SCOPE]] += cost(a, site);
    struct tally *nodes = advisor_tally(a);
    for (uint32_t site = 1; site < p->sites.n; site++) {
        uint32_t scope = p->sites.v[site].place[VIEW_SCOPE];
        if (scope && scopes[scope] >= LEAST_NODE && cost(a, site) > 0)
            tally_add(nodes, scope, site, cost(a, site));
    }
    tally_rank(nodes, LISTED);
    /* Nodes with no scope around them would only repeat the op types. */
    bool has_context = false;
    vec_each(node, &nodes->entries)
        has_context |= strcmp(node_name(a, node->site), advisor_type(a, node->site)) != 0;
    struct finding *finding = has_context ? report(a, nodes, "node", node_name, 0, false) : NULL;
    if (finding)
        advisor_point_at_site(a, finding, nodes->entries.v->site);
}
