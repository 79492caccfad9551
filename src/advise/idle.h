/* An accelerator's idle time: how much, in which gaps, and whether a finding explains it. */
#pragma once

#include "advise/advisor.h"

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
const struct accelerator *idle_underused(const struct advisor *a);
/* Whether a cause that takes this time accounts for most of the accelerator's idleness. */
bool idle_explained_by(const struct accelerator *accelerator, double time);
/* The idle time that no finding has explained so far. */
double idle_unclaimed(const struct advisor *a, const struct accelerator *accelerator);
/* " It leaves gpu:0 busy only 7% of the step." if the cause explains an underused accelerator, and
 * otherwise "". The time is noted, so that the idleness is not reported again. */
const char *idle_claim(struct advisor *a, double time);
/* The device's gaps of more than `least` within the steps under review, in order of time. */
gap_vec idle_gaps(const struct advisor *a, uint32_t device, picos least);
/* The first track that holds work of one of the advisor's accelerators. */
uint32_t idle_first_stream(const struct advisor *a, uint32_t device);
/* Points at the whole of the middle step under review, on the accelerator's first stream. */
void idle_point_at_step(struct advisor *a, struct finding *finding, uint32_t device);

/* What the host was doing during a gap. */
struct gap_cause {
    const struct event *op, *frame, *span; /* the innermost that cover at least half of the gap */
    const struct event *longest;           /* the op that covers most, however little that is */
};

/* One for each gap, which must be in order of time. The caller frees the array. */
struct gap_cause *gap_cause_find(const struct advisor *a, uint32_t rank, const gap_vec *gaps);
/* The event that says most about the gap, or NULL. */
const struct event *gap_cause_event(const struct gap_cause *cause);
/* "the host is in aten::cat. Stack: net.py:12:forward < train.py:40:main" */
const char *gap_cause_describe(struct advisor *a, const struct gap_cause *cause);
