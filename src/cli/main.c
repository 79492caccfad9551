/* The program's start and its exit status. */
#include "config.h"

#include <locale.h>

#include "cli/command.h"

static bool run(struct args *args, bool bare, struct error *error)
{
    if (bare) {
        help_brief(stderr);
        return error_usage(error, "name a profile to open");
    }
    const struct command *command = args->command;
    if (!command->wraps_program)
        command_handle_signals();
    if (args->help)
        help_command_line(command, stdout);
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
    struct args args;
    struct error error;
    bool ok = args_parse(&args, argv, &error) && run(&args, argc < 2, &error);
    if (!ok)
        print_failure(&error);
    args_free(&args);
    return ok ? STATUS_OK : (int)error.status;
}
