/* What the dataflow graph shows. */
#include "advise/checkers.h"
#include "base/text.h"

/* The chain of dependent ops that takes longest. No amount of parallelism makes a step shorter. */
static const double WORTH_LISTING = 0.1, LEAST_LISTED = 0.01;

struct link {
    double on_host, on_device;
    double cost, length; /* its own time, and that of the longest chain that ends in it */
    uint32_t site, before;
    uint32_t inputs_seen;
    enum { UNSEEN, OPEN, DONE } state;
};

/* A node that runs on several devices at once takes as long as it does on one, and its kernels may
 * overlap its time on the host. */
static struct link *weigh_nodes(struct advisor *a)
{
    const struct profile *p = a->profile;
    struct link *links = advisor_array(a, p->nodes.n, sizeof *links);
    double copies = p->conventions.flat_ops ? 1 : a->accelerators_per_rank;
    for (uint32_t site = 1; site < p->sites.n; site++) {
        struct link *link = &links[p->sites.v[site].place[VIEW_GRAPH]];
        if (link == links || a->host_time[site] + a->device_time[site] <= 0)
            continue;
        link->on_host += a->host_time[site];
        link->on_device += a->device_time[site] / copies;
        link->cost = MAX(link->on_host, link->on_device);
        link->site = a->total_time[site] > a->total_time[link->site] ? site : link->site;
    }
    return links;
}

/* Depth first, so an edge back to an open node, which closes a loop, is left out. */
static void measure_from(const struct advisor *a, struct link *links, id_vec *open)
{
    const struct profile *p = a->profile;
    while (open->n && !advisor_cancelled(a)) {
        uint32_t node = vec_last(open);
        struct link *link = &links[node];
        link->state = OPEN;
        if (link->inputs_seen == groups_size(&p->inputs, node)) {
            link->length = link->cost + links[link->before].length;
            link->state = DONE;
            open->n--;
            continue;
        }
        uint32_t source = p->edges.v[groups_items(&p->inputs, node)[link->inputs_seen]].source;
        if (links[source].state == UNSEEN) {
            vec_push(open, source);
            continue;
        }
        if (links[source].state == DONE && links[source].length > links[link->before].length)
            link->before = source;
        link->inputs_seen++;
    }
}

static void report(struct advisor *a, const struct link *links, uint32_t last)
{
    struct tally *types = advisor_tally(a);
    size_t count = 0;
    for (uint32_t node = last; node; node = links[node].before) {
        uint32_t site = links[node].site;
        count += site != 0;
        if (site)
            tally_add(types, a->profile->sites.v[site].type, site, links[node].cost);
    }
    tally_rank(types, LISTED);
    const char *list = "";
    vec_each(type, &types->entries)
        list = type->sum < LEAST_LISTED * types->entries.v->sum
                   ? list
                   : advisor_join(a, list,
                                  advisor_text(a, "%s (%s)", advisor_type(a, type->site),
                                               units_time(type->sum).text));
    double length = MIN(links[last].length, a->wall);
    struct finding *finding =
        advisor_add(a, SEVERITY_INFO, 0,
                    "The longest chain of dependent ops takes %s, %s, through %s op%s. More "
                    "parallelism cannot beat that; to "
                    "shorten it, start with %s.",
                    units_time(length).text, advisor_portion(a, length),
                    units_grouped((int64_t)count).text, count == 1 ? "" : "s", list);
    advisor_point_at_node(a, finding, types->entries.v->site);
}

void check_critical_path(struct advisor *a)
{
    if (advisor_has_news(a))
        return;
    struct link *links = weigh_nodes(a);
    id_vec open = {0};
    uint32_t last = 0;
    links[0].state = DONE;
    for (uint32_t node = 1; node < a->profile->nodes.n && !advisor_cancelled(a); node++) {
        if (links[node].state == UNSEEN)
            vec_push(&open, node);
        measure_from(a, links, &open);
        last = links[node].length > links[last].length ? node : last;
    }
    if (!advisor_cancelled(a) && advisor_share(a, links[last].length) > WORTH_LISTING)
        report(a, links, last);
    vec_free(&open);
}

/* What tfprof looks for in a graph. Neither needs a step. */
static void report_nodes(struct advisor *a, struct tally *nodes, const char *what,
                         const char *advice)
{
    if (nodes->entries.n) {
        uint32_t count = nodes->entries.v->count;
        const char *time =
            nodes->sum > 0 ? advisor_text(a, " (%s)", units_time(nodes->sum).text) : "";
        /* Only some of these nodes' time can be saved, so none is claimed. */
        struct finding *finding =
            advisor_add(a, SEVERITY_INFO, 0, "%s in %s node%s%s. %s", what,
                        units_grouped(count).text, count == 1 ? "" : "s", time, advice);
        advisor_point_at_site(a, finding, nodes->entries.v->site);
    }
}

void check_nhwc_on_gpu(struct advisor *a)
{
    const struct profile *p = a->profile;
    struct tally *nodes = advisor_tally(a);
    for (uint32_t id = 1; id < p->sites.n && !advisor_cancelled(a); id++) {
        const struct site *site = &p->sites.v[id];
        bool on_gpu = p->devices.v[site->device].kind == DEVICE_GPU;
        const char *format = on_gpu ? profile_attr(p, site, "data_format") : NULL;
        if (format && strstr(format, "NHWC"))
            tally_add(nodes, 0, id, a->total_time[id]);
    }
    report_nodes(a, nodes, "The NHWC layout is used on a GPU",
                 "In 32 bits, data_format=\"NCHW\" may be faster.");
}

void check_unfused_batch_norm(struct advisor *a)
{
    const struct profile *p = a->profile;
    struct tally *nodes = advisor_tally(a);
    bool fused = false;
    for (uint32_t id = 1; id < p->sites.n && !fused && !advisor_cancelled(a); id++) {
        const struct site *site = &p->sites.v[id];
        if (!site->name || (site->flags & (SITE_OP | SITE_PART | SITE_HOST_SPAN)) != SITE_OP)
            continue;
        const char *type = profile_text(p, site->type);
        fused = text_starts(type + (*type == '_'), "FusedBatchNorm");
        if (strstr(profile_text(p, site->name), "BatchNorm"))
            tally_add(nodes, 0, id, a->total_time[id]);
    }
    if (!fused)
        report_nodes(a, nodes, "Batch norm is not fused",
                     "Pass fused=True, to run it as one FusedBatchNorm op.");
}
