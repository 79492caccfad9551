#include "explore/actions.h"

#include "base/text.h"
#include "explore/dialogs.h"
#include "explore/sidebar.h"
#include "query/language.h"

static void act_tab(struct explorer *x, int tab, char *none)
{
    (void)none;
    explorer_show_tab(x, tab);
    x->focus = x->focus == PANE_OPTIONS ? PANE_OPTIONS : PANE_MAIN;
}

static void act_flame(struct explorer *x, int unused, char *none)
{
    (void)unused, (void)none;
    x->flame = !x->flame || x->tab >= VIEW_COUNT;
    if (x->tab >= VIEW_COUNT)
        explorer_show_tab(x, x->query.view);
}

static void act_pane(struct explorer *x, int pane, char *none)
{
    (void)none;
    x->open[pane] = (int)x->focus != pane;
    x->focus = x->open[pane] ? pane : PANE_MAIN;
    if (pane == PANE_OPTIONS)
        sidebar_go(x, 0, false);
}

static void act_next_pane(struct explorer *x, int direction, char *none)
{
    (void)none;
    do
        x->focus = (x->focus + PANE_COUNT + direction) % PANE_COUNT;
    while (!x->open[x->focus]);
    if (x->focus == PANE_OPTIONS)
        sidebar_go(x, x->sidebar.cursor, false);
}

static void act_escape(struct explorer *x, int unused, char *none)
{
    (void)unused, (void)none;
    if (x->menu.title)
        menu_close(x);
    else if (x->pager_title)
        x->pager_title = NULL;
    else if (explorer_awaits(x, JOB_CAPTURE))
        x->capturing.stop = x->capturing.stop ? CAPTURE_ABANDON : CAPTURE_END_EARLY;
    else if (x->focus != PANE_MAIN)
        x->focus = PANE_MAIN;
    else if (x->search.text)
        x->search.text[0] = '\0';
}

static void act_close(struct explorer *x, int unused, char *none)
{
    int pane = x->focus; /* or else the first that is open, since details may cover the advisor */
    for (int other = PANE_COUNT - 1; x->focus == PANE_MAIN && other != PANE_MAIN; other--)
        pane = x->open[other] ? other : pane;
    if (x->menu.title || x->pager_title) {
        act_escape(x, unused, none);
    } else if (pane != PANE_MAIN) {
        x->open[pane] = false;
        x->focus = PANE_MAIN;
    } else if (x->flame && x->tab < VIEW_COUNT) {
        x->flame = false;
    } else {
        x->state = LEAVING;
    }
}

static void act_quit(struct explorer *x, int at_once, char *none)
{
    (void)none;
    if (at_once && explorer_awaits(x, JOB_CAPTURE) && !x->capturing.stop)
        x->capturing.stop = CAPTURE_END_EARLY;
    else
        x->state = at_once ? LEFT : LEAVING;
}

static void act_suspend(struct explorer *x, int unused, char *none)
{
    (void)unused, (void)none;
    x->host.suspend();
}

static void act_prompt(struct explorer *x, int kind, char *text)
{
    prompt_open(x, kind, text);
}

static void act_theme(struct explorer *x, int unused, char *name)
{
    (void)unused;
    struct error error;
    if (!x->host.set_theme(x->host.self, name, &error))
        explorer_complain(x, "%s", error.text);
}

static void act_mouse(struct explorer *x, int unused, char *value)
{
    (void)unused;
    if (!strcmp(value, "on") || !strcmp(value, "off"))
        x->host.set_mouse(!strcmp(value, "on"));
    else
        explorer_complain(x, "mouse takes on or off");
}

static void act_messages(struct explorer *x, int unused, char *none)
{
    (void)unused, (void)none;
    struct page *page = explorer_open_pager(x, "Messages");
    vec_each(message, &x->messages)
        page_add(page, ENTRY_FACT, "warning", "%s", *message);
    vec_each(lack, &x->profile->lacks)
        page_add(page, ENTRY_FACT, "not here", "%s", profile_text(x->profile, *lack));
    if (!page->entries.n)
        page_add(page, ENTRY_FACT, "", "There are none.");
    x->warnings = 0;
}

/* clang-format off */
#define GROUP(title) {title, NULL, 0, false, NULL, NULL}
#define ACTION(name, run, variant, help) {name, run, variant, false, help, NULL}
#define MOTION(name, motion, help) ACTION(name, act_move, motion, help)
#define EARLY(name, run, variant, help) {name, run, variant, true, help, NULL}
#define TAKES(name, run, variant, help, argument) {name, run, variant, false, help, argument}
#define VIEW(name, view, help) {name, act_view, view, true, help, "[-OPTION VALUE]..."}

const struct action actions[] = {
    GROUP("Views"),
    VIEW("scope", VIEW_SCOPE, "Scopes and modules"),
    VIEW("code", VIEW_CODE, "Python call stacks"),
    VIEW("graph", VIEW_GRAPH, "Dataflow"),
    VIEW("op", VIEW_OP, "Op types"),
    ACTION("steps", act_tab, TAB_STEPS, "Steps"),
    ACTION("timeline", act_tab, TAB_TIMELINE, "Timeline"),
    ACTION("next-view", act_next_view, 0, "This op in the next view"),
    EARLY("flame", act_flame, 0, "Flame graph"),

    GROUP("Folding and zooming"),
    MOTION("right", MOTION_RIGHT, "Unfold; next span"),
    MOTION("left", MOTION_LEFT, "Fold; previous span"),
    MOTION("toggle", MOTION_TOGGLE, "Fold or unfold"),
    MOTION("unfold-all", MOTION_UNFOLD_ALL, "Unfold all below"),
    MOTION("fold-all", MOTION_FOLD_ALL, "Fold all"),
    MOTION("hot-path", MOTION_HOT_PATH, "Follow the hot path"),
    MOTION("enter", MOTION_ENTER, "Zoom in; go there"),
    MOTION("back", MOTION_BACK, "Zoom back out"),

    GROUP("Panes"),
    EARLY("options", act_pane, PANE_OPTIONS, "Options sidebar"),
    EARLY("advise", act_pane, PANE_ADVISOR, "Advisor: what to fix"),
    EARLY("details", act_pane, PANE_DETAILS, "Details, with source"),
    ACTION("next-pane", act_next_pane, 1, "Next pane"),
    ACTION("previous-pane", act_next_pane, -1, "Previous pane"),
    ACTION("escape", act_escape, 0, "Back to the tree"),
    EARLY("help", act_help, 0, "This help"),
    EARLY("close", act_close, 0, "Close a pane, or quit"),
    EARLY("quit", act_quit, false, "Quit"),

    GROUP("Finding and comparing"),
    TAKES("search", act_prompt, PROMPT_SEARCH, "Search as you type", "[TEXT]"),
    ACTION("next-match", act_search_again, 1, "Next match"),
    ACTION("previous-match", act_search_again, -1, "Previous match"),
    ACTION("filter", act_filter, 0, "Filter as you type"),
    ACTION("sort", act_sort, 0, "Sort by the next column"),
    ACTION("previous-step", act_step, -1, "Previous step"),
    ACTION("next-step", act_step, 1, "Next step"),
    ACTION("mean-step", act_step, 0, "Mean of the steps"),
    TAKES("compare", act_compare, 0, "Compare steps or runs", "[BASE]"),
    TAKES("export", act_export, 0, "Export what is on screen", "[FORMAT [FILE]]"),

    GROUP("Moving"),
    MOTION("down", MOTION_DOWN, "Down"),
    MOTION("up", MOTION_UP, "Up"),
    MOTION("page-down", MOTION_PAGE_DOWN, "Down a page"),
    MOTION("page-up", MOTION_PAGE_UP, "Up a page"),
    MOTION("half-down", MOTION_HALF_DOWN, "Down half a page"),
    MOTION("half-up", MOTION_HALF_UP, "Up half a page"),
    MOTION("first", MOTION_FIRST, "First row"),
    MOTION("last", MOTION_LAST, "Last row"),

    GROUP("Other ways to look"),
    ACTION("reverse", act_reverse, 0, "Reverse the order"),
    ACTION("metric", act_metric, 0, "Put the next metric first"),
    ACTION("next-rank", act_rank, 0, "Next rank"),
    ACTION("swap", act_swap, 0, "Swap the sides compared"),
    ACTION("flip", act_flip, 0, "Inputs or consumers"),
    ACTION("library", act_library, 0, "Library frames or not"),
    ACTION("op-detail", act_op_detail, 0, "Nodes, shapes or kernels"),

    GROUP("Timeline"),
    MOTION("closer", MOTION_CLOSER, "Zoom in"),
    MOTION("farther", MOTION_FARTHER, "Zoom out"),
    MOTION("pan-left", MOTION_PAN_LEFT, "Pan left"),
    MOTION("pan-right", MOTION_PAN_RIGHT, "Pan right"),
    ACTION("jump", act_jump_link, 0, "Launch to kernel and back"),

    GROUP("Outside"),
    ACTION("copy", act_copy, 0, "Copy the row's full name"),
    ACTION("edit", act_edit, 0, "Open the line in $EDITOR"),
    ACTION("command", act_command, 0, "These rows as a command"),
    TAKES("capture", act_capture, 0, "Capture from a job", "[HOST:PORT]"),
    EARLY("suspend", act_suspend, 0, "Suspend"),
    EARLY("interrupt", act_quit, true, "Quit at once"),

    GROUP("Settings"),
    TAKES("prompt", act_prompt, PROMPT_COMMAND, "Run any command by name", "[TEXT]"),
    {"set", act_set, 0, true, "Set or list options", "[-OPTION VALUE]..."},
    {"bind", act_bind, 0, true, "Bind a key to a command", "KEY COMMAND"},
    {"theme", act_theme, 0, true, "Change the colours", "NAME"},
    {"mouse", act_mouse, 0, true, "Mouse on or off", "on|off"},
    ACTION("messages", act_messages, 0, "Warnings from loading"),
    {0},
};
/* clang-format on */

const struct action *action_find(const char *name)
{
    for (const struct action *action = actions; action->name; action++)
        if (action->run && !strcmp(action->name, name))
            return action;
    return NULL;
}

static void refuse_action(struct explorer *x, const char *name)
{
    for (const struct action *action = actions; action->name; action++) {
        if (action->run && text_resembles(name, action->name)) {
            explorer_complain(x, "unknown command '%s'; did you mean %s?", name, action->name);
            return;
        }
    }
    explorer_complain(x, "unknown command '%s'; :help lists them", name);
}

/* A menu or page gives way to any action that would otherwise work unseen behind it. */
static void perform(struct explorer *x, const struct action *action, char *argument)
{
    static action_handler *const in_dialogs[] = {act_move, act_escape, act_close,
                                                 act_help, act_copy,   act_suspend};
    bool stays = action->run == act_prompt && action->variant == PROMPT_COMMAND;
    for (size_t i = 0; i < COUNT_OF(in_dialogs); i++)
        stays |= action->run == in_dialogs[i];
    if (!stays) {
        menu_close(x);
        x->pager_title = NULL;
    }
    action->run(x, action->variant, argument);
}

void action_run(struct explorer *x, const char *command)
{
    char *copy = xstrdup(command), *rest = copy;
    const char *name = language_word(&rest);
    rest += strspn(rest, " \t");
    for (char *end = rest + strlen(rest); end > rest && strchr(" \t\r", end[-1]);)
        *--end = '\0';
    const struct action *action = !name ? NULL : action_find(strcmp(name, "q") ? name : "quit");
    if (name && !action)
        refuse_action(x, name);
    else if (action && !action->early && !x->profile)
        explorer_complain(x, "%s has to wait for the profile", name);
    else if (action && *rest && !action->argument)
        explorer_complain(x, "%s takes nothing after it", name);
    else if (action)
        perform(x, action, rest);
    free(copy);
}

void action_run_config(struct explorer *x, const char *path, const char *text)
{
    char *copy = xstrdup(text), *rest = copy;
    int number = 1;
    for (char *line; (line = strsep(&rest, "\n")); number++) {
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
