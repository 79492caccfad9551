/* The target for the configuration file and for themes. An input is one, and then the other. */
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

static void read_theme(struct bytes file)
{
    char *text = xstrndup((const char *)file.data, file.size);
    struct theme theme;
    text_vec problems = {0};
    theme_parse(&theme, "theme", text, &problems);
    check_messages(&problems);
    text_vec_free(&problems);
    free(text);
}

static void unbind_all(struct explorer *x)
{
    vec_each(binding, &x->bindings) {
        free(binding->key);
        free(binding->command);
    }
    x->bindings.n = 0;
}

/* Binding the default keys takes far longer than an input, so most inputs share one explorer. */
static void read_config(struct bytes file)
{
    static const struct explorer_host host = {
        .set_theme = set_theme, .set_mouse = set_mouse, .suspend = suspend};
    static struct explorer *shared;
    static struct query defaults;
    if (!shared) {
        shared = explorer_new(&(struct explorer_setup){0}, &host);
        defaults = shared->query;
    }
    bool is_own = fuzz_is_chosen(hash_bytes(file.data, file.size));
    struct explorer *x = is_own ? explorer_new(&(struct explorer_setup){0}, &host) : shared;
    char *text = xstrndup((const char *)file.data, file.size);
    action_run_config(x, "config", text);
    free(text);
    check_messages(&x->messages);
    if (is_own) {
        action_run(x, "help");
        action_run(x, "set");
        explorer_free(x);
    } else {
        unbind_all(x);
        text_vec_free(&x->messages);
        x->query = defaults;
    }
}

void fuzz_config(const struct fuzz_target *target, struct bytes input)
{
    (void)target;
    struct bytes part;
    if (fuzz_next_part(&input, &part))
        read_config(part);
    if (fuzz_next_part(&input, &part))
        read_theme(part);
}
