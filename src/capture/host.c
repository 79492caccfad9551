#include "capture/host.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/text.h"
#include "capture/grpc.h"
#include "capture/response.h"

enum {
    GRACE_SECONDS = 600, /* beyond the duration, for the server to gather and send its events */
    TERMINATE_SECONDS = 10,
    BUSY_RETRIES = 5,
    BUSY_PAUSE_MILLIS = 300,
};

enum outcome { OUTCOME_SAVED, OUTCOME_EMPTY, OUTCOME_BUSY, OUTCOME_NO_SERVICE, OUTCOME_FAILED };

struct session {
    struct host *host;
    char *stem;        /* FOLDER/HOST */
    char *xspace;      /* where the XSpace belongs */
    char *server_file; /* where a server that keeps the XSpace writes it */
    bool tpu, told_to_end;
    uint64_t counted; /* of this call's bytes, in the control's total */
};

/* Ending early */

static bool not_abandoned(const struct grpc_call *call)
{
    const struct session *s = call->context;
    return s->host->control->stop != CAPTURE_ABANDON;
}

static bool terminate(struct session *s)
{
    TerminateRequest request = TERMINATE_REQUEST__INIT;
    request.session_id = s->host->request.session_id;
    struct grpc_call call = {
        .address = s->host->address,
        .method = "/tensorflow.ProfilerService/Terminate",
        .request = &request.base,
        .seconds = TERMINATE_SECONDS,
        .go_on = not_abandoned,
        .context = s,
    };
    struct error ignored;
    return grpc_call(&call, &ignored) && call.status == GRPC_OK;
}

static bool watch_control(const struct grpc_call *call)
{
    struct session *s = call->context;
    struct capture_control *control = s->host->control;
    control->received += call->answer.seen - s->counted;
    s->counted = call->answer.seen;
    if (control->stop == CAPTURE_END_EARLY && !s->told_to_end && !call->answer.seen) {
        if (!call->connected)
            return false;
        s->told_to_end = true;
        if (s->tpu || !terminate(s))
            s->host->note = "the server cannot end a capture early, so it took the whole time";
    }
    return not_abandoned(call);
}

/* Saving */

/* Only for files that nobody else changes, since a mapped file that shrinks raises SIGBUS. */
static bool map_file(const char *path, struct wire_field *content, struct error *error)
{
    struct stat info;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const void *data = MAP_FAILED;
    if (fd >= 0 && !fstat(fd, &info))
        data = info.st_size ? mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
    if (data == MAP_FAILED)
        error_system(error, path);
    else
        *content = (struct wire_field){.data = data, .size = info.st_size};
    if (fd >= 0)
        close(fd);
    return data != MAP_FAILED;
}

static void unmap_file(const struct wire_field *content)
{
    if (content->size)
        munmap((void *)content->data, content->size);
}

/* TensorFlow answers with nothing, and writes the profile where the request said. */
static bool fetch_server_file(const struct session *s, struct error *error)
{
    if (!access(s->xspace, F_OK))
        return true;
    if (access(s->server_file, F_OK))
        return error_set(error,
                         "the profile is on the server, as %s; copy it here and open it, or run "
                         "opscope there",
                         s->server_file);
    struct response response = {0};
    bool ok = map_file(s->server_file, &response.xspace, error) &&
              response_save(&response, s->stem, error);
    unmap_file(&response.xspace);
    return ok;
}

static enum outcome keep(const struct session *s, const struct response *response,
                         struct outfile *body, struct error *error)
{
    if (response->empty_trace || (s->tpu && !response->trace.size)) {
        unlink(s->xspace); /* TensorFlow writes one all the same, which would open as a rank */
        return OUTCOME_EMPTY;
    }
    bool ok = response_save(response, s->stem, error);
    if (ok && !response->xspace.size) /* a TPU's graphs and metadata have no file but the whole */
        ok = response->trace.size ? outfile_commit(body, error) : fetch_server_file(s, error);
    return ok ? OUTCOME_SAVED : OUTCOME_FAILED;
}

static enum outcome read_answer(const struct session *s, struct outfile *body, struct error *error)
{
    struct wire_field content = {0};
    struct response response;
    enum outcome outcome = OUTCOME_FAILED;
    if (fflush(body->stream))
        error_system(error, body->path);
    else if (map_file(body->temporary, &content, error) &&
             response_parse(&response, content.data, content.size, error))
        outcome = keep(s, &response, body, error);
    unmap_file(&content);
    return outcome;
}

/* Calling */

static enum outcome explain_status(const struct grpc_call *call, struct error *error)
{
    if (call->status == GRPC_UNIMPLEMENTED) {
        error_set(error, "this gRPC server has no profiler; use the port that the job gave to its "
                         "profiler server");
        return OUTCOME_NO_SERVICE;
    }
    if (strstr(call->message, "Another profil")) {
        error_set(error, "another capture is running; wait for it to end, or stop the job's own "
                         "profiler");
        return OUTCOME_BUSY;
    }
    if (call->status == GRPC_DEADLINE_EXCEEDED)
        error_set(error, "the deadline passed and the data is lost; lower --duration_ms");
    else if (!*call->message)
        error_set(error, "the server refused the request with gRPC status %d; see the job's log",
                  call->status);
    else if (strchr(call->message, '/') || strstr(call->message, "directory"))
        error_set(error,
                  "the server says: %s; give a --logdir or --repository_root that it can "
                  "write to",
                  call->message);
    else
        error_set(error, "the server says: %s (gRPC status %d)", call->message, call->status);
    return OUTCOME_FAILED;
}

static enum outcome call_once(struct session *s)
{
    struct host *host = s->host;
    struct outfile body;
    char *path = xasprintf("%s.response.pb", s->stem);
    bool opened = outfile_open(&body, path, &host->error);
    free(path);
    if (!opened)
        return OUTCOME_FAILED;
    struct grpc_call call = {
        .address = host->address,
        .method =
            s->tpu ? "/tensorflow.TPUProfiler/Profile" : "/tensorflow.ProfilerService/Profile",
        .request = &host->request.base,
        .seconds = host->request.duration_ms / 1000 + GRACE_SECONDS,
        .go_on = watch_control,
        .context = s,
        .answer.out = body.stream,
    };
    s->counted = 0;
    host->control->deadline = progress_seconds() + host->request.duration_ms / 1e3;
    enum outcome outcome = OUTCOME_FAILED;
    if (grpc_call(&call, &host->error))
        outcome = call.status == GRPC_OK ? read_answer(s, &body, &host->error)
                                         : explain_status(&call, &host->error);
    outfile_discard(&body);
    return outcome;
}

static bool call_until_done(struct session *s)
{
    struct host *host = s->host;
    for (int64_t empty = 0, busy = 0;;) {
        enum outcome outcome = call_once(s);
        if (outcome == OUTCOME_EMPTY)
            error_set(&host->error,
                      "nothing ran in %" PRId64 " attempt%s; capture while the job takes steps, or "
                      "raise --duration_ms or --num_tracing_attempts",
                      empty + 1, empty ? "s" : "");
        if (outcome == OUTCOME_SAVED || host->control->stop)
            return outcome == OUTCOME_SAVED;
        if (outcome == OUTCOME_NO_SERVICE && !s->tpu)
            s->tpu = true;
        else if (outcome == OUTCOME_BUSY && busy++ < BUSY_RETRIES)
            poll(NULL, 0, BUSY_PAUSE_MILLIS);
        else if (outcome != OUTCOME_EMPTY || ++empty >= host->attempts)
            return false;
    }
}

void host_capture(struct host *host)
{
    const ProfileRequest *request = &host->request;
    struct session s = {
        .host = host,
        .stem = xasprintf("%s/%s", host->folder, request->host_name),
        .xspace = xasprintf("%s/%s.xplane.pb", host->folder, request->host_name),
        .server_file = xasprintf("%s/%s/%s.xplane.pb", request->repository_root,
                                 request->session_id, request->host_name),
    };
    host->saved = call_until_done(&s);
    free(s.stem);
    free(s.xspace);
    free(s.server_file);
}
