/* Telling a change from the spread between steps. */
#include <math.h>

#include "query/sums.h"

/* A row's spread is judged from this many steps at most, evenly spaced. */
enum { MOST_STEPS = 100 };

/* The figures of one side's steps, added one at a time. */
struct spread {
    double count, mean, squares;
};

static void spread_add(struct spread *spread, double value)
{
    double off = value - spread->mean;
    spread->mean += off / ++spread->count;
    spread->squares += off * (value - spread->mean);
}

/* Twice the standard error of the difference between the two means. A side with a single step
 * borrows the other's spread; if both have one, nothing is known and the bound is 0. */
static double noise_bound(const struct spread *a, const struct spread *b)
{
    const struct spread *sides[] = {a, b};
    double variance = 0;
    for (int i = 0; i < SIDE_COUNT; i++) {
        const struct spread *known = sides[i]->count > 1 ? sides[i] : sides[!i];
        if (known->count > 1)
            variance += known->squares / (known->count - 1) / MAX(sides[i]->count, 1);
    }
    return 2 * sqrt(variance);
}

static bool has_spread(const struct slice *slice)
{
    return slice->mean && slice->steps > 1;
}

static void spread_rows(const struct figures *f, enum side side, enum metric metric,
                        struct spread *spreads, const atomic_bool *cancel)
{
    const struct slice *slice = &f->slices[side];
    uint32_t stride = (slice->end_step - slice->first_step + MOST_STEPS - 1) / MOST_STEPS;
    for (uint32_t step = slice->first_step; step < slice->end_step && !*cancel; step += stride) {
        if (!slice_has_step(slice, step))
            continue;
        struct slice one = {slice->profile, step, step + 1, .rank = slice->rank, .steps = 1};
        struct series series = figures_sum(f, side, &one, metric);
        for (uint32_t row = 0; row < f->tree->count; row++) {
            bool own = f->tree->key.view == VIEW_OP && row;
            spread_add(&spreads[row], (double)(own ? series.own : series.total)[row]);
        }
        series_free(&series);
    }
}

/* Then both sides hold the very same steps, and however those vary, no change is by chance. */
static bool is_replay_of(const struct slice *a, const struct slice *b)
{
    return a->profile->is_prediction && !b->profile->is_prediction &&
           a->profile->tracks.v == b->profile->tracks.v;
}

float *noise_of_rows(const struct figures *f, enum metric metric, const atomic_bool *cancel)
{
    if (columns[metric].scale || (!has_spread(&f->slices[0]) && !has_spread(&f->slices[1])) ||
        is_replay_of(&f->slices[0], &f->slices[1]) || is_replay_of(&f->slices[1], &f->slices[0]))
        return NULL;
    uint32_t count = f->tree->count;
    struct spread *spreads[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        spreads[side] = xcalloc(count, sizeof **spreads);
        if (has_spread(&f->slices[side]))
            spread_rows(f, side, metric, spreads[side], cancel);
    }
    float *noise = *cancel ? NULL : xmalloc(count, sizeof *noise);
    for (uint32_t row = 0; noise && row < count; row++)
        noise[row] = (float)noise_bound(&spreads[0][row], &spreads[1][row]);
    free(spreads[0]);
    free(spreads[1]);
    return noise;
}

struct step_change noise_of_steps(const struct slice slices[SIDE_COUNT])
{
    struct step_change change = {0};
    struct spread spreads[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        picos *walls = slice_walls(&slices[side], &change.steps[side]);
        for (size_t i = 0; i < change.steps[side]; i++)
            spread_add(&spreads[side], (double)walls[i]);
        free(walls);
    }
    change.after = spreads[SIDE_MAIN].mean;
    change.before = spreads[SIDE_BASE].mean;
    change.noise = noise_bound(&spreads[0], &spreads[1]);
    return change;
}
