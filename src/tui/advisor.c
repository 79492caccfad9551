/* The advisor's panel, and the line that stands in for it while it is closed. */
#include "explore/panes/advisor.h"

#include "base/text.h"
#include "tui/screen.h"

enum { MARGIN = 12 };

static const struct {
    const char *glyph;
    enum role role;
} severities[] = {[SEVERITY_INFO] = {"·", ROLE_FAINT},
                  [SEVERITY_MODERATE] = {"○", ROLE_WARNING},
                  [SEVERITY_HIGH] = {"●", ROLE_ERROR}};

static const struct advice *advice_of(const struct explorer *x)
{
    return ((const struct advisor_panel *)x->panes[PANE_ADVISOR].state)->advice;
}

/* A finding, or after those a checker that was skipped. The caller frees the text. */
static char *item_text(const struct advice *advice, size_t item)
{
    if (item < advice->findings.n)
        return xstrdup(advice->findings.v[item].message);
    const struct skipped *skipped = &advice->skipped.v[item - advice->findings.n];
    return xasprintf("Not checked (%s): %s", skipped->checker, skipped->message);
}

static int item_height(const struct advice *advice, size_t item, int width)
{
    char *text = item_text(advice, item);
    int height = draw_wrapped((struct rect){.width = width - MARGIN - 1}, 0, ROLE_TEXT, text);
    free(text);
    return height;
}

int advisor_height(const struct explorer *x, int width)
{
    int height = 0;
    for (size_t item = 0; item < x->panes[PANE_ADVISOR].list.count; item++)
        height += item_height(advice_of(x), item, width);
    return MAX(height, 2);
}

static void draw_stake(struct pen *pen, const struct finding *finding, int width)
{
    pen_printf(pen, severities[finding->severity].role, " %s ",
               severities[finding->severity].glyph);
    if (finding->stake > 0)
        pen_right(pen, ROLE_TITLE, units_time(finding->stake).text, width);
}

static const char *why_none(const struct explorer *x)
{
    return explorer_awaits(x, JOB_PANE + PANE_ADVISOR) || !x->results
               ? "The advisor is looking…"
               : "The advisor has nothing to say.";
}

static int draw_item(struct screen *s, struct rect rect, int y, size_t item)
{
    const struct advice *advice = advice_of(s->x);
    bool current = item == s->x->panes[PANE_ADVISOR].list.cursor, found = item < advice->findings.n;
    int height = item_height(advice, item, rect.width);
    for (int line = y; line < y + height; line++) {
        struct pen pen = screen_row(s, rect, line, PANE_ADVISOR, current);
        if (found && line == y)
            draw_stake(&pen, &advice->findings.v[item], MARGIN - 5);
        pen.x = pen.right;
        screen_mark(s, &pen, rect.x, click_item, item);
    }
    char *text = item_text(advice, item);
    int cursor = s->x->focus == PANE_ADVISOR ? ROLE_CURSOR : ROLE_CURSOR_AWAY;
    rect_take_left(&rect, MARGIN);
    rect_take_right(&rect, 1);
    draw_wrapped(rect, y, current ? cursor : found ? ROLE_TEXT : ROLE_FAINT, text);
    free(text);
    return height;
}

void draw_advisor(struct screen *s, struct rect rect, struct pane *pane)
{
    screen_hints(s, pane, "enter go there,escape tree,advise close,help help");
    const struct advice *advice = advice_of(s->x);
    size_t count = pane->list.count, cursor = pane->list.cursor, *scroll = &pane->list.scroll;
    if (!count) {
        draw_notice(rect, why_none(s->x));
        return;
    }
    size_t lowest = cursor;
    for (int used = item_height(advice, cursor, rect.width);
         lowest && (used += item_height(advice, lowest - 1, rect.width)) <= rect.height;)
        lowest--;
    *scroll = CLAMP(*scroll, lowest, cursor);
    int y = 0;
    for (size_t item = *scroll; item < count && y < rect.height; item++)
        y += draw_item(s, rect, y, item);
}

void draw_top_finding(struct screen *s, struct rect rect)
{
    const struct advice *advice = advice_of(s->x);
    struct pen pen = pen_at(rect, 0);
    vec_push(&s->spots, (struct spot){rect, click_command, .command = "advise"});
    if (!advice || !advice->findings.n) {
        pen_printf(&pen, ROLE_FAINT, " %s", why_none(s->x));
        return;
    }
    const struct finding *top = advice->findings.v;
    const char *key = explorer_key_for(s->x, "advise");
    char *more = xasprintf(" %s ", key ? key : ":advise");
    pen_printf(&pen, severities[top->severity].role, " %s ", severities[top->severity].glyph);
    int room = pen_room(&pen) - text_width(more) - (int)strlen("more ");
    size_t length = text_wrap(top->message, MAX(room - 1, 1));
    pen_printf(&pen, top->severity ? ROLE_TITLE : ROLE_TEXT, "%.*s%s", (int)length, top->message,
               top->message[length] ? "…" : "");
    pen.x = MAX(pen.x, pen.right - text_width(more) - (int)strlen("more "));
    pen_put(&pen, ROLE_KEY, more);
    pen_put(&pen, ROLE_TEXT, "more");
    free(more);
}
