/* How far a long job has come, shared with the thread that shows it and may cancel it. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "base/util.h"

struct progress {
    _Atomic uint64_t done, total; /* bytes as stored; total is 0 when unknown */
    atomic_bool cancel;
};

static inline double progress_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
