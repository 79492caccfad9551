/* The configuration file, and the keys that it binds. */
#include "base/text.h"
#include "explore/actions.h"
#include "query/options.h"

void action_run_config(struct explorer *x, const char *path, const char *text)
{
    char *copy = xstrdup(text), *rest = copy;
    int number = 1;
    for (char *line; (line = text_cut_line(&rest)); number++) {
        line += strspn(line, " \t");
        line += *line == ':';
        x->notice_is_error = false;
        if (*line != '#')
            action_run(x, line);
        if (x->notice_is_error)
            explorer_warn(x, "%s:%d: %s", path, number, buf_text(&x->notice));
    }
    x->notice.n = 0;
    x->notice_is_error = false;
    free(copy);
}

static const char *const named_keys[] = {"Space",    "Enter", "Tab",  "Escape", "Backspace",
                                         "Up",       "Down",  "Left", "Right",  "PageUp",
                                         "PageDown", "Home",  "End",  "Insert", "Delete"};

static bool is_key_name(const char *name)
{
    while (name[0] && strchr("CMS", name[0]) && name[1] == '-' && name[2])
        name += 2;
    int64_t number;
    const char *after = name, *end = name + strlen(name);
    bool known = (text_decode(&after, end) != TEXT_INVALID && after == end) ||
                 (*name == 'F' && text_to_int(name + 1, &number));
    for (size_t i = 0; i < COUNT_OF(named_keys); i++)
        known |= !strcmp(name, named_keys[i]);
    return known;
}

/* The key less its "TAB:", if it has one. */
static const char *bare_key(const struct explorer *x, const char *key)
{
    for (int tab = 0; tab < TAB_COUNT; tab++) {
        size_t length = strlen(x->panes[tab].command);
        if (!strncmp(key, x->panes[tab].command, length) && key[length] == ':')
            return key + length + 1;
    }
    return key;
}

/* A key that is bound for every tab loses what it meant in one. */
static void bind_key(struct explorer *x, const char *key, const char *command)
{
    if (!explorer_binding(x, key))
        vec_push(&x->bindings, (struct binding){xstrdup(key), NULL});
    vec_each(binding, &x->bindings) {
        if (!strcmp(binding->key, key) || !strcmp(binding_key(binding), key)) {
            free(binding->command);
            binding->command = xstrdup(command);
        }
    }
}

void act_bind(struct explorer *x, char *rest)
{
    const char *key = language_word(&rest), *command = rest + strspn(rest, " \t:");
    char *name = xstrndup(command, strcspn(command, " \t"));
    bool unbinds = !strcmp(name, "none");
    if (!key || !*name) {
        explorer_complain(x, "bind takes a key and a command, as in: bind C-n down");
    } else if (!is_key_name(bare_key(x, key))) {
        explorer_complain(
            x, "unknown key '%s'; keys are named as in j, C-d, M-x, Space, Enter, PageUp, F5", key);
    } else if (!unbinds && !action_exists(name)) {
        explorer_complain(x, "unknown command '%s'; :help lists them", name);
    } else {
        bind_key(x, key, unbinds ? "" : command);
    }
    free(name);
}
