/* Which op types explain the difference between two steps or runs. */
#include <math.h>

#include "advise/advisor.h"
#include "analysis/critical.h"

static const double LEAST_SHARE = 0.05;
/* An op that grew by this much more than the step did ran beside others, or itself. */
static const double IN_PARALLEL = 1.5;

/* Each type's time in one slice, by its id in that slice's profile. */
struct side_times {
    const struct profile *profile;
    double *sites;
    struct tally *types;
};

static struct side_times measure(struct advisor *a, const struct slice *slice, enum metric metric)
{
    struct side_times side = {slice->profile, advisor_site_values(slice, metric), advisor_tally(a)};
    for (uint32_t site = 1; site < side.profile->sites.n; site++)
        if (side.sites[site] > 0)
            tally_add(side.types, side.profile->sites.v[site].type, site, side.sites[site]);
    return side;
}

/* The time that `side` has for a type of `other`. */
static double time_of(const struct side_times *side, const struct side_times *other, str_id type)
{
    const char *name = profile_text(other->profile, type);
    return tally_sum(side->types, strtab_find(&side->profile->strings, name, strlen(name)));
}

/* The types that take longer on `side`, or with `only_own` those that the other side lacks. A wait
 * for the device grows with the kernels, and would say the same thing twice. */
static struct tally *find_gains(struct advisor *a, const struct side_times *side,
                                const struct side_times *other, double least, bool only_own)
{
    struct tally *gains = advisor_tally(a);
    vec_each(type, &side->types->entries) {
        double was = time_of(other, side, type->key);
        if (type->sum - was > least && !(only_own && was > 0) &&
            !(op_class_of_name(profile_text(side->profile, type->key)) & CLASS(SYNC)))
            tally_add(gains, type->key, type->site, type->sum - was);
    }
    tally_rank(gains, LISTED);
    return gains;
}

/* Within one profile, sites can be compared one by one. */
static uint32_t site_of_gain(const struct side_times *after, const struct side_times *before,
                             const struct tally_entry *gain)
{
    uint32_t best = gain->site;
    for (uint32_t id = 1; after->profile == before->profile && id < after->profile->sites.n; id++)
        if (after->profile->sites.v[id].type == gain->key &&
            after->sites[id] - before->sites[id] > after->sites[best] - before->sites[best])
            best = id;
    return best;
}

static const char *type_label(struct advisor *a, const struct profile *p, str_id type)
{
    const char *name = profile_text(p, type);
    bool is_outside =
        !strcmp(name, "ProfilerStep*") || !strcmp(name, stand_in_names[STAND_IN_OVERHEAD]);
    return is_outside ? "Python between ops" : advisor_name(a, name);
}

static void describe_gains(struct advisor *a, const struct side_times sides[SIDE_COUNT],
                           const struct tally *gains, double change, struct growth *growth)
{
    const char *next = "";
    vec_each(gain, &gains->entries) {
        bool is_new = time_of(&sides[SIDE_BASE], &sides[SIDE_MAIN], gain->key) <= 0;
        const char *name = type_label(a, a->profile, gain->key);
        const char *amount = advisor_text(a, "%s%s%s", units_change(UNIT_TIME, gain->sum).text,
                                          gain->sum > IN_PARALLEL * change ? " in parallel" : "",
                                          is_new ? ", new" : "");
        if (gain == gains->entries.v)
            growth->text = advisor_text(a, " %s grew most (%s)%s.", name, amount,
                                        advisor_where(a, growth->site));
        else
            next = advisor_join(a, next, advisor_text(a, "%s (%s)", name, amount));
    }
    growth->text = advisor_text(a, "%s%s", growth->text, advisor_sentence(a, "Next", next));
}

struct growth growth_explain(struct advisor *a, const struct slice *after,
                             const struct slice *before, double change)
{
    /* A rank that waits for another has the same ops hidden behind its collectives, and a graph's
     * path does not say which op kept a node from a thread. */
    bool across_ranks = after->profile == before->profile && after->rank != before->rank;
    enum metric metric =
        across_ranks || a->profile->conventions.flat_ops ? METRIC_MICROS : METRIC_CRITICAL_MICROS;
    struct side_times sides[SIDE_COUNT] = {measure(a, after, metric), measure(a, before, metric)};
    double least = LEAST_SHARE * fabs(change);
    struct tally *gains = find_gains(a, &sides[SIDE_MAIN], &sides[SIDE_BASE], least, false);
    struct tally *gone = find_gains(a, &sides[SIDE_BASE], &sides[SIDE_MAIN], least, true);
    struct growth growth = {.text = ""};
    if (gains->entries.n)
        growth.site = site_of_gain(&sides[SIDE_MAIN], &sides[SIDE_BASE], gains->entries.v);
    growth.classes = a->classes->sites[growth.site];
    describe_gains(a, sides, gains, change, &growth);
    const char *list = "";
    vec_each(type, &gone->entries)
        list = advisor_join(a, list,
                            advisor_text(a, "%s (%s)", type_label(a, before->profile, type->key),
                                         units_change(UNIT_TIME, -type->sum).text));
    growth.text =
        advisor_text(a, "%s%s%s", growth.text, advisor_sentence(a, "Gone", list),
                     growth.site ? "" : " No op grew to match, so the time went between ops.");
    for (int side = 0; side < SIDE_COUNT; side++)
        free(sides[side].sites);
    return growth;
}
