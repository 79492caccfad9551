/* The bottom line: a prompt, or where the cursor is and which keys matter here. */
#include <math.h>

#include "base/text.h"
#include "explore/bindings.h"
#include "tui/screen.h"

/* A job that takes less than this is not worth a word. */
static const double SLOW_SECONDS = 0.15;

struct hint {
    const char *command, *label;
};

/* The most needed first, as the last go when room is short. */
static const struct hint tree_hints[] = {{"help", "help"},
                                         {"details", "details"},
                                         {"search", "search"},
                                         {"options", "options"},
                                         {"close", "quit"},
                                         {"advise", "advisor"},
                                         {"compare", "compare"},
                                         {"export", "export"},
                                         {"next-view", "next view"},
                                         {"flame", "flame"},
                                         {0}},
                         compare_hints[] = {{"help", "help"},       {"hot-path", "growth"},
                                            {"swap", "swap"},       {"compare", "base"},
                                            {"details", "details"}, {"export", "export"},
                                            {"close", "quit"},      {0}},
                         flame_hints[] = {{"help", "help"},       {"enter", "zoom"},
                                          {"back", "out"},        {"flame", "tree"},
                                          {"details", "details"}, {0}},
                         steps_hints[] = {{"help", "help"},
                                          {"enter", "open step"},
                                          {"compare", "compare"},
                                          {"close", "quit"},
                                          {0}},
                         timeline_hints[] = {{"help", "help"},
                                             {"closer", "in"},
                                             {"farther", "out"},
                                             {"enter", "fit"},
                                             {"pan-left", "left"},
                                             {"pan-right", "right"},
                                             {"next-view", "row"},
                                             {"jump", "launch/kernel"},
                                             {"toggle", "fold"},
                                             {"search", "search"},
                                             {0}},
                         options_hints[] = {{"enter", "change"},
                                            {"escape", "tree"},
                                            {"options", "close"},
                                            {"help", "help"},
                                            {0}},
                         field_hints[] = {{"enter", "done"}, {"escape", "tree"}, {0}},
                         advisor_hints[] = {{"enter", "go there"},
                                            {"escape", "tree"},
                                            {"advise", "close"},
                                            {"help", "help"},
                                            {0}},
                         details_hints[] = {{"escape", "tree"},   {"edit", "editor"},
                                            {"details", "close"}, {"down", "scroll"},
                                            {"help", "help"},     {0}},
                         menu_hints[] = {{"enter", "choose"}, {"escape", "cancel"}, {0}},
                         pager_hints[] = {{"close", "close"},
                                          {"down", "scroll"},
                                          {"page-down", "page"},
                                          {"copy", "copy"},
                                          {0}},
                         loading_hints[] = {{"close", "quit"}, {0}};

static const struct hint *choose_hints(const struct explorer *x)
{
    const struct hint *of_panes[] = {NULL, explorer_is_typing(x) ? field_hints : options_hints,
                                     details_hints, advisor_hints};
    return x->pager_title              ? pager_hints
           : !x->profile               ? loading_hints
           : x->menu.title             ? menu_hints
           : x->focus != PANE_MAIN     ? of_panes[x->focus]
           : x->tab == TAB_STEPS       ? steps_hints
           : x->tab == TAB_TIMELINE    ? timeline_hints
           : x->flame                  ? flame_hints
           : query_compares(&x->query) ? compare_hints
                                       : tree_hints;
}

static void draw_hints(struct screen *s, struct pen *pen)
{
    const struct hint *hints = choose_hints(s->x), *end = hints;
    int width = 0;
    for (; end->command; end++) {
        const char *key = bindings_key_for(s->x, end->command);
        int more = key ? text_width(key) + text_width(end->label) + 3 : 0;
        if (width + more + 1 > pen_room(pen))
            break;
        width += more;
    }
    pen->x = pen->right - width;
    for (const struct hint *hint = hints; hint < end; hint++) {
        const char *key = bindings_key_for(s->x, hint->command);
        int from = pen->x;
        if (!key)
            continue;
        pen_printf(pen, ROLE_KEY, " %s", key);
        pen_printf(pen, ROLE_TEXT, " %s ", hint->label);
        screen_mark(s, pen, from, SPOT_COMMAND, 0);
        vec_last(&s->spots).command = hint->command;
    }
}

static void describe_work(const struct screen *s, struct buf *out)
{
    const struct explorer *x = s->x;
    double now = progress_seconds(), left = x->capturing.deadline - now;
    if (explorer_awaits(x, JOB_CAPTURE) && left > 0 && !x->capturing.stop) {
        buf_printf(out, "capturing, %.0f s left; Escape ends it early", ceil(left));
        return;
    }
    static const char *const doing[JOB_COUNT] = {[JOB_QUERY] = "working…",
                                                 [JOB_EXPORT] = "writing…",
                                                 [JOB_SEARCH] = "searching…",
                                                 [JOB_CAPTURE] = "capturing…"};
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        const struct job *job = s->running[queue];
        if (job && doing[job->kind] && now - job->started > SLOW_SECONDS)
            buf_join(out, " ", doing[job->kind]);
    }
}

static void draw_position(struct screen *s, struct pen *pen)
{
    struct explorer *x = s->x;
    const struct tree_pane *pane = x->tab < VIEW_COUNT && !x->pager_title ? explorer_tree(x) : NULL;
    const struct result *result = pane ? tree_pane_result(pane) : NULL;
    struct buf text = {0};
    describe_work(s, &text);
    if (text.n)
        pen_printf(pen, ROLE_WARNING, " %s", buf_text(&text));
    else if (result)
        pen_printf(pen, ROLE_FAINT, " %s of %s", units_grouped(pane->cursor + 1).text,
                   units_grouped((int64_t)result->lines.n).text);
    if (result && result->hidden) {
        text.n = 0;
        result_hiders(result, &text);
        pen_put(pen, ROLE_FAINT, " · ");
        pen_printf(pen, ROLE_CHANGED, "%s hidden by %s", units_grouped(result->hidden).text,
                   buf_text(&text));
    }
    if (x->warnings) {
        pen_put(pen, ROLE_FAINT, pen->x ? " · " : " ");
        pen_printf(pen, ROLE_WARNING, "%zu warning%s (:messages)", x->warnings,
                   x->warnings > 1 ? "s" : "");
    }
    if (result && pane->shown->caveat)
        pen_printf(pen, ROLE_FAINT, " · %s", pane->shown->caveat);
    buf_free(&text);
}

static void draw_prompt(struct screen *s, struct pen *pen)
{
    struct explorer *x = s->x;
    if (x->prompt == PROMPT_OVERWRITE) {
        pen_put(pen, ROLE_WARNING, " Overwrite ");
        pen_left(pen, ROLE_TEXT, x->export.file,
                 MIN(text_width(x->export.file), pen_room(pen) - 8));
        pen_put(pen, ROLE_WARNING, "? (y/n)");
        return;
    }
    pen_put(pen, ROLE_KEY,
            x->prompt == PROMPT_COMMAND  ? ":"
            : x->prompt == PROMPT_SEARCH ? "/"
                                         : "Export to: ");
    screen_editor(s, pen, &x->editors[x->prompt]);
    if (x->prompt == PROMPT_SEARCH && x->search.not_found)
        pen_put(pen, ROLE_ERROR, "  no match");
}

void draw_status(struct screen *s, struct rect *rect)
{
    struct explorer *x = s->x;
    const char *notice = x->prompt ? "" : buf_text(&x->notice);
    struct rect unseen = {1, 0, rect->width - 1, 0};
    int lines = *notice && x->notice_is_error
                    ? MIN(draw_wrapped(unseen, 0, 0, notice), MAX(rect->height / 4, 1))
                    : 1;
    struct rect strip = rect_take_bottom(rect, rect->height > 2 || x->prompt ? lines : 0);
    struct pen pen = pen_at(strip, 0);
    if (x->prompt) {
        draw_prompt(s, &pen);
        return;
    }
    if (lines > 1) {
        rect_take_left(&strip, 1);
        draw_wrapped(strip, 0, ROLE_ERROR, notice);
        return;
    }
    if (*notice) {
        pen.x++;
        pen_left(&pen, x->notice_is_error ? ROLE_ERROR : ROLE_TEXT, notice, text_width(notice));
    } else {
        draw_position(s, &pen);
    }
    draw_hints(s, &pen);
}
