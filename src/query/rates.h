/* Work over time, and how near that comes to the devices' peaks. */
#pragma once

#include "model/kernel_names.h"
#include "query/slice.h"

/* The `derive` of the rates and shares. Rated time is that of the kernels of ops whose work is
 * known. Compute time is what their matrix products would take at the peak FLOP rate, and ideal
 * time the larger of that and what their bytes would take at full bandwidth. */
void rates_derive(const struct slice *slice, enum metric metric, enum view view, int64_t *values);
/* Such a metric's sum over all sites. */
double rates_sum(const struct slice *slice, enum metric metric);
/* What compute time is divided by for a share of the step: the slice's true time on each of its
 * accelerators. */
double rates_capacity(const struct slice *slice);
/* The model FLOPs utilisation of the slice, in percent, or 0 if it is unknown. */
double rates_mfu(const struct slice *slice);
/* The same for each step of the slice's rank, by id. The caller frees the array. */
double *rates_mfu_by_step(const struct slice *slice);
/* And for each row of breakdown_of. */
double *rates_mfu_by_breakdown(const struct slice *slice);
/* Appends how much of the slice's matrix products the figure leaves out, if that is notable. */
bool rates_mfu_is_partial(const struct slice *slice, struct buf *out);

/* The peaks of the accelerator that does the slice's work. Each is 0 if it is unknown. */
struct roof {
    uint32_t device;          /* 0 if there is no work to rate */
    double flops[PEAK_COUNT]; /* of the types that its products use */
    double bandwidth;
};

struct roof rates_roof(const struct slice *slice);
/* Appends which peak the metric lacks, and how to give it. False if it lacks none. */
bool rates_lack(const struct slice *slice, enum metric metric, struct buf *out);
