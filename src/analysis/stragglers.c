#include "analysis/stragglers.h"

#include "analysis/cache.h"
#include "analysis/coverage.h"
#include "base/sort.h"

/* Among this many ranks, a smaller lead counts too if it is far outside their spread. */
enum { CROWD = 4, SPREADS = 8 };
static const double LEAST_OF_STEP = 0.01, LEAST_OF_WORK = 0.04;
/* A pipeline's stages share only small collectives, such as the gradients' norm. */
enum { SMALL_BYTES = 64 << 10 };

static uint32_t find_root(uint32_t *parents, uint32_t rank)
{
    while (parents[rank] != rank)
        rank = parents[rank] = parents[parents[rank]];
    return rank;
}

/* For each rank of a pipeline, a number that stands for what it exchanges. 0 for other ranks. */
static uint32_t *find_stages(const struct profile *p)
{
    uint32_t *stages = xcalloc(p->ranks.n, sizeof *stages);
    bool *sends = xcalloc(p->ranks.n, sizeof *sends);
    uint32_t *last_rank = xcalloc(p->exchanges.n, sizeof *last_rank);
    vec_each(member, &p->members) {
        vec_each(call, &member->calls) {
            const struct exchange *x = &p->exchanges.v[call->exchange];
            if (last_rank[call->exchange] == member->rank + 1)
                continue;
            last_rank[call->exchange] = member->rank + 1;
            sends[member->rank] |= x->kind == COLLECTIVE_SEND_RECV && x->bytes;
            if (x->kind != COLLECTIVE_ALL_TO_ALL && x->kind != COLLECTIVE_SEND_RECV)
                stages[member->rank] += hash_u64(sat_add(x->bytes, x->kind));
        }
    }
    for (size_t rank = 0; rank < p->ranks.n; rank++)
        stages[rank] = sends[rank] ? stages[rank] | 1 : 0;
    free(sends);
    free(last_rank);
    return stages;
}

static bool joins_peers(const struct profile *p, const struct collective *call, uint32_t stage)
{
    int64_t bytes = p->exchanges.v[call->exchange].bytes;
    return call->peers && (!stage || !bytes || bytes > SMALL_BYTES);
}

/* Ranks have one role if a chain of groups joins them, and they are of one stage. */
static void find_roles(const struct profile *p, const uint32_t *stages, struct lags *lags)
{
    uint32_t *parents = xmalloc(p->ranks.n, sizeof *parents);
    bool *has_peer = xcalloc(p->ranks.n, sizeof *has_peer);
    for (size_t rank = 0; rank < p->ranks.n; rank++)
        parents[rank] = rank;
    struct map founders = {0}, roles = {0}, firsts = {0};
    vec_each(member, &p->members) {
        bool joins = false;
        for (size_t i = 0; i < member->calls.n && !joins; i++)
            joins = joins_peers(p, &member->calls.v[i], stages[member->rank]);
        if (!joins)
            continue;
        uint32_t *founder =
            map_at(&founders, map_pair(p->ranks.v[member->rank].cohort, member->channel));
        *founder = *founder ? *founder : member->rank + 1;
        uint32_t root = find_root(parents, *founder - 1);
        parents[find_root(parents, member->rank)] = root;
        has_peer[member->rank] = true;
    }
    for (uint32_t rank = 0; rank < p->ranks.n; rank++) {
        uint32_t *role = map_at(&roles, map_pair(find_root(parents, rank), stages[rank]));
        *role = *role ? *role : roles.entries.n;
        lags->roles[rank] = has_peer[rank] ? *role : 0;
        uint32_t *first = map_at(&firsts, map_pair(*role, p->ranks.v[rank].number));
        *first = *first ? *first : rank + 1;
        lags->firsts[rank] = *first - 1;
    }
    map_free(&founders);
    map_free(&roles);
    map_free(&firsts);
    free(parents);
    free(has_peer);
}

/* What compute hides on a device holds nothing up. On the host, an op may itself be the wait. */
static void add_waits(const struct profile *p, const uint32_t *stages, struct lags *lags)
{
    vec_each(member, &p->members) {
        struct lag *row = NULL;
        vec_each(call, &member->calls) {
            if (!row || row->step != call->step) {
                size_t at;
                BISECT(at, lags->rows.n,
                       map_pair(lags->rows.v[at].step, lags->rows.v[at].rank) <
                           map_pair(call->step, member->rank));
                row = at < lags->rows.n ? &lags->rows.v[at] : NULL;
            }
            if (!row || row->step != call->step || row->rank != member->rank) {
                row = NULL;
                continue;
            }
            double hidden = p->exchanges.v[call->exchange].on_host ? 0 : call->hidden;
            picos exposed = sat_round((double)call->length * (1 - hidden / HIDDEN_WHOLLY));
            row->work = MAX(sat_sub(row->work, exposed), 0);
            if (joins_peers(p, call, stages[member->rank]))
                row->waiting = MIN(sat_add(row->waiting, MIN(call->wait, exposed)), row->wall);
        }
    }
}

/* A rank's figures, in one step or as means over several. */
struct entrant {
    uint32_t role, id;
    double wall, work, waiting, lead;
    uint32_t typical;
    bool straggles;
};

typedef VEC(struct entrant) entrant_vec;

static int by_role_and_wait(const void *context, uint32_t left, uint32_t right)
{
    const struct entrant *all = context, *a = &all[left], *b = &all[right];
    return a->role != b->role ? COMPARE(a->role, b->role) : COMPARE(a->waiting, b->waiting);
}

static void judge_role(struct entrant *peers, size_t count)
{
    const struct entrant *typical = &peers[count / 2];
    /* Stragglers are at the low end, so the spread is taken from the other. */
    double spread = peers[count * 3 / 4].waiting - typical->waiting;
    for (struct entrant *e = peers; e < peers + count; e++) {
        e->typical = typical->id;
        e->lead = typical->waiting - e->waiting;
        e->straggles = e->lead > STRAGGLER_SHARE * typical->wall ||
                       (count >= CROWD && e->lead > LEAST_OF_STEP * typical->wall &&
                        e->lead > LEAST_OF_WORK * typical->work && e->lead > SPREADS * spread);
    }
}

static void judge(entrant_vec *all)
{
    vec_sort_stable(all, by_role_and_wait);
    for (size_t first = 0, end = 0; first < all->n; first = end) {
        while (end < all->n && all->v[end].role == all->v[first].role)
            end++;
        judge_role(all->v + first, end - first);
    }
}

static void judge_steps(struct lags *lags)
{
    entrant_vec entrants = {0};
    vec_each(row, &lags->rows) {
        if (lags->roles[row->rank])
            vec_push(&entrants,
                     (struct entrant){lags->roles[row->rank], row - lags->rows.v, (double)row->wall,
                                      (double)row->work, .waiting = (double)row->waiting});
        if (row != &vec_last(&lags->rows) && row[1].step == row->step)
            continue;
        judge(&entrants);
        vec_each(e, &entrants) {
            lags->rows.v[e->id].lead = sat_round(e->lead);
            lags->rows.v[e->id].straggles = e->straggles;
        }
        entrants.n = 0;
    }
    vec_free(&entrants);
}

static void *find_lags(const struct profile *p, uint64_t key)
{
    (void)key;
    struct lags *lags = xcalloc(1, sizeof *lags);
    lags->roles = xcalloc(p->ranks.n, sizeof *lags->roles);
    lags->firsts = xcalloc(p->ranks.n, sizeof *lags->firsts);
    vec_each(row, &coverage_of(p)->rows)
        vec_push(&lags->rows, (struct lag){row->step, row->rank, MAX(window_time(p, row), 0),
                                           .work = MAX(window_time(p, row), 0)});
    uint32_t *stages = find_stages(p);
    find_roles(p, stages, lags);
    add_waits(p, stages, lags);
    judge_steps(lags);
    free(stages);
    return lags;
}

static void release(void *result)
{
    struct lags *lags = result;
    vec_free(&lags->rows);
    free(lags->roles);
    free(lags->firsts);
    free(lags);
}

const struct lags *lags_of(const struct profile *profile)
{
    static const struct analysis analysis = {find_lags, release};
    return analysis_get(profile, &analysis, 0);
}

static int by_lead(const void *context, uint32_t left, uint32_t right)
{
    const struct standing *all = context, *a = &all[left], *b = &all[right];
    return a->straggles != b->straggles ? COMPARE(b->straggles, a->straggles)
                                        : COMPARE(b->lead, a->lead);
}

standing_vec lags_standings(const struct profile *p, uint32_t first, uint32_t end)
{
    const struct lags *lags = lags_of(p);
    struct sum {
        struct standing standing;
        double work;
        picos worst;
    } *sums = xcalloc(p->ranks.n, sizeof *sums);
    vec_each(row, &lags->rows) {
        bool is_stub = p->steps.v[row->step].is_stub && end - first > 1;
        if (row->step < first || row->step >= end || !lags->roles[row->rank] || is_stub)
            continue;
        struct sum *sum = &sums[lags->firsts[row->rank]];
        if (!sum->standing.steps++ || row->lead > sum->worst) {
            sum->worst = row->lead;
            sum->standing.worst_step = row->step;
        }
        sum->standing.steps_straggling += row->straggles;
        sum->standing.wall += (double)row->wall;
        sum->standing.waiting += (double)row->waiting;
        sum->work += (double)row->work;
    }
    entrant_vec entrants = {0};
    for (uint32_t rank = 0; rank < p->ranks.n; rank++) {
        const struct standing *s = &sums[rank].standing;
        if (s->steps)
            vec_push(&entrants, (struct entrant){lags->roles[rank], rank, s->wall / s->steps,
                                                 sums[rank].work / s->steps,
                                                 .waiting = s->waiting / s->steps});
    }
    judge(&entrants);
    standing_vec standings = {0};
    vec_each(e, &entrants) {
        const struct standing *s = &sums[e->id].standing;
        vec_push(&standings,
                 (struct standing){e->id, e->typical, e->wall, e->waiting, e->lead, s->steps,
                                   s->steps_straggling, s->worst_step, e->straggles});
    }
    vec_sort_stable(&standings, by_lead);
    vec_free(&entrants);
    free(sums);
    return standings;
}
