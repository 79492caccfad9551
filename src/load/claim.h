/* What a PyTorch trace says about where it comes from, read without loading it. */
#pragma once

#include "base/input.h"
#include "base/text.h"

struct claim {
    int64_t rank;       /* -1 if it names none */
    int64_t world_size; /* this and the next two are 0 if unknown */
    uint64_t process;   /* from claim_process */
    int64_t ts;         /* of one of its first ops, in microseconds after `base` */
    int64_t base;
    bool has_base;
    bool is_merged; /* it holds every rank, each behind a label */
};

/* Reads the input's start without consuming it, or else all of it. */
struct claim claim_read(struct input *in, bool all);
/* Whether the rest of the file may change the time or the process. */
bool claim_is_partial(const struct claim *claim);

/* When it was recorded, in microseconds; 0 if unknown. */
static inline int64_t claim_time(const struct claim *claim)
{
    return claim->ts ? sat_add(claim->base, claim->ts) : 0;
}

/* The length of the rank's label that starts a merged trace's pid, as in "[TP00-PP01] 501", or 0.
 */
size_t claim_label_length(struct text_span pid);
/* A number other than 0 that stands for a pid, whatever its label. */
uint64_t claim_process(struct text_span pid);
