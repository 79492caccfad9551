#include "advise/cause.h"

#include <inttypes.h>

#include "analysis/kernels.h"

static const double MOST = 0.6, NEARLY_ALL = 0.9, WORTH_A_WORD = 0.02;

struct cause cause_new(struct advisor *a, enum limit limit)
{
    return (struct cause){.limit = limit,
                          .sites = advisor_tally(a),
                          .steps = advisor_tally(a),
                          .shares = advisor_array(a, a->profile->sites.n, sizeof(float))};
}

/* Steps that are not under review lose the time too, so that they stay fit for comparison. */
static double take(struct advisor *a, struct cause *c, struct stint *stint, double time)
{
    time = MIN(time, stint_left(stint));
    if (time <= 0)
        return 0;
    stint->left = (float)((stint_left(stint) - time) / (double)(stint->end - stint->start));
    if (!slice_has_step(&a->slices[SIDE_MAIN], stint->step))
        return 0;
    if (time > (double)(c->longest.end - c->longest.start))
        c->longest = *stint;
    time = advisor_per_step(a, time);
    c->time += time;
    a->limits[c->limit == LIMIT_BY_SITE ? a->site_limits[stint->site] : c->limit] += time;
    a->unclaimed[stint->site] -= time;
    tally_add(c->sites, stint->site, stint->site, time);
    tally_add(c->steps, stint->step, stint->step, time);
    return time;
}

static void take_part(struct advisor *a, struct cause *c, struct stint *stint, double time)
{
    c->shares[stint->site] += (float)ratio(take(a, c, stint, time), a->critical[stint->site]);
}

void cause_take_stint(struct advisor *a, struct cause *c, struct stint *stint, double share)
{
    take_part(a, c, stint, share * stint_left(stint));
}

/* A site that is off the path has a share too, since the cure would keep it off. */
void cause_take_sites(struct advisor *a, struct cause *c, site_judge *judge, const void *context)
{
    float *shares = xcalloc(a->profile->sites.n, sizeof *shares);
    bool any = false;
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        shares[site] = (float)judge(a, site, context);
        double left = a->critical[site] > 0 ? a->unclaimed[site] / a->critical[site] : 1;
        c->shares[site] += shares[site] * (float)left;
        any |= shares[site] > 0 && a->unclaimed[site] > 0;
    }
    for (size_t i = 0; any && i < a->path.n; i++) {
        struct stint *stint = &a->path.v[i];
        if (shares[stint->site] > 0)
            take(a, c, stint, shares[stint->site] * stint_left(stint));
    }
    free(shares);
}

static double judge_class(const struct advisor *a, uint32_t site, const void *classes)
{
    return (a->site_classes[site] & *(const class_set *)classes) != 0;
}

void cause_take_class(struct advisor *a, struct cause *c, class_set classes)
{
    cause_take_sites(a, c, judge_class, &classes);
}

void cause_take_between(struct advisor *a, struct cause *c, uint32_t rank, struct interval when,
                        class_set of)
{
    struct stint *end = advisor_stint_at(a, rank, INT64_MAX);
    for (struct stint *stint = advisor_stint_at(a, rank, when.start);
         stint < end && stint->start < when.end; stint++)
        if (a->site_classes[stint->site] & of)
            take_part(a, c, stint,
                      (double)(MIN(stint->end, when.end) - MAX(stint->start, when.start)));
}

void cause_take_during(struct advisor *a, struct cause *c, class_set classes, class_set of)
{
    for (uint32_t rank = 0; a->classes->any & classes && rank < a->profile->ranks.n; rank++) {
        interval_vec covered = coverage_intervals(a->coverage, classes, rank);
        vec_each(interval, &covered)
            cause_take_between(a, c, rank, *interval, of);
        vec_free(&covered);
    }
}

struct cause cause_of_class(struct advisor *a, enum limit limit, class_set classes)
{
    struct cause c = cause_new(a, limit);
    cause_take_class(a, &c, classes);
    cause_take_during(a, &c, classes, CLASS(NO_OP));
    return c;
}

static const struct tally_entry *largest(const struct tally *tally)
{
    const struct tally_entry *best = NULL;
    vec_each(entry, &tally->entries)
        best = !best || entry->sum > best->sum ? entry : best;
    return best;
}

uint32_t cause_site(const struct cause *c)
{
    return c->time > 0 ? largest(c->sites)->site : 0;
}

uint32_t cause_step(const struct advisor *a, const struct cause *c)
{
    const struct tally_entry *step = largest(c->steps);
    return step && a->slices[SIDE_MAIN].steps > 1 && step->sum > NEARLY_ALL * c->time ? step->site
                                                                                      : 0;
}

struct spot {
    uint32_t site, place;
};

/* Layers run the same function under different callers, so places are added up by their labels. */
static struct spot deepest_place(struct advisor *a, const struct cause *c, enum view view)
{
    const struct profile *p = a->profile;
    const struct trie_node *nodes = (view == VIEW_CODE ? p->stacks : p->scopes).nodes.v;
    struct tally *labels = advisor_tally(a);
    struct map counted = {0}; /* the last site that each label got, against recursion */
    vec_each(entry, &c->sites->entries) {
        for (uint32_t at = p->sites.v[entry->site].place[view]; at; at = nodes[at].parent) {
            uint32_t *last = map_at(&counted, nodes[at].label);
            if (*last != entry->site)
                tally_add(labels, nodes[at].label, entry->site, entry->sum);
            *last = entry->site;
        }
    }
    map_free(&counted);
    /* The label that holds most and lies deepest has the least. */
    const struct tally_entry *best = NULL;
    struct spot spot = {0};
    vec_each(label, &labels->entries) {
        if (label->sum < MOST * c->time || (best && label->sum > best->sum))
            continue;
        uint32_t at = p->sites.v[label->site].place[view];
        while (nodes[at].label != label->key)
            at = nodes[at].parent;
        bool is_users = view == VIEW_CODE ? advisor_user_place(a, at) == at
                                          : advisor_is_user_scope(a, label->site, at);
        if (is_users && (!best || label->sum < best->sum || at > spot.place)) {
            best = label;
            spot = (struct spot){label->site, at};
        }
    }
    return spot;
}

/* For frames that the code view lacks, since it shows a compiler's stacks. */
static const struct event *user_frame_around(struct advisor *a, const struct stint *stint)
{
    if (stint->track >= a->profile->tracks.n || !(a->site_classes[stint->site] & CLASS(NO_OP)))
        return NULL;
    const struct track *track = &a->profile->tracks.v[stint->track];
    for (size_t i = events_from(track, sat_add(stint->start, 1)); i--;) {
        const struct event *event = &track->events.v[i];
        if (event_end(event) >= stint->end && !event->site && advisor_is_user_frame(a, event))
            return event;
    }
    return NULL;
}

const char *cause_where(struct advisor *a, const struct cause *c)
{
    uint32_t line = deepest_place(a, c, VIEW_CODE).place;
    if (line)
        return advisor_text(a, " at %s", advisor_line(a, line));
    const struct event *frame = user_frame_around(a, &c->longest);
    if (frame)
        return advisor_text(a, " at %s", advisor_event(a, frame));
    uint32_t scope = deepest_place(a, c, VIEW_SCOPE).place;
    return scope ? advisor_text(a, " in %s", advisor_scope_label(a, scope)) : "";
}

/* The short name of a kernel that no op launched, or 0. */
static str_id own_kernel(const struct advisor *a, uint32_t id)
{
    const struct site *site = &a->profile->sites.v[id];
    return site->kernel && site->kernel == site->type ? kernels_of(a->profile)->name[id] : 0;
}

const char *cause_ops(struct advisor *a, const struct cause *c)
{
    struct tally *types = advisor_tally(a);
    vec_each(entry, &c->sites->entries) {
        uint32_t op = advisor_called_op(a, entry->site);
        str_id kernel = own_kernel(a, op);
        if (!(a->site_classes[op] & CLASS(NO_OP)))
            tally_add(types, map_pair(kernel, kernel ? 0 : a->profile->sites.v[op].type), op,
                      entry->sum);
    }
    tally_rank(types, LISTED);
    vec_keep(type, &types->entries, type->sum >= types->sum / 10 || type == types->entries.v);
    const char *list = "";
    vec_each(type, &types->entries)
        list = advisor_text(
            a, "%s%s%s", list,
            !*list                               ? ""
            : type == &vec_last(&types->entries) ? " and "
                                                 : ", ",
            type->key >> 32
                ? advisor_name(a, strtab_text(&kernels_of(a->profile)->names, type->key >> 32))
                : advisor_type(a, type->site));
    return list;
}

/* The op that has most of the cause's time, if it has a fair part of it; or 0. */
static uint32_t main_op(struct advisor *a, const struct cause *c)
{
    struct tally *types = advisor_tally(a);
    vec_each(entry, &c->sites->entries)
        if (a->site_classes[entry->site] & (CLASS(HOST_OP) | CLASS(ON_DEVICE) | CLASS(GRAPH_GLUE)))
            tally_add(types, a->profile->sites.v[entry->site].type, entry->site, entry->sum);
    return types->sum > 0 && largest(types)->sum > c->time / 8 ? largest(types)->site : 0;
}

void cause_point_at(struct advisor *a, const struct cause *c, struct finding *finding)
{
    struct spot line = deepest_place(a, c, VIEW_CODE), scope = deepest_place(a, c, VIEW_SCOPE);
    if (line.place)
        advisor_point_at_line(a, finding, line.site, line.place);
    else if (scope.place)
        advisor_point_at_scope(a, finding, scope.site, scope.place);
    else
        advisor_point_at_type(a, finding, main_op(a, c));
    if (!finding->target)
        advisor_point_at_stint(a, finding, &c->longest);
    if (cause_step(a, c))
        finding->step = a->profile->steps.v[cause_step(a, c)].number;
}

void cause_cure(struct advisor *a, const struct cause *c, double saving, struct finding *finding)
{
    finding->time = c->time;
    for (uint32_t site = 1; site < a->profile->sites.n; site++)
        if (c->shares[site] > 0)
            vec_push(&finding->cure,
                     (struct site_scale){site, (float)MAX(1 - saving * c->shares[site], 0)});
}

bool cause_matters(const struct advisor *a, const struct cause *c, const struct rule *rule)
{
    return advisor_share(a, c->time) >
           (rule->is_pattern ? MIN(WORTH_A_WORD, rule->limit) : rule->limit);
}

static double idle_left(const struct advisor *a)
{
    return MAX(a->wall - vec_last(&a->accelerators).busy - a->idle_gained, 0);
}

/* Returns the sentence about the gain. A cure that only uncovers the next limit is no alarm, and
 * not worth a finding (NULL) if earlier findings account for the device's idle time. */
static const char *weigh(struct advisor *a, const struct cause *c, const struct rule *rule,
                         struct finding *finding)
{
    double saving = rule->saving ? rule->saving : 1;
    cause_cure(a, c, saving, finding);
    /* With no accelerator nothing runs beside the path, so all that is removed is gained. */
    double most = saving * c->time,
           replayed = a->accelerators.n ? advisor_replay(a, finding) : most;
    finding->stake = CLAMP(replayed, 0, most);
    /* However much the host sheds, the step gains no more than the device's idle time. */
    bool is_host = a->accelerators.n && c->limit <= LIMIT_INPUT,
         overlaps = is_host && a->idle_gained && finding->stake > idle_left(a);
    finding->stake = overlaps ? idle_left(a) : finding->stake;
    double gain = advisor_share(a, finding->stake);
    if (gain <= saving * rule->limit / 2) {
        finding->stake = 0;
        vec_free(&finding->cure);
        return is_host && a->idle_gained
                   ? NULL
                   : " Curing it alone gains little, as other work takes as long.";
    }
    finding->severity = gain > rule->high ? SEVERITY_HIGH : SEVERITY_MODERATE;
    a->idle_gained += is_host ? finding->stake : 0;
    if (overlaps)
        return advisor_text(a, " Once the host's other faults are cured, this gains %s more.",
                            units_time(finding->stake).text);
    return advisor_text(
        a, " %s%s, %s would take %s instead of %s.",
        rule->assumed ? "Assuming that " : "Without it", rule->assumed ? rule->assumed : "",
        a->period, units_time(MAX(a->wall - finding->stake, 0)).text, units_time(a->wall).text);
}

struct finding *cause_report(struct advisor *a, const struct cause *c, const struct rule *rule,
                             const char *subject, const char *detail, const char *cure)
{
    if (!cause_matters(a, c, rule))
        return NULL;
    struct finding *finding = advisor_add_text(a, SEVERITY_INFO, 0, "");
    finding->time = c->time;
    const char *gain = advisor_share(a, c->time) > rule->limit ? weigh(a, c, rule, finding) : "";
    if (!gain) {
        a->advice->findings.n--;
        return NULL;
    }
    uint32_t step = cause_step(a, c);
    const char *when =
        step ? advisor_text(a, ", all in step %" PRId64, a->profile->steps.v[step].number) : "";
    finding->message =
        advisor_text(a, "%s %s (limit %g%%)%s%s.%s %s", subject, advisor_portion(a, c->time),
                     100 * rule->limit, when, detail, gain, cure);
    cause_point_at(a, c, finding);
    return finding;
}
