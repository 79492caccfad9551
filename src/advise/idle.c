#include "advise/idle.h"

#include "base/sort.h"

const struct accelerator *idle_underused(const struct review *r)
{
    const struct accelerator *least = r->accelerators.v;
    return r->accelerators.n && least->busy < IDLE_LOW_BUSY * least->wall ? least : NULL;
}

bool idle_explained_by(const struct accelerator *accelerator, double time)
{
    return 2 * time >= accelerator->wall - accelerator->busy;
}

const char *idle_claim(struct review *r, double time)
{
    const struct accelerator *idle = idle_underused(r);
    r->idle_claimed += time;
    if (!idle || !idle_explained_by(idle, time))
        return "";
    return review_text(r, " It leaves %s idle, busy only %s of the time.",
                       review_device(r, idle->device), review_percent(r, idle->busy / idle->wall));
}

static int by_start(const void *context, uint32_t a, uint32_t b)
{
    const struct breakdown *rows = context;
    return COMPARE(rows[a].start, rows[b].start);
}

static id_vec rows_in_time(const struct review *r, uint32_t rank)
{
    const struct ledger *l = &r->ledger;
    id_vec rows = {0};
    for (uint32_t i = 0; i < groups_size(&l->rank_rows, rank); i++) {
        uint32_t row = groups_items(&l->rank_rows, rank)[i];
        if (slice_has_step(&r->slices[SIDE_MAIN], l->rows.v[row].step))
            vec_push(&rows, row);
    }
    sort_ids(rows.v, rows.n, by_start, l->rows.v);
    return rows;
}

gap_vec idle_gaps(const struct review *r, uint32_t device, picos least)
{
    id_vec rows = rows_in_time(r, r->profile->devices.v[device].rank);
    gap_vec gaps = {0};
    struct sweep sweep;
    struct interval busy = {0};
    ledger_sweep_device(&r->ledger, device, &sweep);
    bool more = sweep_next(&sweep, &busy);
    picos now = INT64_MIN;
    vec_each(index, &rows) {
        const struct breakdown *row = &r->ledger.rows.v[*index];
        picos end = sat_add(row->start, row->wall);
        for (now = MAX(now, row->start); now < end && !review_cancelled(r);) {
            picos until = more ? MIN(busy.start, end) : end;
            if (sat_sub(until, now) > least)
                vec_push(&gaps,
                         (struct gap){now, until, row->step, now == row->start || until == end});
            now = until == end ? end : MAX(now, busy.end);
            more = more && (until == end || sweep_next(&sweep, &busy));
        }
    }
    vec_free(&sweep.heap);
    vec_free(&rows);
    return gaps;
}

uint32_t idle_first_stream(const struct review *r, uint32_t device)
{
    const uint32_t *track = groups_items(&r->ledger.device_tracks, device);
    while (!(r->ledger.track_roles[*track] & ROLE_ON_DEVICE))
        track++;
    return *track;
}

void idle_point_at_step(struct review *r, struct finding *finding, uint32_t device)
{
    id_vec rows = rows_in_time(r, r->profile->devices.v[device].rank);
    if (rows.n) {
        const struct breakdown *row = &r->ledger.rows.v[rows.v[rows.n / 2]];
        struct event step = {.start = row->start, .length = row->wall, .step = row->step};
        review_point_at_event(r, finding, idle_first_stream(r, device), &step);
    }
    vec_free(&rows);
}
