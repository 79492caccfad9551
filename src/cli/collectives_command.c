/* opscope collectives. */
#include "cli/command.h"
#include "report/collectives.h"

static bool put(struct engine *engine, const struct query *query, FILE *out, struct error *error)
{
    if (query->what_if[0])
        return error_usage(error, "collectives is about the recording, and takes no what_if");
    struct slice slice;
    return slice_make(&slice, engine_profile(engine), query->step, query->rank, 0, error) &&
           write_collectives(&slice, query->output.format, print_width(&query->output), out, error);
}

static bool print(struct engine *engine, const struct query *query, struct error *error)
{
    return print_to(query->output.file, put, engine, query, error);
}

const struct command collectives_command = {
    "collectives",
    "PATH...",
    "Print transfer time, waits and bandwidth of collectives",
    .print = print,
    .options = "step rank output",
    .in_shell = true};
