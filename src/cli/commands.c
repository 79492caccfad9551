/* The table of commands, which feeds dispatch, help and completion, and the opening of a profile
 * that most of them share. */
#include "cli/command.h"

#include <signal.h>
#include <unistd.h>

#include "advise/advise.h"
#include "analysis/breakdown.h"
#include "base/embedded.h"
#include "base/outfile.h"
#include "tui/app.h"

static bool diff(struct args *args, struct error *error)
{
    if (args->operands.n != 2)
        return error_usage(error, "diff takes two files or folders: OLD NEW");
    vec_push(&args->settings, (struct setting){option_find("base"), NULL, args->operands.v[0]});
    args->operands.v[0] = args->operands.v[--args->operands.n];
    return command_open(args, error);
}

#define COMMAND(...) (&(const struct command){__VA_ARGS__})
#define VIEW(name, which, help)                                                                    \
    COMMAND(name, "PATH...", help, .print = print_view, .view = (which), .options = "*",           \
            .in_shell = true)

extern const struct command capture_command;
extern const struct command summarize_command;
extern const struct command collectives_command;
extern const struct command run_command;

const struct command no_command = {"", "PATH...", .print = print_summary, .explores = true};

const struct command *const commands[] = {
    VIEW("scope", VIEW_SCOPE, "Print costs by name scope, module and annotation"),
    VIEW("code", VIEW_CODE, "Print costs by Python call stack"),
    VIEW("graph", VIEW_GRAPH, "Print costs along the dataflow"),
    VIEW("op", VIEW_OP, "Print costs by op type"),
    COMMAND("steps", "PATH...", "Print where each step's time went", .print = print_steps,
            .options = "rank peaks step_marker output", .in_shell = true),
    &collectives_command,
    COMMAND("advise", "PATH...", "Say what to fix first", .print = print_advice,
            .options = "step rank base base_step base_rank peaks step_marker output",
            .in_shell = true),
    COMMAND("info", "PATH...", "Print the format, steps and devices", .print = print_info,
            .options = "rank peaks step_marker output", .in_shell = true),
    COMMAND("diff", "OLD NEW", "Compare two runs", .run = diff, .print = print_view,
            .view = VIEW_OP, .options = "*", .explores = true),
    &summarize_command,
    &shell_command,
    &run_command,
    &capture_command,
    &help_command,
    NULL,
};

const struct command *command_find(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static void end_by_signal(int number)
{
    outfile_abandon_all();
    raise(number);
}

void command_handle_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND}, old;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (!sigaction(endings[i], NULL, &old) && old.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(endings[i], &action, NULL);
    signal(SIGPIPE, SIG_DFL); /* a closed pipe ends the program quietly */
    signal(SIGXFSZ, SIG_IGN); /* a file past its size limit is a failed write */
}

static bool wants_explorer(const struct args *args)
{
    /* tfprof's flags with piped input are a script for the shell. */
    bool at_terminal =
        isatty(STDOUT_FILENO) && (isatty(STDIN_FILENO) || !args_has_input_flags(args));
    return args->command->explores && (at_terminal || args->script) && !args_sets(args, "output") &&
           !args_sets(args, "fail_over");
}

static bool explore(const struct args *args, struct error *error)
{
    struct explorer_setup setup = {args_request(args), args->capture, args->source_root};
    struct app *app = app_new(&setup);
    bool ok = args_apply(args, app_query(app), error) &&
              (!args->theme || app_set_theme(app, args->theme, error)) &&
              (args->script ? app_run_script(app, args->script, error) : app_run(app, error));
    app_free(app);
    return ok;
}

/* A view that has its columns already, and compares no steps, is quicker without critical time. */
static bool needs_critical(const struct args *args, const struct query *query, bool has_columns)
{
    return args->command->print != print_view || !has_columns || query_has_base(query) ||
           query->what_if[0] || query->step_marker[0] || query->step == STEP_MEDIAN ||
           query_uses(query, METRIC_CRITICAL_MICROS) || query_uses(query, METRIC_MFU);
}

/* Without peaks no row has a share of the roofline. */
static void select_for_groups(struct query *query, const struct profile *p)
{
    struct slice all = {
        p, 0, p->steps.n, .rank = RANK_ALL, .steps = 1, .peaks = query->peaks.peaks};
    query_select_rates(query, p, rates_sum(&all, METRIC_ROOFLINE) > 0);
}

/* Whether the command prints a view, and nothing of it but columns that are known beforehand. */
static bool is_bare_table(const struct args *args, const struct query *query)
{
    enum output_format format = query->output.format;
    return args->command->print == print_view && query->dialect == DIALECT_NATIVE &&
           !query->group_by && format != OUTPUT_TIMELINE &&
           (args_sets(args, "select") || format == OUTPUT_CSV || format == OUTPUT_JSON);
}

/* Of the metrics that only their own columns read, those that the query does not use. */
static unsigned unused_metrics(const struct query *query)
{
    unsigned unwanted = BIT(METRIC_PEAK_BYTES) | BIT(METRIC_RESIDUAL_BYTES) |
                        BIT(METRIC_OUTPUT_BYTES) | BIT(METRIC_KERNEL_COUNT);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        unwanted &= query_uses(query, metric) ? ~BIT(metric) : ~0u;
    return unwanted;
}

/* A command reads and keeps only what it needs. */
static struct load_request lean_request(const struct args *args, const struct query *query)
{
    struct load_request request = args_request(args);
    printer *print = args->command->print;
    bool is_shell = args->command == &shell_command, advises = is_shell || print == print_advice;
    bool is_timeline = query->output.format == OUTPUT_TIMELINE && print != print_steps;
    request.events = is_timeline ? EVENTS_ALL : advises ? EVENTS_OF_FEW : EVENTS_OF_ONE;
    request.digest = advises ? advise_digest : print == print_steps ? breakdown_digest : NULL;
    bool is_table = print == print_view || print == print_summary || print == print_info;
    if (is_bare_table(args, query)) {
        request.unwanted = unused_metrics(query);
        request.events = query->skips_critical ? EVENTS_NONE : request.events;
    }
    if (!advises && !query->device[0] && !query_uses(query, METRIC_LIVE_BYTES) && !is_timeline)
        request.unwanted |= BIT(METRIC_LIVE_BYTES);
    request.has_only_rank = is_table && query->rank >= 0 && !query->base[0] &&
                            query->base_rank == RANK_SAME && !query_uses(query, METRIC_WAIT_MICROS);
    request.only_rank = query->rank;
    return request;
}

bool command_open(struct args *args, struct error *error)
{
    if (wants_explorer(args))
        return explore(args, error);
    if (args->command == &no_command && args_has_input_flags(args))
        args->command = &shell_command;
    bool tfprof = args->command == &shell_command || args_has_input_flags(args);
    struct query query;
    query_init(&query, tfprof ? DIALECT_TFPROF : DIALECT_NATIVE);
    if (!args_apply(args, &query, error))
        return false;
    if (query.time_range.end && args->command->print != print_view &&
        args->command != &no_command && args->command != &shell_command)
        return error_usage(error, "%s is about whole steps, and takes no time_range",
                           args->command->name);
    bool for_people =
        query.output.format <= OUTPUT_MARKDOWN && query.output.format != OUTPUT_TFPROF;
    query.skips_critical =
        !needs_critical(args, &query, tfprof || !for_people || args_sets(args, "select"));
    struct engine *engine = print_open(lean_request(args, &query), &query, error);
    if (!engine)
        return false;
    if (!tfprof && !args_sets(args, "select") &&
        (for_people || !(engine_profile(engine)->metrics & BIT(METRIC_MICROS))))
        query_select_useful(&query, engine_profile(engine));
    bool only_memory = engine_profile(engine)->conventions.only_memory;
    query.view = only_memory && args->command->explores ? VIEW_CODE : args->command->view;
    if (query.group_by && args->command->print == print_view && query.view != VIEW_OP)
        fputs("opscope: group_by bears only on the op view\n", stderr);
    if (query.group_by && !args_sets(args, "select") && !only_memory &&
        (query.view == VIEW_OP || args->command == &no_command))
        select_for_groups(&query, engine_profile(engine));
    bool ok = args->command->print(engine, &query, error);
    engine_free(engine);
    return ok;
}
