/* Time spent sending tensors between ranks, devices and tasks. */
#include "advise/checkers.h"

/* Collectives: those that hold the step up, and those that compute hides. */
static const double MODERATE = 0.03, HIGH = 0.15, EXPOSED = 0.05, LEAST_OVERLAP = 0.7;

/* The part of the mean wait that a straggler's finding already stands for. */
static double straggling(struct advisor *a)
{
    if (!advisor_alarm(a, "straggler"))
        return 0;
    picos *leads = advisor_array(a, a->profile->steps.n, sizeof *leads);
    vec_each(row, a->steps)
        leads[row->step] = MAX(leads[row->step], row->lead);
    double sum = 0;
    vec_each(index, &a->rows) {
        const struct breakdown *row = &a->steps->v[*index];
        sum += row->straggler ? 0 : (double)MIN(leads[row->step], row->parts[PART_COMMUNICATION]);
    }
    return advisor_per_step(a, sum);
}

/* The op around a collective's kernel has the name that the user knows. */
static uint32_t costliest_collective(const struct advisor *a)
{
    uint32_t best = 0;
    double most = 0;
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        class_set classes = a->classes->sites[site];
        bool on_host = !a->accelerators.n || classes & CLASS(HOST_COLLECTIVE);
        double time = a->device_time[site] + (on_host ? a->host_time[site] : 0);
        if (classes & CLASS(COLLECTIVE) && time > most) {
            best = site;
            most = time;
        }
    }
    return best;
}

static void report(struct advisor *a, enum severity severity, double stake, const char *figures,
                   const char *advice)
{
    uint32_t site = costliest_collective(a);
    const char *most = site ? advisor_text(a, " Most is %s.", advisor_type(a, site)) : "";
    struct finding *finding = advisor_add(a, severity, stake, "%s%s %s", figures, most, advice);
    advisor_point_at_type(a, finding, site);
    advisor_point_at_longest(a, finding, CLASS(COLLECTIVE));
}

void check_exposed_communication(struct advisor *a)
{
    double time = advisor_time(a, CLASS(COLLECTIVE)), exposed = advisor_stall(a, CLASS(COLLECTIVE));
    double hidden = 1 - ratio(exposed, time), own = exposed - straggling(a);
    double share = advisor_share(a, own);
    const char *overlap = advisor_percent(a, hidden), *figures;
    if (share > EXPOSED)
        figures = advisor_text(
            a, "Communication holds up %s%s. It takes %s, of which compute hides %s.",
            advisor_graded(a, own, EXPOSED, HIGH), own < exposed ? ", besides the straggler" : "",
            units_time(time).text, overlap);
    else if (hidden < LEAST_OVERLAP && advisor_share(a, time) > MODERATE &&
             !advisor_alarm(a, "straggler"))
        figures = advisor_text(
            a, "Compute hides only %s of communication (low under %g%%), which takes %s.", overlap,
            100 * LEAST_OVERLAP, advisor_portion(a, time));
    else
        return;
    /* A collective's kernel keeps its device busy, but a collective on the host does not. */
    const char *idle = a->classes->any & CLASS(HOST_COLLECTIVE) ? idle_claim(a, exposed) : "";
    report(a, advisor_grade(share, 0, HIGH), own, advisor_text(a, "%s%s", figures, idle),
           "Overlap it with compute, or accumulate or compress gradients.");
}

void check_communication(struct advisor *a)
{
    double time = advisor_time(a, CLASS(COLLECTIVE)), exposed = advisor_stall(a, CLASS(COLLECTIVE));
    double share = advisor_share(a, time);
    if (share <= MODERATE || advisor_alarm(a, "exposed_communication") ||
        advisor_alarm(a, "straggler"))
        return;
    const char *figures = advisor_text(a, "Communication takes %s, but compute hides %s of it.",
                                       advisor_graded(a, time, MODERATE, HIGH),
                                       advisor_percent(a, 1 - exposed / time));
    report(a, share > HIGH ? SEVERITY_MODERATE : SEVERITY_INFO, exposed, figures,
           "It will show once compute gets faster: then accumulate or compress gradients.");
}

/* Slow ways to train on several GPUs. */
void check_data_parallel(struct advisor *a)
{
    bool wrapped = advisor_time(a, CLASS(DATA_PARALLEL)) > 0;
    class_set class = wrapped ? CLASS(DATA_PARALLEL) : CLASS(HOST_COLLECTIVE);
    double time = advisor_time(a, class);
    if (time <= 0)
        return;
    const char *advice = "Use DistributedDataParallel with the NCCL backend.";
    struct finding *exposed = wrapped ? NULL : advisor_alarm(a, "exposed_communication");
    if (exposed) {
        advisor_extend(a, exposed, "It goes through the host, so try the NCCL backend first.");
        return;
    }
    double stake = advisor_stall(a, class);
    struct finding *finding =
        advisor_add(a, advisor_grade_pattern(a, stake), stake, "%s takes %s, %s. %s",
                    wrapped ? "DataParallel.forward" : "Communication without NCCL",
                    units_time(time).text, advisor_portion(a, time), advice);
    advisor_point_at_longest(a, finding, class);
}

/* The latency and bandwidth of tensors sent between tasks. */
static const double TRANSFER_MODERATE = 0.05, TRANSFER_HIGH = 0.2;

static bool is_reviewed(const struct advisor *a, const struct transfer *transfer)
{
    return slice_has_step(&a->slices[SIDE_MAIN], transfer->step);
}

/* The quickest transfer shows the link's latency, and the largest its bandwidth. */
static const char *describe_link(struct advisor *a, const struct tally_entry *link)
{
    const struct transfer *quickest = &a->profile->transfers.v[link->site], *largest = quickest;
    double bytes = 0;
    vec_each(transfer, &a->profile->transfers) {
        if (!is_reviewed(a, transfer) || map_pair(transfer->from, transfer->to) != link->key)
            continue;
        bytes += (double)transfer->bytes;
        quickest = transfer->length < quickest->length ? transfer : quickest;
        if (transfer->bytes > largest->bytes ||
            (transfer->bytes == largest->bytes && transfer->length < largest->length))
            largest = transfer;
    }
    double rate = ratio((double)largest->bytes * PICOS_PER_SECOND, (double)largest->length);
    const char *from = advisor_task_device(a, profile_text(a->profile, quickest->from));
    const char *volume =
        advisor_text(a, ", %s, bandwidth %s/s", units_bytes(advisor_per_step(a, bytes)).text,
                     units_bytes(rate).text);
    return advisor_text(a, " %s%s %s: %s, latency %s%s.", from, *from ? " to" : "To",
                        advisor_task_device(a, profile_text(a->profile, quickest->to)),
                        advisor_count(a, advisor_per_step(a, link->count), "tensor", "tensors"),
                        units_time((double)quickest->length).text, rate > 0 ? volume : "");
}

static void report_transfer(struct advisor *a, const struct tally *links)
{
    const char *details = "";
    vec_each(link, &links->entries)
        details = advisor_text(a, "%s%s", details, describe_link(a, link));
    double stall = advisor_stall(a, CLASS(TRANSFER)), share = advisor_share(a, stall);
    struct finding *finding =
        advisor_add(a, advisor_grade(share, TRANSFER_MODERATE, TRANSFER_HIGH), stall,
                    "Transfers between tasks hold up %s.%s%s",
                    advisor_graded(a, stall, TRANSFER_MODERATE, TRANSFER_HIGH), details,
                    share > TRANSFER_MODERATE
                        ? " Send fewer and larger tensors, or keep variables where they are used."
                        : "");
    advisor_point_at_step(a, finding, a->profile->transfers.v[links->entries.v->site].step);
}

void check_transfers(struct advisor *a)
{
    struct tally *links = advisor_tally(a);
    vec_each(transfer, &a->profile->transfers)
        if (is_reviewed(a, transfer))
            tally_add(links, map_pair(transfer->from, transfer->to),
                      transfer - a->profile->transfers.v, (double)transfer->length);
    tally_rank(links, LISTED);
    if (links->entries.n)
        report_transfer(a, links);
}
