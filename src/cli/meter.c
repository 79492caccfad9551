#include "cli/meter.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { WAIT_MS = 100, BAR_WIDTH = 24 };

void meter_bar(const struct meter *meter, struct buf *line)
{
    if (progress_seconds() - meter->started < 0.5)
        return;
    for (int i = 0; i < BAR_WIDTH; i++)
        buf_putc(line, i < progress_share(&meter->progress) * BAR_WIDTH ? '#' : '.');
    buf_puts(line, "  ");
    progress_describe(&meter->progress, meter->started, line);
}

static void *show(void *argument)
{
    struct meter *meter = argument;
    struct buf line = {0};
    while (poll(&(struct pollfd){meter->wake[0], POLLIN, 0}, 1, WAIT_MS) <= 0) {
        line.n = 0;
        meter->text(meter, &line);
        if (line.n)
            fprintf(stderr, "\r%s\033[K", buf_text(&line));
    }
    if (line.n)
        fputs("\r\033[K", stderr);
    buf_free(&line);
    return NULL;
}

void meter_start(struct meter *meter, meter_text *text)
{
    *meter = (struct meter){.text = text, .started = progress_seconds(), .wake = {-1, -1}};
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
