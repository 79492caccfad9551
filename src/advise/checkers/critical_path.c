/* The chain of dependent ops that takes longest. No amount of parallelism makes a step shorter. */
#include "advise/checkers.h"
#include "advise/tally.h"

static const double WORTH_LISTING = 0.1, LEAST_LISTED = 0.01;
enum { LISTED = 3 };

struct link {
    double on_host, on_device;
    double cost, length; /* its own time, and that of the longest chain that ends in it */
    uint32_t site, before;
    uint32_t inputs_seen;
    enum { UNSEEN, OPEN, DONE } state;
};

/* A node that runs on several devices at once takes as long as it does on one, and its kernels may
 * overlap its time on the host. */
static struct link *weigh_nodes(const struct review *r)
{
    const struct profile *p = r->profile;
    struct link *links = xcalloc(p->nodes.n, sizeof *links);
    double copies = p->is_static_graph ? 1 : r->accelerators_per_rank;
    for (uint32_t site = 1; site < p->sites.n; site++) {
        struct link *link = &links[p->sites.v[site].place[VIEW_GRAPH]];
        if (link == links || r->host_time[site] + r->device_time[site] <= 0)
            continue;
        link->on_host += r->host_time[site];
        link->on_device += r->device_time[site] / copies;
        link->cost = MAX(link->on_host, link->on_device);
        link->site = r->total_time[site] > r->total_time[link->site] ? site : link->site;
    }
    return links;
}

/* Depth first, so an edge back to an open node, which closes a loop, is left out. */
static void measure_from(const struct review *r, struct link *links, id_vec *open)
{
    const struct profile *p = r->profile;
    while (open->n && !review_cancelled(r)) {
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

static void report(struct review *r, const struct link *links, uint32_t last)
{
    struct tally types = {0};
    size_t count = 0;
    for (uint32_t node = last; node; node = links[node].before) {
        uint32_t site = links[node].site;
        count += site != 0;
        if (site)
            tally_add(&types, r->profile->sites.v[site].type, site, links[node].cost);
    }
    tally_rank(&types, LISTED);
    const char *list = "";
    vec_each(type, &types.entries)
        list = type->sum < LEAST_LISTED * types.entries.v->sum
                   ? list
                   : review_join(r, list,
                                 review_text(r, "%s (%s)", review_type(r, type->site),
                                             units_time(type->sum).text));
    double length = MIN(links[last].length, r->wall);
    struct finding *finding = review_add(
        r, SEVERITY_INFO, 0,
        "The critical path takes %s, %s, through %s op%s. More parallelism cannot beat that; to "
        "shorten it, start with %s.",
        units_time(length).text, review_portion(r, length), units_grouped((int64_t)count).text,
        count == 1 ? "" : "s", list);
    review_point_at_node(r, finding, types.entries.v->site);
    tally_free(&types);
}

void check_critical_path(struct review *r)
{
    struct link *links = weigh_nodes(r);
    id_vec open = {0};
    uint32_t last = 0;
    links[0].state = DONE;
    for (uint32_t node = 1; node < r->profile->nodes.n && !review_cancelled(r); node++) {
        if (links[node].state == UNSEEN)
            vec_push(&open, node);
        measure_from(r, links, &open);
        last = links[node].length > links[last].length ? node : last;
    }
    if (!review_cancelled(r) && review_share(r, links[last].length) > WORTH_LISTING)
        report(r, links, last);
    vec_free(&open);
    free(links);
}
