#include "advise/breakdown.h"

#include "advise/ledger.h"
#include "base/sort.h"

const char *const part_names[] = {"compute", "communication", "input", "idle"};

/* A moment goes to the first of these that is under way, so what compute hides costs nothing. */
static const unsigned part_roles[PART_IDLE] = {ROLE_COMPUTE, ROLES_COMMUNICATION, ROLE_INPUT};

static void split_rows(struct ledger *l)
{
    vec_each(row, &l->rows)
        row->parts[PART_IDLE] = row->wall;
    unsigned roles = 0;
    for (int part = 0; part < PART_IDLE; part++) {
        const picos *covered = ledger_cover(l, roles |= part_roles[part]);
        vec_each(row, &l->rows) {
            picos left = row->parts[PART_IDLE];
            picos more = sat_sub(covered[row - l->rows.v], row->wall - left);
            row->parts[part] = CLAMP(more, 0, left);
            row->parts[PART_IDLE] -= row->parts[part];
        }
    }
}

static int by_wall(const void *context, uint32_t a, uint32_t b)
{
    const struct step *steps = context;
    return COMPARE(steps[a].wall, steps[b].wall);
}

uint32_t ledger_median_step(const struct ledger *l)
{
    id_vec steps = {0};
    for (uint32_t step = 1; step < l->profile->steps.n; step++)
        vec_push(&steps, step);
    sort_ids(steps.v, steps.n, by_wall, l->profile->steps.v);
    uint32_t median = steps.n ? steps.v[(steps.n - 1) / 2] : 0;
    vec_free(&steps);
    return median;
}

static void mark_outliers(struct ledger *l)
{
    if (profile_step_count(l->profile) < 3)
        return;
    picos median = l->profile->steps.v[ledger_median_step(l)].wall;
    vec_each(row, &l->rows)
        row->outlier = median > 0 && (double)row->wall > OUTLIER_FACTOR * (double)median;
}

static int by_time(const void *context, uint32_t a, uint32_t b)
{
    const picos *times = context;
    return COMPARE(times[a], times[b]);
}

/* Ranks finish a collective together, so the one that came last spends the least time in it. Only
 * lengths are compared, since the ranks' clocks differ. */
static void mark_straggler(struct breakdown *rows, const picos *waits, size_t count, picos wall)
{
    picos *work = xmalloc(count, sizeof *work);
    uint32_t *order = xmalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        work[i] = sat_sub(rows[i].wall, waits[i]);
        order[i] = i;
    }
    sort_ids(order, count, by_time, work);
    struct breakdown *last = &rows[order[count - 1]];
    picos lead = sat_sub(work[order[count - 1]], work[order[(count - 2) / 2]]);
    last->straggler = (double)lead > STRAGGLER_SHARE * (double)wall;
    last->lead = last->straggler ? lead : 0;
    free(work);
    free(order);
}

static void mark_stragglers(struct ledger *l)
{
    if (l->profile->ranks.n < 2)
        return;
    const picos *waits = ledger_cover(l, ROLES_COMMUNICATION);
    for (size_t first = 0, end = 0; first < l->rows.n; first = end) {
        uint32_t step = l->rows.v[first].step;
        while (end < l->rows.n && l->rows.v[end].step == step)
            end++;
        if (end - first > 1)
            mark_straggler(l->rows.v + first, waits + first, end - first,
                           l->profile->steps.v[step].wall);
    }
}

void ledger_break_down(struct ledger *l)
{
    split_rows(l);
    mark_outliers(l);
    mark_stragglers(l);
}

breakdown_vec breakdown_steps(const struct profile *profile)
{
    struct ledger ledger;
    ledger_open(&ledger, profile, NULL);
    ledger_break_down(&ledger);
    breakdown_vec rows = ledger.rows;
    ledger.rows = (breakdown_vec){0};
    ledger_close(&ledger);
    return rows;
}
