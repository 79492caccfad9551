/* Reads the command line. */
#include "cli/command.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/text.h"

#define TEXT(field) FLAG_TEXT(struct args, field)
#define BOOLEAN(field) FLAG_BOOLEAN(struct args, field)

const struct flag common_flags[] = {
    {"profile_path", "FILE", "tfprof's ProfileProto", TEXT(request.flags[LOAD_PROFILE])},
    {"graph_path", "FILE", "A GraphDef, as text or binary", TEXT(request.flags[LOAD_GRAPH])},
    {"op_log_path", "FILE", "tfprof's OpLog", TEXT(request.flags[LOAD_OP_LOG])},
    {"checkpoint_path", "FILE", "The prefix of a checkpoint", TEXT(request.flags[LOAD_CHECKPOINT])},
    {"run_meta_path", "FILE", "RunMetadata files, a step each, joined by commas",
     TEXT(request.flags[LOAD_RUN_META])},
    {"demo", NULL, "Open the demo profile; --demo=tfprof opens one in tfprof's form", TEXT(demo)},
    {"format", "NAME", "Read the files as this format, whatever they look like",
     TEXT(request.format)},
    {"theme", "NAME", "The explorer's colours: a theme's name or file", TEXT(theme)},
    {"source_root", "DIR", "Where the explorer looks for source files", TEXT(source_root)},
    {"script", "FILE", "Drive the explorer from a script, without a terminal", TEXT(script)},
    {"completion", "SHELL", "Print completion for bash, zsh or fish", TEXT(completion)},
    {"help", NULL, "Show how to start", BOOLEAN(help)},
    {"version", NULL, "Show the version", BOOLEAN(version)},
    {0},
};

static bool store(const struct flag *flag, const char *value, void *values, struct error *error)
{
    void *field = (char *)values + flag->offset;
    if (flag->type == FLAG_IS_BOOLEAN) {
        bool *yes = field;
        *yes = !strcasecmp(value, "true") || !strcmp(value, "1");
        return *yes || !strcasecmp(value, "false") || !strcmp(value, "0") ||
               error_usage(error, "--%s takes true or false, not '%s'", flag->name, value);
    }
    if (flag->type == FLAG_IS_NUMBER) {
        int64_t *number = field;
        return (text_to_int(value, number) && *number >= flag->least && *number <= flag->most) ||
               error_usage(error, "--%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'",
                           flag->name, flag->least, flag->most, value);
    }
    *(const char **)field = value;
    return true;
}

static const struct flag *find_flag(const struct flag *flag, const char *name,
                                    bool (*matches)(const char *, const char *))
{
    for (; flag && flag->name; flag++)
        if (matches(name, flag->name))
            return flag;
    return NULL;
}

static bool refuse_flag(const char *name, struct error *error)
{
    const struct flag *near = find_flag(common_flags, name, text_resembles);
    for (const struct command *const *command = commands; *command; command++) {
        if (find_flag((*command)->flags, name, option_name_is))
            return error_usage(error, "--%s is for opscope %s", name, (*command)->name);
        near = near ? near : find_flag((*command)->flags, name, text_resembles);
    }
    for (const struct option *option = options; option->name; option++)
        near = text_resembles(name, option->name) ? NULL : near;
    return near ? error_usage(error, "unknown option '%s'; did you mean %s?", name, near->name)
                : option_unknown(name, error);
}

/* `value` is what followed "=", or NULL. A flag that needs one then takes the next of `rest`. */
static bool take_flag(struct args *args, const char *name, const char *value, char ***rest,
                      struct error *error)
{
    const struct flag *own = find_flag(args->command->flags, name, option_name_is);
    const struct flag *flag = own ? own : find_flag(common_flags, name, option_name_is);
    const struct option *option = flag ? NULL : option_find(name);
    if (!flag && !option)
        return refuse_flag(name, error);
    const char *next = **rest;
    bool truth_follows = next && (!strcmp(next, "true") || !strcmp(next, "false"));
    if (!value && (flag ? !flag->value_name : option->type == OPTION_FLAG && !truth_follows))
        value = "true";
    if (!value && !next)
        return error_usage(error, "--%s needs a value", name);
    value = value ? value : *(*rest)++;
    if (flag && !own)
        return store(flag, value, args, error);
    vec_push(&args->settings, (struct setting){option, own, value});
    return true;
}

static bool parse_flag(struct args *args, const char *word, char ***rest, struct error *error)
{
    word += word[1] == '-' ? 2 : 1;
    size_t length = strcspn(word, "=");
    char *name = !strcmp(word, "h") ? xstrdup("help") : xstrndup(word, length);
    bool ok = take_flag(args, name, word[length] ? word + length + 1 : NULL, rest, error);
    free(name);
    return ok;
}

/* A command that was given nothing to work on is the file or folder of its name, if there is one.
 */
static bool command_is_path(const struct args *args)
{
    vec_each(setting, &args->settings)
        if (setting->flag)
            return false;
    return args->command->operands && !args->operands.n && !args->demo &&
           !args_has_input_flags(args) && !access(args->command->name, F_OK);
}

/* A first word that is no file and nearly a command is a slip, not a missing file. */
static bool check_first_word(const char *word, struct error *error)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strlen(word) > 2 && text_resembles(word, (*command)->name) && access(word, F_OK))
            return error_usage(error, "no file or command '%s'; did you mean %s?", word,
                               (*command)->name);
    return true;
}

bool args_parse(struct args *args, char **argv, struct error *error)
{
    *args = (struct args){.command = &no_command, .capture = capture_defaults};
    bool only_operands = false;
    for (argv++; *argv;) {
        const char *word = *argv++;
        bool first = args->command == &no_command && !args->operands.n;
        if (!only_operands && !strcmp(word, "--")) {
            only_operands = true;
        } else if (!only_operands && word[0] == '-' && word[1]) {
            if (!parse_flag(args, word, &argv, error))
                return false;
        } else if (!only_operands && first && command_find(word)) {
            args->command = command_find(word);
        } else {
            vec_push(&args->operands, word);
            only_operands |= args->command->wraps_program;
        }
    }
    if (args->demo && strcmp(args->demo, "true") != 0 && strcmp(args->demo, "torch") != 0 &&
        strcmp(args->demo, "tfprof") != 0)
        return error_usage(error, "--demo takes torch or tfprof, not '%s'", args->demo);
    if (!args->help && command_is_path(args)) {
        vec_push(&args->operands, args->command->name);
        args->command = &no_command;
    }
    return args->help || args->command != &no_command || !args->operands.n ||
           check_first_word(args->operands.v[0], error);
}

void args_free(struct args *args)
{
    vec_free(&args->operands);
    vec_free(&args->settings);
}

bool args_read_flags(const struct args *args, void *values, struct error *error)
{
    vec_each(setting, &args->settings)
        if (setting->flag && !store(setting->flag, setting->value, values, error))
            return false;
    return true;
}

bool args_has_input_flags(const struct args *args)
{
    for (int flag = 0; flag < LOAD_FLAGS; flag++)
        if (args->request.flags[flag])
            return true;
    return false;
}

bool args_sets(const struct args *args, const char *option)
{
    vec_each(setting, &args->settings)
        if (setting->option && !strcmp(setting->option->name, option))
            return true;
    return false;
}

bool args_apply(const struct args *args, struct query *query, struct error *error)
{
    struct buf rules = {0}; /* of what_if, which add up */
    bool ok = true;
    vec_each(setting, &args->settings) {
        bool adds_up = setting->option && setting->option->type == OPTION_WHAT_IF;
        ok = ok && (!setting->option || option_set(setting->option, query, setting->value, error));
        if (ok && adds_up && *setting->value) {
            buf_join(&rules, ";", setting->value);
            ok = option_set(setting->option, query, buf_text(&rules), error);
        }
    }
    buf_free(&rules);
    if (!ok)
        return false;
    return query->fail_over < 0 || query_has_base(query) ||
           error_usage(error, "fail_over needs a comparison: opscope diff OLD NEW, or --base");
}

struct load_request args_request(const struct args *args)
{
    struct load_request request = args->request;
    request.paths = args->operands.v;
    request.path_count = args->operands.n;
    request.memory = !args->demo ? NULL : !strcmp(args->demo, "tfprof") ? demo_tfprof : demo_torch;
    return request;
}
