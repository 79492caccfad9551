/* Traffic between the host and a device. */
#include "advise/checkers.h"

/* Calls that make the host wait for the device, and the places that make them. */
static const double WORTH_LISTING = 0.01, MODERATE = 0.05, HIGH = 0.2;

/* The profiler itself synchronizes once as it stops, outside any op. */
static bool ends_recording(const struct advisor *a, const struct track *track,
                           const struct event *call)
{
    if (a->profile->has_markers || a->profile->sites.v[call->site].parent)
        return false;
    for (const struct event *later = call + 1; later < track->events.v + track->events.n; later++)
        if (later->kind <= EVENT_CALL)
            return false;
    return true;
}

/* A copy to the host waits for the stream too, unless it is asked not to. */
static bool blocks(const struct advisor *a, const struct track *track, const struct event *call)
{
    if (call->kind != EVENT_CALL || !advisor_has_event(a, call))
        return false;
    if (op_class_of_text(a->classes, call->name) & CLASS(SYNC))
        return !ends_recording(a, track, call);
    if (!call->link)
        return false;
    const struct event *work = profile_event(a->profile, call->link, NULL);
    return op_class_of_text(a->classes, work->name) & CLASS(TO_HOST) &&
           event_end(work) <= event_end(call);
}

/* Blocked time by the op that the user called and by the line, or else the scope, that called it.
 */
static struct tally *find_waits(struct advisor *a)
{
    struct tally *waits = advisor_tally(a);
    vec_each(track, &a->profile->tracks) {
        if (!advisor_has_track(a, track, CLASS(SYNC) | CLASS(SCALAR_READ)))
            continue;
        vec_each(call, &track->events) {
            if (!blocks(a, track, call))
                continue;
            uint32_t op = advisor_called_op(a, call->site);
            const struct site *site = &a->profile->sites.v[op];
            uint32_t line = advisor_user_place(a, site->place[VIEW_CODE]);
            str_id name = site->flags & SITE_OP ? site->type : call->name;
            uint64_t key = map_pair(name, line ? line : ~site->place[VIEW_SCOPE]);
            tally_add(waits, key, op, advisor_per_step(a, (double)call->length));
        }
    }
    return waits;
}

static const char *describe(struct advisor *a, const struct tally_entry *wait)
{
    const char *name = profile_text(a->profile, wait->key >> 32);
    name = !strcmp(name, "aten::item")         ? ".item()"
           : !strcmp(name, "aten::is_nonzero") ? "bool(tensor)"
                                               : advisor_name(a, name);
    return advisor_text(a, "%s%s", name, advisor_where(a, wait->site));
}

static bool is_worth_listing(const struct advisor *a, const struct tally_entry *wait)
{
    return a->inner_classes[wait->site] & CLASS(SCALAR_READ) ||
           advisor_share(a, wait->sum) > WORTH_LISTING;
}

static void report(struct advisor *a, const struct tally *waits)
{
    const struct tally_entry *top = waits->entries.v;
    const char *next = "";
    for (size_t i = 1; i < waits->entries.n; i++)
        next = advisor_join(
            a, next, advisor_text(a, "%s (%s)", describe(a, &top[i]), units_time(top[i].sum).text));
    /* The wait is mostly for useful work. What it costs is the idleness once the queue is dry. */
    double stake = MIN(waits->sum, idle_unclaimed(a, a->accelerators.v));
    enum severity severity = advisor_grade(advisor_share(a, stake), MODERATE, HIGH);
    struct finding *finding =
        advisor_add(a, severity, stake,
                    "Synchronizing takes %s (limit %g%%): %s blocks the host for %s.%s Keep values "
                    "on the device, and read them less often.",
                    advisor_portion(a, waits->sum), 100 * MODERATE, describe(a, top),
                    units_time(top->sum).text, advisor_sentence(a, "Next", next));
    a->idle_claimed += finding->stake;
    advisor_point_at_site(a, finding, top->site);
    advisor_point_at_line(a, finding, top->site,
                          advisor_user_place(a, a->profile->sites.v[top->site].place[VIEW_CODE]));
    advisor_point_at_longest(a, finding, CLASS(SYNC));
}

void check_synchronization(struct advisor *a)
{
    struct tally *waits = find_waits(a);
    bool matters = advisor_share(a, waits->sum) > MODERATE;
    vec_keep(wait, &waits->entries, matters || is_worth_listing(a, wait));
    tally_rank(waits, LISTED);
    if (waits->entries.n)
        report(a, waits);
}

/* Copies between the host's memory and the device's. */
static const double COPY_MODERATE = 0.05, COPY_HIGH = 0.2, MANY = 10, MANY_MATTER = 0.01;

struct copies {
    double to_device, to_host;
    bool pageable;
};

static struct copies count_copies(const struct advisor *a)
{
    struct copies copies = {0};
    vec_each(track, &a->profile->tracks) {
        if (!advisor_has_track(a, track, CLASSES_HOST_COPY))
            continue;
        vec_each(event, &track->events) {
            if (event->kind != EVENT_COPY || !advisor_has_event(a, event))
                continue;
            class_set classes = op_class_of_event(a->classes, event, track->rank);
            copies.to_device += (classes & CLASS(TO_DEVICE)) != 0;
            copies.to_host += (classes & CLASS(TO_HOST)) != 0;
            copies.pageable =
                copies.pageable || strstr(profile_text(a->profile, event->name), "(Pageable");
        }
    }
    return copies;
}

static const char *remedy(const struct advisor *a, const struct copies *copies)
{
    if (copies->to_host > copies->to_device)
        return a->profile->conventions.framework != FRAMEWORK_TORCH
                   ? "Fetch fewer values from the device."
                   : "Call .item() and .cpu() less often.";
    return copies->pageable ? "Pin the host's memory, and copy with non_blocking=True."
                            : "Copy less, in fewer pieces, on a stream of its own.";
}

void check_host_copies(struct advisor *a)
{
    struct copies copies = count_copies(a);
    double count = advisor_per_step(a, copies.to_device + copies.to_host);
    double time = advisor_time(a, CLASSES_HOST_COPY), share = advisor_share(a, time);
    if (share <= COPY_MODERATE && count <= MANY)
        return;
    uint32_t site = advisor_costliest(a, CLASSES_HOST_COPY);
    const char *where = advisor_where(a, site);
    struct finding *finding = advisor_add(
        a, advisor_grade(share, MANY_MATTER, COPY_HIGH), time,
        "Host copies take %s (limit %g%%) in %s (limit %g): %s go to the device%s%s. %s",
        advisor_portion(a, time), 100 * COPY_MODERATE, advisor_count(a, count, "copy", "copies"),
        MANY, advisor_percent(a, ratio(copies.to_device, copies.to_device + copies.to_host)),
        *where ? ", and most time is" : "", where, remedy(a, &copies));
    advisor_point_at_site(a, finding, site);
    advisor_point_at_longest(a, finding, CLASSES_HOST_COPY);
}
