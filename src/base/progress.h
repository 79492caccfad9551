/* How far a long job has come, shared with the thread that shows it and may cancel it. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "base/buf.h"

struct progress {
    _Atomic uint64_t done, total; /* bytes as stored; total is 0 when unknown */
    atomic_bool cancel;
    const char *_Atomic task; /* what is being done while no byte is read, or NULL */
};

static inline void progress_set_task(struct progress *progress, const char *task)
{
    if (progress)
        progress->task = task;
}

static inline double progress_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* From 0 to 1. */
double progress_share(const struct progress *progress);
/* Appends such as "412 MB of 1.00 GB, 2 s left", for a job that started at that time. */
void progress_describe(const struct progress *progress, double started, struct buf *out);
