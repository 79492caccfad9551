/* Completion scripts for bash, zsh and fish. */
#include "cli/command.h"

#include "base/embedded.h"

struct entry {
    const char *name, *help;
    bool takes_value;
    struct buf words; /* what it takes, between spaces; empty for a file or anything */
    bool is_list;     /* it takes several, between commas */
};

typedef VEC(struct entry) entry_vec;

static void add_flags(entry_vec *entries, const struct flag *flag)
{
    for (; flag && flag->name; flag++) {
        bool listed = false; /* two commands may share a flag's name */
        vec_each(entry, entries)
            listed |= !strcmp(entry->name, flag->name);
        if (listed)
            continue;
        vec_push(entries, (struct entry){flag->name, flag->help, flag->value_name, {0}, false});
        struct buf *words = &vec_last(entries).words;
        for (size_t i = 0; !strcmp(flag->name, "format") && load_format_name(i); i++)
            buf_join(words, " ", load_format_name(i));
        for (size_t i = 0; !strcmp(flag->name, "theme") && theme_files[i].name; i++)
            buf_join(words, " ", theme_files[i].name);
        if (!strcmp(flag->name, "completion"))
            buf_puts(words, "bash zsh fish");
    }
}

static entry_vec list_entries(void)
{
    entry_vec entries = {0};
    add_flags(&entries, common_flags);
    for (const struct option *option = options; option->name; option++) {
        vec_push(&entries, (struct entry){option->name,
                                          option->help,
                                          option->type != OPTION_FLAG,
                                          {0},
                                          option->type == OPTION_SELECT});
        for (size_t i = 0; option->type != OPTION_FLAG && option_word(option, i); i++)
            buf_join(&vec_last(&entries).words, " ", option_word(option, i));
    }
    for (const struct command *const *command = commands; *command; command++)
        add_flags(&entries, (*command)->flags);
    return entries;
}

static void put_bash(entry_vec *entries, const char *command_names, FILE *out)
{
    fputs("_opscope() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
          "    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    [[ $word == = ]] && word=\n"
          "    case $flag in\n",
          out);
    vec_each(entry, entries)
        if (entry->words.n)
            fprintf(out, "    --%s) words='%s' ;;\n", entry->name, buf_text(&entry->words));
    fputs("    esac\n    [[ $word == -* ]] && words='", out);
    vec_each(entry, entries)
        fprintf(out, " --%s", entry->name);
    fprintf(out,
            "'\n"
            "    [[ $COMP_CWORD == 1 && $word != -* ]] && words='%s'\n"
            "    local head=${word%%\"${word##*,}\"}\n"
            "    mapfile -t COMPREPLY < <(compgen -P \"$head\" -W \"$words\" -- \"${word##*,}\")\n"
            "    if [[ $COMP_CWORD == 1 && $word != -* ]]; then\n"
            "        compopt -o filenames\n"
            "        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- \"$word\")\n"
            "    fi\n"
            "}\ncomplete -o default -F _opscope opscope\n",
            command_names);
}

/* Help goes between single quotes, and in zsh between brackets too. */
static void put_help(const char *help, FILE *out)
{
    for (; *help; help++)
        if (!strchr("'[]\\", *help))
            fputc(*help, out);
}

static void put_zsh(entry_vec *entries, const char *command_names, FILE *out)
{
    fputs("#compdef opscope\n_arguments \\\n", out);
    vec_each(entry, entries) {
        fprintf(out, "    '--%s%s[", entry->name, entry->takes_value ? "=" : "");
        put_help(entry->help, out);
        if (entry->is_list)
            fprintf(out, "]:value:_sequence compadd - %s' \\\n", buf_text(&entry->words));
        else if (entry->words.n)
            fprintf(out, "]:value:(%s)' \\\n", buf_text(&entry->words));
        else
            fprintf(out, "]%s' \\\n", entry->takes_value ? ":value:_files" : "");
    }
    fprintf(out,
            "    '1: :{_alternative \"commands:command:(%s)\" \"files:profile:_files\"}' \\\n"
            "    '*:profile:_files'\n",
            command_names);
}

static void put_fish(entry_vec *entries, const char *command_names, FILE *out)
{
    fprintf(out, "complete -c opscope -n __fish_use_subcommand -a '%s'\n", command_names);
    vec_each(entry, entries) {
        fprintf(out, "complete -c opscope -l %s -d '", entry->name);
        put_help(entry->help, out);
        if (entry->is_list)
            fprintf(out, "' -x -a '(__fish_append , %s)'\n", buf_text(&entry->words));
        else if (entry->words.n)
            fprintf(out, "' -x -a '%s'\n", buf_text(&entry->words));
        else
            fprintf(out, "'%s\n", entry->takes_value ? " -r" : "");
    }
}

bool completion_write(const char *shell, FILE *out, struct error *error)
{
    static const struct {
        const char *name;
        void (*put)(entry_vec *, const char *, FILE *);
    } shells[] = {{"bash", put_bash}, {"zsh", put_zsh}, {"fish", put_fish}};
    size_t i = 0;
    while (i < COUNT_OF(shells) && strcmp(shell, shells[i].name) != 0)
        i++;
    if (i == COUNT_OF(shells))
        return error_usage(error, "there is completion for bash, zsh and fish, not for '%s'",
                           shell);
    entry_vec entries = list_entries();
    struct buf names = {0};
    for (const struct command *const *command = commands; *command; command++)
        buf_join(&names, " ", (*command)->name);
    shells[i].put(&entries, buf_text(&names), out);
    vec_each(entry, &entries)
        buf_free(&entry->words);
    vec_free(&entries);
    buf_free(&names);
    return true;
}
