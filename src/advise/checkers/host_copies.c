/* Copies between the host's memory and the device's. */
#include "advise/checkers.h"

static const double MODERATE = 0.05, HIGH = 0.2, MANY = 10, MANY_MATTER = 0.01;

struct copies {
    double to_device, to_host;
    bool pageable;
};

static struct copies count_copies(const struct review *r)
{
    struct copies copies = {0};
    vec_each(track, &r->profile->tracks) {
        if (!review_has_track(r, track, ROLES_HOST_COPY))
            continue;
        vec_each(event, &track->events) {
            if (event->kind != EVENT_COPY || !review_has_event(r, event))
                continue;
            unsigned roles = ledger_event_roles(&r->ledger, event, track->rank);
            copies.to_device += (roles & ROLE_TO_DEVICE) != 0;
            copies.to_host += (roles & ROLE_TO_HOST) != 0;
            copies.pageable =
                copies.pageable || strstr(profile_text(r->profile, event->name), "(Pageable");
        }
    }
    return copies;
}

static const char *remedy(const struct review *r, const struct copies *copies)
{
    if (copies->to_host > copies->to_device)
        return strcmp(r->profile->format, "kineto") ? "Fetch fewer values from the device."
                                                    : "Call .item() and .cpu() less often.";
    return copies->pageable ? "Pin the host's memory, and copy with non_blocking=True."
                            : "Copy less, in fewer pieces, on a stream of its own.";
}

void check_host_copies(struct review *r)
{
    struct copies copies = count_copies(r);
    double count = review_per_step(r, copies.to_device + copies.to_host);
    double time = review_time(r, ROLES_HOST_COPY), share = review_share(r, time);
    if (share <= MODERATE && count <= MANY)
        return;
    uint32_t site = review_costliest(r, ROLES_HOST_COPY);
    const char *where = review_where(r, site);
    struct finding *finding = review_add(
        r, review_grade(share, MANY_MATTER, HIGH), time,
        "Host copies take %s (limit %g%%) in %s (limit %g): %s go to the device%s%s. %s",
        review_portion(r, time), 100 * MODERATE, review_count(r, count, "copy", "copies"), MANY,
        review_percent(r, ratio(copies.to_device, copies.to_device + copies.to_host)),
        *where ? ", and most time is" : "", where, remedy(r, &copies));
    review_point_at_site(r, finding, site);
    if (!site)
        review_point_at_longest(r, finding, ROLES_HOST_COPY);
}
