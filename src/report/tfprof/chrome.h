/* tfprof's timelines, in Chrome's trace format. */
#pragma once

#include "report/report.h"
#include "syntax/json_writer.h"

struct chrome {
    struct json_writer json;
    uint32_t processes;
};

/* Declares the process PREFIX + NAME + SUFFIX, and returns its id. */
uint32_t chrome_process(struct chrome *trace, const char *prefix, const char *name,
                        const char *suffix);
/* Opens an event, which the caller may add members to, and closes. */
void chrome_begin(struct chrome *trace, const char *phase, const char *category, const char *name,
                  uint32_t process, uint32_t thread, int64_t micros);
/* Starts a span, and leaves its "args" open after their "name". */
void chrome_begin_span(struct chrome *trace, const char *name, uint32_t process, uint32_t thread,
                       int64_t micros, int64_t length);

/* The graph view's parts. `order` has, for each site, its place from 1 among the rows that are
 * written, or 0. */
void chrome_add_threads(struct chrome *trace, const struct slice *slice, const uint32_t *order);
void chrome_add_memory(struct chrome *trace, const struct slice *slice, const uint32_t *order,
                       uint32_t device);

/* A time on the clock of the profile's files. */
static inline int64_t chrome_micros(const struct profile *p, uint32_t device, picos time)
{
    return sat_add(p->ranks.v[p->devices.v[device].rank].origin_micros, time / PICOS_PER_MICRO);
}
