/* The rank that the others wait for, in collectives or at a barrier. */
#include <inttypes.h>

#include "advise/checkers.h"
#include "advise/growth.h"
#include "advise/tally.h"

static const double BARRIER = 0.1, HIGH = 0.25;
enum { HOSTS_TO_BLAME = 3 };

static const char *rank_name(struct review *r, uint32_t rank)
{
    return review_name(r, profile_text(r->profile, r->profile->ranks.v[rank].name));
}

/* Each rank's lead over the steps under review, with the row of its largest as the site. */
static struct tally find_stragglers(const struct review *r)
{
    struct tally ranks = {0};
    vec_each(row, &r->ledger.rows)
        if (row->straggler && slice_has_step(&r->slices[SIDE_MAIN], row->step))
            tally_add(&ranks, row->rank, row - r->ledger.rows.v, (double)row->lead);
    tally_rank(&ranks, 1);
    return ranks;
}

void check_barrier_wait(struct review *r)
{
    double time = review_time(r, ROLE_BARRIER), share = review_share(r, time);
    if (share < BARRIER)
        return;
    struct tally ranks = find_stragglers(r);
    const char *blame = r->profile->ranks.n >= HOSTS_TO_BLAME && ranks.entries.n
                            ? review_text(r, " %s comes last.", rank_name(r, ranks.entries.v->key))
                            : "";
    struct finding *finding =
        review_add(r, review_grade(share, 0, HIGH), time,
                   "Waiting at barriers takes %s (%s).%s Balance work and input across hosts.",
                   review_portion(r, time), review_limit(r, share, BARRIER, HIGH), blame);
    review_point_at_longest(r, finding, ROLE_BARRIER);
    tally_free(&ranks);
}

/* A rank that took the same step and did not straggle. */
static uint32_t find_peer(const struct review *r, const struct breakdown *straggler)
{
    bool after = straggler > r->ledger.rows.v && straggler[-1].step == straggler->step;
    return straggler[after ? -1 : 1].rank;
}

static void report(struct review *r, const struct tally_entry *worst)
{
    struct slice own = r->slices[SIDE_MAIN], peer = own;
    double lead = worst->sum / (double)own.steps, share = review_share(r, lead);
    if (share <= STRAGGLER_SHARE)
        return;
    const struct breakdown *row = &r->ledger.rows.v[worst->site];
    own.rank = (int32_t)row->rank;
    peer.rank = (int32_t)find_peer(r, row);
    struct finding *finding =
        review_add(r, review_grade(share, STRAGGLER_SHARE, HIGH), lead,
                   "%s straggles by %s, %s (%s). It comes last in %u of %" PRId64
                   " steps. Against %s:%s Balance "
                   "work and input across ranks.",
                   rank_name(r, row->rank), units_time(lead).text, review_portion(r, lead),
                   review_limit(r, share, STRAGGLER_SHARE, HIGH), worst->count, own.steps,
                   rank_name(r, peer.rank), growth_explain(r, &own, &peer, lead).text);
    review_point_at_step(r, finding, row->step);
}

void check_straggler(struct review *r)
{
    if (r->profile->ranks.n < 2 && r->ledger.roles & (ROLE_COLLECTIVE | ROLE_BARRIER))
        review_lack(r, "Only one rank: open the traces of all ranks together.");
    if (review_alarm(r, "barrier_wait"))
        return;
    struct tally ranks = find_stragglers(r);
    if (ranks.entries.n)
        report(r, ranks.entries.v);
    tally_free(&ranks);
}
