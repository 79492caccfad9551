/* A line on standard error that a thread redraws during long work, if that is a terminal. */
#pragma once

#include <pthread.h>

#include "base/progress.h"

struct meter;
/* Says how things stand, or nothing. */
typedef void meter_text(const struct meter *meter, struct buf *line);

struct meter {
    struct progress progress;
    meter_text *text;
    double started;
    pthread_t thread;
    int wake[2]; /* a pipe that is closed to end the thread; -1 without one */
};

meter_text meter_bar; /* of the meter's progress, once the work has taken long enough to need it */
void meter_start(struct meter *meter, meter_text *text);
void meter_stop(struct meter *meter);
