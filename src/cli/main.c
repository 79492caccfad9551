/* The program's start, its signals and its exit status. */
#include "config.h"

#include <locale.h>
#include <signal.h>

#include "base/outfile.h"
#include "cli/command.h"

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

static bool run(struct args *args, bool bare, struct error *error)
{
    if (bare) {
        help_brief(stderr);
        return error_usage(error, "name a profile to open");
    }
    const struct command *command = args->command;
    if (args->help)
        (command->flags ? help_full : help_brief)(stdout);
    else if (args->version)
        puts(PACKAGE_STRING);
    else if (args->completion ? !completion_write(args->completion, stdout, error)
                              : !(command->run ? command->run : command_open)(args, error))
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
