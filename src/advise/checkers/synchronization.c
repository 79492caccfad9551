/* Calls that make the host wait for the device, and the places that make them. */
#include "advise/checkers.h"
#include "advise/tally.h"

static const double WORTH_LISTING = 0.01, MODERATE = 0.05, HIGH = 0.2;
enum { LISTED = 3 };

/* The profiler itself synchronizes once as it stops, outside any op. */
static bool ends_recording(const struct review *r, const struct track *track,
                           const struct event *call)
{
    if (r->profile->has_markers || r->profile->sites.v[call->site].parent)
        return false;
    for (const struct event *later = call + 1; later < track->events.v + track->events.n; later++)
        if (later->kind <= EVENT_CALL)
            return false;
    return true;
}

/* A copy to the host waits for the stream too, unless it is asked not to. */
static bool blocks(const struct review *r, const struct track *track, const struct event *call)
{
    if (call->kind != EVENT_CALL || !review_has_event(r, call))
        return false;
    if (ledger_name_roles(&r->ledger, call->name) & ROLE_SYNC)
        return !ends_recording(r, track, call);
    if (!call->link)
        return false;
    const struct event *work = profile_event(r->profile, call->link, NULL);
    return ledger_name_roles(&r->ledger, work->name) & ROLE_TO_HOST &&
           event_end(work) <= event_end(call);
}

/* Blocked time by the op that the user called and by the line, or else the scope, that called it.
 */
static struct tally find_waits(struct review *r)
{
    struct tally waits = {0};
    vec_each(track, &r->profile->tracks) {
        if (!review_has_track(r, track, ROLE_SYNC | ROLE_SCALAR_READ))
            continue;
        vec_each(call, &track->events) {
            if (!blocks(r, track, call))
                continue;
            uint32_t op = review_called_op(r, call->site);
            const struct site *site = &r->profile->sites.v[op];
            uint32_t line = review_user_place(r, site->place[VIEW_CODE]);
            str_id name = site->flags & SITE_OP ? site->type : call->name;
            uint64_t key = map_pair(name, line ? line : ~site->place[VIEW_SCOPE]);
            tally_add(&waits, key, op, review_per_step(r, (double)call->length));
        }
    }
    return waits;
}

static const char *describe(struct review *r, const struct tally_entry *wait)
{
    const char *name = profile_text(r->profile, wait->key >> 32);
    name = !strcmp(name, "aten::item")         ? ".item()"
           : !strcmp(name, "aten::is_nonzero") ? "bool(tensor)"
                                               : review_name(r, name);
    return review_text(r, "%s%s", name, review_where(r, wait->site));
}

static bool is_worth_listing(const struct review *r, const struct tally_entry *wait)
{
    return r->inner_roles[wait->site] & ROLE_SCALAR_READ ||
           review_share(r, wait->sum) > WORTH_LISTING;
}

static void report(struct review *r, const struct tally *waits)
{
    const struct tally_entry *top = waits->entries.v;
    const char *next = "";
    for (size_t i = 1; i < waits->entries.n; i++)
        next = review_join(
            r, next, review_text(r, "%s (%s)", describe(r, &top[i]), units_time(top[i].sum).text));
    /* The wait is mostly for useful work. What it costs is the idleness once the queue is dry. */
    const struct accelerator *device = r->accelerators.v;
    double stake = MIN(waits->sum, device->wall - device->busy - r->idle_claimed);
    enum severity severity = review_grade(review_share(r, stake), MODERATE, HIGH);
    struct finding *finding =
        review_add(r, severity, stake,
                   "Synchronizing takes %s (limit %g%%): %s blocks the host for %s.%s Keep values "
                   "on the device, and read them less often.",
                   review_portion(r, waits->sum), 100 * MODERATE, describe(r, top),
                   units_time(top->sum).text, review_sentence(r, "Next", next));
    r->idle_claimed += finding->stake;
    if (!top->site)
        review_point_at_longest(r, finding, ROLE_SYNC);
    review_point_at_site(r, finding, top->site);
    review_point_at_line(r, finding, top->site,
                         review_user_place(r, r->profile->sites.v[top->site].place[VIEW_CODE]));
}

void check_synchronization(struct review *r)
{
    struct tally waits = find_waits(r);
    bool matters = review_share(r, waits.sum) > MODERATE;
    size_t kept = 0;
    vec_each(wait, &waits.entries)
        if (matters || is_worth_listing(r, wait))
            waits.entries.v[kept++] = *wait;
    waits.entries.n = kept;
    tally_rank(&waits, LISTED);
    if (kept)
        report(r, &waits);
    tally_free(&waits);
}
