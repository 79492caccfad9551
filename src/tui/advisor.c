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

static const struct advisor_panel *panel_of(const struct explorer *x)
{
    return x->panes[PANE_ADVISOR].state;
}

/* A finding, or after those a line about the checkers that were skipped. */
static const char *item_text(const struct advisor_panel *panel, size_t item)
{
    size_t findings = panel->advice->findings.n;
    return item < findings ? panel->advice->findings.v[item].message
                           : panel->lines.v[item - findings];
}

static int item_height(const struct advisor_panel *panel, size_t item, int width)
{
    return draw_wrapped((struct rect){.width = width - MARGIN - 1}, 0, ROLE_TEXT,
                        item_text(panel, item));
}

static int draw_heading(const struct advisor_panel *panel, struct rect rect)
{
    rect_take_left(&rect, 1);
    rect_take_right(&rect, 1);
    return panel->heading ? draw_wrapped(rect, 0, ROLE_TITLE, panel->heading) : 0;
}

int advisor_height(const struct explorer *x, int width)
{
    int height = draw_heading(panel_of(x), (struct rect){.width = width});
    for (size_t item = 0; item < x->panes[PANE_ADVISOR].list.count; item++)
        height += item_height(panel_of(x), item, width);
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
    const struct advisor_panel *panel = panel_of(s->x);
    const struct advice *advice = panel->advice;
    bool current = item == s->x->panes[PANE_ADVISOR].list.cursor, found = item < advice->findings.n;
    int height = item_height(panel, item, rect.width);
    for (int line = y; line < y + height; line++) {
        struct pen pen = screen_row(s, rect, line, PANE_ADVISOR, current);
        if (found && line == y)
            draw_stake(&pen, &advice->findings.v[item], MARGIN - 5);
        else if (item == advice->findings.n && line == y)
            pen_printf(&pen, ROLE_FAINT, " %s", panel->shows_reasons ? "▾" : "▸");
        pen.x = pen.right;
        screen_mark(s, &pen, rect.x, click_item, item);
    }
    int cursor = s->x->focus == PANE_ADVISOR ? ROLE_CURSOR : ROLE_CURSOR_AWAY;
    rect_take_left(&rect, MARGIN);
    rect_take_right(&rect, 1);
    draw_wrapped(rect, y,
                 current ? cursor
                 : found ? ROLE_TEXT
                         : ROLE_FAINT,
                 item_text(panel, item));
    return height;
}

void draw_advisor(struct screen *s, struct rect rect, struct pane *pane)
{
    screen_hints(s, pane, "enter go there,what-if predict,escape tree,advise close,help help");
    const struct advisor_panel *panel = panel_of(s->x);
    size_t count = pane->list.count, cursor = pane->list.cursor, *scroll = &pane->list.scroll;
    if (!count) {
        draw_notice(rect, why_none(s->x));
        return;
    }
    int heading = draw_heading(panel, rect);
    if (heading < rect.height)
        rect_take_top(&rect, heading);
    size_t lowest = cursor;
    for (int used = item_height(panel, cursor, rect.width);
         lowest && (used += item_height(panel, lowest - 1, rect.width)) <= rect.height;)
        lowest--;
    *scroll = CLAMP(*scroll, lowest, cursor);
    int y = 0;
    for (size_t item = *scroll; item < count && y < rect.height; item++)
        y += draw_item(s, rect, y, item);
}

void draw_top_finding(struct screen *s, struct rect rect)
{
    const struct advice *advice = panel_of(s->x)->advice;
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
    const char *text = top->severity == SEVERITY_INFO ? panel_of(s->x)->heading : top->message;
    size_t length = text_wrap(text, MAX(room - 1, 1));
    pen_printf(&pen, top->severity ? ROLE_TITLE : ROLE_TEXT, "%.*s%s", (int)length, text,
               text[length] ? "…" : "");
    pen.x = MAX(pen.x, pen.right - text_width(more) - (int)strlen("more "));
    pen_put(&pen, ROLE_KEY, more);
    pen_put(&pen, ROLE_TEXT, "more");
    free(more);
}
