/* Work on all cores, with its results taken in a fixed order. */
#pragma once

#include "base/util.h"

struct parallel_job {
    size_t count;
    /* Does an item, on any thread and beside others. */
    void (*work)(void *context, size_t index);
    /* Takes each item that was done: in order, and one at a time. Once it returns false no further
     * item is begun, but it still gets those that were. May be NULL. */
    bool (*take)(void *context, size_t index);
    void *context;
};

/* $OPSCOPE_THREADS, or else the number of cores that this process may use. */
size_t parallel_threads(void);
/* Whether the calling thread is one of as many as there are cores, so that another would not help.
 */
bool parallel_is_busy(void);
/* Does `count` items, side by side if the `records` that they go through make that worth it and a
 * core is free. */
void parallel_each(size_t count, uint64_t records, void (*work)(void *context, size_t index),
                   void *context);
/* With a `take`, at most two items for each thread are begun and not yet taken, which bounds their
 * memory. */
void parallel_run(const struct parallel_job *job);
