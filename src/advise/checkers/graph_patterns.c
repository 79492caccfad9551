/* What tfprof looks for in a graph. Neither needs a step. */
#include "advise/checkers.h"
#include "advise/tally.h"
#include "base/text.h"

static void report(struct review *r, struct tally *nodes, const char *what, const char *advice)
{
    if (nodes->entries.n) {
        uint32_t count = nodes->entries.v->count;
        const char *time =
            nodes->sum > 0 ? review_text(r, " (%s)", units_time(nodes->sum).text) : "";
        /* Only some of these nodes' time can be saved, so none is claimed. */
        struct finding *finding =
            review_add(r, SEVERITY_INFO, 0, "%s in %s node%s%s. %s", what,
                       units_grouped(count).text, count == 1 ? "" : "s", time, advice);
        review_point_at_site(r, finding, nodes->entries.v->site);
    }
    tally_free(nodes);
}

void check_nhwc_on_gpu(struct review *r)
{
    const struct profile *p = r->profile;
    struct tally nodes = {0};
    for (uint32_t id = 1; id < p->sites.n && !review_cancelled(r); id++) {
        const struct site *site = &p->sites.v[id];
        bool on_gpu = p->devices.v[site->device].kind == DEVICE_GPU;
        const char *format = on_gpu ? profile_attr(p, site, "data_format") : NULL;
        if (format && strstr(format, "NHWC"))
            tally_add(&nodes, 0, id, r->total_time[id]);
    }
    report(r, &nodes, "The NHWC layout is used on a GPU",
           "In 32 bits, data_format=\"NCHW\" may be faster.");
}

void check_unfused_batch_norm(struct review *r)
{
    const struct profile *p = r->profile;
    struct tally nodes = {0};
    bool fused = false;
    for (uint32_t id = 1; id < p->sites.n && !fused && !review_cancelled(r); id++) {
        const struct site *site = &p->sites.v[id];
        if (!site->name || (site->flags & (SITE_OP | SITE_PART | SITE_HOST_SPAN)) != SITE_OP)
            continue;
        const char *type = profile_text(p, site->type);
        fused = text_starts(type + (*type == '_'), "FusedBatchNorm");
        if (strstr(profile_text(p, site->name), "BatchNorm"))
            tally_add(&nodes, 0, id, r->total_time[id]);
    }
    if (fused)
        tally_free(&nodes);
    report(r, &nodes, "Batch norm is not fused",
           "Pass fused=True, to run it as one FusedBatchNorm op.");
}
