/* An accelerator's idle time: how much, in which gaps, and whether a finding explains it. */
#include "advise/advisor.h"

const struct accelerator *idle_underused(const struct advisor *a)
{
    const struct accelerator *least = a->accelerators.v;
    return a->accelerators.n && least->busy < IDLE_LOW_BUSY * least->wall ? least : NULL;
}

bool idle_explained_by(const struct accelerator *accelerator, double time)
{
    return 2 * time >= accelerator->wall - accelerator->busy;
}

double idle_unclaimed(const struct advisor *a, const struct accelerator *accelerator)
{
    return accelerator->wall - accelerator->busy - a->idle_claimed;
}

const char *idle_claim(struct advisor *a, double time)
{
    const struct accelerator *idle = idle_underused(a);
    a->idle_claimed += time;
    if (!idle || !idle_explained_by(idle, time))
        return "";
    return advisor_text(a, " It leaves %s idle, busy only %s of the time.",
                        advisor_device(a, idle->device),
                        advisor_percent(a, idle->busy / idle->wall));
}

gap_vec idle_gaps(const struct advisor *a, uint32_t device, picos least)
{
    gap_vec gaps = {0};
    struct sweep sweep;
    struct interval busy = {0};
    coverage_sweep_device(a->coverage, device, &sweep);
    bool more = sweep_next(&sweep, &busy);
    picos now = INT64_MIN;
    groups_each(index, &a->coverage->rank_rows, a->profile->devices.v[device].rank) {
        const struct breakdown *row = &a->steps->v[*index];
        if (!slice_has_step(&a->slices[SIDE_MAIN], row->step))
            continue;
        picos end = sat_add(row->start, row->wall);
        for (now = MAX(now, row->start); now < end && !advisor_cancelled(a);) {
            picos until = more ? MIN(busy.start, end) : end;
            if (sat_sub(until, now) > least)
                vec_push(&gaps,
                         (struct gap){now, until, row->step, now == row->start || until == end});
            now = until == end ? end : MAX(now, busy.end);
            more = more && (until == end || sweep_next(&sweep, &busy));
        }
    }
    sweep_free(&sweep);
    return gaps;
}

void idle_point_at_step(struct advisor *a, struct finding *finding,
                        const struct accelerator *accelerator)
{
    id_vec rows = {0};
    groups_each(row, &a->coverage->rank_rows, a->profile->devices.v[accelerator->device].rank)
        if (slice_has_step(&a->slices[SIDE_MAIN], a->steps->v[*row].step))
            vec_push(&rows, *row);
    const struct breakdown *row = &a->steps->v[rows.v[rows.n / 2]];
    struct event step = {.start = row->start, .length = row->wall, .step = row->step};
    advisor_point_at_event(a, finding, accelerator->stream, &step);
    vec_free(&rows);
}
