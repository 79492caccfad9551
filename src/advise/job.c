#include "advise/job.h"

#include <inttypes.h>

#include "advise/checkers.h"
#include "base/sort.h"
#include "query/options.h"

/* These are stored in summaries. */
static const char *const kinds[] = {"finding", "skipped", "verdict", "idlest", NULL};
static const char *const severities[] = {
    [SEVERITY_INFO] = "info", [SEVERITY_MODERATE] = "moderate", [SEVERITY_HIGH] = "high", NULL};
static const char *const precedences[] = {[PRECEDENCE_NONE] = "",
                                          [PRECEDENCE_STRAGGLER] = "straggler",
                                          [PRECEDENCE_RECORDING] = "recording",
                                          [PRECEDENCE_LEAK] = "leak",
                                          [PRECEDENCE_FAILURE] = "failure",
                                          NULL};
static const char *const targets[] = {[TARGET_NONE] = "",
                                      [TARGET_ROW] = "row",
                                      [TARGET_STEP] = "step",
                                      [TARGET_MOMENT] = "moment",
                                      NULL};
static const char *const limits[] = {[LIMIT_HOST] = "host",
                                     [LIMIT_INPUT] = "input",
                                     [LIMIT_COMPUTE] = "compute",
                                     [LIMIT_MEMORY] = "memory",
                                     [LIMIT_COMMUNICATION] = "communication",
                                     [LIMIT_RANK] = "rank",
                                     NULL};
enum { KEPT_FINDING, KEPT_SKIPPED, KEPT_VERDICT, KEPT_IDLEST };
static const double WHOLE_SHARE = 1e15; /* an idlest device's `time` when it is always busy */

static struct kept_advice keep_finding(struct builder *b, const struct finding *f)
{
    return (struct kept_advice){.kind = builder_text(b, kinds[KEPT_FINDING]),
                                .checker = builder_text(b, f->checker),
                                .message = builder_text(b, f->message),
                                .grade = builder_text(b, severities[f->severity]),
                                .precedence = builder_text(b, precedences[f->precedence]),
                                .target = builder_text(b, targets[f->target]),
                                .view = builder_text(b, view_names[f->view]),
                                .row = f->row ? builder_text(b, f->row) : 0,
                                .stake = sat_round(f->stake),
                                .time = sat_round(f->time),
                                .site = f->site,
                                .scope = f->view == VIEW_SCOPE ? f->place : 0,
                                .stack = f->view == VIEW_CODE ? f->place : 0,
                                .step = f->step >= 0 ? profile_find_step(b->profile, f->step) : 0,
                                .device = f->pool ? f->pool->device : 0,
                                .moment = f->moment,
                                .base_moment = f->base_moment,
                                .track = f->track,
                                .start = f->start,
                                .end = f->end,
                                .versus_median = f->versus_median};
}

static void keep_advice(struct builder *b, const struct advice *advice)
{
    struct profile *p = b->profile;
    vec_each(finding, &advice->findings)
        vec_push(&p->kept_advice, keep_finding(b, finding));
    vec_each(skipped, &advice->skipped)
        vec_push(&p->kept_advice,
                 (struct kept_advice){.kind = builder_text(b, kinds[KEPT_SKIPPED]),
                                      .checker = builder_text(b, skipped->checker),
                                      .message = builder_text(b, skipped->message)});
    if (advice->verdict)
        vec_push(&p->kept_advice,
                 (struct kept_advice){.kind = builder_text(b, kinds[KEPT_VERDICT]),
                                      .message = builder_text(b, advice->verdict),
                                      .grade = builder_text(b, limits[advice->limit])});
    vec_push(&p->kept_advice,
             (struct kept_advice){.kind = builder_text(b, kinds[KEPT_IDLEST]),
                                  .device = advice->idlest,
                                  .time = sat_round(advice->busy_share * WHOLE_SHARE)});
}

bool advise_digest(struct builder *b, const atomic_bool *cancel, struct error *error)
{
    struct engine *engine = engine_new(b->profile);
    struct query *query = xmalloc(1, sizeof *query);
    query_init(query, DIALECT_NATIVE);
    struct advice *advice = advise(engine, query, cancel, error);
    bool ok = advice && breakdown_digest(b, cancel, error);
    if (ok)
        keep_advice(b, advice);
    advice_free(advice);
    engine_free(engine);
    free(query);
    return ok;
}

bool job_has_advice(const struct advisor *a)
{
    const struct slice *slice = &a->slices[SIDE_MAIN];
    return a->profile->lacks_events || (a->profile->kept_advice.n && slice->mean);
}

/* A name that is unknown here is taken for the first. */
static int meaning(const struct advisor *a, str_id text, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (!strcmp(profile_text(a->profile, text), names[i]))
            return i;
    return 0;
}

static bool is_alarm(const struct advisor *a, const struct kept_advice *kept)
{
    return meaning(a, kept->grade, severities) != SEVERITY_INFO;
}

static bool is_checker(const struct advisor *a, const struct kept_advice *kept, const char *name)
{
    return !strcmp(profile_text(a->profile, kept->checker), name);
}

/* A moment is a place only while its events are at hand. */
static void point_at_moment(struct advisor *a, struct finding *f, const struct kept_advice *kept)
{
    const struct profile *p = a->profile;
    size_t first;
    BISECT(first, p->tracks.n, p->tracks.v[first].rank < kept->rank);
    f->track = first + kept->track;
    if (f->track < p->tracks.n)
        return;
    f->track = 0;
    f->target = kept->step ? TARGET_STEP : TARGET_NONE;
    advisor_point_at_site(a, f, kept->site);
}

static struct finding *add_finding(struct advisor *a, const struct kept_advice *kept, double stake,
                                   const char *whose)
{
    const struct profile *p = a->profile;
    a->checker = profile_text(p, kept->checker);
    struct finding *f = advisor_add(a, meaning(a, kept->grade, severities), stake, "%s%s",
                                    profile_text(p, kept->message), whose);
    f->time = (double)kept->time;
    f->precedence = meaning(a, kept->precedence, precedences);
    f->target = meaning(a, kept->target, targets);
    f->view = meaning(a, kept->view, view_names);
    f->site = kept->site;
    f->place = f->view == VIEW_SCOPE ? kept->scope : f->view == VIEW_CODE ? kept->stack : 0;
    f->row = kept->row ? profile_text(p, kept->row) : NULL;
    f->step = kept->step ? p->steps.v[kept->step].number : STEP_MEAN;
    f->versus_median = kept->versus_median;
    f->start = kept->start;
    f->end = kept->end;
    vec_each(pool, &p->pools)
        if (kept->device && pool->device == kept->device && kept->moment <= pool->allocations.n &&
            kept->base_moment <= pool->allocations.n)
            f->pool = pool;
    f->moment = kept->moment;
    f->base_moment = kept->base_moment;
    if (f->target == TARGET_MOMENT)
        point_at_moment(a, f, kept);
    return f;
}

struct job {
    struct advisor *a;
    bool *is_reviewed; /* for each rank that is a recording's first */
    size_t recordings; /* under review */
    struct standing straggler;
    uint32_t culprit; /* the first rank of a straggler's recording, or UINT32_MAX */
    id_vec causes;    /* its own alarms, which the others do not share */
};

/* What the recordings say of one thing: their pieces of advice, the alarms first. */
struct topic {
    const uint32_t *pieces;
    size_t count, alarms;
    const struct kept_advice *culprits;
};

static const struct kept_advice *piece(const struct job *j, const struct topic *t, size_t index)
{
    return &j->a->profile->kept_advice.v[t->pieces[index]];
}

static int by_weight(const void *context, uint32_t left, uint32_t right)
{
    const struct advisor *a = context;
    const struct kept_advice *x = &a->profile->kept_advice.v[left],
                             *y = &a->profile->kept_advice.v[right];
    return is_alarm(a, x) != is_alarm(a, y) ? COMPARE(is_alarm(a, y), is_alarm(a, x))
           : x->stake != y->stake           ? COMPARE(y->stake, x->stake)
                                            : COMPARE(y->time, x->time);
}

static const char *on_ranks(const struct job *j, const struct topic *t)
{
    const struct rank *rank = &j->a->profile->ranks.v[piece(j, t, 0)->rank];
    if (t->alarms == j->recordings)
        return "";
    return t->alarms == 1 ? advisor_text(j->a, " (On rank %" PRId64 " only.)", rank->number)
                          : advisor_text(j->a, " (On %zu of %zu ranks, most on rank %" PRId64 ".)",
                                         t->alarms, j->recordings, rank->number);
}

/* With a straggler, its path is the job's: the others' alarms are mostly their wait for it. */
static bool follow_culprit(struct job *j, const struct topic *t)
{
    struct advisor *a = j->a;
    const struct kept_advice *first = piece(j, t, 0), *own = t->culprits;
    bool of_all = a->slices[SIDE_MAIN].rank == RANK_ALL;
    bool is_waiting =
        is_checker(a, first, "exposed_communication") || is_checker(a, first, "communication");
    if (j->culprit == UINT32_MAX || first->precedence || is_checker(a, first, "barrier_wait") ||
        !(is_waiting || (of_all && t->alarms)))
        return false;
    if (own && is_alarm(a, own) && of_all && !is_waiting && 2 * (t->alarms - 1) < j->recordings - 1)
        vec_push(&j->causes, own - a->profile->kept_advice.v);
    else if (own)
        add_finding(a, own, (double)own->stake, "");
    return true;
}

static void add_topic(struct job *j, const struct topic *t)
{
    if (follow_culprit(j, t))
        return;
    double sum = 0;
    for (size_t i = 0; i < t->alarms; i++)
        sum += (double)piece(j, t, i)->stake;
    double stake = sum / (double)j->recordings;
    if (2 * t->alarms > j->recordings) {
        add_finding(j->a, piece(j, t, t->alarms / 2), stake, on_ranks(j, t));
    } else if (t->alarms) {
        struct finding *f = add_finding(j->a, piece(j, t, 0), stake, on_ranks(j, t));
        f->severity = f->precedence ? f->severity : SEVERITY_MODERATE;
    } else if (2 * t->count >= j->recordings) {
        add_finding(j->a, piece(j, t, t->count / 2), 0, "");
    }
}

static void add_verdict(struct job *j, const struct topic *t)
{
    size_t votes[LIMIT_COUNT] = {0};
    struct advice *advice = j->a->advice;
    const struct kept_advice *chosen = NULL;
    for (size_t i = 0; i < t->count; i++) {
        enum limit limit = meaning(j->a, piece(j, t, i)->grade, limits);
        if (!votes[limit]++ && advice->verdict)
            continue;
        if (!advice->verdict || (limit != advice->limit && votes[limit] > votes[advice->limit])) {
            advice->limit = limit;
            advice->verdict = profile_text(j->a->profile, (chosen = piece(j, t, i))->message);
        }
    }
    if (chosen && j->recordings > 1)
        advice->verdict = advisor_text(j->a, "%s (Measured on rank %" PRId64 ".)", advice->verdict,
                                       j->a->profile->ranks.v[chosen->rank].number);
}

static void take_topic(struct job *j, const struct topic *t)
{
    struct advisor *a = j->a;
    const struct kept_advice *first = piece(j, t, 0);
    int kind = meaning(a, first->kind, kinds);
    if (is_checker(a, first, "straggler"))
        return;
    if (kind == KEPT_FINDING) {
        add_topic(j, t);
    } else if (kind == KEPT_VERDICT) {
        add_verdict(j, t);
    } else if (kind == KEPT_SKIPPED && t->count == j->recordings) {
        a->checker = profile_text(a->profile, first->checker);
        advisor_lack(a, profile_text(a->profile, first->message));
    }
    for (size_t i = 0; kind == KEPT_IDLEST && i < t->count; i++) {
        if (piece(j, t, i)->device) {
            a->advice->idlest = piece(j, t, i)->device;
            a->advice->busy_share = (double)piece(j, t, i)->time / WHOLE_SHARE;
        }
    }
}

/* A topic is a kind and a checker, and which of that checker's pieces in a recording it is. */
static size_t find_topics(const struct profile *p, struct groups *topics)
{
    struct map names = {0}, counts = {0}, known = {0};
    uint32_t *keys = xmalloc(p->kept_advice.n, sizeof *keys);
    vec_each(kept, &p->kept_advice) {
        uint32_t *name = map_at(&names, map_pair(kept->kind, kept->checker));
        *name = *name ? *name : names.entries.n;
        uint32_t place = (*map_at(&counts, map_pair(*name, kept->rank)))++;
        uint32_t *topic = map_at(&known, map_pair(*name, place));
        *topic = *topic ? *topic : known.entries.n;
        keys[kept - p->kept_advice.v] = *topic - 1;
    }
    size_t count = known.entries.n;
    *topics = groups_make(keys, sizeof *keys, p->kept_advice.n, count);
    map_free(&names);
    map_free(&counts);
    map_free(&known);
    free(keys);
    return count;
}

static void take_topics(struct job *j)
{
    const struct profile *p = j->a->profile;
    struct groups topics;
    id_vec pieces = {0};
    for (size_t topic = 0, count = find_topics(p, &topics); topic < count; topic++) {
        struct topic t = {0};
        pieces.n = 0;
        groups_each(id, &topics, topic) {
            const struct kept_advice *kept = &p->kept_advice.v[*id];
            t.culprits = kept->rank == j->culprit ? kept : t.culprits;
            t.alarms += j->is_reviewed[kept->rank] && is_alarm(j->a, kept);
            if (j->is_reviewed[kept->rank])
                vec_push(&pieces, *id);
        }
        sort_ids(pieces.v, pieces.n, by_weight, j->a);
        t.pieces = pieces.v;
        t.count = pieces.n;
        if (t.count)
            take_topic(j, &t);
    }
    vec_free(&pieces);
    groups_free(&topics);
}

static void find_recordings(struct job *j)
{
    const struct profile *p = j->a->profile;
    bool has_straggler = straggler_find(j->a, &j->straggler);
    j->is_reviewed = xcalloc(p->ranks.n, sizeof *j->is_reviewed);
    j->culprit = UINT32_MAX;
    vec_each(origin, &p->origins) {
        for (uint32_t rank = origin->first_rank; rank < origin->first_rank + origin->rank_count;
             rank++) {
            j->is_reviewed[origin->first_rank] |=
                slice_has_rank(&j->a->slices[SIDE_MAIN], rank) && origin->sites.n > 1;
            if (has_straggler && rank == j->straggler.rank && origin->rank_count == 1)
                j->culprit = rank;
        }
        j->recordings += j->is_reviewed[origin->first_rank];
    }
}

static void conclude(struct job *j)
{
    struct advisor *a = j->a;
    a->checker = "straggler";
    check_straggler(a);
    struct finding *straggler = advisor_alarm(a, "straggler");
    vec_each(id, &j->causes) {
        const struct kept_advice *kept = &a->profile->kept_advice.v[*id];
        if (straggler)
            advisor_extend(
                a, straggler,
                advisor_text(a, "On it alone: %s", profile_text(a->profile, kept->message)));
        else
            add_finding(a, kept, (double)kept->stake, "");
    }
    if (!straggler || !straggler->precedence)
        return;
    a->advice->limit = LIMIT_RANK;
    a->advice->verdict = advisor_text(
        a, "Another rank limits %s: the others wait %s for rank %" PRId64 ", %s of it.", a->period,
        units_time(j->straggler.lead).text, a->profile->ranks.v[j->straggler.rank].number,
        advisor_percent(a, ratio(j->straggler.lead, j->straggler.wall)));
}

void job_advise(struct advisor *a)
{
    struct job j = {.a = a};
    a->advice->idlest = 0;
    find_recordings(&j);
    take_topics(&j);
    conclude(&j);
    if (!a->slices[SIDE_MAIN].mean && profile_step_count(a->profile) > 1) {
        a->checker = "slow_step";
        advisor_lack(a, "All but the straggler is of the mean step: for one step's advice, open "
                        "one rank's trace.");
    }
    vec_free(&j.causes);
    free(j.is_reviewed);
}
