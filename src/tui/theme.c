#include "tui/theme.h"

#include <unistd.h>

#include "base/embedded.h"
#include "base/input.h"
#include "base/text.h"
#include "query/options.h"

enum { LARGEST_CONFIG = 1 << 20 };

static const char *const role_names[ROLE_COUNT] = {
    "text",       "faint",  "title",   "header", "header-title", "header-tab",
    "heading",    "sorted", "border",  "focus",  "cursor",       "cursor-away",
    "match",      "key",    "changed", "error",  "warning",      "cool",
    "warm",       "hot",    "grew",    "shrank", "compute",      "communication",
    "input",      "idle",   "op",      "call",   "kernel",       "copy",
    "annotation", "step",   "frame",   "span",   "memory",       "wait",
};

static const char *const colour_names[] = {"default", "black",   "red",  "green", "yellow",
                                           "blue",    "magenta", "cyan", "white"};
static const char *const attribute_names[] = {"bold", "dim", "reverse", "underline"};

static int index_of(const char *word, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strcasecmp(word, names[i]))
            return (int)i;
    return -1;
}

/* NAME, NUMBER, or NUMBER/NAME. */
static bool parse_colour(char *word, struct colour *colour)
{
    char *slash = strchr(word, '/');
    int basic = index_of(slash ? slash + 1 : word, colour_names, COUNT_OF(colour_names));
    *colour = (struct colour){(short)(MAX(basic, 0) - 1), (short)(MAX(basic, 0) - 1)};
    if (!slash && basic >= 0)
        return true;
    char *end;
    long number = strtol(word, &end, 10);
    if (end == word || end != (slash ? slash : word + strlen(word)) || number < 0 || number > 255)
        return false;
    colour->rich = (short)number;
    if (!slash && number < 16)
        colour->basic = (short)(number % 8);
    return !slash || basic >= 0;
}

static bool parse_line(struct theme *theme, char *line, struct error *error)
{
    line[strcspn(line, "#")] = '\0';
    char *word = language_word(&line);
    if (!word)
        return true;
    int role = index_of(word, role_names, ROLE_COUNT);
    if (role < 0)
        return error_set(error, "unknown role '%s'", word);
    struct look look = {0};
    for (int i = 0; i < 2; i++) {
        if (!(word = language_word(&line)))
            return error_set(error, "a role takes a foreground and a background");
        if (!parse_colour(word, i ? &look.background : &look.foreground))
            return error_set(error, "'%s' is no colour; use default, a name, 0 to 255, or 208/red",
                             word);
    }
    while ((word = language_word(&line))) {
        int attribute = index_of(word, attribute_names, COUNT_OF(attribute_names));
        if (attribute < 0)
            return error_set(error, "'%s' is not bold, dim, reverse or underline", word);
        look.attributes |= BIT(attribute);
    }
    theme->looks[role] = look;
    return true;
}

void theme_parse(struct theme *theme, const char *path, const char *text, text_vec *problems)
{
    char *copy = xstrdup(text), *rest = copy;
    struct error error;
    int number = 1;
    for (char *line; (line = text_cut_line(&rest)); number++)
        if (!parse_line(theme, line, &error))
            vec_push(problems, xasprintf("%s:%d: %s", path, number, error.text));
    free(copy);
}

static const struct embedded *find_built_in(const char *name)
{
    const struct embedded *file = theme_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    return file->name ? file : NULL;
}

void theme_built_in(struct theme *theme, const char *name)
{
    text_vec problems = {0};
    for (int role = 0; role < ROLE_COUNT; role++)
        theme->looks[role] = (struct look){{-1, -1}, {-1, -1}, 0};
    theme_parse(theme, name, find_built_in(name)->data, &problems);
    text_vec_free(&problems);
}

static bool refuse_theme(const char *name, struct error *error)
{
    struct buf names = {0};
    for (const struct embedded *file = theme_files; file->name; file++)
        buf_join(&names, ", ", file->name);
    error_usage(error, "no theme '%s'; there are %s", name, buf_text(&names));
    buf_free(&names);
    return false;
}

bool theme_load(struct theme *theme, const char *name, text_vec *problems, struct error *error)
{
    char *relative = xasprintf("themes/%s", name), *own = config_path(relative), *text = NULL;
    const char *path = !strchr(name, '/') && !access(own, F_OK) ? own : name;
    bool ok = true;
    if (path == name && find_built_in(name)) {
        theme_built_in(theme, name);
    } else if (!*name || (!strchr(name, '/') && access(path, F_OK))) {
        ok = refuse_theme(name, error);
    } else if ((ok = (text = config_read(path, error)))) {
        theme_built_in(theme, "dark"); /* for the roles that it leaves out */
        theme_parse(theme, path, text, problems);
    }
    free(text);
    free(own);
    free(relative);
    return ok;
}

char *config_path(const char *name)
{
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (folder && *folder == '/')
        return xasprintf("%s/opscope/%s", folder, name);
    return xasprintf("%s/.config/opscope/%s", home ? home : "", name);
}

char *config_read(const char *path, struct error *error)
{
    struct input in;
    if (!input_open(&in, path, NULL, error))
        return NULL;
    size_t size = input_fill(&in, LARGEST_CONFIG + 1);
    const char *problem = size > LARGEST_CONFIG    ? "is over the limit of 1 MiB"
                          : memchr(in.at, 0, size) ? "is not text"
                                                   : input_fault(&in);
    char *text = problem ? NULL : xstrndup((const char *)in.at, size);
    if (problem)
        error_set(error, "%s: %s", path, problem);
    input_close(&in);
    return text;
}
