#include "explore/actions.h"

#include "base/embedded.h"
#include "base/text.h"
#include "explore/export.h"
#include "explore/history.h"
#include "query/options.h"
#include "report/cells.h"

/* A tab's row has no handler, and nor has a group's, which has no help either. */
struct action {
    const char *name, *help;
    const char *argument; /* what it takes, or NULL */
    plain_action *run;
    variant_action *run_variant;
    text_action *run_text;
    int variant;
    bool of_tree; /* it changes or describes a tree, so one must be in sight */
    bool jumps;   /* where it began can be gone back to */
    bool early;   /* works before the profile is there, as in the configuration file */
};

static plain_action act_help;

static void act_flame(struct explorer *x)
{
    bool in_sight = x->panes[x->tab].type->shows_tree;
    x->flame = !x->flame || !in_sight;
    if (!in_sight)
        explorer_show_tab(x, x->query.view);
}

/* Details follow the tab's cursor, so they leave it the keys. */
static void act_pane(struct explorer *x, int pane)
{
    if (pane == PANE_DETAILS) {
        bool unasked = x->panes[pane].open && !x->details_chosen;
        if (unasked)
            explorer_say(x, "Details now stay open in every view; the same key closes them");
        x->panes[pane].open ^= !unasked;
        x->details_chosen = true;
        x->focus = PANE_MAIN;
        return;
    }
    x->panes[pane].open = false;
    if (pane == PANE_OPTIONS)
        x->panes[pane].list.cursor = 0;
    explorer_focus(x, (int)x->focus == pane ? PANE_MAIN : pane);
}

static void act_next_pane(struct explorer *x, int direction)
{
    int pane = x->focus;
    do
        pane = (pane + PANE_COUNT + direction) % PANE_COUNT;
    while (!x->panes[pane].open);
    explorer_focus(x, pane);
}

static void act_escape(struct explorer *x)
{
    if (x->menu.title)
        menu_close(x);
    else if (x->pager_title)
        x->pager_title = NULL;
    else if (explorer_awaits(x, JOB_CAPTURE))
        x->capturing.stop = x->capturing.stop ? CAPTURE_ABANDON : CAPTURE_END_EARLY;
    else if (x->focus != PANE_MAIN)
        x->focus = PANE_MAIN;
    else if (x->search.text && *x->search.text)
        x->search.text[0] = '\0';
    else if (x->history.back.n)
        act_history(x, -1);
}

static void act_close(struct explorer *x)
{
    int pane = x->focus; /* or else the first that is open, since details may cover the advisor */
    for (int other = PANE_COUNT - 1; x->focus == PANE_MAIN && other != PANE_MAIN; other--)
        pane = x->panes[other].open && (other != PANE_DETAILS || x->details_chosen) ? other : pane;
    if (x->menu.title || x->pager_title) {
        act_escape(x);
    } else if (pane != PANE_MAIN) {
        x->details_chosen |= pane == PANE_DETAILS;
        x->panes[pane].open = false;
        x->focus = PANE_MAIN;
    } else if (x->flame && x->panes[x->tab].type->shows_tree) {
        x->flame = false;
    } else {
        x->state = LEAVING;
    }
}

static void act_quit(struct explorer *x, int at_once)
{
    if (at_once && explorer_awaits(x, JOB_CAPTURE) && !x->capturing.stop)
        x->capturing.stop = CAPTURE_END_EARLY;
    else
        x->state = at_once ? LEFT : LEAVING;
}

static void act_suspend(struct explorer *x)
{
    x->host.suspend();
}

static void act_prompt(struct explorer *x, char *text)
{
    prompt_open(x, PROMPT_COMMAND, text);
}

static void act_theme(struct explorer *x, char *name)
{
    struct error error;
    if (!x->host.set_theme(x->host.self, name, &error))
        explorer_complain(x, "%s", error.text);
}

static void act_mouse(struct explorer *x, char *value)
{
    if (!strcmp(value, "on") || !strcmp(value, "off"))
        x->host.set_mouse(!strcmp(value, "on"));
    else
        explorer_complain(x, "mouse takes on or off");
}

static void act_messages(struct explorer *x)
{
    struct page *page = explorer_open_pager(x, "Messages");
    vec_each(message, &x->messages)
        page_add(page, ENTRY_FACT, "warning", "%s", *message);
    vec_each(lack, &x->profile->lacks)
        page_add(page, ENTRY_FACT, "not here", "%s", profile_text(x->profile, *lack));
    if (!page->entries.n)
        page_add(page, ENTRY_FACT, "", "There are none.");
    x->warnings = 0;
}

static void menu_choose(struct explorer *x)
{
    const struct menu_item *item = &x->menu.items.v[x->menu.list.cursor];
    char *commands = xstrdup(item->command), *rest = commands;
    bool unfinished = item->unfinished;
    menu_close(x);
    if (unfinished)
        prompt_open(x, PROMPT_COMMAND, commands);
    else
        for (char *command; (command = strsep(&rest, "\n"));)
            action_run(x, command);
    free(commands);
}

void act_move(struct explorer *x, int motion)
{
    struct list *menu = &x->menu.list;
    if (x->menu.title && motion == MOTION_ENTER)
        menu_choose(x);
    else if (x->menu.title)
        menu->cursor = motion_in_list(x, motion, menu->cursor, menu->count);
    else if (x->pager_title)
        x->pager.scroll = (int)motion_in_list(
            x, motion == MOTION_TOGGLE ? MOTION_PAGE_DOWN : motion, x->pager.scroll, INT32_MAX);
    else
        explorer_move(x, x->focus, motion);
}

/* clang-format off */
#define GROUP(title) {.name = (title)}
#define TAB(id, name, title, command, key, help) \
    {command, help, "[-OPTION VALUE]...", .variant = PANE_##id, .early = true},
#define ACTION(name, f, help) {name, help, .run = (f)}
#define EARLY(name, f, help) {name, help, .run = (f), .early = true}
#define VARIANT(name, f, v, help) {name, help, .run_variant = (f), .variant = (v)}
#define EARLY_VARIANT(name, f, v, help) {name, help, .run_variant = (f), .variant = (v), .early = true}
#define TREE(name, f, help) {name, help, .run = (f), .of_tree = true}
#define JUMP(name, f, help) {name, help, .run = (f), .jumps = true}
#define MOTION(name, motion, help) VARIANT(name, act_move, motion, help)
#define TAKES(name, f, help, argument) {name, help, argument, .run_text = (f)}
#define SETTING(name, f, help, argument) {name, help, argument, .run_text = (f), .early = true}

static const struct action actions[] = {
    GROUP("Views"),
    TABS(TAB)
    JUMP("next-view", act_next_view, "This op in the next view"),
    EARLY("flame", act_flame, "Flame graph"),

    GROUP("Folding and jumping"),
    MOTION("right", MOTION_RIGHT, "Unfold; next span"),
    MOTION("left", MOTION_LEFT, "Fold; previous span"),
    MOTION("toggle", MOTION_TOGGLE, "Fold or unfold"),
    MOTION("unfold-all", MOTION_UNFOLD_ALL, "Unfold all below"),
    MOTION("fold-all", MOTION_FOLD_ALL, "Fold all"),
    MOTION("hot-path", MOTION_HOT_PATH, "Follow the hot path"),
    {"enter", "Zoom in; go there", .run_variant = act_move, .variant = MOTION_ENTER, .jumps = true},
    MOTION("back", MOTION_BACK, "Zoom back out"),
    VARIANT("go-back", act_history, -1, "Back from the last jump"),
    VARIANT("go-forward", act_history, 1, "Forward again"),

    GROUP("Panes"),
    EARLY_VARIANT("options", act_pane, PANE_OPTIONS, "Options sidebar"),
    EARLY_VARIANT("advise", act_pane, PANE_ADVISOR, "Advisor: what to fix"),
    EARLY_VARIANT("details", act_pane, PANE_DETAILS, "Details, with source"),
    SETTING("meters", act_meters, "Meters on or off", "[on|off]"),
    VARIANT("next-pane", act_next_pane, 1, "Next pane"),
    VARIANT("previous-pane", act_next_pane, -1, "Previous pane"),
    ACTION("escape", act_escape, "Close, or go back"),
    EARLY("help", act_help, "This help"),
    EARLY("close", act_close, "Close a pane, or quit"),
    EARLY_VARIANT("quit", act_quit, false, "Quit"),

    GROUP("Finding and comparing"),
    TAKES("search", act_search, "Search as you type", "[TEXT]"),
    VARIANT("next-match", act_search_again, 1, "Next match"),
    VARIANT("previous-match", act_search_again, -1, "Previous match"),
    ACTION("filter", act_filter, "Filter as you type"),
    TREE("sort-by", act_sort_by, "Choose what to sort by"),
    TREE("sort", act_sort, "Sort by the next column"),
    VARIANT("previous-step", act_step, -1, "Previous step"),
    VARIANT("next-step", act_step, 1, "Next step"),
    VARIANT("mean-step", act_step, 0, "Mean of the steps"),
    TAKES("compare", act_compare, "Compare steps or runs", "[BASE]"),
    TAKES("what-if", act_what_if, "What if this were faster", "[REGEX=SCALE|off]"),
    TAKES("export", act_export, "Export what is on screen", "[FORMAT [FILE]]"),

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
    TREE("reverse", act_reverse, "Reverse the order"),
    TREE("metric", act_metric, "Put the next metric first"),
    ACTION("mark-steps", act_mark_steps, "Make steps of what repeats"),
    ACTION("next-rank", act_rank, "Next rank"),
    TAKES("pin-rank", act_pin_rank, "Keep a rank in the timeline", "[RANK]"),
    TREE("swap", act_swap, "Swap the sides compared"),
    TREE("merge-repeats", act_merge_repeats, "Merge repeated layers"),
    TREE("invert", act_invert, "Bottom-up or top-down"),
    TREE("split", act_split, "Split by device or rank"),
    ACTION("group-by", act_group_by, "Ops by kernel, category or shape"),
    ACTION("flip", act_flip, "Inputs or consumers"),
    ACTION("library", act_library, "Library frames or not"),
    ACTION("op-detail", act_op_detail, "Nodes, shapes or kernels"),

    GROUP("Timeline"),
    MOTION("closer", MOTION_CLOSER, "Zoom in"),
    MOTION("farther", MOTION_FARTHER, "Zoom out"),
    MOTION("pan-left", MOTION_PAN_LEFT, "Pan left"),
    MOTION("pan-right", MOTION_PAN_RIGHT, "Pan right"),
    ACTION("range", act_range, "Start or end a range"),
    VARIANT("next-critical", act_follow_path, 1, "Along the critical path"),
    VARIANT("previous-critical", act_follow_path, -1, "Back along it"),
    JUMP("jump", act_jump_link, "Launch to kernel and back"),

    GROUP("Memory"),
    ACTION("peak-or-end", act_peak_or_end, "At the peak or the end"),
    VARIANT("previous-event", act_event, -1, "One allocation earlier"),
    VARIANT("next-event", act_event, 1, "One allocation later"),
    ACTION("device", act_device, "Next device"),
    ACTION("memory-tree", act_memory_tree, "By scope, code or op"),

    GROUP("Outside"),
    ACTION("copy", act_copy, "Copy the row's full name"),
    ACTION("edit", act_edit, "Open the line in an editor"),
    TREE("command", act_command, "These rows as a command"),
    TAKES("capture", act_capture, "Capture from a job", "[HOST:PORT]"),
    EARLY("suspend", act_suspend, "Suspend"),
    EARLY_VARIANT("interrupt", act_quit, true, "Quit at once"),

    GROUP("Settings"),
    TAKES("prompt", act_prompt, "Run any command by name", "[TEXT]"),
    SETTING("set", act_set, "Set or list options", "[-OPTION VALUE]..."),
    SETTING("bind", act_bind, "Bind a key to a command", "KEY COMMAND"),
    SETTING("theme", act_theme, "Change the colours", "NAME"),
    SETTING("mouse", act_mouse, "Mouse on or off", "on|off"),
    ACTION("messages", act_messages, "Warnings from loading"),
    {0},
};
/* clang-format on */

static bool is_tab(const struct action *action)
{
    return !action->run && !action->run_variant && !action->run_text;
}

static const struct action *action_find(const char *name)
{
    for (const struct action *action = actions; action->name; action++)
        if (action->help && !strcmp(action->name, name))
            return action;
    return NULL;
}

bool action_exists(const char *name)
{
    return action_find(name);
}

static void refuse_action(struct explorer *x, const char *name)
{
    for (const struct action *action = actions; action->name; action++) {
        if (action->help && text_resembles(name, action->name)) {
            explorer_complain(x, "unknown command '%s'; did you mean %s?", name, action->name);
            return;
        }
    }
    explorer_complain(x, "unknown command '%s'; :help lists them", name);
}

/* A menu or page gives way to any action that would otherwise work unseen behind it. */
static void perform(struct explorer *x, const struct action *action, char *argument)
{
    static plain_action *const in_dialogs[] = {act_escape, act_close, act_help, act_copy,
                                               act_suspend};
    bool stays = action->run_text == act_prompt || action->run_variant == act_move;
    for (size_t i = 0; i < COUNT_OF(in_dialogs); i++)
        stays |= action->run == in_dialogs[i];
    if (!stays) {
        menu_close(x);
        x->pager_title = NULL;
    }
    if (action->of_tree && !x->panes[x->tab].type->shows_tree) {
        explorer_say(x, "%s works in the scope, code, graph and op views", action->name);
        return;
    }
    /* A panel that covers the tab gives way to whatever is not its own. */
    bool own = stays || action->run_variant == act_pane || action->run_variant == act_next_pane;
    x->focus = x->tab_covered && !own ? PANE_MAIN : x->focus;
    bool jumps = action->jumps && !x->menu.title;
    struct place from = jumps ? history_here(x) : (struct place){0};
    if (action->run)
        action->run(x);
    else if (action->run_variant)
        action->run_variant(x, action->variant);
    else if (action->run_text)
        action->run_text(x, argument);
    else
        act_tab(x, action->variant, argument);
    if (jumps)
        history_add(x, from);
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

static void describe_action(const struct explorer *x, const struct action *action,
                            struct page *page)
{
    struct buf keys = {0};
    vec_each(binding, &x->bindings)
        if (!strcmp(binding->command, action->name) &&
            strcmp(binding->key, "C-h") != 0) /* Backspace */
            buf_join(&keys, " ", binding_key(binding));
    bool bound = keys.n;
    if (!bound)
        buf_printf(&keys, ":%s", action->name);
    page_add(page, ENTRY_KEYS, buf_text(&keys), "%s%s%s", action->help, bound ? "  :" : "",
             bound ? action->name : "");
    buf_free(&keys);
}

static void act_help(struct explorer *x)
{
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
        if (!action->help)
            page_add(page, ENTRY_HEADING, "", "%s", action->name);
        else if (!is_tab(action) || explorer_offers(x, action->variant))
            describe_action(x, action, page);
    }
    page_add(page, ENTRY_HEADING, "", "Columns");
    for (const struct cell_help *help = cell_helps; help->heading; help++)
        page_add(page, ENTRY_FACT, help->heading, "%s", help->text);
    for (int column = 0; column < COLUMN_COUNT; column++)
        page_add(page, ENTRY_FACT, columns[column].heading, "%s", columns[column].help);
}

static void offer(const char *word, const char *typed, text_vec *candidates)
{
    if (text_starts(word, typed))
        vec_push(candidates, xstrdup(word));
}

size_t action_complete(const char *line, text_vec *candidates)
{
    const char *space = strrchr(line, ' '), *word = space ? space + 1 : line;
    char *name = xstrndup(line, strcspn(line, " "));
    const struct action *action = space ? action_find(name) : NULL;
    bool first_argument = space == line + strlen(name);
    free(name);
    if (!space || (action && action->run_text == act_bind && !first_argument)) {
        for (action = actions; action->name; action++)
            if (action->help)
                offer(action->name, word, candidates);
    } else if (!action) {
        return 0;
    } else if (action->run_text == act_set || is_tab(action)) {
        return language_complete(line, candidates);
    } else if (action->run_text == act_export && first_argument) {
        for (const struct export_format *format = export_formats; format->name; format++)
            offer(format->name, word, candidates);
    } else if (action->run_text == act_export || action->run_text == act_compare) {
        editor_complete_file(word, candidates);
    } else if (!strcmp(action->name, "theme")) {
        for (const struct embedded *theme = theme_files; theme->name; theme++)
            offer(theme->name, word, candidates);
    }
    return word - line;
}
