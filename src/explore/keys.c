/* Where a key goes: to the prompt, to the pane that has the focus, or to its binding. */
#include "base/text.h"
#include "explore/actions.h"
#include "explore/export.h"
#include "explore/search.h"

static void accept(struct explorer *x)
{
    enum prompt_kind kind = x->prompt;
    struct editor *editor = &x->editors[kind];
    x->prompt = PROMPT_NONE;
    editor_remember(editor);
    if (kind == PROMPT_COMMAND)
        action_run(x, editor_text(editor));
    else if (kind == PROMPT_FACTOR)
        what_if_answer(x, editor_text(editor));
    else if (kind == PROMPT_FILE)
        export_to(x, x->export.format, editor_text(editor));
    else
        search_accept(x);
}

static size_t complete_file(const char *line, text_vec *candidates)
{
    editor_complete_file(line, candidates);
    return 0;
}

static void answer_overwrite(struct explorer *x, const struct key *key)
{
    x->prompt = PROMPT_NONE;
    if (key_is(key, "y") || key_is(key, "Y"))
        export_start(x, &x->export, x->export_whole);
    else
        explorer_say(x, "nothing was written");
}

/* False if the prompt has no use for the key. */
static bool prompt_key(struct explorer *x, const struct key *key)
{
    struct editor *editor = &x->editors[x->prompt];
    if (x->prompt == PROMPT_OVERWRITE) {
        answer_overwrite(x, key);
    } else if (key_is(key, "Enter")) {
        accept(x);
    } else if (key_is(key, "Escape") || key_is(key, "C-c") || key_is(key, "C-g") ||
               (key_is(key, "Backspace") && !editor->text.n && x->prompt != PROMPT_FILE)) {
        if (x->prompt == PROMPT_SEARCH)
            search_cancel(x);
        x->prompt = PROMPT_NONE;
    } else if (key_is(key, "F3") && x->prompt == PROMPT_SEARCH) {
        search_accept(x);
        act_search_again(x, 1);
    } else if (key_is(key, "Tab") && (x->prompt == PROMPT_FILE || x->prompt == PROMPT_COMMAND)) {
        editor_complete(editor, x->prompt == PROMPT_FILE ? complete_file : action_complete,
                        &x->completions);
    } else {
        enum edit edit = editor_key(editor, key);
        if (edit == EDIT_CHANGED && x->prompt == PROMPT_SEARCH)
            search_change(x, editor_text(editor));
        return edit != EDIT_IGNORED;
    }
    return true;
}

static bool pane_has_keys(const struct explorer *x)
{
    return x->profile && !x->menu.title && !x->pager_title;
}

bool explorer_is_typing(const struct explorer *x)
{
    return x->prompt || (pane_has_keys(x) && x->panes[x->focus].typing);
}

static void run_binding(struct explorer *x, const struct key *key)
{
    char *in_tab = xasprintf("%s:%s", x->panes[x->tab].command, key->name);
    const struct binding *binding = x->pager_title ? NULL : explorer_binding(x, in_tab);
    free(in_tab);
    binding = binding ? binding : explorer_binding(x, key->name);
    const char *help = explorer_key_for(x, "help");
    if (binding && *binding->command)
        action_run(x, binding->command);
    else
        explorer_say(x, "%s does nothing; %s lists the keys", key->name, help ? help : ":help");
}

void explorer_key(struct explorer *x, const struct key *key)
{
    struct pane *pane = explorer_pane(x, x->focus);
    x->notice.n = x->completions.n = 0;
    if (x->prompt ? prompt_key(x, key)
                  : pane_has_keys(x) && pane->type->key && pane->type->key(x, pane, key))
        return;
    if (key->type == KEY_PASTED)
        return; /* pasted text is never run as keys */
    /* A terminal sends Escape and a quick second key as that key with Alt. */
    if (text_starts(key->name, "M-") && key->name[2] && !explorer_binding(x, key->name)) {
        struct key escape = {.name = "Escape"}, plain = {.type = KEY_TYPED};
        snprintf(plain.name, sizeof plain.name, "%s", key->name + 2);
        plain.text[0] = plain.name[1] ? '\0' : plain.name[0];
        explorer_key(x, &escape);
        explorer_key(x, &plain);
    } else if (!x->prompt || key_is(key, "C-z") || key_is(key, "F10")) {
        run_binding(x, key);
    }
}
