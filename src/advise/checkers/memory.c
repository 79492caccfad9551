/* The peak of a device's memory, and the ops that hold it. */
#include "advise/checkers.h"
#include "advise/tally.h"

static const double NEARLY_FULL = 0.9, WORTH_LISTING = 0.01;
enum { LISTED = 3 };

struct peak {
    const struct pool *pool;
    const struct allocation *at;
    double bytes, share; /* of the capacity, or 0 if that is unknown */
};

static struct peak find_peak(const struct review *r, const struct pool *pool)
{
    struct peak peak = {.pool = pool};
    int64_t level = 0;
    vec_each(allocation, &pool->allocations) {
        level = allocation->level >= 0 ? allocation->level : sat_add(level, allocation->bytes);
        if ((double)level > peak.bytes && slice_has_step(&r->slices[SIDE_MAIN], allocation->step)) {
            peak.bytes = (double)level;
            peak.at = allocation;
        }
    }
    peak.share = ratio(peak.bytes, (double)r->profile->devices.v[pool->device].memory_bytes);
    return peak;
}

static bool on_host(const struct review *r, const struct peak *peak)
{
    return r->profile->devices.v[peak->pool->device].kind == DEVICE_CPU;
}

/* An accelerator's peak matters more than the host's, and a fuller one's more than another's. */
static struct peak highest_peak(const struct review *r)
{
    struct peak best = {0};
    vec_each(pool, &r->profile->pools) {
        if (!slice_has_rank(&r->slices[SIDE_MAIN], r->profile->devices.v[pool->device].rank) ||
            review_cancelled(r))
            continue;
        struct peak peak = find_peak(r, pool);
        if (peak.at && (!best.at || (on_host(r, &peak) != on_host(r, &best) ? on_host(r, &best)
                                     : peak.share != best.share ? peak.share > best.share
                                                                : peak.bytes > best.bytes)))
            best = peak;
    }
    return best;
}

static struct tally find_holders(const struct review *r, const struct peak *peak)
{
    const struct profile *p = r->profile;
    double *held = xcalloc(p->sites.n, sizeof *held);
    for (const struct allocation *a = peak->pool->allocations.v; a <= peak->at; a++)
        if (!p->is_static_graph || a->step == peak->at->step)
            held[a->site] += (double)a->bytes;
    vec_each(holding, &p->holdings)
        if (p->sites.v[holding->site].device == peak->pool->device)
            held[holding->site] = MAX(held[holding->site], (double)holding->bytes);
    struct tally holders = {0};
    for (uint32_t site = 1; site < p->sites.n; site++) {
        uint32_t op = held[site] > 0 ? review_called_op(r, site) : 0;
        if (op)
            tally_add(&holders, p->sites.v[op].type, op, held[site]);
    }
    tally_rank(&holders, LISTED);
    free(held);
    return holders;
}

static void report(struct review *r, const struct peak *peak, enum severity severity,
                   const char *limit, const char *advice)
{
    struct tally holders = find_holders(r, peak);
    const char *list = "";
    vec_each(holder, &holders.entries)
        if (holder->sum > WORTH_LISTING * peak->bytes)
            list = review_text(r, "%s%s %s (%s%s)", list, *list ? "," : ". Held by",
                               review_type(r, holder->site), units_bytes(holder->sum).text,
                               *list || !*review_where(r, holder->site)
                                   ? ""
                                   : review_text(r, ", most%s", review_where(r, holder->site)));
    const char *share = peak->share > 0 ? review_text(r, ", %s of its capacity%s",
                                                      review_percent(r, peak->share), limit)
                                        : "";
    struct finding *finding = review_add(r, severity, 0, "Memory on %s peaks at %s%s%s.%s",
                                         review_device(r, peak->pool->device),
                                         units_bytes(peak->bytes).text, share, list, advice);
    if (r->profile->has_markers)
        review_point_at_step(r, finding, peak->at->step);
    review_point_at_site(r, finding, holders.entries.n ? holders.entries.v->site : peak->at->site);
    tally_free(&holders);
}

void check_memory_full(struct review *r)
{
    struct peak peak = highest_peak(r);
    if (peak.at && peak.share <= 0)
        review_lack(r, "No device capacity: only a PyTorch trace with GPU allocations holds it.");
    if (peak.at && peak.share > NEARLY_FULL)
        report(r, &peak, SEVERITY_MODERATE, review_text(r, " (limit %g%%)", 100 * NEARLY_FULL),
               " Checkpoint activations, or use mixed precision.");
}

void check_peak_memory(struct review *r)
{
    struct peak peak = highest_peak(r);
    if (peak.at && !review_alarm(r, "memory_full"))
        report(r, &peak, SEVERITY_INFO, "", "");
}
