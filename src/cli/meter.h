/* A progress bar on standard error, for loads that take long enough to need one. */
#pragma once

#include <pthread.h>

#include "base/progress.h"

struct meter {
    struct progress progress;
    pthread_t thread;
    int wake[2]; /* a pipe that is closed to end the thread; -1 without one */
};

/* Shows nothing unless standard error is a terminal. */
void meter_start(struct meter *meter);
void meter_stop(struct meter *meter);
