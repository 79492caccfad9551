#include "cli/args.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/capture_command.h"
#include "demo/demo.h"

const struct command_info commands[] = {
    [VIEW_SCOPE] = {"scope", "Print costs by name scope, module and annotation"},
    [VIEW_CODE] = {"code", "Print costs by Python call stack"},
    [VIEW_GRAPH] = {"graph", "Print costs along the dataflow"},
    [VIEW_OP] = {"op", "Print costs by op type"},
    [COMMAND_ADVISE] = {"advise", "Say what to fix first"},
    [COMMAND_INFO] = {"info", "Print the format, steps and devices"},
    [COMMAND_DIFF] = {"diff", "Compare two runs"},
    [COMMAND_SHELL] = {"shell", "Read tfprof's commands"},
    [COMMAND_CAPTURE] = {"capture", "Take a profile from a running TensorFlow or JAX job"},
    [COMMAND_HELP] = {"help", "List every command and option"},
};

const struct flag_info flags[] = {
    [LOAD_PROFILE] = {"profile_path", "FILE", "tfprof's ProfileProto"},
    [LOAD_GRAPH] = {"graph_path", "FILE", "A GraphDef, as text or binary"},
    [LOAD_OP_LOG] = {"op_log_path", "FILE", "tfprof's OpLog"},
    [LOAD_CHECKPOINT] = {"checkpoint_path", "FILE", "The prefix of a checkpoint"},
    [LOAD_RUN_META] = {"run_meta_path", "FILE", "RunMetadata files, a step each, joined by commas"},
    [FLAG_DEMO] = {"demo", NULL, "Open the built-in demo profile"},
    [FLAG_FORMAT] = {"format", "NAME", "Read the files as this format, whatever they look like"},
    [FLAG_THEME] = {"theme", "NAME", "The explorer's colours: a theme's name or file"},
    [FLAG_SOURCE_ROOT] = {"source_root", "DIR", "Where the explorer looks for source files"},
    [FLAG_SCRIPT] = {"script", "FILE", "Drive the explorer from a script, without a terminal"},
    [FLAG_COMPLETION] = {"completion", "SHELL", "Print completion for bash, zsh or fish"},
    [FLAG_HELP] = {"help", NULL, "Show how to start"},
    [FLAG_VERSION] = {"version", NULL, "Show the version"},
};

int args_command(const char *name)
{
    int command = 0;
    while (command < COMMAND_NONE && strcmp(commands[command].name, name) != 0)
        command++;
    return command;
}

/* One flag as typed. Its value is what follows "=", or else the next argument. */
struct typed {
    const char *name, *value;
    char ***rest;
};

static bool take_value(struct typed *typed, struct error *error)
{
    if (!typed->value && **typed->rest)
        typed->value = *(*typed->rest)++;
    return typed->value || error_usage(error, "--%s needs a value", typed->name);
}

static bool take_option(struct args *args, const struct option *option, struct typed *typed,
                        struct error *error)
{
    const char *next = **typed->rest;
    if (option->type == OPTION_FLAG && !typed->value &&
        (!next || (strcmp(next, "true") != 0 && strcmp(next, "false") != 0)))
        typed->value = "true";
    if (!take_value(typed, error))
        return false;
    vec_push(&args->settings, (struct setting){option, typed->value});
    return true;
}

static bool refuse_flag(const char *name, struct error *error)
{
    const char *near = NULL;
    for (int flag = FLAG_COUNT; flag--;)
        near = text_resembles(name, flags[flag].name) ? flags[flag].name : near;
    for (const struct capture_flag *flag = capture_flags; flag->name; flag++) {
        if (option_name_is(name, flag->name))
            return error_usage(error, "--%s is for opscope capture", name);
        near = !near && text_resembles(name, flag->name) ? flag->name : near;
    }
    for (const struct option *option = options; option->name; option++)
        near = text_resembles(name, option->name) ? NULL : near;
    return near ? error_usage(error, "unknown option '%s'; did you mean %s?", name, near)
                : option_unknown(name, error);
}

static bool take_flag(struct args *args, struct typed *typed, bool capturing, struct error *error)
{
    const struct option *option = option_find(typed->name);
    if (option)
        return take_option(args, option, typed, error);
    for (int flag = 0; flag < FLAG_COUNT; flag++) {
        if (!option_name_is(typed->name, flags[flag].name))
            continue;
        if (flags[flag].value_name && !take_value(typed, error))
            return false;
        args->flags[flag] = typed->value ? typed->value : "";
        return true;
    }
    for (const struct capture_flag *flag = capture_flags; capturing && flag->name; flag++)
        if (option_name_is(typed->name, flag->name))
            return (!flag->value_name || take_value(typed, error)) &&
                   capture_flag_set(flag, &args->capture, typed->value, error);
    return refuse_flag(typed->name, error);
}

static bool parse_flag(struct args *args, const char *word, char ***rest, struct error *error)
{
    word += word[1] == '-' ? 2 : 1;
    size_t length = strcspn(word, "=");
    char *name = !strcmp(word, "h") ? xstrdup("help") : xstrndup(word, length);
    struct typed typed = {name, word[length] ? word + length + 1 : NULL, rest};
    bool ok = take_flag(args, &typed, args->command == COMMAND_CAPTURE, error);
    free(name);
    return ok;
}

/* A first word that is no file and nearly a command is a slip, not a missing file. */
static bool check_first_word(const struct args *args, struct error *error)
{
    const char *word = args->command == COMMAND_NONE && args->paths.n ? args->paths.v[0] : NULL;
    for (int command = 0; word && command < COMMAND_NONE; command++)
        if (strlen(word) > 2 && text_resembles(word, commands[command].name) && access(word, F_OK))
            return error_usage(error, "no file or command '%s'; did you mean %s?", word,
                               commands[command].name);
    return true;
}

static bool take_operands(struct args *args, struct error *error)
{
    if (args->flags[FLAG_HELP])
        return true;
    if (args->command == COMMAND_DIFF) {
        if (args->paths.n != 2)
            return error_usage(error, "diff takes two files or folders: OLD NEW");
        vec_push(&args->settings, (struct setting){option_find("base"), args->paths.v[0]});
        args->paths.v[0] = args->paths.v[--args->paths.n];
    } else if (args->command == COMMAND_CAPTURE && args->paths.n) {
        if (args->paths.n > 1)
            return error_usage(error, "join the hosts with commas: HOST:PORT,HOST:PORT");
        args->capture.hosts = vec_pop(&args->paths);
    }
    return check_first_word(args, error);
}

bool args_parse(struct args *args, char **argv, struct error *error)
{
    *args = (struct args){.command = COMMAND_NONE};
    capture_request_init(&args->capture);
    bool only_paths = false;
    for (argv++; *argv;) {
        const char *word = *argv++;
        if (!only_paths && !strcmp(word, "--"))
            only_paths = true;
        else if (!only_paths && word[0] == '-' && word[1]) {
            if (!parse_flag(args, word, &argv, error))
                return false;
        } else if (only_paths || args->command != COMMAND_NONE || args->paths.n ||
                   (args->command = args_command(word)) == COMMAND_NONE)
            vec_push(&args->paths, word);
    }
    return take_operands(args, error);
}

void args_free(struct args *args)
{
    vec_free(&args->paths);
    vec_free(&args->settings);
}

bool args_has_input_flags(const struct args *args)
{
    for (int flag = 0; flag < LOAD_FLAGS; flag++)
        if (args->flags[flag])
            return true;
    return false;
}

bool args_sets(const struct args *args, const char *option)
{
    vec_each(setting, &args->settings)
        if (!strcmp(setting->option->name, option))
            return true;
    return false;
}

bool args_apply(const struct args *args, struct query *query, struct error *error)
{
    vec_each(setting, &args->settings)
        if (!option_set(setting->option, query, setting->value, error))
            return false;
    return query->fail_over < 0 || query_compares(query) ||
           error_usage(error, "fail_over needs a comparison: opscope diff OLD NEW, or --base");
}

struct load_request args_request(const struct args *args)
{
    struct load_request request = {.paths = args->paths.v,
                                   .path_count = args->paths.n,
                                   .memory = args->flags[FLAG_DEMO] ? demo_files : NULL,
                                   .format = args->flags[FLAG_FORMAT]};
    memcpy(request.flags, args->flags, sizeof request.flags);
    return request;
}
