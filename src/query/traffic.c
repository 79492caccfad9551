#include "query/traffic.h"

#include <math.h>

#include "base/sort.h"
#include "model/collectives.h"

/* The calls of one exchange. */
struct sum {
    double count, transfer, wait, length, hidden, matched;
    uint32_t peers, site, last_rank, most_lasts;
    picos longest;
};

static void add_call(struct sum *sum, const struct collective *call, bool of_one_rank)
{
    double share = call->peers && !of_one_rank ? 1.0 / call->peers : 1;
    sum->count += share;
    sum->matched += call->peers ? share : 0;
    sum->transfer += share * (double)(call->length - call->wait);
    sum->wait += (double)call->wait;
    sum->length += (double)call->length;
    sum->hidden += (double)call->length * call->hidden / HIDDEN_WHOLLY;
    sum->peers = MAX(sum->peers, call->peers);
    if (call->length >= sum->longest) {
        sum->longest = call->length;
        sum->site = call->site;
    }
}

static struct traffic finish(const struct slice *slice, const struct exchange *x,
                             const struct sum *sum)
{
    const struct profile *p = slice->profile;
    /* A group with no name is taken to be the whole job. */
    uint32_t members = x->members                        ? x->members
                       : x->kind == COLLECTIVE_SEND_RECV ? 2
                                                         : MAX(sum->peers, profile_world_size(p));
    double bytes = (double)x->bytes * sum->count * collective_bus_factor(x->kind, members);
    double steps = slice->mean ? (double)slice->steps : 1;
    return (struct traffic){x,
                            members,
                            sum->peers,
                            round(sum->count * 1e6 / steps) / 1e6,
                            sum->transfer / steps,
                            sum->matched > 0 ? sum->wait / steps : NAN,
                            bytes > 0 && members > 1 && sum->transfer > 0
                                ? bytes * PICOS_PER_SECOND / sum->transfer
                                : NAN,
                            ratio(sum->hidden, sum->length),
                            sum->last_rank,
                            sum->most_lasts ? fmin(sum->most_lasts / sum->matched, 1) : NAN,
                            sum->site};
}

static int by_time(const void *context, uint32_t left, uint32_t right)
{
    const struct traffic *rows = context, *a = &rows[left], *b = &rows[right];
    return COMPARE(b->transfer + (isnan(b->wait) ? 0 : b->wait / MAX(b->members, 1)),
                   a->transfer + (isnan(a->wait) ? 0 : a->wait / MAX(a->members, 1)));
}

traffic_vec traffic_sum(const struct slice *slice)
{
    const struct profile *p = slice->profile;
    struct sum *sums = xcalloc(p->exchanges.n, sizeof *sums);
    struct map lasts = {0};
    vec_each(member, &p->members) {
        if (!slice_has_rank(slice, member->rank))
            continue;
        vec_each(call, &member->calls) {
            if (!slice_has_step(slice, call->step))
                continue;
            struct sum *sum = &sums[call->exchange];
            add_call(sum, call, slice->rank != RANK_ALL);
            uint64_t key = map_pair(call->exchange, p->ranks.v[member->rank].number);
            if (call->is_last && ++*map_at(&lasts, key) > sum->most_lasts) {
                sum->most_lasts++;
                sum->last_rank = member->rank;
            }
        }
    }
    traffic_vec rows = {0};
    for (size_t id = 0; id < p->exchanges.n; id++)
        if (sums[id].count > 0)
            vec_push(&rows, finish(slice, &p->exchanges.v[id], &sums[id]));
    vec_sort_stable(&rows, by_time);
    map_free(&lasts);
    free(sums);
    return rows;
}
