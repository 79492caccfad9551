/* What the host was doing while an accelerator idled. */
#pragma once

#include "advise/idle.h"

struct witness {
    const struct event *op, *frame, *span; /* the innermost that cover at least half of the gap */
    const struct event *longest;           /* the op that covers most, however little that is */
};

/* One for each gap, which must be in order of time. The caller frees the array. */
struct witness *witness_find(const struct review *r, uint32_t rank, const gap_vec *gaps);
/* The event that says most about the gap, or NULL. */
const struct event *witness_event(const struct witness *witness);
/* "the host is in aten::cat. Stack: net.py:12:forward < train.py:40:main" */
const char *witness_describe(struct review *r, const struct witness *witness);
