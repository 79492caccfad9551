/* The target for the command language. Its lines are run on each of the sample profiles. */
#include "fuzz.h"

#include "cli/command.h"
#include "load/load.h"
#include "query/engine.h"

static const struct {
    const char *path;
    enum dialect dialect;
} samples[] = {{"samples/tfprof", DIALECT_TFPROF}, {"samples/trace", DIALECT_NATIVE}};

static struct profile *profiles[COUNT_OF(samples)];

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
    const struct command *command = command_find(word);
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
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct load_request request = {.paths = &samples[i].path, .path_count = 1};
        struct error error;
        if (!profiles[i] && !(profiles[i] = load_profile(&request, &error)))
            fuzz_require(false, error.text);
        struct engine *engine = engine_new(profiles[i]);
        struct query settings;
        query_init(&settings, samples[i].dialect);
        char *text = xstrndup((const char *)input.data, input.size);
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            run_line(engine, &settings, line);
        check_settings(&settings);
        free(text);
        engine_free(engine);
    }
}
