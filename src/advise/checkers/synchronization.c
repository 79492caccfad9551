/* Traffic between the host and a device: calls that wait, and copies. */
#include "advise/checkers.h"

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

static class_set work_classes(const struct advisor *a, const struct event *call)
{
    const struct event *work = call->link ? profile_event(a->profile, call->link, NULL) : NULL;
    return work ? op_class_of_text(a->classes, work->name) : 0;
}

/* A copy to the host waits for the stream too, unless it is asked not to. */
static bool blocks(const struct advisor *a, const struct track *track, const struct event *call)
{
    if (call->kind != EVENT_CALL)
        return false;
    if (op_class_of_text(a->classes, call->name) & CLASS(SYNC))
        return !ends_recording(a, track, call);
    return work_classes(a, call) & CLASS(TO_HOST) &&
           event_end(profile_event(a->profile, call->link, NULL)) <= event_end(call);
}

/* The wait itself is for useful work. What it costs is the time until the device has work again,
 * which the host would have spent while it waited. */
static void take_refill(struct advisor *a, struct cause *c, uint32_t rank, const struct event *call)
{
    struct stint *stint = advisor_stint_at(a, rank, call->start),
                 *end = advisor_stint_at(a, rank, INT64_MAX);
    double waited = 0;
    for (; stint < end && stint->start < event_end(call); stint++)
        if (a->site_classes[stint->site] & CLASS(ON_DEVICE))
            waited += (double)(MIN(stint->end, event_end(call)) - MAX(stint->start, call->start));
    if (waited > 0 || !(work_classes(a, call) & CLASS(TO_DEVICE)))
        cause_take_between(a, c, rank, (struct interval){call->start, event_end(call)},
                           CLASSES_HOST);
    for (stint = advisor_stint_at(a, rank, event_end(call));
         stint < end && waited > 0 && a->site_classes[stint->site] & CLASSES_HOST; stint++) {
        double left = stint_left(stint);
        cause_take_stint(a, c, stint, MIN(ratio(waited, left), 1));
        waited -= left;
    }
}

static const char *describe(struct advisor *a, const struct tally_entry *wait)
{
    const char *name = profile_text(a->profile, wait->key >> 32);
    name = !strcmp(name, "aten::item")         ? ".item()"
           : !strcmp(name, "aten::is_nonzero") ? "bool(tensor)"
                                               : advisor_name(a, name);
    return advisor_text(a, "%s%s", name, advisor_where(a, wait->site));
}

void check_synchronization(struct advisor *a)
{
    static const struct rule rule = {.limit = 0.05, .high = 0.2, .is_pattern = true};
    struct cause c = cause_new(a, LIMIT_HOST);
    struct tally *waits =
        advisor_tally(a); /* by the op that the user called, and its line or scope */
    bool *is_wait = advisor_array(a, a->profile->sites.n, sizeof *is_wait);
    double count = 0;
    vec_each(track, &a->profile->tracks) {
        if (!advisor_has_track(a, track, CLASS(SYNC) | CLASS(SCALAR_READ)))
            continue;
        vec_each(call, &track->events) {
            double before = c.time;
            if (!blocks(a, track, call))
                continue;
            is_wait[call->site] = true;
            take_refill(a, &c, track->rank, call);
            if (c.time == before)
                continue;
            uint32_t op = advisor_called_op(a, call->site);
            const struct site *site = &a->profile->sites.v[op];
            uint32_t line = advisor_user_place(a, site->place[VIEW_CODE]);
            str_id name = site->flags & SITE_OP ? site->type : call->name;
            tally_add(waits, map_pair(name, line ? line : ~site->place[VIEW_SCOPE]), op,
                      c.time - before);
            count++;
        }
    }
    if (!cause_matters(a, &c, &rule))
        return;
    /* The cure removes the waits, and leaves the host's work to be hidden. */
    for (uint32_t site = 1; site < a->profile->sites.n; site++)
        c.shares[site] = is_wait[site] ? 1 : 0;
    tally_rank(waits, LISTED);
    const struct tally_entry *top = waits->entries.v;
    const char *next = "";
    for (size_t i = 1; i < waits->entries.n && top[i].sum > top->sum / 10; i++)
        next = advisor_join(a, next, describe(a, &top[i]));
    struct finding *finding =
        cause_report(a, &c, &rule, advisor_text(a, "Synchronizing in %s costs", describe(a, top)),
                     advisor_text(a, ": the device runs dry at %s%s%s",
                                  advisor_count(a, advisor_per_step(a, count), "wait", "waits"),
                                  *next ? ", also in " : "", next),
                     "Keep values on the device, and read them less often.");
    if (!finding)
        return;
    advisor_point_at_site(a, finding, top->site);
    advisor_point_at_line(a, finding, top->site,
                          advisor_user_place(a, a->profile->sites.v[top->site].place[VIEW_CODE]));
}

struct copies {
    double to_device, to_host;
    bool pageable;
};

/* A copy costs its own time, and that of its call, in which the host may stage it. */
static void take_copies(struct advisor *a, struct cause *c, const struct track *track,
                        struct copies *copies)
{
    vec_each(copy, &track->events) {
        class_set classes =
            copy->kind == EVENT_COPY ? op_class_of_event(a->classes, copy, track->rank) : 0;
        if (!(classes & CLASSES_HOST_COPY) || !advisor_has_event(a, copy))
            continue;
        *(classes & CLASS(TO_DEVICE) ? &copies->to_device : &copies->to_host) += 1;
        copies->pageable =
            copies->pageable || strstr(profile_text(a->profile, copy->name), "(Pageable");
        const struct event *call = copy->link ? profile_event(a->profile, copy->link, NULL) : NULL;
        if (call)
            cause_take_between(a, c, track->rank, (struct interval){call->start, event_end(call)},
                               CLASSES_HOST);
    }
}

static const char *copy_cure(const struct advisor *a, const struct copies *copies)
{
    if (copies->to_host > copies->to_device)
        return a->profile->conventions.framework == FRAMEWORK_TORCH
                   ? "Call .item() and .cpu() less often."
                   : "Fetch fewer values from the device.";
    return copies->pageable ? "Pin the host's memory, and copy with non_blocking=True."
                            : "Copy less, in fewer pieces, on a stream of its own.";
}

void check_host_copies(struct advisor *a)
{
    const double many = 10;
    struct cause c = cause_new(a, LIMIT_MEMORY);
    struct copies copies = {0};
    cause_take_class(a, &c, CLASSES_HOST_COPY);
    vec_each(track, &a->profile->tracks)
        if (advisor_has_track(a, track, CLASSES_HOST_COPY))
            take_copies(a, &c, track, &copies);
    double count = advisor_per_step(a, copies.to_device + copies.to_host);
    const struct rule rule = {.limit = 0.05, .high = 0.2, .is_pattern = count > many};
    cause_report(
        a, &c, &rule,
        copies.to_host > copies.to_device ? "Copies to the host take" : "Copies to the device take",
        advisor_text(a, "%s: %s", cause_where(a, &c), advisor_count(a, count, "copy", "copies")),
        copy_cure(a, &copies));
}

void check_copy_wait(struct advisor *a)
{
    static const struct rule rule = {.limit = 0.1, .high = 0.25};
    struct cause c = cause_new(a, LIMIT_MEMORY);
    cause_take_class(a, &c, CLASS(COPY_WAIT));
    cause_report(
        a, &c, &rule, advisor_text(a, "Waiting for copies (%s) takes", cause_ops(a, &c)),
        cause_where(a, &c),
        "Offload less to the host's memory, or give the copies more compute to hide behind.");
}
