/* The peak of a device's memory, and the ops that hold it. */
#include "analysis/memory.h"
#include "advise/checkers.h"

static const double NEARLY_FULL = 0.9, WORTH_LISTING = 0.01;

struct peak {
    const struct pool *pool;
    const struct allocation *at;
    double bytes, share; /* of the capacity, or 0 if that is unknown */
};

static struct peak find_peak(const struct advisor *a, const struct pool *pool)
{
    struct peak peak = {.pool = pool};
    const struct gauge *gauge = gauge_of(a->profile, pool);
    vec_each(allocation, &pool->allocations) {
        int64_t level = gauge_level(gauge, allocation - pool->allocations.v);
        if ((double)level > peak.bytes && slice_has_step(&a->slices[SIDE_MAIN], allocation->step)) {
            peak.bytes = (double)level;
            peak.at = allocation;
        }
    }
    peak.share = ratio(peak.bytes, (double)a->profile->devices.v[pool->device].memory_bytes);
    return peak;
}

static bool on_host(const struct advisor *a, const struct peak *peak)
{
    return a->profile->devices.v[peak->pool->device].kind == DEVICE_CPU;
}

/* An accelerator's peak matters more than the host's, and a fuller one's more than another's. */
static struct peak highest_peak(const struct advisor *a)
{
    struct peak best = {0};
    vec_each(pool, &a->profile->pools) {
        if (!slice_has_rank(&a->slices[SIDE_MAIN], a->profile->devices.v[pool->device].rank) ||
            advisor_cancelled(a))
            continue;
        struct peak peak = find_peak(a, pool);
        if (peak.at && (!best.at || (on_host(a, &peak) != on_host(a, &best) ? on_host(a, &best)
                                     : peak.share != best.share ? peak.share > best.share
                                                                : peak.bytes > best.bytes)))
            best = peak;
    }
    return best;
}

/* The bytes that each site holds at the peak. Old traces do not say whose bytes a release frees, so
 * it is taken to be the latest allocation of that size. The caller frees the array. */
static double *replay(const struct advisor *a, const struct peak *peak)
{
    const struct allocation *all = peak->pool->allocations.v;
    size_t count = peak->at - all + 1;
    double *held = xcalloc(a->profile->sites.n, sizeof *held);
    uint32_t *earlier = xcalloc(count + 1, sizeof *earlier); /* allocations count from 1 */
    struct map latest = {0};
    for (size_t i = 0; i < count && !advisor_cancelled(a); i++) {
        if (!all[i].bytes || (peak->pool->restarts && all[i].step != peak->at->step))
            continue;
        uint32_t site = all[i].site;
        uint32_t *last =
            map_at(&latest, all[i].bytes > 0 ? all[i].bytes : sat_sub(0, all[i].bytes));
        if (all[i].bytes > 0) {
            earlier[i + 1] = *last;
            *last = i + 1;
        } else if (*last) {
            site = site ? site : all[*last - 1].site;
            *last = earlier[*last];
        }
        held[site] += (double)all[i].bytes;
    }
    map_free(&latest);
    free(earlier);
    return held;
}

static struct tally *find_holders(struct advisor *a, const struct peak *peak)
{
    const struct profile *p = a->profile;
    double *held = replay(a, peak);
    /* A recorded level includes the variables; a sum of allocations does not. */
    vec_each(holding, &p->holdings)
        if (peak->at->level >= 0 && p->sites.v[holding->site].device == peak->pool->device)
            held[holding->site] = MAX(held[holding->site], (double)holding->bytes);
    struct tally *holders = advisor_tally(a);
    for (uint32_t site = 1; site < p->sites.n; site++) {
        uint32_t op = held[site] > 0 ? advisor_called_op(a, site) : 0;
        if (op)
            tally_add(holders, p->sites.v[op].type, op, held[site]);
    }
    tally_rank(holders, LISTED);
    free(held);
    return holders;
}

static const char *describe_holders(struct advisor *a, const struct peak *peak,
                                    const struct tally *holders)
{
    const char *list = "";
    vec_each(holder, &holders->entries) {
        const char *where = *list ? "" : advisor_where(a, holder->site);
        if (holder->sum > WORTH_LISTING * peak->bytes)
            list = advisor_join(a, list,
                                advisor_text(a, "%s (%s%s%s)", advisor_type(a, holder->site),
                                             units_bytes(holder->sum).text, *where ? ", most" : "",
                                             where));
    }
    return advisor_sentence(a, "Held by", list);
}

/* With no op to blame, the place to look is the timeline's memory chart. */
static void point_at_peak(struct advisor *a, struct finding *finding, const struct peak *peak)
{
    const struct profile *p = a->profile;
    picos margin = sat_round(a->wall / 20);
    struct event moment = {.start = sat_sub(peak->at->time, margin), .length = sat_mul(margin, 2)};
    for (uint32_t track = p->tracks.n; track--;)
        if (p->tracks.v[track].device == peak->pool->device)
            advisor_point_at_event(a, finding, track, &moment);
}

static void report(struct advisor *a, const struct peak *peak, enum severity severity,
                   const char *limit, const char *advice)
{
    struct tally *holders = find_holders(a, peak);
    const char *share = peak->share > 0 ? advisor_text(a, ", %s of its capacity%s",
                                                       advisor_percent(a, peak->share), limit)
                                        : "";
    struct finding *finding = advisor_add(
        a, severity, 0, "Memory on %s peaks at %s%s.%s%s", advisor_device(a, peak->pool->device),
        units_bytes(peak->bytes).text, share, describe_holders(a, peak, holders), advice);
    if (a->profile->has_markers || !holders->entries.n)
        advisor_point_at_step(a, finding, peak->at->step);
    advisor_point_at_site(a, finding,
                          holders->entries.n ? holders->entries.v->site : peak->at->site);
    if (finding->target == TARGET_STEP)
        point_at_peak(a, finding, peak);
}

void check_memory_full(struct advisor *a)
{
    struct peak peak = highest_peak(a);
    if (peak.at && peak.share <= 0)
        advisor_lack(
            a, "No device capacity: it is in PyTorch traces and XSpaces with GPU allocations.");
    if (peak.at && peak.share > NEARLY_FULL)
        report(a, &peak, SEVERITY_MODERATE, advisor_text(a, " (limit %g%%)", 100 * NEARLY_FULL),
               " Checkpoint activations, or use mixed precision.");
}

void check_peak_memory(struct advisor *a)
{
    struct peak peak = highest_peak(a);
    if (peak.at && !advisor_alarm(a, "memory_full"))
        report(a, &peak, SEVERITY_INFO, "", "");
}
