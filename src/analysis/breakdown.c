#include "analysis/breakdown.h"

#include "analysis/cache.h"
#include "analysis/coverage.h"

const char *const part_names[] = {"compute", "communication", "input", "idle"};

/* A moment goes to the first of these that is under way, so what compute hides costs nothing. */
static const class_set part_classes[PART_IDLE] = {CLASS(COMPUTE), CLASSES_COMMUNICATION,
                                                  CLASS(INPUT)};

static void split_rows(const struct coverage *c, breakdown_vec *rows)
{
    class_set classes = 0;
    for (int part = 0; part < PART_IDLE; part++) {
        const picos *covered = coverage_times(c, classes |= part_classes[part]);
        vec_each(row, rows) {
            picos left = row->parts[PART_IDLE];
            picos more = sat_sub(covered[row - rows->v], row->wall - left);
            row->parts[part] = CLAMP(more, 0, left);
            row->parts[PART_IDLE] -= row->parts[part];
        }
    }
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(*(const picos *)a, *(const picos *)b);
}

static void mark_outliers(const struct profile *p, breakdown_vec *rows)
{
    if (profile_step_count(p) < 3)
        return;
    VEC(picos) walls = {0};
    for (uint32_t step = 1; step < p->steps.n; step++)
        vec_push(&walls, p->steps.v[step].wall);
    vec_sort(&walls, by_time);
    picos median = walls.v[(walls.n - 1) / 2];
    vec_free(&walls);
    vec_each(row, rows)
        row->outlier = median > 0 && (double)row->wall > OUTLIER_FACTOR * (double)median;
}

/* Ranks finish a collective together, so the one that came last spends the least time in it. Only
 * lengths are compared, since the ranks' clocks differ. */
static void mark_straggler(const struct profile *p, struct breakdown *rows, const picos *waits,
                           size_t count, uint32_t cohort)
{
    VEC(picos) work = {0};
    struct breakdown *last = NULL;
    picos most = INT64_MIN, wall = 0;
    for (size_t i = 0; i < count; i++) {
        if (p->ranks.v[rows[i].rank].cohort != cohort)
            continue;
        vec_push(&work, sat_sub(rows[i].wall, waits[i]));
        last = vec_last(&work) >= most ? &rows[i] : last;
        most = MAX(most, vec_last(&work));
        wall = MAX(wall, rows[i].wall);
    }
    vec_sort(&work, by_time);
    if (last && work.n > 1) {
        picos lead = sat_sub(most, work.v[(work.n - 2) / 2]);
        last->straggler = (double)lead > STRAGGLER_SHARE * (double)wall;
        last->lead = last->straggler ? lead : 0;
    }
    vec_free(&work);
}

static void mark_stragglers(const struct coverage *c, breakdown_vec *rows)
{
    const struct profile *p = c->profile;
    if (p->ranks.n < 2)
        return;
    const picos *waits = coverage_times(c, CLASSES_COMMUNICATION);
    for (size_t first = 0, end = 0; first < rows->n; first = end) {
        uint32_t step = rows->v[first].step, last_cohort = 0;
        for (; end < rows->n && rows->v[end].step == step; end++)
            last_cohort = MAX(last_cohort, p->ranks.v[rows->v[end].rank].cohort);
        for (uint32_t cohort = 0; cohort <= last_cohort; cohort++)
            mark_straggler(p, rows->v + first, waits + first, end - first, cohort);
    }
}

static void *break_down(const struct profile *p, uint64_t key)
{
    (void)key;
    const struct coverage *c = coverage_of(p);
    breakdown_vec *rows = xcalloc(1, sizeof *rows);
    vec_each(row, &c->rows)
        vec_push(rows, (struct breakdown){row->step, row->rank, row->start, window_length(row),
                                          .parts[PART_IDLE] = window_length(row)});
    split_rows(c, rows);
    mark_outliers(p, rows);
    mark_stragglers(c, rows);
    return rows;
}

static void release(void *rows)
{
    vec_free((breakdown_vec *)rows);
    free(rows);
}

const breakdown_vec *breakdown_of(const struct profile *profile)
{
    static const struct analysis analysis = {break_down, release};
    return analysis_get(profile, &analysis, 0);
}
