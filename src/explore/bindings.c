#include "explore/bindings.h"

#include "base/text.h"
#include "explore/actions.h"
#include "explore/dialogs.h"
#include "explore/sidebar.h"
#include "query/language.h"

/* In the configuration file's own syntax. */
static const char defaults[] =
    "bind 1 scope\n bind 2 code\n bind 3 graph\n bind 4 op\n bind 5 steps\n bind 6 timeline\n"
    "bind v next-view\n bind F flame\n"
    "bind o options\n bind a advise\n bind i details\n"
    "bind Tab next-pane\n bind S-Tab previous-pane\n bind Escape escape\n"
    "bind j down\n bind Down down\n bind k up\n bind Up up\n"
    "bind PageDown page-down\n bind PageUp page-up\n bind C-d half-down\n bind C-u half-up\n"
    "bind g first\n bind Home first\n bind G last\n bind End last\n"
    "bind l right\n bind Right right\n bind h left\n bind Left left\n"
    "bind Space toggle\n bind E unfold-all\n bind C fold-all\n bind H hot-path\n"
    "bind Enter enter\n bind Backspace back\n bind C-h back\n"
    "bind / search\n bind n next-match\n bind N previous-match\n bind f filter\n"
    "bind s sort\n bind S reverse\n bind m metric\n"
    "bind I flip\n bind L library\n bind u op-detail\n"
    "bind [ previous-step\n bind ] next-step\n bind = mean-step\n bind r next-rank\n"
    "bind c compare\n bind x swap\n"
    "bind + closer\n bind - farther\n bind < pan-left\n bind , pan-left\n"
    "bind > pan-right\n bind . pan-right\n bind J jump\n"
    "bind e export\n bind y copy\n bind O edit\n"
    "bind : prompt\n bind ? help\n bind F1 help\n"
    "bind q close\n bind Q quit\n bind C-c interrupt\n bind C-z suspend\n";

static const char *const named_keys[] = {"Space",    "Enter", "Tab",  "Escape", "Backspace",
                                         "Up",       "Down",  "Left", "Right",  "PageUp",
                                         "PageDown", "Home",  "End",  "Insert", "Delete"};

void bindings_set_defaults(struct explorer *x)
{
    action_run_config(x, "defaults", defaults);
}

void bindings_free(struct explorer *x)
{
    vec_each(binding, &x->bindings) {
        free(binding->key);
        free(binding->command);
    }
    vec_free(&x->bindings);
}

static struct binding *find_binding(const struct explorer *x, const char *key)
{
    vec_each(binding, &x->bindings)
        if (!strcmp(binding->key, key))
            return binding;
    return NULL;
}

const char *bindings_key_for(const struct explorer *x, const char *command)
{
    vec_each(binding, &x->bindings)
        if (!strcmp(binding->command, command))
            return binding->key;
    return NULL;
}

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

void act_bind(struct explorer *x, int unused, char *rest)
{
    (void)unused;
    const char *key = language_word(&rest), *command = rest + strspn(rest, " \t:");
    char *name = xstrndup(command, strcspn(command, " \t"));
    bool unbinds = !strcmp(name, "none");
    if (!key || !*name) {
        explorer_complain(x, "bind takes a key and a command, as in: bind C-n down");
    } else if (!is_key_name(key)) {
        explorer_complain(
            x, "unknown key '%s'; keys are named as in j, C-d, M-x, Space, Enter, PageUp, F5", key);
    } else if (!unbinds && !action_find(name)) {
        explorer_complain(x, "unknown command '%s'; :help lists them", name);
    } else {
        if (!find_binding(x, key))
            vec_push(&x->bindings, (struct binding){xstrdup(key), NULL});
        struct binding *binding = find_binding(x, key);
        free(binding->command);
        binding->command = xstrdup(unbinds ? "" : command);
    }
    free(name);
}

static void describe_action(const struct explorer *x, const struct action *action,
                            struct page *page)
{
    struct buf keys = {0};
    vec_each(binding, &x->bindings)
        if (!strcmp(binding->command, action->name) &&
            strcmp(binding->key, "C-h") != 0) /* Backspace */
            buf_join(&keys, " ", binding->key);
    bool bound = keys.n;
    if (!bound)
        buf_printf(&keys, ":%s", action->name);
    page_add(page, ENTRY_KEYS, buf_text(&keys), "%s%s%s", action->help, bound ? "  :" : "",
             bound ? action->name : "");
    buf_free(&keys);
}

void act_help(struct explorer *x, int unused, char *none)
{
    (void)unused, (void)none;
    if (x->pager_title && !strcmp(x->pager_title, "Help")) {
        x->pager_title = NULL;
        return;
    }
    struct page *page = explorer_open_pager(x, "Help");
    const char *heading = "Your own keys";
    vec_each(binding, &x->bindings) {
        if (!*binding->command || action_find(binding->command))
            continue;
        if (heading)
            page_add(page, ENTRY_HEADING, "", "%s", heading);
        page_add(page, ENTRY_KEYS, binding->key, ":%s", binding->command);
        heading = NULL;
    }
    for (const struct action *action = actions; action->name; action++) {
        if (action->run)
            describe_action(x, action, page);
        else
            page_add(page, ENTRY_HEADING, "", "%s", action->name);
    }
}

static bool sidebar_has_keys(const struct explorer *x)
{
    return x->focus == PANE_OPTIONS && x->profile && !x->menu.title && !x->pager_title;
}

bool explorer_is_typing(const struct explorer *x)
{
    return x->prompt || (sidebar_has_keys(x) && x->sidebar.editing);
}

static void run_binding(struct explorer *x, const struct key *key)
{
    const struct binding *binding = find_binding(x, key->name);
    const char *help = bindings_key_for(x, "help");
    if (binding && *binding->command)
        action_run(x, binding->command);
    else
        explorer_say(x, "%s does nothing; %s lists the keys", key->name, help ? help : ":help");
}

void explorer_key(struct explorer *x, const struct key *key)
{
    x->notice.n = x->completions.n = 0;
    if (x->prompt ? prompt_key(x, key) : sidebar_has_keys(x) && sidebar_key(x, key))
        return;
    if (key->type == KEY_PASTED)
        return; /* pasted text is never run as keys */
    /* A terminal sends Escape and a quick second key as that key with Alt. */
    if (text_starts(key->name, "M-") && key->name[2] && !find_binding(x, key->name)) {
        struct key escape = {.name = "Escape"}, plain = {.type = KEY_TYPED};
        snprintf(plain.name, sizeof plain.name, "%s", key->name + 2);
        plain.text[0] = plain.name[1] ? '\0' : plain.name[0];
        explorer_key(x, &escape);
        explorer_key(x, &plain);
    } else if (!x->prompt || key_is(key, "C-z")) {
        run_binding(x, key);
    }
}
