/* tfprof's prompt. A bad line is reported and has no effect. */
#include "cli/command.h"

#include <unistd.h>

#include "base/input.h"
#include "base/text.h"
#include "tui/app.h"

static const char *const words[] = {"scope", "graph", "code", "op",  "advise",
                                    "info",  "set",   "help", "quit"};

static bool run_line(struct engine *engine, struct query *settings, const char *word, char *rest,
                     struct error *error)
{
    const struct command *command = command_find(word);
    if (!strcmp(word, "set"))
        return language_options(rest, settings, error);
    if (command == &help_command) {
        help_shell(stdout);
        return true;
    }
    if (!command || !command->in_shell)
        return error_usage(error,
                           "unknown command '%s'; the commands are scope, graph, code, op, "
                           "advise, info, set, help and quit",
                           word);
    struct query query = *settings;
    query.view = command->view;
    return language_options(rest, &query, error) && command->print(engine, &query, error);
}

/* Returns false if the line asks to quit. */
static bool shell_line(struct engine *engine, struct query *settings, char *line)
{
    const char *word = language_word(&line);
    struct error error;
    if (!word) {
        struct buf list = {0};
        language_settings(settings, &list);
        fputs(buf_text(&list), stdout);
        buf_free(&list);
    } else if (!strcmp(word, "quit") || !strcmp(word, "exit")) {
        return false;
    } else if (*word != '#' && !run_line(engine, settings, word, line, &error)) {
        print_failure(&error);
    }
    fflush(stdout);
    return true;
}

static size_t complete(const char *line, text_vec *candidates)
{
    if (strchr(line, ' '))
        return language_complete(line, candidates);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts(words[i], line))
            vec_push(candidates, xstrdup(words[i]));
    return 0;
}

static void converse(struct engine *engine, struct query *settings)
{
    struct readline *reader = readline_new(complete);
    fputs("help lists the commands, Tab completes, and Ctrl-D leaves.\n", stderr);
    for (bool more = true; more;) {
        char *line = readline_read(reader, "opscope> ");
        more = line && shell_line(engine, settings, line);
        free(line);
    }
    readline_free(reader);
}

static bool shell_run(struct engine *engine, const struct query *initial, struct error *error)
{
    struct query settings = *initial;
    if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO)) {
        converse(engine, &settings);
        return true;
    }
    struct input in;
    if (!input_open(&in, "-", NULL, error))
        return false;
    char *line;
    while ((line = input_line(&in)) && shell_line(engine, &settings, line))
        free(line);
    free(line);
    bool ok = !input_fault(&in) || error_set(error, "%s: %s", in.path, input_fault(&in));
    input_close(&in);
    return ok;
}

const struct command shell_command = {"shell", "PATH...", "Read tfprof's commands",
                                      .print = shell_run, .options = "*"};
