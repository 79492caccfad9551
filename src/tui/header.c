/* The two lines at the top: the tabs, and what the figures are. */
#include <math.h>

#include "base/text.h"
#include "explore/panes/advisor.h"
#include "report/cells.h"
#include "tui/screen.h"

enum { LONGEST_TITLE = 32 };

/* As much of the summary as fits. */
static void summarize(struct explorer *x, int room, struct buf *out)
{
    const struct result *result = tree_pane_result(x->panes[x->query.view].state);
    if (!result)
        return;
    if (x->query.what_if[0] && !x->panes[x->tab].type->shows_tree) {
        buf_puts(out, "as recorded · the four views have the prediction");
        return;
    }
    report_describe(result, " · ", out);
    size_t essential = out->n;
    const struct advisor_panel *panel = x->panes[PANE_ADVISOR].state;
    const struct advice *advice =
        explorer_awaits(x, JOB_PANE + PANE_ADVISOR) ? NULL : panel->advice;
    if (advice && advice->idlest && result->sides == 1 && !x->query.time_range.end)
        buf_printf(out, " · %s %.0f%% busy", short_device_name(x->profile, advice->idlest),
                   100 * advice->busy_share);
    if (text_width(buf_text(out)) > room)
        out->n = essential;
}

/* The titles of the tabs that are not shown are cut short if they have more than `letters`. */
static int title_width(const struct explorer *x, int tab, int letters)
{
    int width = text_width(x->panes[tab].title);
    return tab == (int)x->tab || width <= letters ? width : MIN(letters, 4);
}

static int tabs_width(const struct explorer *x, int letters)
{
    int width = 0;
    for (int tab = 0; tab < TAB_COUNT; tab++)
        if (explorer_offers(x, tab))
            width += 3 + title_width(x, tab, letters) + !!title_width(x, tab, letters);
    return width;
}

static void draw_tabs(struct screen *s, struct pen *pen, int letters)
{
    for (int tab = 0; tab < TAB_COUNT; tab++) {
        if (!explorer_offers(s->x, tab))
            continue;
        const char *key = explorer_key_for(s->x, s->x->panes[tab].command);
        bool current = tab == (int)s->x->tab && s->x->profile;
        int from = pen->x, role = current ? ROLE_HEADER_TAB : ROLE_HEADER;
        pen_printf(pen, role, "%c%s", current ? '[' : ' ', key ? key : "");
        if (title_width(s->x, tab, letters))
            pen_printf(pen, role, "%s%.*s", key ? " " : "", title_width(s->x, tab, letters),
                       s->x->panes[tab].title);
        pen_put(pen, role, current ? "]" : " ");
        screen_mark(s, pen, from, click_command, 0)->command = s->x->panes[tab].command;
    }
}

bool draw_header(struct screen *s, struct rect rect)
{
    const struct profile *p = s->x->profile;
    const char *title = p ? profile_text(p, p->title) : "";
    struct pen pen = pen_highlighting(rect, 0, ROLE_HEADER);
    pen.highlight = ROLE_TEXT;
    int letters = LONGEST_TITLE;
    while (letters && tabs_width(s->x, letters) > rect.width)
        letters = letters > 3 ? MIN(letters - 1, 5) : 0;
    int spare = rect.width - tabs_width(s->x, letters) - (int)strlen(" opscope ");
    if (spare >= 0)
        pen_put(&pen, ROLE_HEADER_TITLE, " opscope ");
    s->titled = spare > 8;
    if (s->titled) {
        pen_left(&pen, ROLE_HEADER, title, MIN(text_width(title), MIN(spare - 1, LONGEST_TITLE)));
        pen.x += MIN(3, spare - MIN(text_width(title), MIN(spare - 1, LONGEST_TITLE)));
    }
    draw_tabs(s, &pen, letters);
    struct buf summary = {0};
    summarize(s->x, INT32_MAX, &summary);
    int width = text_width(buf_text(&summary)) + 1;
    bool fits = width + 2 <= pen_room(&pen);
    if (fits) {
        pen.x = pen.right - width;
        pen_put(&pen, ROLE_HEADER, buf_text(&summary));
    }
    buf_free(&summary);
    return fits;
}

void draw_context(struct screen *s, struct rect rect, bool with_summary)
{
    struct explorer *x = s->x;
    const struct tree_pane *pane = explorer_tree(x);
    struct buf summary = {0};
    if (with_summary)
        summarize(x, rect.width * (pane && pane->zoom.n ? 3 : 6) / 8, &summary);
    struct rect right = rect_take_right(
        &rect, summary.n ? MIN(text_width(buf_text(&summary)) + 2, rect.width - 5) : 0);
    struct pen pen = pen_at(right, 0);
    pen.x++;
    pen_left(&pen, ROLE_TEXT, buf_text(&summary), right.width - 2);
    buf_free(&summary);
    rect_take_left(&rect, 1);
    s->context = rect;
}

void draw_progress(struct rect rect, const struct job *job)
{
    enum { BAR_WIDTH = 48 };
    if (!job)
        return;
    struct buf text = {0};
    buf_puts(&text, "Loading ");
    progress_describe(&job->progress, job->started, &text);
    rect_take_top(&rect, rect.height / 3);
    int width = MIN(BAR_WIDTH, rect.width);
    rect_take_left(&rect, (rect.width - width) / 2);
    struct pen pen = pen_at(rect, 0);
    pen_put(&pen, ROLE_TEXT, buf_text(&text));
    int done = (int)lround(progress_share(&job->progress) * width);
    pen = pen_at(rect, 1);
    pen_repeat(&pen, ROLE_COOL, "█", done);
    pen_repeat(&pen, ROLE_FAINT, "░", job->progress.total ? width - done : 0);
    buf_free(&text);
}
