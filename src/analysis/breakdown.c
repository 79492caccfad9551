#include "analysis/breakdown.h"

#include "analysis/cache.h"
#include "analysis/coverage.h"
#include "analysis/stragglers.h"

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

static void mark_outliers(const struct profile *p, breakdown_vec *rows)
{
    if (profile_step_count(p) < 3)
        return;
    picos *walls = xcalloc(p->steps.n, sizeof *walls);
    vec_each(row, rows)
        walls[row->step] = MAX(walls[row->step], row->wall);
    picos median = times_median(walls + 1, profile_step_count(p));
    free(walls);
    vec_each(row, rows)
        row->outlier = median > 0 && (double)row->wall > OUTLIER_FACTOR * (double)median;
}

static void mark_stragglers(const struct profile *p, breakdown_vec *rows)
{
    const struct lag *lag = lags_of(p)->rows.v;
    vec_each(row, rows) {
        row->straggler = lag->straggles;
        row->lead = lag->straggles ? lag->lead : 0;
        lag++;
    }
}

static void recall_rows(const struct profile *p, breakdown_vec *rows)
{
    vec_each(kept, &p->kept_steps) {
        size_t at;
        uint64_t key = map_pair(kept->step, kept->rank);
        BISECT(at, rows->n, map_pair(rows->v[at].step, rows->v[at].rank) < key);
        if (at == rows->n || map_pair(rows->v[at].step, rows->v[at].rank) != key)
            continue;
        rows->v[at].start = kept->start;
        rows->v[at].wall = kept->wall;
        memcpy(rows->v[at].parts, kept->parts, sizeof kept->parts);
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
    if (p->lacks_events)
        recall_rows(p, rows);
    else
        split_rows(c, rows);
    mark_outliers(p, rows);
    mark_stragglers(p, rows);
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

bool breakdown_digest(struct builder *b, const atomic_bool *cancel, struct error *error)
{
    (void)cancel, (void)error;
    _Static_assert((int)PART_COUNT == KEPT_PARTS, "summaries keep each part");
    vec_each(row, breakdown_of(b->profile)) {
        struct kept_step kept = {row->step, row->rank, row->start, .wall = row->wall};
        memcpy(kept.parts, row->parts, sizeof kept.parts);
        vec_push(&b->profile->kept_steps, kept);
    }
    return true;
}
