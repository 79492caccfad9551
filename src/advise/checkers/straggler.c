/* The rank that the others wait for, in collectives or at a barrier. */
#include <inttypes.h>

#include "advise/checkers.h"
#include "advise/job.h"

static const double BARRIER = 0.1, HIGH = 0.25;
/* A rank has other work if it runs less than this share of what the typical rank does. */
static const double LEAST_IN_COMMON = 0.5;
enum { HOSTS_TO_BLAME = 3 };

/* "rank 3", with its host's or file's name if the number is merely its place. */
static const char *rank_name(struct advisor *a, uint32_t index)
{
    const struct rank *rank = &a->profile->ranks.v[index];
    if (rank->is_numbered)
        return advisor_text(a, "rank %" PRId64, rank->number);
    return advisor_text(a, "rank %" PRId64 " (%s)", rank->number,
                        advisor_name(a, profile_text(a->profile, rank->name)));
}

static struct slice slice_of(const struct advisor *a, uint32_t rank)
{
    struct slice slice = a->slices[SIDE_MAIN];
    slice.rank = (int32_t)rank;
    return slice;
}

/* A straggler runs the typical rank's ops, only more slowly or with more besides. */
static bool has_other_work(struct advisor *a, const struct standing *standing)
{
    const struct profile *p = a->profile;
    struct slice own = slice_of(a, standing->rank), typical = slice_of(a, standing->typical);
    int64_t *runs = slice_site_values(&own, METRIC_MICROS, VIEW_OP);
    int64_t *times = slice_site_values(&typical, METRIC_MICROS, VIEW_OP);
    struct map types = {0};
    for (size_t site = 1; site < p->sites.n; site++)
        if (runs[site])
            *map_at(&types, p->sites.v[site].type) = 1;
    double all = 0, common = 0;
    for (size_t site = 1; site < p->sites.n; site++) {
        const class_set waiting = CLASSES_COMMUNICATION | CLASS(SYNC) | CLASS(LAUNCH);
        str_id type = p->sites.v[site].type;
        if (a->classes->sites[site] & waiting || !strcmp(profile_text(p, type), "ProfilerStep*"))
            continue;
        all += (double)times[site];
        common += map_get(&types, type) ? (double)times[site] : 0;
    }
    map_free(&types);
    free(runs);
    free(times);
    return common < LEAST_IN_COMMON * all;
}

/* Those that straggle in the steps under review, the worst first. The caller frees the vector. */
static standing_vec find_stragglers(struct advisor *a)
{
    enum { MOST_TRIED = 64 };
    const struct slice *slice = &a->slices[SIDE_MAIN];
    standing_vec all = lags_standings(a->profile, slice->first_step, slice->end_step);
    size_t kept = 0;
    for (size_t i = 0; i < all.n && all.v[i].straggles; i++)
        if (i >= MOST_TRIED ? kept : !has_other_work(a, &all.v[i]))
            all.v[kept++] = all.v[i];
    all.n = kept;
    return all;
}

bool straggler_find(struct advisor *a, struct standing *worst)
{
    standing_vec stragglers = find_stragglers(a);
    bool found = stragglers.n;
    if (found)
        *worst = stragglers.v[0];
    vec_free(&stragglers);
    return found;
}

void check_barrier_wait(struct advisor *a)
{
    const struct rule rule = {.limit = BARRIER, .high = HIGH};
    struct cause c = cause_of_class(a, LIMIT_RANK, CLASS(BARRIER));
    cause_report(a, &c, &rule, "Waiting at barriers takes", "",
                 "Balance work and input across hosts.");
}

static const char *name_the_rest(struct advisor *a, const standing_vec *stragglers)
{
    const char *list = "";
    for (size_t i = 1; i < MIN(stragglers->n, 1 + LISTED); i++)
        list = advisor_join(a, list,
                            advisor_text(a, "%s (%s)", rank_name(a, stragglers->v[i].rank),
                                         units_time(stragglers->v[i].lead).text));
    if (stragglers->n > 1 + LISTED)
        list = advisor_text(a, "%s and %zu more", list, stragglers->n - 1 - LISTED);
    return advisor_sentence(a, "Also late", list);
}

static const char *cure(const struct growth *growth, bool on_device)
{
    if (growth->classes & CLASS(INPUT))
        return "Its input is slow: check its shard of the data, its disk and its loader's workers.";
    return on_device ? "If its shapes are the same, check its GPU's clocks, heat and other users."
                     : "Balance work and input across ranks.";
}

static void report(struct advisor *a, const standing_vec *stragglers)
{
    const struct standing *worst = stragglers->v;
    struct slice own = slice_of(a, worst->rank), typical = slice_of(a, worst->typical);
    struct growth growth = growth_explain(a, &own, &typical, worst->lead);
    int64_t *on_device = slice_site_values(&own, METRIC_ACCELERATOR_MICROS, VIEW_OP);
    double share = ratio(worst->lead, worst->wall);
    struct finding *finding = advisor_add(
        a, advisor_grade(share, 0, HIGH), worst->lead,
        "%s straggles by %s, %s of %s. The others wait for it in %u of %u steps. Against the "
        "typical rank:%s%s %s",
        rank_name(a, worst->rank), units_time(worst->lead).text, advisor_percent(a, share),
        a->period, worst->steps_straggling, worst->steps, growth.text, name_the_rest(a, stragglers),
        cure(&growth, on_device[growth.site] > 0));
    advisor_point_at_step(a, finding, worst->worst_step);
    finding->site = growth.site;
    finding->precedence = share > STRAGGLER_SHARE ? PRECEDENCE_STRAGGLER : PRECEDENCE_NONE;
    free(on_device);
}

void check_straggler(struct advisor *a)
{
    if (a->profile->ranks.n < 2 && (a->profile->members.n || a->classes->any & CLASS(COLLECTIVE)))
        advisor_lack(a, "Only one rank: open the traces of all ranks together.");
    standing_vec stragglers = find_stragglers(a);
    struct finding *barrier = advisor_alarm(a, "barrier_wait");
    if (stragglers.n && !barrier)
        report(a, &stragglers);
    else if (stragglers.n && a->profile->ranks.n >= HOSTS_TO_BLAME)
        advisor_extend(a, barrier,
                       advisor_text(a, "%s comes last.", rank_name(a, stragglers.v->rank)));
    vec_free(&stragglers);
}
