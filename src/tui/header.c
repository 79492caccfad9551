/* The two lines at the top: the tabs, the breadcrumb, and what the figures are. */
#include <math.h>

#include "base/text.h"
#include "explore/bindings.h"
#include "report/cells.h"
#include "tui/screen.h"

enum { LONGEST_TITLE = 32, LONGEST_CRUMB = 28, MOST_CRUMBS = 32 };

static const struct {
    const char *title, *command;
} tabs[TAB_COUNT] = {{"Scope", "scope"}, {"Code", "code"},   {"Graph", "graph"},
                     {"Op", "op"},       {"Steps", "steps"}, {"Timeline", "timeline"}};

/* As much of the summary as fits. */
static void summarize(struct explorer *x, int room, struct buf *out)
{
    const struct result *result = x->profile ? tree_pane_result(&x->trees[x->query.view]) : NULL;
    if (!result)
        return;
    report_describe(result, " · ", out);
    size_t essential = out->n;
    const struct advice *advice = explorer_awaits(x, JOB_ADVICE) ? NULL : x->advisor.advice;
    if (advice && advice->idlest && result->sides == 1)
        buf_printf(out, " · %s %.0f%% busy", short_device_name(x->profile, advice->idlest),
                   100 * advice->busy_share);
    if (text_width(buf_text(out)) > room)
        out->n = essential;
}

static int tabs_width(bool all_titles, int current)
{
    int width = 0;
    for (int tab = 0; tab < TAB_COUNT; tab++)
        width += 3 + (all_titles || tab == current ? 1 + text_width(tabs[tab].title) : 0);
    return width;
}

static void draw_tabs(struct screen *s, struct pen *pen, bool all_titles)
{
    for (int tab = 0; tab < TAB_COUNT; tab++) {
        const char *key = bindings_key_for(s->x, tabs[tab].command);
        bool current = tab == s->x->tab && s->x->profile;
        int from = pen->x, role = current ? ROLE_HEADER_TAB : ROLE_HEADER;
        pen_printf(pen, role, "%c%s", current ? '[' : ' ', key ? key : "");
        if (all_titles || current)
            pen_printf(pen, role, "%s%s", key ? " " : "", tabs[tab].title);
        pen_put(pen, role, current ? "]" : " ");
        screen_mark(s, pen, from, SPOT_COMMAND, 0);
        vec_last(&s->spots).command = tabs[tab].command;
    }
}

bool draw_header(struct screen *s, struct rect rect)
{
    const struct profile *p = s->x->profile;
    const char *title = p ? profile_text(p, p->title) : "";
    struct pen pen = pen_highlighting(rect, 0, ROLE_HEADER);
    pen.highlight = ROLE_TEXT;
    bool all_titles = tabs_width(true, 0) + (int)strlen(" opscope ") <= rect.width;
    int spare = rect.width - tabs_width(all_titles, s->x->tab) - (int)strlen(" opscope ");
    if (spare >= 0)
        pen_put(&pen, ROLE_HEADER_TITLE, " opscope ");
    if (spare > 8) {
        pen_left(&pen, ROLE_HEADER, title, MIN(text_width(title), MIN(spare - 1, LONGEST_TITLE)));
        pen.x += MIN(3, spare - MIN(text_width(title), MIN(spare - 1, LONGEST_TITLE)));
    }
    draw_tabs(s, &pen, all_titles);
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

/* The path to the zoomed row. What does not fit is left off its start. */
static void draw_crumbs(struct screen *s, struct pen *pen, const struct tree_pane *pane)
{
    const struct result *result = tree_pane_result(pane);
    const struct line *lines = result->lines.v;
    uint32_t crumbs[MOST_CRUMBS], count = 0, line = tree_pane_report(pane).top;
    for (int room = pen_room(pen) - (int)strlen("all > .."); line && count < MOST_CRUMBS;
         line = lines[line].parent) {
        room -= 3 + MIN(text_width(result->tree->label[lines[line].row]), LONGEST_CRUMB);
        if (room < 0 && count)
            break;
        crumbs[count++] = line;
    }
    int from = pen->x;
    pen_put(pen, count ? ROLE_TEXT : ROLE_TITLE, "all");
    screen_mark(s, pen, from, SPOT_CRUMB, 0);
    pen_put(pen, ROLE_FAINT, line ? " › …" : "");
    while (count--) {
        const char *label = result->tree->label[lines[crumbs[count]].row];
        pen_put(pen, ROLE_FAINT, " › ");
        from = pen->x;
        pen_left(pen, count ? ROLE_TEXT : ROLE_TITLE, label,
                 MIN(text_width(label), count ? LONGEST_CRUMB : INT32_MAX));
        screen_mark(s, pen, from, SPOT_CRUMB, crumbs[count]);
    }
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
    pen = pen_at(rect, 0);
    pen.x++;
    if (x->tab < VIEW_COUNT && pane) {
        draw_crumbs(s, &pen, pane);
    } else if (x->tab == TAB_TIMELINE && x->timeline.strips.n) {
        const struct rank *rank = &x->profile->ranks.v[x->timeline.rank];
        const char *key = bindings_key_for(x, "next-rank");
        if (x->profile->ranks.n > 1) {
            pen_printf(&pen, ROLE_TITLE, "%s ", profile_text(x->profile, rank->name));
            pen_printf(&pen, ROLE_FAINT, "(%s) ", key ? key : "next-rank");
        }
        pen_printf(&pen, ROLE_TEXT, "%s of %s",
                   units_time((double)timeline_width(&x->timeline)).text,
                   units_time((double)sat_sub(rank->end, rank->start)).text);
    }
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
