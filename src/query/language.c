/* tfprof's command language. */
#include "query/options.h"

#include "base/text.h"

#define SPACES " \t\r\n"
#define QUOTES "'\""

char *language_word(char **line)
{
    char *word = *line + strspn(*line, SPACES), *end = word + strcspn(word, SPACES);
    *line = end + (*end != '\0');
    *end = '\0';
    return *word ? word : NULL;
}

static char *unquote(char *value)
{
    value += strspn(value, QUOTES);
    for (char *end = value + strlen(value); end > value && strchr(QUOTES, end[-1]);)
        *--end = '\0';
    return value;
}

static bool set_option(char *word, char **line, struct query *query, struct error *error)
{
    char *value = strchr(word, '=');
    if (value)
        *value++ = '\0';
    const char *name = word + strspn(word, "-");
    const struct option *option = option_find(name);
    if (!option)
        return option_unknown(name, error);
    const char *next = *line + strspn(*line, SPACES);
    if (!value && option->type == OPTION_FLAG && (!*next || *next == '-'))
        return option_set(option, query, "true", error);
    if (!value && !(value = language_word(line)))
        return error_usage(error, "%s needs a value", option->name);
    return option_set(option, query, unquote(value), error);
}

bool language_options(char *line, struct query *query, struct error *error)
{
    struct query changed = *query;
    for (char *word; (word = language_word(&line));)
        if (!set_option(word, &line, &changed, error))
            return false;
    *query = changed;
    return true;
}

void language_settings(const struct query *query, struct buf *out)
{
    for (const struct option *option = options; option->name; option++) {
        if (!option->tfprof_initial && option_is_default(option, query))
            continue;
        buf_printf(out, "-%-27s", option->name);
        option_get(option, query, out);
        buf_putc(out, '\n');
    }
}

static size_t word_start(const char *line, size_t end)
{
    while (end && !strchr(SPACES, line[end - 1]))
        end--;
    return end;
}

size_t language_complete(const char *line, text_vec *candidates)
{
    size_t start = word_start(line, strlen(line)), before = start;
    while (before && strchr(SPACES, line[before - 1]))
        before--;
    char *previous = xstrndup(line + word_start(line, before), before - word_start(line, before));
    const struct option *option = option_find(previous + strspn(previous, "-"));
    free(previous);
    if (option && (option->type != OPTION_FLAG || line[start] != '-')) {
        const char *comma = strrchr(line + start, ',');
        start = comma ? (size_t)(comma + 1 - line) : start;
        for (size_t i = 0; option_word(option, i); i++)
            if (text_starts(option_word(option, i), line + start))
                vec_push(candidates, xstrdup(option_word(option, i)));
        return start;
    }
    for (option = options; option->name; option++)
        if (text_starts(option->name, line + start + strspn(line + start, "-")))
            vec_push(candidates, xasprintf("-%s", option->name));
    return start;
}
