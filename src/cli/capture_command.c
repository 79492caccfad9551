/* `opscope capture`: its flags, its countdown and its Ctrl-C. */
#include "cli/command.h"

#include <signal.h>

#include "base/outfile.h"
#include "base/text.h"
#include "cli/meter.h"

#define TEXT(field) FLAG_TEXT(struct capture_request, field)
#define NUMBER(field, least, most) FLAG_NUMBER(struct capture_request, field, least, most)

enum { DAY_MILLIS = 24 * 60 * 60 * 1000 };

static const struct flag flags[] = {
    {"duration_ms", "N", "How long to record (2000)", NUMBER(duration_ms, 1, DAY_MILLIS)},
    {"logdir", "DIR", "Save under DIR/plugins/profile (opscope-logs)", TEXT(logdir)},
    {"num_tracing_attempts", "N", "Tries while the trace is empty (3)", NUMBER(attempts, 1, 10000)},
    {"host_tracer_level", "N", "Detail of host events, 0 to 3 (2)",
     NUMBER(host_tracer_level, 0, 3)},
    {"device_tracer_level", "N", "1 records devices (1)", NUMBER(device_tracer_level, 0, 1)},
    {"python_tracer_level", "N", "1 records Python calls (0)", NUMBER(python_tracer_level, 0, 1)},
    {"include_dataset_ops", NULL, "Record the input pipeline's ops (true)",
     FLAG_BOOLEAN(struct capture_request, include_dataset_ops)},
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

static struct capture_control control;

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
static void count_down(const struct meter *meter, struct buf *line)
{
    (void)meter;
    double left = control.deadline - progress_seconds();
    if (left > 0 && !control.stop)
        buf_printf(line, "Recording: %.1f s left. Ctrl-C ends early.", left);
    else if (control.received)
        buf_printf(line, "Receiving: %s", units_bytes(control.received).text);
    else if (control.stop)
        buf_puts(line, "Ending early. Another Ctrl-C abandons the data.");
    else if (control.deadline)
        buf_puts(line, "Waiting for the profile");
}

static bool run_watched(const struct capture_request *request, struct capture_result *result,
                        struct error *error)
{
    struct sigaction interrupt = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, old;
    sigaction(SIGINT, &interrupt, &old);
    struct meter meter;
    meter_start(&meter, count_down);
    bool ok = capture_run(request, &control, result, error);
    meter_stop(&meter);
    sigaction(SIGINT, &old, NULL);
    return ok;
}

static bool capture(struct args *args, struct error *error)
{
    struct query query; /* a wrong option must not cost a capture */
    query_init(&query, DIALECT_NATIVE);
    if (!args_read_flags(args, &args->capture, error) || !args_apply(args, &query, error) ||
        !outfile_check(query.output.file, NULL, 0, error))
        return false;
    if (args->operands.n > 1)
        return error_usage(error, "join the hosts with commas: HOST:PORT,HOST:PORT");
    if (args->operands.n)
        args->capture.hosts = vec_pop(&args->operands);
    struct capture_result result;
    bool ok = run_watched(&args->capture, &result, error);
    vec_each(message, &result.messages)
        fprintf(stderr, "opscope: %s\n", *message);
    if (ok) {
        struct buf path = {0};
        text_clean(&path, result.folder, strlen(result.folder));
        fprintf(stderr, "Saved in %s\n", buf_text(&path));
        buf_free(&path);
        vec_push(&args->operands, result.folder);
        ok = command_open(args, error);
    }
    if (ok && result.lost)
        ok = error_set(error, "the profile lacks %zu host%s", result.lost,
                       result.lost > 1 ? "s" : "");
    capture_result_free(&result);
    return ok;
}

const struct command capture_command = {
    "capture",
    "HOST:PORT[,HOST:PORT...]",
    "Take a profile from a running TensorFlow or JAX job",
    flags,
    capture,
    .print = print_summary,
    .explores = true,
};
