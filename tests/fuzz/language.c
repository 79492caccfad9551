/* The targets for the command language and its options' own, which run on sample profiles. */
#include "fuzz.h"

#include "cli/command.h"
#include "load/load.h"
#include "query/engine.h"

static const struct {
    const char *path;
    enum dialect dialect;
} samples[] = {{"samples/tfprof", DIALECT_TFPROF}, {"samples/trace", DIALECT_NATIVE}};

static const struct profile *sample(size_t index)
{
    static struct profile *profiles[COUNT_OF(samples)];
    static struct query query;
    struct load_request request = {.paths = &samples[index].path, .path_count = 1};
    struct error error;
    if (!profiles[index] && !(profiles[index] = engine_load(request, &query, &error)))
        fuzz_require(false, error.text);
    return profiles[index];
}

static void check_settings(const struct query *query)
{
    struct buf text = {0};
    language_settings(query, &text);
    for (const struct option *option = options; option->name; option++) {
        struct query copy = *query;
        struct error error;
        text.n = 0;
        option_get(option, query, &text);
        if (!option_set(option, &copy, buf_text(&text), &error))
            fuzz_require(false, error.text);
    }
    buf_free(&text);
}

/* Not shell_line, which would read and write any file that the fuzzer names. */
static void run_line(struct engine *engine, struct query *settings, char *line)
{
    text_vec candidates = {0};
    fuzz_require(language_complete(line, &candidates) <= strlen(line),
                 "a completion starts within its line");
    text_vec_free(&candidates);
    const char *word = language_word(&line);
    struct error error = {0};
    if (!word)
        return;
    if (!language_options(line, settings, &error)) {
        fuzz_check_error(&error);
        return;
    }
    const struct command *command = engine ? command_find(word) : NULL;
    if (command && command->print == print_advice)
        fuzz_advise(engine, settings);
    if (command && command->print == print_view) {
        settings->view = command->view;
        fuzz_query(engine, settings);
    }
}

void fuzz_language(const struct fuzz_target *target, struct bytes input)
{
    (void)target;
    bool runs = fuzz_is_chosen(hash_bytes(input.data, input.size));
    for (size_t i = runs ? 0 : input.size % COUNT_OF(samples); i < COUNT_OF(samples); i++) {
        struct engine *engine = runs ? engine_new(sample(i)) : NULL;
        struct query settings;
        query_init(&settings, samples[i].dialect);
        char *text = xstrndup((const char *)input.data, input.size);
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            run_line(engine, &settings, line);
        free(text);
        if (!runs)
            break;
        check_settings(&settings);
        engine_free(engine);
    }
}

/* Gives the input to one option and, if that takes it, shows the columns that it bears on. */
static void run_option(const char *name, const char *select, struct bytes input)
{
    static struct query query;
    struct error error = {0};
    if (query.view != VIEW_OP)
        query_init(&query, DIALECT_NATIVE);
    query.view = VIEW_OP;
    char *text = xstrndup((const char *)input.data, input.size);
    if (!option_set(option_find(name), &query, text, &error)) {
        fuzz_check_error(&error);
    } else if (fuzz_is_chosen(hash_bytes(input.data, input.size))) {
        fuzz_require(option_set(option_find("select"), &query, select, &error), error.text);
        struct engine *engine = engine_new(sample(1));
        fuzz_query(engine, &query);
        engine_free(engine);
    }
    free(text);
}

void fuzz_what_if(const struct fuzz_target *target, struct bytes input)
{
    run_option(target->name, "critical_micros", input);
}

void fuzz_peaks(const struct fuzz_target *target, struct bytes input)
{
    run_option(target->name, "roofline", input);
}
