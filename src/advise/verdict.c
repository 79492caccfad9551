/* The one sentence that heads the advice: what limits the step, and by how much. */
#include "advise/cause.h"

static const char *name_limit(struct advisor *a, enum limit limit)
{
    static const char *const names[LIMIT_COUNT] = {[LIMIT_HOST] = "The host",
                                                   [LIMIT_INPUT] = "Input",
                                                   [LIMIT_COMPUTE] = "Device compute",
                                                   [LIMIT_MEMORY] = "Device memory traffic",
                                                   [LIMIT_COMMUNICATION] = "Communication",
                                                   [LIMIT_RANK] = "Another rank"};
    if (!a->accelerators.n && limit == LIMIT_HOST)
        return "Host overhead";
    return !a->accelerators.n && limit == LIMIT_COMPUTE ? "Compute on the CPU" : names[limit];
}

void advisor_give_verdict(struct advisor *a)
{
    double *times = a->limits;
    for (uint32_t site = 1; site < a->profile->sites.n; site++)
        times[a->site_limits[site]] += a->unclaimed[site];
    /* The device's two limits stand together. Waiting is the news once it comes near to them. */
    enum limit device = times[LIMIT_MEMORY] > times[LIMIT_COMPUTE] ? LIMIT_MEMORY : LIMIT_COMPUTE,
               limit = device;
    double work = times[LIMIT_MEMORY] + times[LIMIT_COMPUTE], most = 0.6 * work;
    for (enum limit other = 0; other < LIMIT_COUNT; other++) {
        if (other != LIMIT_COMPUTE && other != LIMIT_MEMORY && times[other] > most) {
            limit = other;
            most = times[other];
        }
    }
    if (advisor_alarm(a, "straggler") &&
        advisor_share(a, advisor_alarm(a, "straggler")->stake) > 1.0 / 3) {
        limit = LIMIT_RANK;
        times[limit] = advisor_alarm(a, "straggler")->stake;
        work = 0;
    }
    if (most <= 0 || a->advice->verdict)
        return;
    bool excuses = advisor_share(a, times[LIMIT_EXCUSED]) > 0.1;
    double whole = a->wall - (excuses ? times[LIMIT_EXCUSED] : 0),
           rest = limit == device ? work - times[limit] : work;
    const char *more = "";
    if (excuses)
        more = advisor_text(a, ", without %s that is warm-up, profiling or not recorded",
                            units_time(times[LIMIT_EXCUSED]).text);
    else if (a->accelerators.n && limit <= LIMIT_INPUT)
        more =
            advisor_text(a, ", and %s is busy for %s", advisor_device(a, a->accelerators.v->device),
                         advisor_percent(a, a->advice->busy_share));
    else if (rest > 0.1 * whole)
        more = advisor_text(a, ", and %s takes %s",
                            limit == LIMIT_COMPUTE ? "memory traffic" : "compute",
                            advisor_percent(a, rest / whole));
    a->advice->limit = limit;
    /* The path runs through both by turns, and a faster host alone would gain little. */
    if (!excuses && a->accelerators.n && limit == LIMIT_HOST && a->advice->busy_share > 0.8) {
        a->advice->verdict = advisor_text(
            a, "The host and the device both limit %s: the host holds %s of its %s%s.", a->period,
            advisor_percent(a, times[limit] / whole), units_time(whole).text, more);
        return;
    }
    a->advice->verdict =
        advisor_text(a, "%s limits %s: %s of its %s%s.", name_limit(a, limit), a->period,
                     advisor_percent(a, times[limit] / whole), units_time(whole).text, more);
}
