/* Help, made from the tables of commands, flags, options and columns. */
#include "cli/command.h"

#include "base/text.h"

enum { WIDTH = 80, TERM_WIDTH = 30 };

void help_brief(FILE *out)
{
    fputs("Examples:\n"
          "  opscope run -- python train.py      record a few steps, and find the slow line\n"
          "  opscope --demo                      explore the demo profile; ? lists the keys\n"
          "  opscope trace.json.gz               explore a PyTorch trace, XSpace or folder\n"
          "  opscope advise logs/                say what to fix first\n"
          "  opscope op logs/ --output=csv       print a view: scope, code, graph or op\n"
          "  opscope diff old/ new/              compare two runs\n"
          "  opscope capture localhost:9012      profile a running TensorFlow or JAX job\n"
          "\n"
          "Usage: opscope [COMMAND] [OPTIONS] PATH...\n"
          "Commands:",
          out);
    int column = (int)strlen("Commands:");
    for (const struct command *const *command = commands; *command; command++) {
        if (column + strlen((*command)->name) + 2 > 80)
            column = fprintf(out, "\n%9s", "") - 1;
        column += fprintf(out, " %s%s", (*command)->name, command[1] ? "," : "\n");
    }
    fputs("\n"
          "  --step=N|mean|all, --rank=N         which part of the recording\n"
          "  --select=micros,bytes,float_ops     the columns; --order_by=COLUMN sorts\n"
          "  --show_name_regexes=REGEX           filter, also by --min_micros=1ms\n"
          "  --base=PATH, --base_step=N|median   compare against another run or step\n"
          "  --fail_over=PERCENT                 exit 3 if the step got slower\n"
          "  --output=FORMAT[:outfile=FILE]      table, csv, json, markdown, timeline, ...\n"
          "  --graph_path=F --run_meta_path=F    tfprof's inputs, defaults and reports\n"
          "\n"
          "'opscope help' lists every option. Start with 'man opscope-guide'.\n",
          out);
}

static void put_wrapped(FILE *out, int column, const char *text)
{
    if (column >= TERM_WIDTH) {
        fputc('\n', out);
        column = 0;
    }
    while (*text) {
        size_t length = text_wrap(text, WIDTH - TERM_WIDTH);
        fprintf(out, "%*s%.*s\n", TERM_WIDTH - column, "", (int)length, text);
        text += length + (text[length] == ' ');
        column = 0;
    }
}

static void put_entry(FILE *out, const char *dashes, const char *name, const char *value_name,
                      const char *help)
{
    put_wrapped(out,
                fprintf(out, "  %s%s%s%s", dashes, name, value_name ? "=" : "",
                        value_name ? value_name : ""),
                help);
}

static bool is_listed(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && strchr(" ", at[length]))
            return true;
    return *names == '*';
}

static void put_options(FILE *out, const char *dashes, const char *names)
{
    for (const struct option *option = options; option->name; option++) {
        if (!is_listed(option->name, names))
            continue;
        struct buf help = {0};
        buf_puts(&help, option->help);
        for (size_t i = 0; option->type != OPTION_FLAG && option->words && option->words[i]; i++)
            buf_printf(&help, "%s%s%s", i ? ", " : " (", option->words[i],
                       option->words[i + 1] ? "" : ")");
        put_entry(out, dashes, option->name, NULL, buf_text(&help));
        buf_free(&help);
    }
    if (*names != '*')
        return;
    fputs("\nColumns, for select and order_by:\n", out);
    for (int column = 0; column < COLUMN_COUNT; column++)
        put_entry(out, "", columns[column].name, NULL, columns[column].help);
}

static void put_flags(FILE *out, const struct flag *flag)
{
    for (; flag->name; flag++)
        put_entry(out, "--", flag->name, flag->value_name, flag->help);
}

static void help_full(FILE *out)
{
    fputs("Usage: opscope [COMMAND] [OPTIONS] PATH...\n"
          "With no command, opens the explorer; off a terminal, prints a summary.\n\nCommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        put_entry(out, "", (*command)->name, NULL, (*command)->help);
    fputs("\nInput and start-up:\n", out);
    put_flags(out, common_flags);
    fputs("\nOptions:\n", out);
    put_options(out, "--", "*");
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->flags) {
            fprintf(out, "\nFor %s:\n", (*command)->name);
            put_flags(out, (*command)->flags);
        }
}

void help_command_line(const struct command *command, FILE *out)
{
    if (command == &no_command || !command->operands) {
        help_brief(out);
        return;
    }
    fprintf(out, "Usage: opscope %s [OPTIONS] %s\n%s.\n", command->name, command->operands,
            command->help);
    fputs("\nOptions:\n", out);
    if (command->flags)
        put_flags(out, command->flags);
    if (command->options)
        put_options(out, "--", command->options);
    fputs("\n'opscope help' lists every option, and 'man opscope' is the manual.\n", out);
}

void help_shell(FILE *out)
{
    fputs("Usage: COMMAND [-option value]...\nAn empty line lists the settings.\n\nCommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->in_shell)
            put_entry(out, "", (*command)->name, NULL, (*command)->help);
    put_entry(out, "", "set", NULL, "Keep these options for later commands");
    put_entry(out, "", "quit", NULL, "Leave the shell");
    fputs("\nOptions:\n", out);
    put_options(out, "-", "*");
}

static bool help(struct args *args, struct error *error)
{
    (void)args, (void)error;
    help_full(stdout);
    return true;
}

const struct command help_command = {"help", NULL, "List every command and option", .run = help};
