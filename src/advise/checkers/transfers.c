/* The latency and bandwidth of tensors sent between tasks. */
#include "advise/checkers.h"
#include "advise/tally.h"

static const double MODERATE = 0.05, HIGH = 0.2;
enum { LISTED = 3 };

static bool is_reviewed(const struct review *r, const struct transfer *transfer)
{
    return slice_has_step(&r->slices[SIDE_MAIN], transfer->step);
}

/* "/job:ps/replica:0/task:1/device:CPU:0" is "ps/task:1". */
static const char *task_name(struct review *r, str_id device)
{
    const char *name = profile_text(r->profile, device);
    const char *job = strstr(name, "/job:"), *task = strstr(name, "/task:");
    if (!job || !task)
        return *name ? review_name(r, name) : "another task";
    job += strlen("/job:");
    return review_name(r, review_text(r, "%.*s/%.*s", (int)strcspn(job, "/"), job,
                                      (int)strcspn(task + 1, "/"), task + 1));
}

/* The quickest transfer shows the link's latency, and the largest its bandwidth. */
static const char *describe_link(struct review *r, const struct tally_entry *link)
{
    const struct transfer *quickest = &r->profile->transfers.v[link->site], *largest = quickest;
    double bytes = 0;
    vec_each(transfer, &r->profile->transfers) {
        if (!is_reviewed(r, transfer) || map_pair(transfer->from, transfer->to) != link->key)
            continue;
        bytes += (double)transfer->bytes;
        quickest = transfer->length < quickest->length ? transfer : quickest;
        if (transfer->bytes > largest->bytes ||
            (transfer->bytes == largest->bytes && transfer->length < largest->length))
            largest = transfer;
    }
    double rate = ratio((double)largest->bytes * PICOS_PER_SECOND, (double)largest->length);
    return review_text(r, " %s to %s: %s in %s, latency %s, bandwidth %s/s.",
                       task_name(r, quickest->from), task_name(r, quickest->to),
                       units_bytes(review_per_step(r, bytes)).text,
                       review_count(r, review_per_step(r, link->count), "tensor", "tensors"),
                       units_time((double)quickest->length).text, units_bytes(rate).text);
}

static void report(struct review *r, const struct tally *links)
{
    const char *details = "";
    vec_each(link, &links->entries)
        details = review_text(r, "%s%s", details, describe_link(r, link));
    double stall = review_stall(r, ROLE_TRANSFER), share = review_share(r, stall);
    struct finding *finding = review_add(
        r, review_grade(share, MODERATE, HIGH), stall,
        "Transfers between tasks hold up %s (%s).%s%s", review_portion(r, stall),
        review_limit(r, share, MODERATE, HIGH), details,
        share > MODERATE ? " Send fewer and larger tensors, or keep variables where they are used."
                         : "");
    review_point_at_step(r, finding, r->profile->transfers.v[links->entries.v->site].step);
}

void check_transfers(struct review *r)
{
    struct tally links = {0};
    vec_each(transfer, &r->profile->transfers)
        if (is_reviewed(r, transfer))
            tally_add(&links, map_pair(transfer->from, transfer->to),
                      transfer - r->profile->transfers.v, (double)transfer->length);
    tally_rank(&links, LISTED);
    if (links.entries.n)
        report(r, &links);
    tally_free(&links);
}
