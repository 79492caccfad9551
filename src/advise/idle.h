/* An accelerator's idle time: how much, in which gaps, and whether a finding explains it. */
#pragma once

#include "advise/review.h"

/* An accelerator that is busy for less than this share of the step is underused. */
#define IDLE_LOW_BUSY 0.5

struct gap {
    picos start, end;
    uint32_t step;
    bool at_edge; /* it starts or ends with its step */
};

static inline picos gap_length(const struct gap *gap)
{
    return sat_sub(gap->end, gap->start);
}

typedef VEC(struct gap) gap_vec;

/* The least busy accelerator, if it is underused; otherwise NULL. */
const struct accelerator *idle_underused(const struct review *r);
/* Whether a cause that takes this time accounts for most of the accelerator's idleness. */
bool idle_explained_by(const struct accelerator *accelerator, double time);
/* " It leaves gpu:0 busy only 7% of the step." if the cause explains an underused accelerator, and
 * otherwise "". The time is noted, so that the idleness is not reported again. */
const char *idle_claim(struct review *r, double time);
/* The device's gaps of more than `least` within the steps under review, in order of time. */
gap_vec idle_gaps(const struct review *r, uint32_t device, picos least);
/* The first track that holds work of one of the review's accelerators. */
uint32_t idle_first_stream(const struct review *r, uint32_t device);
/* Points at the whole of the middle step under review, on the accelerator's first stream. */
void idle_point_at_step(struct review *r, struct finding *finding, uint32_t device);
