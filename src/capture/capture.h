/* Takes a profile from running jobs over gRPC. It does no terminal I/O, and may run on a thread. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/vec.h"

/* Plain data. The texts stay the caller's, and must outlive the capture. */
struct capture_request {
    const char *hosts; /* HOST:PORT, joined by commas; there is no default */
    const char *logdir;
    int64_t duration_ms;
    int64_t attempts; /* in all, while the trace comes back empty */
    int64_t host_tracer_level, device_tracer_level, python_tracer_level;
    bool include_dataset_ops;
    int64_t max_events;
    const char *tools;        /* names, joined by commas */
    const char *tool_options; /* TOOL:FORMAT or TOOL:FORMAT:save, joined by commas */
    /* Where the server is told to write: ROOT/ID/HOST.xplane.pb. NULL stands for
     * LOGDIR/plugins/profile, the local time, and the address. */
    const char *repository_root, *session_id, *host_name;
};

enum capture_stop { CAPTURE_GO_ON, CAPTURE_END_EARLY, CAPTURE_ABANDON };

/* Shared with other threads and with signal handlers. Start with a zeroed one. */
struct capture_control {
    atomic_int stop;           /* an enum capture_stop; ending early keeps the data */
    _Atomic double deadline;   /* progress_seconds() at which the recording ends; 0 until known */
    _Atomic uint64_t received; /* bytes so far, from all hosts */
};

struct capture_result {
    char *folder;      /* to open as a PATH */
    text_vec messages; /* clean lines about hosts that failed, and the like */
    size_t lost;       /* how many hosts failed; one on which nothing ran did not */
};

extern const struct capture_request capture_defaults;

/* True if any host gave a profile. Free the result either way: it may hold messages. */
bool capture_run(const struct capture_request *request, struct capture_control *control,
                 struct capture_result *result, struct error *error);
void capture_result_free(struct capture_result *result);
