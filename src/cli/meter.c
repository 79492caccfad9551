#include "cli/meter.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buf.h"

enum { FIRST_WAIT_MS = 500, WAIT_MS = 100, BAR_WIDTH = 24 };

static void *show(void *argument)
{
    struct meter *meter = argument;
    struct pollfd wake = {meter->wake[0], POLLIN, 0};
    struct buf line = {0};
    double started = progress_seconds();
    for (int wait = FIRST_WAIT_MS; poll(&wake, 1, wait) <= 0; wait = WAIT_MS) {
        line.n = 0;
        for (int i = 0; i < BAR_WIDTH; i++)
            buf_putc(&line, i < progress_share(&meter->progress) * BAR_WIDTH ? '#' : '.');
        buf_puts(&line, "  ");
        progress_describe(&meter->progress, started, &line);
        fprintf(stderr, "\r%s\033[K", buf_text(&line));
    }
    if (line.n)
        fputs("\r\033[K", stderr);
    buf_free(&line);
    return NULL;
}

void meter_start(struct meter *meter)
{
    *meter = (struct meter){.wake = {-1, -1}};
    if (isatty(STDERR_FILENO) && !pipe(meter->wake) &&
        pthread_create(&meter->thread, NULL, show, meter))
        alloc_failed();
}

void meter_stop(struct meter *meter)
{
    if (meter->wake[0] < 0)
        return;
    close(meter->wake[1]);
    pthread_join(meter->thread, NULL);
    close(meter->wake[0]);
}
