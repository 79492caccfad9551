#include "capture/capture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/outfile.h"
#include "capture/grpc.h"
#include "capture/response.h"
#include "proto/profiler_service.pb-c.h"

enum {
    GRACE_SECONDS = 600, /* beyond the duration, for the server to gather and send its events */
    TERMINATE_SECONDS = 10,
    BUSY_RETRIES = 5,
    BUSY_PAUSE_MILLIS = 300,
    HOST_NAME_BYTES = 120, /* leaves room in a file name for a tool's name */
};

enum outcome { OUTCOME_SAVED, OUTCOME_EMPTY, OUTCOME_BUSY, OUTCOME_NO_SERVICE, OUTCOME_FAILED };

struct host {
    const struct address *address;
    ProfileRequest request;
    int64_t attempts;
    struct capture_control *control;
    char *stem; /* FOLDER/HOST */
    pthread_t thread;
    bool threaded, tpu, told_to_end;
    uint64_t counted; /* of this call's bytes, in the control's total */

    /* The outcome. Texts leave out the address. */
    bool saved, idle;
    struct error error; /* unless saved */
    const char *note;   /* may be NULL */
};

typedef VEC(struct host) host_vec;

/* The request */

struct request_tool {
    ToolOptionsEntry entry;
    ToolRequestOptions options;
};

/* What every host is sent, but for its name. It points into itself, so it must not be moved. */
struct request {
    ProfileRequest message;
    ProfileOptions options;
    text_vec tools, option_texts;
    VEC(struct request_tool) tool_options;
    VEC(ToolOptionsEntry *) entries;
};

#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

const struct capture_request capture_defaults = {
    .logdir = "opscope-logs",
    .duration_ms = 2000,
    .attempts = 3,
    .host_tracer_level = 2,
    .device_tracer_level = 1,
    .include_dataset_ops = true,
    .max_events = 1000000,
    .tools = "input_pipeline,overview_page",
};

static void split(const char *text, text_vec *items)
{
    while (text && *(text += strspn(text, ","))) {
        size_t length = strcspn(text, ",");
        vec_push(items, xstrndup(text, length));
        text += length;
    }
}

/* Cuts TOOL:FORMAT[:save] into its words, in place. */
static bool parse_tool(char *text, struct request_tool *tool)
{
    *tool = (struct request_tool){TOOL_OPTIONS_ENTRY__INIT, TOOL_REQUEST_OPTIONS__INIT};
    tool->entry.key = strsep(&text, ":");
    tool->options.output_formats = strsep(&text, ":");
    tool->entry.value = &tool->options;
    SET(tool->options, save_to_repo, text != NULL);
    return *tool->entry.key && tool->options.output_formats && (!text || !strcmp(text, "save"));
}

static bool add_tools(struct request *r, const struct capture_request *from, struct error *error)
{
    split(from->tools, &r->tools);
    split(from->tool_options, &r->option_texts);
    vec_extend(&r->tool_options, r->option_texts.n);
    for (size_t i = 0; i < r->option_texts.n; i++) {
        if (!parse_tool(r->option_texts.v[i], &r->tool_options.v[i]))
            return error_usage(error, "--tool_options takes TOOL:FORMAT[:save], not '%s'",
                               from->tool_options);
        vec_push(&r->entries, &r->tool_options.v[i].entry);
    }
    r->message.tools = r->tools.v;
    r->message.n_tools = r->tools.n;
    r->message.tool_options = r->entries.v;
    r->message.n_tool_options = r->entries.n;
    return true;
}

/* Leaves the root, the session and the host name unset. */
static bool request_build(struct request *r, const struct capture_request *from,
                          struct error *error)
{
    *r = (struct request){.message = PROFILE_REQUEST__INIT, .options = PROFILE_OPTIONS__INIT};
    SET(r->options, version, 1);
    SET(r->options, duration_ms, from->duration_ms);
    SET(r->options, include_dataset_ops, from->include_dataset_ops);
    SET(r->options, host_tracer_level, from->host_tracer_level);
    SET(r->options, device_tracer_level, from->device_tracer_level);
    SET(r->options, python_tracer_level, from->python_tracer_level);
    SET(r->options, enable_hlo_proto, true);
    r->message.opts = &r->options;
    SET(r->message, duration_ms, from->duration_ms);
    SET(r->message, max_events, from->max_events);
    SET(r->message, emit_xspace, true);
    return add_tools(r, from, error);
}

/* Ending early */

static bool not_abandoned(const struct grpc_call *call)
{
    const struct host *host = call->context;
    return host->control->stop != CAPTURE_ABANDON;
}

static bool terminate(struct host *host)
{
    TerminateRequest request = TERMINATE_REQUEST__INIT;
    request.session_id = host->request.session_id;
    struct grpc_call call = {
        .address = host->address,
        .method = "/tensorflow.ProfilerService/Terminate",
        .request = &request.base,
        .seconds = TERMINATE_SECONDS,
        .go_on = not_abandoned,
        .context = host,
    };
    struct error ignored;
    return grpc_call(&call, &ignored) && call.status == GRPC_OK;
}

static bool watch_control(const struct grpc_call *call)
{
    struct host *host = call->context;
    struct capture_control *control = host->control;
    control->received += call->answer.seen - host->counted;
    host->counted = call->answer.seen;
    if (control->stop == CAPTURE_END_EARLY && !host->told_to_end && !call->answer.seen) {
        if (!call->connected)
            return false;
        host->told_to_end = true;
        if (host->tpu || !terminate(host))
            host->note = "the server cannot end a capture early, so it took the whole time";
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
static bool fetch_server_file(const struct host *host, struct error *error)
{
    const ProfileRequest *request = &host->request;
    char *path = xasprintf("%s/%s/%s.xplane.pb", request->repository_root, request->session_id,
                           request->host_name);
    struct response response = {0};
    bool ok =
        access(path, F_OK)
            ? error_set(error,
                        "the profile is on the server, as %s; copy it here and open it, or run "
                        "opscope there",
                        path)
            : map_file(path, &response.xspace, error) &&
                  response_save(&response, host->stem, error);
    unmap_file(&response.xspace);
    free(path);
    return ok;
}

static enum outcome keep(const struct host *host, const struct response *response,
                         struct outfile *body, struct error *error)
{
    char *xspace = xasprintf("%s.xplane.pb", host->stem);
    bool empty = response->empty_trace || (host->tpu && !response->trace.size);
    if (empty)
        unlink(xspace); /* TensorFlow writes one all the same, which would open as a rank */
    bool ok = !empty && response_save(response, host->stem, error);
    if (ok && !response->xspace.size) /* a TPU's graphs and metadata have no file but the whole */
        ok = response->trace.size ? outfile_commit(body, error)
                                  : !access(xspace, F_OK) || fetch_server_file(host, error);
    free(xspace);
    return empty ? OUTCOME_EMPTY : ok ? OUTCOME_SAVED : OUTCOME_FAILED;
}

static enum outcome read_answer(const struct host *host, struct outfile *body, struct error *error)
{
    struct wire_field content = {0};
    struct response response;
    enum outcome outcome = OUTCOME_FAILED;
    if (fflush(body->stream))
        error_system(error, body->path);
    else if (map_file(body->temporary, &content, error) &&
             response_parse(&response, content.data, content.size, error))
        outcome = keep(host, &response, body, error);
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

static enum outcome call_once(struct host *host)
{
    struct outfile body;
    char *path = xasprintf("%s.response.pb", host->stem);
    bool opened = outfile_open(&body, path, &host->error);
    free(path);
    if (!opened)
        return OUTCOME_FAILED;
    struct grpc_call call = {
        .address = host->address,
        .method =
            host->tpu ? "/tensorflow.TPUProfiler/Profile" : "/tensorflow.ProfilerService/Profile",
        .request = &host->request.base,
        .seconds = host->request.duration_ms / 1000 + GRACE_SECONDS,
        .go_on = watch_control,
        .context = host,
        .answer.out = body.stream,
    };
    host->counted = 0;
    host->control->deadline = progress_seconds() + host->request.duration_ms / 1e3;
    enum outcome outcome = OUTCOME_FAILED;
    if (grpc_call(&call, &host->error))
        outcome = call.status == GRPC_OK ? read_answer(host, &body, &host->error)
                                         : explain_status(&call, &host->error);
    outfile_discard(&body);
    return outcome;
}

/* A host's thread: finds its service, and tries again while that is worth it. */
static void *call_until_done(void *argument)
{
    struct host *host = argument;
    for (int64_t empty = 0, busy = 0;;) {
        enum outcome outcome = call_once(host);
        if (outcome == OUTCOME_EMPTY)
            error_set(&host->error,
                      "nothing ran in %" PRId64 " attempt%s; capture while the job takes steps, or "
                      "raise --duration_ms or --num_tracing_attempts",
                      empty + 1, empty ? "s" : "");
        host->saved = outcome == OUTCOME_SAVED;
        host->idle = outcome == OUTCOME_EMPTY;
        if (host->saved || host->control->stop)
            return NULL;
        if (outcome == OUTCOME_NO_SERVICE && !host->tpu)
            host->tpu = true;
        else if (outcome == OUTCOME_BUSY && busy++ < BUSY_RETRIES)
            poll(NULL, 0, BUSY_PAUSE_MILLIS);
        else if (outcome != OUTCOME_EMPTY || ++empty >= host->attempts)
            return NULL;
    }
}

/* All hosts together */

/* A long name keeps its end, which has the port. */
static char *file_name(const char *name)
{
    size_t length = strlen(name);
    char *plain = xstrdup(name + length - MIN(length, HOST_NAME_BYTES));
    response_make_plain(plain);
    return plain;
}

static bool sum_up(host_vec *hosts, struct capture_result *result, struct error *error)
{
    size_t saved = 0;
    vec_each(host, hosts) {
        const char *text = host->saved ? host->note : host->error.text;
        if (!host->saved && hosts->n == 1)
            return error_set(error, "%s: %s", host->address->text, text);
        if (text)
            vec_push(&result->messages, xasprintf("%s: %s", host->address->text, text));
        saved += host->saved;
        result->lost += !host->saved && !host->idle;
    }
    return saved || error_set(error, "none of the %zu hosts gave a profile", hosts->n);
}

/* Captures from each address as `model` describes, under the address's own name by default. */
static bool capture_hosts(address_vec *addresses, const struct host *model, const char *name,
                          const char *folder, struct capture_result *result, struct error *error)
{
    host_vec hosts = {0};
    vec_reserve(&hosts, addresses->n); /* each thread points at its own */
    vec_each(address, addresses) {
        vec_push(&hosts, *model);
        struct host *host = &vec_last(&hosts);
        host->address = address;
        host->request.host_name = file_name(name ? name : address->text);
        host->stem = xasprintf("%s/%s", folder, host->request.host_name);
        int cause = pthread_create(&host->thread, NULL, call_until_done, host);
        host->threaded = !cause;
        if (cause)
            error_set(&host->error, "cannot start a thread: %s", strerror(cause));
    }
    vec_each(host, &hosts) {
        if (host->threaded)
            pthread_join(host->thread, NULL);
        free(host->request.host_name);
        free(host->stem);
    }
    bool ok = sum_up(&hosts, result, error);
    vec_free(&hosts);
    return ok;
}

static bool check_name(const char *name, size_t host_count, struct error *error)
{
    if (name && host_count > 1)
        return error_usage(error, "--host_name is for one host; several are named by address");
    return !name || *name || error_usage(error, "--host_name needs a name");
}

bool capture_run(const struct capture_request *request, struct capture_control *control,
                 struct capture_result *result, struct error *error)
{
    *result = (struct capture_result){0};
    address_vec addresses = {0};
    struct request shared;
    struct run_folder folder = {0};
    bool ok = request_build(&shared, request, error) &&
              grpc_parse_addresses(request->hosts, &addresses, error) &&
              check_name(request->host_name, addresses.n, error) &&
              run_folder_make(&folder, request->logdir, request->session_id, error);
    if (ok) {
        struct host model = {
            .request = shared.message, .attempts = request->attempts, .control = control};
        model.request.session_id = folder.session;
        model.request.repository_root =
            request->repository_root ? (char *)request->repository_root : folder.root;
        ok = capture_hosts(&addresses, &model, request->host_name, folder.absolute, result, error);
    }
    if (ok)
        result->folder = xstrdup(folder.path);
    run_folder_free(&folder);
    vec_free(&addresses);
    text_vec_free(&shared.tools);
    text_vec_free(&shared.option_texts);
    vec_free(&shared.tool_options);
    vec_free(&shared.entries);
    return ok;
}

void capture_result_free(struct capture_result *result)
{
    free(result->folder);
    text_vec_free(&result->messages);
    *result = (struct capture_result){0};
}
