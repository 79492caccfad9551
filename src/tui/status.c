/* The bottom line: a prompt, or where the cursor is and which keys matter here. */
#include <math.h>

#include "base/text.h"
#include "explore/search.h"
#include "tui/screen.h"

/* A job that takes less than this is not worth a word. */
static const double SLOW_SECONDS = 0.15;

/* The last go when room is short. */
static void draw_hints(struct screen *s, struct pen *pen)
{
    enum { MOST_HINTS = 16 };
    struct {
        const char *key, *label;
    } hints[MOST_HINTS];
    bool returns =
        s->x->history.back.n && s->x->focus == PANE_MAIN && text_starts(s->hints, "help help,");
    char *copy = xasprintf("%s%s", returns ? "help help,go-back back," : "",
                           s->hints + (returns ? strlen("help help,") : 0)),
         *rest = copy;
    int width = 0, count = 0;
    for (char *label; count < MOST_HINTS && (label = strsep(&rest, ","));) {
        const char *key = explorer_key_for(s->x, strsep(&label, " "));
        int more = key ? text_width(key) + text_width(label) + 3 : 0;
        if (width + more + 1 > pen_room(pen))
            break;
        width += more;
        hints[count].key = key;
        hints[count].label = label;
        count += !!key;
    }
    pen->x = pen->right - width;
    for (int i = 0; i < count; i++) {
        int from = pen->x;
        pen_printf(pen, ROLE_KEY, " %s", hints[i].key);
        pen_printf(pen, ROLE_TEXT, " %s ", hints[i].label);
        screen_mark(s, pen, from, click_command, 0)->command =
            explorer_binding(s->x, hints[i].key)->command;
    }
    free(copy);
}

static void describe_work(const struct screen *s, struct buf *out)
{
    const struct explorer *x = s->x;
    double now = progress_seconds(), left = x->capturing.deadline - now;
    if (explorer_awaits(x, JOB_CAPTURE) && left > 0 && !x->capturing.stop) {
        buf_printf(out, "capturing, %.0f s left; Escape ends it early", ceil(left));
        return;
    }
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        const struct job *job = s->running[queue];
        if (job && job->type->doing && now - job->started > SLOW_SECONDS)
            buf_join(out, " ", job->type->doing);
    }
}

static void draw_position(struct screen *s, struct pen *pen)
{
    struct explorer *x = s->x;
    const struct tree_pane *pane = !x->pager_title ? explorer_tree_in_sight(x) : NULL;
    const struct result *result = pane ? tree_pane_result(pane) : NULL;
    struct buf text = {0};
    describe_work(s, &text);
    bool works = text.n;
    if (!works && !x->pager_title)
        search_describe(x, &text);
    if (text.n)
        pen_printf(pen, works ? ROLE_WARNING : ROLE_TEXT, " %s", buf_text(&text));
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
    /* Details have the caveat whole, so it leaves room for the key that leads to all others. */
    int room = pen_room(pen) - (int)strlen(" . ... ? help  ");
    const char *caveat = result && room > 16 ? pane->shown->caveat : NULL;
    int length = caveat ? (int)text_wrap(caveat, room) : 0;
    if (caveat)
        pen_printf(pen, ROLE_FAINT, " · %.*s%s", length, caveat, caveat[length] ? "…" : "");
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
            : x->prompt == PROMPT_FACTOR ? "Multiply its time by (0.5 halves it, 0 removes it): "
                                         : "Export to: ");
    screen_editor(s, pen, &x->editors[x->prompt]);
    if (x->prompt != PROMPT_SEARCH)
        return;
    struct buf text = {0};
    search_describe(x, &text);
    pen_printf(pen, x->search.not_found ? ROLE_ERROR : ROLE_FAINT, "  %s",
               x->search.not_found ? "no match" : buf_text(&text));
    buf_free(&text);
}

struct rect status_rect(struct explorer *x, struct rect *rect)
{
    const char *notice = x->prompt ? "" : buf_text(&x->notice);
    struct rect unseen = {1, 0, rect->width - 1, 0};
    int lines = *notice ? MIN(draw_wrapped(unseen, 0, 0, notice), MAX(rect->height / 4, 1)) : 1;
    return rect_take_bottom(rect, rect->height > 2 || x->prompt ? lines : 0);
}

void draw_status(struct screen *s, struct rect strip)
{
    struct explorer *x = s->x;
    const char *notice = buf_text(&x->notice);
    struct pen pen = pen_at(strip, 0);
    if (x->prompt) {
        draw_prompt(s, &pen);
        return;
    }
    if (strip.height > 1) {
        rect_take_left(&strip, 1);
        draw_wrapped(strip, 0, x->notice_is_error ? ROLE_ERROR : ROLE_TEXT, notice);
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
