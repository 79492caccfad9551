/* The target for the configuration file and for themes. The input is read as both. */
#include "fuzz.h"

#include "base/text.h"
#include "explore/actions.h"
#include "tui/theme.h"

/* The real one would open any file that the fuzzer names. */
static bool set_theme(void *self, const char *name, struct error *error)
{
    (void)self;
    return !strcmp(name, "dark") || error_set(error, "no theme '%s'", name);
}

static void set_mouse(bool on)
{
    (void)on;
}

static void suspend(void)
{
}

static void check_messages(const text_vec *messages)
{
    vec_each(message, messages)
        fuzz_require(text_is_clean(*message, strlen(*message)), "a message is one clean line");
}

void fuzz_config(const struct fuzz_target *target, struct bytes input)
{
    (void)target;
    char *text = xstrndup((const char *)input.data, input.size);

    struct theme theme;
    text_vec problems = {0};
    theme_parse(&theme, "theme", text, &problems);
    check_messages(&problems);
    text_vec_free(&problems);

    struct explorer_host host = {
        .set_theme = set_theme, .set_mouse = set_mouse, .suspend = suspend};
    struct explorer *x = explorer_new(&(struct explorer_setup){0}, &host);
    action_run_config(x, "config", text);
    check_messages(&x->messages);
    action_run(x, "help");
    action_run(x, "set");
    explorer_free(x);
    free(text);
}
