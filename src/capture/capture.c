#include "capture/capture.h"

#include <pthread.h>

#include "capture/host.h"
#include "capture/response.h"
#include "capture/run_folder.h"

enum { HOST_NAME_BYTES = 120 }; /* leaves room in a file name for a tool's name */

struct worker {
    struct host host;
    pthread_t thread;
    bool threaded;
};

typedef VEC(struct worker) worker_vec;

/* A long name keeps its end, which has the port. */
static char *file_name(const char *name)
{
    size_t length = strlen(name);
    char *plain = xstrdup(name + length - MIN(length, HOST_NAME_BYTES));
    response_make_plain(plain);
    return plain;
}

static void *work(void *host)
{
    host_capture(host);
    return NULL;
}

static void run_all(worker_vec *workers)
{
    vec_each(worker, workers) {
        int cause = pthread_create(&worker->thread, NULL, work, &worker->host);
        worker->threaded = !cause;
        if (cause)
            error_set(&worker->host.error, "cannot start a thread: %s", strerror(cause));
    }
    vec_each(worker, workers)
        if (worker->threaded)
            pthread_join(worker->thread, NULL);
}

static bool sum_up(worker_vec *workers, struct capture_result *result, struct error *error)
{
    size_t saved = 0;
    vec_each(worker, workers) {
        const struct host *host = &worker->host;
        const char *text = host->saved ? host->note : host->error.text;
        if (!host->saved && workers->n == 1)
            return error_set(error, "%s: %s", host->address->text, text);
        if (text)
            vec_push(&result->messages, xasprintf("%s: %s", host->address->text, text));
        saved += host->saved;
    }
    return saved || error_set(error, "none of the %zu hosts gave a profile", workers->n);
}

/* Captures from each address as `model` describes, under the address's own name by default. */
static bool capture_hosts(address_vec *addresses, const struct host *model, const char *name,
                          struct capture_result *result, struct error *error)
{
    worker_vec workers = {0};
    vec_each(address, addresses) {
        struct host host = *model;
        host.address = address;
        host.request.host_name = file_name(name ? name : address->text);
        vec_push(&workers, (struct worker){.host = host});
    }
    run_all(&workers);
    bool ok = sum_up(&workers, result, error);
    vec_each(worker, &workers)
        free(worker->host.request.host_name);
    vec_free(&workers);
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
              address_parse_list(request->hosts, &addresses, error) &&
              check_name(request->host_name, addresses.n, error) &&
              run_folder_make(&folder, request->logdir, request->session_id, error);
    if (ok) {
        struct host model = {.request = shared.message,
                             .attempts = request->attempts,
                             .folder = folder.absolute,
                             .control = control};
        model.request.session_id = folder.session;
        model.request.repository_root =
            request->repository_root ? (char *)request->repository_root : folder.root;
        ok = capture_hosts(&addresses, &model, request->host_name, result, error);
    }
    if (ok)
        result->folder = xstrdup(folder.path);
    run_folder_free(&folder);
    vec_free(&addresses);
    request_free(&shared);
    return ok;
}

void capture_result_free(struct capture_result *result)
{
    free(result->folder);
    text_vec_free(&result->messages);
    *result = (struct capture_result){0};
}
