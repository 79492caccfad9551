/* The rank that the others wait for, in collectives or at a barrier. */
#include <inttypes.h>

#include "advise/checkers.h"

static const double BARRIER = 0.1, HIGH = 0.25;
enum { HOSTS_TO_BLAME = 3 };

static const char *rank_name(struct advisor *a, uint32_t rank)
{
    return advisor_name(a, profile_text(a->profile, a->profile->ranks.v[rank].name));
}

/* Each rank's lead over the steps under review, with the row of its largest as the site. */
static struct tally *find_stragglers(struct advisor *a)
{
    struct tally *ranks = advisor_tally(a);
    vec_each(row, a->steps)
        if (row->straggler && slice_has_step(&a->slices[SIDE_MAIN], row->step))
            tally_add(ranks, row->rank, row - a->steps->v, (double)row->lead);
    tally_rank(ranks, 1);
    return ranks;
}

void check_barrier_wait(struct advisor *a)
{
    double time = advisor_time(a, CLASS(BARRIER)), share = advisor_share(a, time);
    if (share < BARRIER)
        return;
    struct tally *ranks = find_stragglers(a);
    const char *blame =
        a->profile->ranks.n >= HOSTS_TO_BLAME && ranks->entries.n
            ? advisor_text(a, " %s comes last.", rank_name(a, ranks->entries.v->key))
            : "";
    struct finding *finding =
        advisor_add(a, advisor_grade(share, 0, HIGH), time,
                    "Waiting at barriers takes %s.%s Balance work and input across hosts.",
                    advisor_graded(a, time, BARRIER, HIGH), blame);
    advisor_point_at_longest(a, finding, CLASS(BARRIER));
}

/* A rank that took the same step and did not straggle. */
static uint32_t find_peer(const struct advisor *a, const struct breakdown *straggler)
{
    bool after = straggler > a->steps->v && straggler[-1].step == straggler->step;
    return straggler[after ? -1 : 1].rank;
}

static void report(struct advisor *a, const struct tally_entry *worst)
{
    struct slice own = a->slices[SIDE_MAIN], peer = own;
    double lead = worst->sum / (double)own.steps, share = advisor_share(a, lead);
    if (share <= STRAGGLER_SHARE)
        return;
    const struct breakdown *row = &a->steps->v[worst->site];
    own.rank = (int32_t)row->rank;
    peer.rank = (int32_t)find_peer(a, row);
    struct finding *finding = advisor_add(
        a, advisor_grade(share, STRAGGLER_SHARE, HIGH), lead,
        "%s straggles by %s, %s. It comes last in %u of %" PRId64 " steps. Against %s:%s Balance "
        "work and input across ranks.",
        rank_name(a, row->rank), units_time(lead).text,
        advisor_graded(a, lead, STRAGGLER_SHARE, HIGH), worst->count, own.steps,
        rank_name(a, peer.rank), growth_explain(a, &own, &peer, lead).text);
    advisor_point_at_step(a, finding, row->step);
}

void check_straggler(struct advisor *a)
{
    if (a->profile->ranks.n < 2 && a->classes->any & (CLASS(COLLECTIVE) | CLASS(BARRIER)))
        advisor_lack(a, "Only one rank: open the traces of all ranks together.");
    if (advisor_alarm(a, "barrier_wait"))
        return;
    struct tally *ranks = find_stragglers(a);
    if (ranks->entries.n)
        report(a, ranks->entries.v);
}
