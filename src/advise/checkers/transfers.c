/* The latency and bandwidth of tensors sent between tasks. */
#include "advise/checkers.h"
#include "advise/tally.h"

static const double MODERATE = 0.05, HIGH = 0.2;
enum { LISTED = 3 };

static bool is_reviewed(const struct review *r, const struct transfer *transfer)
{
    return slice_has_step(&r->slices[SIDE_MAIN], transfer->step);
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
    const char *from = review_task_device(r, profile_text(r->profile, quickest->from));
    const char *volume =
        review_text(r, ", %s, bandwidth %s/s", units_bytes(review_per_step(r, bytes)).text,
                    units_bytes(rate).text);
    return review_text(r, " %s%s %s: %s, latency %s%s.", from, *from ? " to" : "To",
                       review_task_device(r, profile_text(r->profile, quickest->to)),
                       review_count(r, review_per_step(r, link->count), "tensor", "tensors"),
                       units_time((double)quickest->length).text, rate > 0 ? volume : "");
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
