/* The meters above the tree: what the worst devices do with the step, memory, and the steps. */
#pragma once

#include "analysis/device_time.h"
#include "query/engine.h"

enum { MOST_METERS = 4, MOST_SPARKS = 48 };

struct meter {
    uint32_t rank, device; /* the device is 0 for a rank without accelerators */
    double shares[USE_COUNT];
    bool straggles;
    const char *side; /* in a comparison, "base" or "this"; otherwise NULL */
};

struct meters {
    struct meter devices[MOST_METERS];
    size_t count, of;       /* how many there are here, and in the slice */
    uint32_t memory_device; /* the fullest; 0 if no memory is recorded */
    int64_t memory_peak;
    /* With more steps than sparks, a spark stands for the slowest of its steps. */
    struct spark {
        picos wall;
        bool chosen, outlier;
    } sparks[MOST_SPARKS];
    size_t spark_count;
    picos quickest, slowest;
    double mfu; /* 0 if it is unknown */
    bool mfu_is_partial;
};

struct meters_panel {
    struct slice slices[SIDE_COUNT]; /* what they are, or will be, about */
    struct meters meters;
};
