/* Collectives: those that hold the step up, and those that compute hides. */
#include "advise/checkers.h"
#include "advise/idle.h"

static const double MODERATE = 0.03, HIGH = 0.15, EXPOSED = 0.05, LEAST_OVERLAP = 0.7;

/* The part of the mean wait that a straggler's finding already stands for. */
static double straggling(const struct review *r)
{
    if (!review_alarm(r, "straggler"))
        return 0;
    picos *leads = xcalloc(r->profile->steps.n, sizeof *leads);
    vec_each(row, &r->ledger.rows)
        leads[row->step] = MAX(leads[row->step], row->lead);
    double sum = 0;
    vec_each(index, &r->rows) {
        const struct breakdown *row = &r->ledger.rows.v[*index];
        sum += row->straggler ? 0 : (double)MIN(leads[row->step], row->parts[PART_COMMUNICATION]);
    }
    free(leads);
    return review_per_step(r, sum);
}

/* The op around a collective's kernel has the name that the user knows. */
static uint32_t costliest_collective(const struct review *r)
{
    uint32_t best = 0;
    double most = 0;
    for (uint32_t site = 1; site < r->profile->sites.n; site++) {
        unsigned roles = r->ledger.site_roles[site];
        bool on_host = !r->accelerators.n || roles & ROLE_HOST_COLLECTIVE;
        double time = r->device_time[site] + (on_host ? r->host_time[site] : 0);
        if (roles & ROLE_COLLECTIVE && time > most) {
            best = site;
            most = time;
        }
    }
    return best;
}

static void report(struct review *r, enum severity severity, double stake, const char *figures,
                   const char *advice)
{
    uint32_t site = costliest_collective(r);
    const char *most = site ? review_text(r, " Most is %s.", review_type(r, site)) : "";
    struct finding *finding = review_add(r, severity, stake, "%s%s %s", figures, most, advice);
    review_point_at_type(r, finding, site);
    if (!site)
        review_point_at_longest(r, finding, ROLE_COLLECTIVE);
}

void check_exposed_communication(struct review *r)
{
    double time = review_time(r, ROLE_COLLECTIVE), exposed = review_stall(r, ROLE_COLLECTIVE);
    double hidden = 1 - ratio(exposed, time), own = exposed - straggling(r);
    double share = review_share(r, own);
    const char *overlap = review_percent(r, hidden), *figures;
    if (share > EXPOSED)
        figures = review_text(
            r, "Communication holds up %s (%s)%s. It takes %s, of which compute hides %s.",
            review_portion(r, own), review_limit(r, share, EXPOSED, HIGH),
            own < exposed ? ", besides the straggler" : "", units_time(time).text, overlap);
    else if (hidden < LEAST_OVERLAP && review_share(r, time) > MODERATE &&
             !review_alarm(r, "straggler"))
        figures = review_text(
            r, "Compute hides only %s of communication (low under %g%%), which takes %s.", overlap,
            100 * LEAST_OVERLAP, review_portion(r, time));
    else
        return;
    /* A collective's kernel keeps its device busy, but a collective on the host does not. */
    const char *idle = r->ledger.roles & ROLE_HOST_COLLECTIVE ? idle_claim(r, exposed) : "";
    report(r, review_grade(share, 0, HIGH), own, review_text(r, "%s%s", figures, idle),
           "Overlap it with compute, or accumulate or compress gradients.");
}

void check_communication(struct review *r)
{
    double time = review_time(r, ROLE_COLLECTIVE), exposed = review_stall(r, ROLE_COLLECTIVE);
    double share = review_share(r, time);
    if (share <= MODERATE || review_alarm(r, "exposed_communication") ||
        review_alarm(r, "straggler"))
        return;
    const char *figures = review_text(
        r, "Communication takes %s (%s), but compute hides %s of it.", review_portion(r, time),
        review_limit(r, share, MODERATE, HIGH), review_percent(r, 1 - exposed / time));
    report(r, share > HIGH ? SEVERITY_MODERATE : SEVERITY_INFO, exposed, figures,
           "It will show once compute gets faster: then accumulate or compress gradients.");
}
