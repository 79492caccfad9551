#include "config.h"

#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "base/outfile.h"
#include "cli/args.h"
#include "cli/capture_command.h"
#include "cli/help.h"
#include "cli/print.h"
#include "cli/shell.h"
#include "demo/demo.h"
#include "tui/app.h"

static void end_by_signal(int number)
{
    outfile_abandon_all();
    raise(number);
}

static void handle_signals(void)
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
    bool opens = args->command == COMMAND_NONE || args->command == COMMAND_DIFF ||
                 args->command == COMMAND_CAPTURE;
    /* tfprof's flags with piped input are a script for the shell. */
    bool at_terminal =
        isatty(STDOUT_FILENO) && (isatty(STDIN_FILENO) || !args_has_input_flags(args));
    return opens && (at_terminal || args->flags[FLAG_SCRIPT]) && !args_sets(args, "output") &&
           !args_sets(args, "fail_over");
}

static bool run_command(const struct args *args, struct engine *engine, struct query *query,
                        struct error *error)
{
    enum output_format format = query->output.format;
    bool for_people = format <= OUTPUT_MARKDOWN && format != OUTPUT_TFPROF;
    if (query->dialect == DIALECT_NATIVE && !args_sets(args, "select") &&
        (for_people || !(engine_profile(engine)->metrics & BIT(METRIC_MICROS))))
        query_select_useful(query, engine_profile(engine));
    switch (args->command) {
    case COMMAND_ADVISE:
        return print_advice(engine, query, error);
    case COMMAND_INFO:
        return print_info(engine, query, error);
    case COMMAND_SHELL:
        return shell_run(engine, query, error);
    case COMMAND_CAPTURE:
    case COMMAND_NONE:
        return print_summary(engine, query, error);
    default:
        query->view = args->command == COMMAND_DIFF ? VIEW_OP : args->command;
        return print_view(engine, query, error);
    }
}

static bool load_and_run(const struct args *args, struct query *query, struct error *error)
{
    struct engine *engine = print_open(args_request(args), query, error);
    bool ok = engine && run_command(args, engine, query, error);
    engine_free(engine);
    return ok;
}

static bool explore(const struct args *args, struct error *error)
{
    struct explorer_setup setup = {args_request(args), args->capture, args->flags[FLAG_SOURCE_ROOT],
                                   args->flags[FLAG_DEMO] ? &demo_files[1] : NULL};
    const char *theme = args->flags[FLAG_THEME], *script = args->flags[FLAG_SCRIPT];
    struct app *app = app_new(&setup);
    bool ok = args_apply(args, &app->x->query, error) &&
              (!theme || app_set_theme(app, theme, error)) &&
              (script ? app_run_script(app, script, error) : app_run(app, error));
    app_free(app);
    return ok;
}

static bool open_profile(struct args *args, struct error *error)
{
    bool explores = wants_explorer(args);
    if (!explores && args->command == COMMAND_NONE && args_has_input_flags(args))
        args->command = COMMAND_SHELL;
    bool tfprof = !explores && (args->command == COMMAND_SHELL || args_has_input_flags(args));
    struct query query;
    query_init(&query, tfprof ? DIALECT_TFPROF : DIALECT_NATIVE);
    if (!args_apply(args, &query, error))
        return false;
    char *captured = NULL;
    if (args->command == COMMAND_CAPTURE) {
        if (!capture_command(&args->capture, &captured, error))
            return false;
        vec_push(&args->paths, captured);
    }
    bool ok = explores ? explore(args, error) : load_and_run(args, &query, error);
    free(captured);
    return ok;
}

static bool run(struct args *args, bool bare, struct error *error)
{
    if (bare) {
        help_brief(stderr);
        return error_usage(error, "name a profile to open");
    }
    if (args->flags[FLAG_HELP] && args->command != COMMAND_CAPTURE)
        help_brief(stdout);
    else if (args->flags[FLAG_HELP] || args->command == COMMAND_HELP)
        help_full(stdout);
    else if (args->flags[FLAG_VERSION])
        puts(PACKAGE_STRING);
    else if (args->flags[FLAG_COMPLETION]
                 ? !help_completion(args->flags[FLAG_COMPLETION], stdout, error)
                 : !open_profile(args, error))
        return false;
    return (!fflush(stdout) && !ferror(stdout)) || error_system(error, "standard output");
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    handle_signals();
    struct args args;
    struct error error;
    bool ok = args_parse(&args, argv, &error) && run(&args, argc < 2, &error);
    if (!ok)
        print_failure(&error);
    args_free(&args);
    return ok ? STATUS_OK : (int)error.status;
}
