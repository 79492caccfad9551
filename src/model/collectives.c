#include "model/collectives.h"

#include <ctype.h>

const char *const collective_names[] = {"other",      "reduce_scatter", "all_reduce", "all_gather",
                                        "all_to_all", "broadcast",      "barrier",    "send_recv",
                                        "reduce",     "gather",         "scatter",    NULL};

enum collective_kind collective_kind_of(const char *name)
{
    /* A word comes before those that it holds. */
    static const struct {
        const char *word;
        enum collective_kind kind;
    } words[] = {{"reducescatter", COLLECTIVE_REDUCE_SCATTER},
                 {"allreduce", COLLECTIVE_ALL_REDUCE},
                 {"crossdevicereduce", COLLECTIVE_ALL_REDUCE},
                 {"allgather", COLLECTIVE_ALL_GATHER},
                 {"alltoall", COLLECTIVE_ALL_TO_ALL},
                 {"broadcast", COLLECTIVE_BROADCAST},
                 {"barrier", COLLECTIVE_BARRIER},
                 {"send", COLLECTIVE_SEND_RECV},
                 {"recv", COLLECTIVE_SEND_RECV},
                 {"permute", COLLECTIVE_SEND_RECV},
                 {"reduce", COLLECTIVE_REDUCE},
                 {"gather", COLLECTIVE_GATHER},
                 {"scatter", COLLECTIVE_SCATTER}};
    char letters[128];
    size_t count = 0;
    for (; *name && *name != '(' && count < sizeof letters - 1; name++)
        if (isalpha((uint8_t)*name))
            letters[count++] = (char)tolower((uint8_t)*name);
    letters[count] = '\0';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(letters, words[i].word))
            return words[i].kind;
    return COLLECTIVE_OTHER;
}

double collective_bus_factor(enum collective_kind kind, uint32_t members)
{
    double others = ratio(members - 1.0, members);
    if (kind == COLLECTIVE_ALL_REDUCE)
        return 2 * others;
    bool shares = kind == COLLECTIVE_ALL_GATHER || kind == COLLECTIVE_REDUCE_SCATTER ||
                  kind == COLLECTIVE_ALL_TO_ALL;
    return shares ? others : 1;
}

uint32_t collectives_exchange(struct builder *b, const struct exchange *exchange)
{
    uint32_t id = memo_add(&b->exchanges, exchange, sizeof *exchange) - 1;
    if (id == b->profile->exchanges.n)
        vec_push(&b->profile->exchanges, *exchange);
    return id;
}

/* The members of each group, which are of one cohort. Returns how many groups there are. */
static size_t gather_groups(const struct profile *p, struct groups *groups)
{
    struct map known = {0};
    uint32_t *keys = xmalloc(p->members.n, sizeof *keys);
    vec_each(member, &p->members) {
        uint32_t *key = map_at(&known, map_pair(p->ranks.v[member->rank].cohort, member->channel));
        *key = *key ? *key : known.entries.n;
        keys[member - p->members.v] = member->channel && member->calls.n ? *key - 1 : UINT32_MAX;
    }
    size_t count = known.entries.n;
    *groups = groups_make(keys, sizeof *keys, p->members.n, count);
    map_free(&known);
    free(keys);
    return count;
}

/* How a call is known on every member: by its number, its place in all, or its place in its step.
 */
enum numbering { BY_SEQUENCE, BY_PLACE, BY_PLACE_IN_STEP };

static enum numbering choose_numbering(const struct profile *p, const struct groups *groups,
                                       uint32_t group)
{
    bool numbered = true, alike = true;
    const struct member *first = NULL;
    groups_each(id, groups, group) {
        const struct member *member = &p->members.v[*id];
        first = first ? first : member;
        numbered &= member->sequences.n == member->calls.n;
        alike &= member->calls.n == first->calls.n &&
                 member->calls.v->step == first->calls.v->step &&
                 vec_last(&member->calls).step == vec_last(&first->calls).step;
    }
    return numbered ? BY_SEQUENCE : alike ? BY_PLACE : BY_PLACE_IN_STEP;
}

/* One collective, as all its members took part in it. */
struct meeting {
    struct collective *quickest;
    uint32_t count;
    uint32_t first_of_step; /* the meeting that all who took the step were at */
    bool is_mixed;          /* its calls are of different kinds or sizes, so they are not one */
};

struct meetings {
    struct map index;
    VEC(struct meeting) all;
    id_vec of_calls; /* for each call of each member in turn: its meeting, from 1, or 0 */
};

static bool are_alike(const struct profile *p, const struct collective *a,
                      const struct collective *b)
{
    const struct exchange *x = &p->exchanges.v[a->exchange], *y = &p->exchanges.v[b->exchange];
    bool is_even = x->kind == COLLECTIVE_ALL_REDUCE || x->kind == COLLECTIVE_BROADCAST;
    return x->kind == y->kind && (!is_even || !x->bytes || !y->bytes || x->bytes == y->bytes);
}

static void attend(const struct profile *p, const struct member *member, enum numbering numbering,
                   struct meetings *m)
{
    struct map places = {0};
    for (size_t i = 0; i < member->calls.n; i++) {
        struct collective *call = &member->calls.v[i];
        bool in_step = numbering == BY_PLACE_IN_STEP;
        if (in_step && !call->step) {
            vec_push(&m->of_calls, 0);
            continue;
        }
        uint64_t key = in_step ? map_pair(call->step, (*map_at(&places, call->step))++)
                       : numbering == BY_SEQUENCE ? member->sequences.v[i]
                                                  : i;
        uint32_t *known = map_at(&m->index, key);
        if (!*known) {
            *known = m->all.n + 1;
            uint32_t first = in_step ? map_get(&m->index, map_pair(call->step, 0)) : *known;
            vec_push(&m->all, (struct meeting){call, .first_of_step = first - 1});
        }
        struct meeting *meeting = &m->all.v[*known - 1];
        meeting->count++;
        meeting->is_mixed |= !are_alike(p, call, meeting->quickest);
        meeting->quickest = call->length < meeting->quickest->length ? call : meeting->quickest;
        vec_push(&m->of_calls, *known);
    }
    map_free(&places);
}

static void find_meetings(const struct profile *p, const struct groups *groups, uint32_t group,
                          struct meetings *m)
{
    enum numbering numbering = choose_numbering(p, groups, group);
    *m = (struct meetings){0};
    groups_each(id, groups, group)
        attend(p, &p->members.v[*id], numbering, m);
    map_free(&m->index);
}

/* NULL if no other member was there. */
static const struct meeting *next_meeting(const struct meetings *m, size_t *next)
{
    uint32_t id = m->of_calls.v[(*next)++];
    const struct meeting *meeting = id ? &m->all.v[id - 1] : NULL;
    return meeting && meeting->count > 1 && !meeting->is_mixed ? meeting : NULL;
}

static void meetings_free(struct meetings *m)
{
    vec_free(&m->all);
    vec_free(&m->of_calls);
}

/* Returns whether the members agree on what they did. */
static bool match_group(struct builder *b, const struct groups *groups, uint32_t group)
{
    struct profile *p = b->profile;
    struct meetings m;
    find_meetings(p, groups, group, &m);
    size_t next = 0;
    groups_each(id, groups, group) {
        b->rank = p->members.v[*id].rank;
        vec_each(call, &p->members.v[*id].calls) {
            const struct meeting *meeting = next_meeting(&m, &next);
            if (!meeting)
                continue;
            call->wait = sat_sub(call->length, meeting->quickest->length);
            call->is_last = call == meeting->quickest;
            call->peers = MIN(meeting->count, UINT16_MAX);
            builder_add(b, call->site, call->step, METRIC_WAIT_MICROS, call->wait);
        }
    }
    bool agree = true;
    vec_each(meeting, &m.all)
        agree &= !meeting->is_mixed && meeting->count == m.all.v[meeting->first_of_step].count;
    meetings_free(&m);
    return agree;
}

void collectives_match(struct builder *b)
{
    const struct profile *p = b->profile;
    struct groups groups;
    size_t count = gather_groups(p, &groups), disputed = 0;
    str_id example = 0;
    for (uint32_t group = 0; group < count; group++)
        if (groups_size(&groups, group) > 1 && !match_group(b, &groups, group) && !disputed++)
            example = p->members.v[*groups_items(&groups, group)].channel;
    if (disputed)
        builder_warn(b,
                     "the ranks recorded different counts or sizes of collectives (%s%s), so some "
                     "waits may be missing or wrong",
                     profile_text(p, example), disputed > 1 ? " and others" : "");
    groups_free(&groups);
}

static int by_picos(const void *a, const void *b)
{
    return COMPARE(*(const picos *)a, *(const picos *)b);
}

/* All members end a collective at nearly one moment. Gives a clock to each member of a group in
 * which one has a clock already, and returns whether it gave any. */
static bool align_group(const struct profile *p, const struct groups *groups, uint32_t group,
                        picos *offsets, bool *known)
{
    const struct member *anchor = NULL;
    size_t anchor_start = 0, start = 0, strangers = 0;
    groups_each(id, groups, group) {
        const struct member *member = &p->members.v[*id];
        if (!anchor && known[member->rank]) {
            anchor = member;
            anchor_start = start;
        }
        strangers += !known[member->rank];
        start += member->calls.n;
    }
    if (!anchor || !strangers)
        return false;
    struct meetings m;
    find_meetings(p, groups, group, &m);
    struct map anchor_calls = {0};
    for (size_t i = 0; i < anchor->ends.n; i++)
        *map_at(&anchor_calls, m.of_calls.v[anchor_start + i]) = i + 1;
    bool any = false;
    start = 0;
    groups_each(id, groups, group) {
        const struct member *member = &p->members.v[*id];
        VEC(picos) gaps = {0};
        for (size_t i = 0, next = start; i < member->ends.n && !known[member->rank]; i++) {
            uint32_t same = map_get(&anchor_calls, m.of_calls.v[next]);
            if (next_meeting(&m, &next) && same)
                vec_push(&gaps, sat_sub(anchor->ends.v[same - 1], member->ends.v[i]));
        }
        vec_sort(&gaps, by_picos);
        if (gaps.n) {
            offsets[member->rank] = sat_add(offsets[anchor->rank], gaps.v[gaps.n / 2]);
            any = known[member->rank] = true;
        }
        vec_free(&gaps);
        start += member->calls.n;
    }
    map_free(&anchor_calls);
    meetings_free(&m);
    return any;
}

picos *collectives_clock_offsets(const struct profile *p, uint32_t reference, bool *known)
{
    picos *offsets = xcalloc(p->ranks.n, sizeof *offsets);
    struct groups groups;
    size_t count = gather_groups(p, &groups);
    known[reference] = true;
    for (bool more = true; more;) {
        more = false;
        for (uint32_t group = 0; group < count; group++)
            more |= align_group(p, &groups, group, offsets, known);
    }
    groups_free(&groups);
    return offsets;
}
