/* Time spent sending tensors between ranks, devices and tasks. */
#include "advise/checkers.h"

/* Collectives: those that hold the step up, and those that compute hides. */
/* The op around a collective's kernel has the name that the user knows. */
static uint32_t costliest_collective(const struct advisor *a)
{
    uint32_t best = 0;
    double most = 0;
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        const struct site *s = &a->profile->sites.v[site];
        class_set classes =
            op_class_of_text(a->classes, s->type) | op_class_of_text(a->classes, s->kernel);
        bool on_host = !a->accelerators.n || classes & CLASS(HOST_COLLECTIVE);
        double time = a->device_time[site] + (on_host ? a->host_time[site] : 0);
        if (classes & CLASS(COLLECTIVE) && time > most) {
            best = site;
            most = time;
        }
    }
    return best;
}

static double judge_collective(const struct advisor *a, uint32_t site, const void *context)
{
    (void)context;
    class_set classes = a->site_classes[site];
    return classes & CLASS(COLLECTIVE) &&
           (!a->accelerators.n || classes & (CLASS(ON_DEVICE) | CLASS(HOST_COLLECTIVE)));
}

static void point_at_collective(struct advisor *a, struct finding *finding)
{
    advisor_point_at_type(a, finding, costliest_collective(a));
    advisor_point_at_longest(a, finding, CLASS(COLLECTIVE));
}

/* The other ranks spend a straggler's lead in collectives, where it is a symptom. */
static void leave_to_straggler(struct advisor *a, struct cause *c)
{
    const struct finding *straggler = advisor_alarm(a, "straggler");
    double others = a->slices[SIDE_MAIN].rank == RANK_ALL ? 1 - 1 / (double)a->profile->ranks.n : 1;
    double waiting = straggler ? MIN(others * straggler->stake, c->time) : 0;
    for (uint32_t site = 1; waiting > 0 && site < a->profile->sites.n; site++)
        c->shares[site] *= (float)(1 - waiting / c->time);
    c->time -= waiting;
    a->limits[LIMIT_COMMUNICATION] -= waiting;
    a->limits[LIMIT_RANK] += waiting;
}

void check_exposed_communication(struct advisor *a)
{
    static const struct rule rule = {.limit = 0.05, .high = 0.15};
    struct cause c = cause_new(a, LIMIT_COMMUNICATION);
    cause_take_sites(a, &c, judge_collective, NULL);
    cause_take_during(a, &c, a->accelerators.n ? CLASS(HOST_COLLECTIVE) : CLASS(COLLECTIVE),
                      CLASS(NO_OP));
    leave_to_straggler(a, &c);
    uint32_t site = costliest_collective(a);
    bool through_host = a->accelerators.n && a->classes->sites[site] & CLASS(HOST_COLLECTIVE);
    struct finding *finding = cause_report(
        a, &c, &rule, "Communication that no compute hides takes",
        site ? advisor_text(a, ", most in %s", advisor_type(a, site)) : "",
        through_host ? "It goes through the host, so try the NCCL backend first."
                     : "Overlap it with compute, or accumulate or compress gradients.");
    if (finding)
        point_at_collective(a, finding);
}

void check_communication(struct advisor *a)
{
    const double limit = 0.03;
    double time = advisor_time(a, CLASS(COLLECTIVE)), exposed = a->limits[LIMIT_COMMUNICATION];
    if (advisor_share(a, time) <= limit || exposed > time / 2 ||
        advisor_finding(a, "exposed_communication") || advisor_finding(a, "warm_up") ||
        advisor_finding(a, "straggler"))
        return;
    struct finding *finding = advisor_add(a, SEVERITY_INFO, 0,
                                          "Communication takes %s (limit %g%%), but other work "
                                          "hides %s of it. It will show once that gets faster.",
                                          advisor_portion(a, time), 100 * limit,
                                          advisor_percent(a, MAX(1 - exposed / time, 0)));
    finding->time = exposed;
    point_at_collective(a, finding);
}

/* Slow ways to train on several GPUs. */
void check_data_parallel(struct advisor *a)
{
    static const struct rule rule = {0.1, 0.25, 0.5, "a process for each GPU halves that", true};
    const char *cure = "Use DistributedDataParallel with the NCCL backend.";
    struct cause c = cause_new(a, LIMIT_HOST);
    cause_take_during(a, &c, CLASS(DATA_PARALLEL), CLASSES_HOST);
    bool wrapped = a->classes->any & CLASS(DATA_PARALLEL);
    class_set classes = wrapped ? CLASS(DATA_PARALLEL) : CLASS(HOST_COLLECTIVE);
    double time = advisor_time(a, classes);
    if (cause_report(a, &c, &rule, "The host's work in DataParallel takes", "", cure) ||
        time <= 0 || (!wrapped && advisor_finding(a, "exposed_communication")))
        return;
    struct finding *finding =
        advisor_add(a, SEVERITY_INFO, 0, "%s takes %s, %s. %s",
                    wrapped ? "DataParallel.forward" : "Communication without NCCL",
                    units_time(time).text, advisor_portion(a, time), cure);
    advisor_point_at_longest(a, finding, classes);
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
    struct cause c = cause_new(a, LIMIT_COMMUNICATION);
    cause_take_during(a, &c, CLASS(TRANSFER), CLASS(NO_OP) | CLASS(CONTAINER));
    double stall = c.time, share = advisor_share(a, stall);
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
