#include "explore/actions.h"
#include "explore/dialogs.h"
#include "explore/export.h"
#include "explore/search.h"

void prompt_open(struct explorer *x, enum prompt_kind kind, const char *text)
{
    if (kind == PROMPT_SEARCH && x->tab == TAB_STEPS) {
        explorer_say(x, "the trees and the timeline can be searched");
        return;
    }
    menu_close(x);
    x->prompt = kind;
    editor_set(&x->editors[kind], text);
    if (kind == PROMPT_SEARCH) {
        x->focus = x->focus == PANE_DETAILS ? PANE_DETAILS : PANE_MAIN;
        search_begin(x);
        search_change(x, text);
    }
}

static void accept(struct explorer *x)
{
    enum prompt_kind kind = x->prompt;
    struct editor *editor = &x->editors[kind];
    x->prompt = PROMPT_NONE;
    editor_remember(editor);
    if (kind == PROMPT_COMMAND)
        action_run(x, editor_text(editor));
    else if (kind == PROMPT_FILE)
        export_to(x, x->export.format, editor_text(editor));
    else if (x->search.not_found)
        search_complain(x);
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

bool prompt_key(struct explorer *x, const struct key *key)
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
    } else if (key_is(key, "Tab") && x->prompt != PROMPT_SEARCH) {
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
