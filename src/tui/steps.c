/* The steps view: a bar for each step of each rank, split by where its wall time went. */
#include "explore/panes/steps.h"

#include <math.h>

#include "tui/screen.h"

enum {
    STEP_WIDTH = 7,
    RANK_WIDTH = 10,
    WALL_WIDTH = 9,
    MARK_WIDTH = 12,
    SHARE_WIDTH = 8,
    MFU_WIDTH = 7
};

/* The parts differ in texture as well as in colour. */
static const char *const textures[PART_COUNT] = {"▇", "▓", "▒", "░"};
static const char *const short_names[PART_COUNT] = {"compute", "comm", "input", "idle"};

struct layout {
    int rank_width, mfu_width, bar_width, share_width;
};

static void draw_legend(struct rect rect, const struct layout *l)
{
    struct pen pen = pen_highlighting(rect, 0, ROLE_HEADING);
    pen_right(&pen, ROLE_HEADING, "step", STEP_WIDTH);
    pen_right(&pen, ROLE_HEADING, l->rank_width ? "rank" : "", l->rank_width);
    pen_right(&pen, ROLE_HEADING, "wall", WALL_WIDTH);
    pen_right(&pen, ROLE_HEADING, l->mfu_width ? "MFU" : "", l->mfu_width);
    int end = (pen.x += 2) + l->bar_width + MARK_WIDTH;
    for (int part = 0; part < PART_COUNT; part++) {
        pen.highlight = ROLE_TEXT;
        pen_put(&pen, ROLE_COMPUTE + part, textures[part]);
        pen_printf(&pen, ROLE_HEADING, " %s  ",
                   (end - rect.x > 70 ? part_names : short_names)[part]);
    }
    pen.x = end;
    pen.highlight = ROLE_HEADING;
    for (int part = 0; part < PART_COUNT && l->share_width; part++)
        pen_right(&pen, ROLE_HEADING, short_names[part], l->share_width);
}

static void draw_row(struct screen *s, struct pen *pen, size_t index, const void *layout)
{
    const struct explorer *x = s->x;
    const struct layout *l = layout;
    const struct steps_tab *tab = x->panes[PANE_STEPS].state;
    const struct breakdown *row = &tab->rows[index];
    const struct profile *p = x->profile;
    int64_t number = p->steps.v[row->step].number;
    int highlight = pen->highlight;
    pen_printf(pen, ROLE_TEXT, "%s%*lld", number == x->query.step ? "▶" : " ", STEP_WIDTH - 1,
               (long long)number);
    pen->x += !!l->rank_width;
    pen_right(pen, ROLE_TEXT, profile_text(p, p->ranks.v[row->rank].name),
              MAX(l->rank_width - 1, 0));
    pen_right(pen, ROLE_TEXT, units_time((double)row->wall).text, WALL_WIDTH);
    if (l->mfu_width)
        pen_right(pen, ROLE_TEXT,
                  tab->mfu[index] > 0 ? units_format(UNIT_PERCENT, tab->mfu[index]).text : "·",
                  l->mfu_width);
    int start = pen->x += 2;
    double time = 0;
    pen->highlight = ROLE_TEXT; /* the bar keeps its colours under the cursor */
    for (int part = 0; part < PART_COUNT; part++) {
        time += (double)row->parts[part];
        int end = start + (int)lround(fmin(ratio(time, (double)tab->longest), 1) * l->bar_width);
        pen_repeat(pen, ROLE_COMPUTE + part, textures[part], end - pen->x);
    }
    pen->highlight = highlight;
    pen_put(pen, ROLE_WARNING, row->straggler ? " ‹ straggler" : row->outlier ? " ‹ outlier" : "");
    if (p->steps.v[row->step].is_stub)
        pen_put(pen, ROLE_FAINT, p->counts_steps ? " ‹ partial" : " ‹ empty");
    pen->x = start + l->bar_width + MARK_WIDTH;
    for (int part = 0; part < PART_COUNT && l->share_width; part++) {
        if (row->parts[part])
            pen_printf(pen, ROLE_TEXT, "%*.1f%%", l->share_width - 1,
                       100 * ratio((double)row->parts[part], (double)row->wall));
        else
            pen_right(pen, ROLE_FAINT, "·", l->share_width);
    }
}

static void describe_cursor(const struct breakdown *row, struct rect rect)
{
    struct pen pen = pen_at(rect, 0);
    for (int part = 0; part < PART_COUNT; part++)
        if (row->parts[part])
            pen_printf(&pen, ROLE_TEXT, " %s %s ", part_names[part],
                       units_time((double)row->parts[part]).text);
}

void draw_steps(struct screen *s, struct rect rect, struct pane *pane)
{
    const struct steps_tab *tab = pane->state;
    screen_hints(s, pane, "help help,enter open step,compare compare,close quit");
    struct explorer *x = s->x;
    if (!pane->list.count) {
        draw_notice(rect, !pane->asked || explorer_awaits(x, JOB_PANE + pane->id)
                              ? "Adding up…"
                              : "This profile has no timed steps. Open it with "
                                "RunMetadata files, or record a trace.");
        return;
    }
    struct layout l = {x->profile->ranks.n > 1 ? RANK_WIDTH : 0, tab->has_mfu ? MFU_WIDTH : 0, 0,
                       rect.width >= 110 ? SHARE_WIDTH : 0};
    l.bar_width = MAX(rect.width - STEP_WIDTH - l.rank_width - l.mfu_width - WALL_WIDTH - 2 -
                          MARK_WIDTH - PART_COUNT * l.share_width - 1,
                      4);
    draw_legend(rect_take_top(&rect, rect.height > 1), &l);
    describe_cursor(&tab->rows[pane->list.cursor], rect_take_bottom(&rect, rect.height > 4));
    draw_list(s, rect, pane, draw_row, &l);
    rect_take_top(&rect, (int)MIN(pane->list.count, (size_t)rect.height));
    if (!x->profile->has_markers)
        draw_notice(rect, "The recording marks no steps, so it counts as one. Call prof.step() in "
                          "PyTorch, or wrap each step in StepTraceAnnotation or Trace.");
}
