#include "base/progress.h"

#include <math.h>

#include "base/units.h"

double progress_share(const struct progress *progress)
{
    return fmin(ratio((double)progress->done, (double)progress->total), 1);
}

void progress_describe(const struct progress *progress, double started, struct buf *out)
{
    double share = progress_share(progress);
    const char *task = progress->task;
    if (task) {
        buf_printf(out, "%s, %.0f s so far", task, progress_seconds() - started);
        return;
    }
    buf_puts(out, units_bytes((double)progress->done).text);
    if (progress->total)
        buf_printf(out, " of %s", units_bytes((double)progress->total).text);
    if (share >= 1)
        buf_puts(out, ", sorting events");
    else if (share > 0)
        buf_printf(out, ", %.0f s left",
                   ceil((progress_seconds() - started) * (1 - share) / share));
}
