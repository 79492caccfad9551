#include "cli/capture_command.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"

#define TEXT(field) CAPTURE_FLAG_TEXT, offsetof(struct capture_request, field), 0, 0
#define BOOLEAN(field) CAPTURE_FLAG_BOOLEAN, offsetof(struct capture_request, field), 0, 0
#define NUMBER(field, least, most)                                                                 \
    CAPTURE_FLAG_NUMBER, offsetof(struct capture_request, field), least, most

enum { DAY_MILLIS = 24 * 60 * 60 * 1000, REDRAW_MILLIS = 100 };

const struct capture_flag capture_flags[] = {
    {"duration_ms", "N", "How long to record (2000)", NUMBER(duration_ms, 1, DAY_MILLIS)},
    {"logdir", "DIR", "Save under DIR/plugins/profile (opscope-logs)", TEXT(logdir)},
    {"num_tracing_attempts", "N", "Tries while the trace is empty (3)", NUMBER(attempts, 1, 10000)},
    {"host_tracer_level", "N", "Detail of host events, 0 to 3 (2)",
     NUMBER(host_tracer_level, 0, 3)},
    {"device_tracer_level", "N", "1 records devices (1)", NUMBER(device_tracer_level, 0, 1)},
    {"python_tracer_level", "N", "1 records Python calls (0)", NUMBER(python_tracer_level, 0, 1)},
    {"include_dataset_ops", NULL, "Record the input pipeline's ops (true)",
     BOOLEAN(include_dataset_ops)},
    {"service_addr", "HOST:PORT", "The hosts, in place of the argument", TEXT(hosts)},
    {"max_events", "N", "The most events from a TPU; 0 for all (1000000)",
     NUMBER(max_events, 0, INT64_MAX)},
    {"tools", "TOOL,...", "A TPU's tools (input_pipeline,overview_page)", TEXT(tools)},
    {"tool_options", "TOOL:FORMAT[:save],...", "A tool's format, and whether the server saves it",
     TEXT(tool_options)},
    {"repository_root", "DIR", "Where the server writes, if not in the log folder",
     TEXT(repository_root)},
    {"session_id", "NAME", "The run's folder (the local time)", TEXT(session_id)},
    {"host_name", "NAME", "The start of the files' names (the address)", TEXT(host_name)},
    {0},
};

static bool set_number(const struct capture_flag *flag, int64_t *field, const char *value,
                       struct error *error)
{
    int64_t number;
    if (!text_to_int(value, &number) || number < flag->least || number > flag->most)
        return error_usage(error, "--%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'",
                           flag->name, flag->least, flag->most, value);
    *field = number;
    return true;
}

static bool set_boolean(const struct capture_flag *flag, bool *field, const char *value,
                        struct error *error)
{
    bool yes = !value || !strcasecmp(value, "true") || !strcmp(value, "1");
    if (!yes && strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0)
        return error_usage(error, "--%s takes true or false, not '%s'", flag->name, value);
    *field = yes;
    return true;
}

bool capture_flag_set(const struct capture_flag *flag, struct capture_request *request,
                      const char *value, struct error *error)
{
    void *field = (char *)request + flag->offset;
    if (flag->type == CAPTURE_FLAG_BOOLEAN)
        return set_boolean(flag, field, value, error);
    if (!value)
        return error_usage(error, "--%s needs a value", flag->name);
    if (flag->type == CAPTURE_FLAG_NUMBER)
        return set_number(flag, field, value, error);
    *(const char **)field = value;
    return true;
}

static struct capture_control control;
static atomic_bool finished;

/* A third Ctrl-C is for a wait that cannot be broken off, such as the look-up of a name. */
static void on_interrupt(int number)
{
    if (control.stop < CAPTURE_ABANDON) {
        control.stop++;
        return;
    }
    outfile_abandon_all();
    signal(number, SIG_DFL);
    raise(number);
}

/* Each fits in 60 columns, since a line that wraps cannot be drawn over. */
static void draw_status(void)
{
    double left = control.deadline - progress_seconds();
    char text[128];
    if (left > 0 && !control.stop)
        snprintf(text, sizeof text, "Recording: %.1f s left. Ctrl-C ends early.", left);
    else if (control.received)
        snprintf(text, sizeof text, "Receiving: %s", units_bytes(control.received).text);
    else if (control.stop)
        snprintf(text, sizeof text, "Ending early. Another Ctrl-C abandons the data.");
    else
        snprintf(text, sizeof text, "Waiting for the profile");
    fprintf(stderr, "\r%-58s\r", text);
}

static void *count_down(void *unused)
{
    for (; !finished; poll(NULL, 0, REDRAW_MILLIS))
        if (control.deadline)
            draw_status();
    fprintf(stderr, "\r%58s\r", "");
    return unused;
}

static bool run_watched(const struct capture_request *request, struct capture_result *result,
                        struct error *error)
{
    struct sigaction interrupt = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, old;
    sigaction(SIGINT, &interrupt, &old);
    pthread_t thread;
    bool counting = isatty(STDERR_FILENO) && !pthread_create(&thread, NULL, count_down, NULL);
    bool ok = capture_run(request, &control, result, error);
    finished = true;
    if (counting)
        pthread_join(thread, NULL);
    sigaction(SIGINT, &old, NULL);
    return ok;
}

bool capture_command(const struct capture_request *request, char **folder, struct error *error)
{
    struct capture_result result;
    bool ok = run_watched(request, &result, error);
    vec_each(message, &result.messages)
        fprintf(stderr, "opscope: %s\n", *message);
    *folder = ok ? xstrdup(result.folder) : NULL;
    if (ok) {
        struct buf path = {0};
        text_clean(&path, *folder, strlen(*folder));
        fprintf(stderr, "Saved in %s\n", buf_text(&path));
        buf_free(&path);
    }
    capture_result_free(&result);
    return ok;
}
