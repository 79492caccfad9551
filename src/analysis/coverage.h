/* How much of each step the events of some classes cover. Overlap counts once. */
#pragma once

#include "analysis/op_class.h"
#include "model/events.h"

struct coverage {
    const struct profile *profile;
    /* Each step on each rank, in that order. Of several windows, the longest stands for all. */
    VEC(struct window) rows;
    struct groups rank_tracks, device_tracks;
    struct groups rank_rows; /* in order of time */
    struct track transfers;  /* as events of the first rank */
};

const struct coverage *coverage_of(const struct profile *profile);
/* For each row, the time covered by events with any of the classes. */
const picos *coverage_times(const struct coverage *coverage, class_set classes);
typedef VEC(struct interval) interval_vec;

/* When they are under way on a rank, in order. The caller frees the vector. */
interval_vec coverage_intervals(const struct coverage *coverage, class_set classes, uint32_t rank);
/* Sets times[row], for each row of the device's rank, to the time that the device was working. */
void coverage_busy(const struct coverage *coverage, uint32_t device, picos *times);
/* Sets times[row], for each row of the rank, to the time that the sweep covers; and frees it. */
void coverage_measure(const struct coverage *coverage, struct sweep *sweep, uint32_t rank,
                      picos *times);
/* Starts on the stretches in which an accelerator was working. */
void coverage_sweep_device(const struct coverage *coverage, uint32_t device, struct sweep *sweep);

static inline picos window_length(const struct window *window)
{
    return MAX(sat_sub(window->end, window->start), 0);
}
