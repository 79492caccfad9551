/* The heat map. Ranks run across and steps down, as many to a cell as it takes to show them all. */
#include "explore/panes/ranks.h"

#include <inttypes.h>
#include <math.h>

#include "explore/panes/timeline.h"
#include "tui/screen.h"

enum { MARGIN = 10, WIDEST_CELL = 6, LABEL_WIDTH = 6 };

/* By a lead's share of its step. They differ in texture as well as in colour. */
static const struct shade {
    double from;
    const char *glyph, *label;
    enum role role;
} shades[] = {{-INFINITY, "·", "<1%", ROLE_FAINT},
              {0.01, "░", "1%", ROLE_COOL},
              {0.03, "▒", "3%", ROLE_WARM},
              {0.1, "▓", "10%", ROLE_HOT},
              {0.25, "█", "25%", ROLE_HOT}};

struct map_layout {
    size_t first_cell, cells, lines; /* line 0 is that of all steps */
    int cell_width;
};

static struct map_layout lay_out(struct ranks_tab *tab, size_t steps, struct rect rect)
{
    size_t width = MAX(rect.width - MARGIN, 1), height = MAX(rect.height - 1, 1), per = 1;
    while (per * width < tab->standings.n)
        per *= 2;
    tab->ranks_per_cell = per = MAX(per >> tab->zoom, 1);
    tab->steps_per_line = MAX((steps + height - 1) / height, 1);
    size_t all = (tab->standings.n + per - 1) / per, cells = MIN(all, width);
    size_t cursor = tab->column / per;
    return (struct map_layout){MIN(cursor - MIN(cursor, cells / 2), all - cells), cells,
                               1 + (steps + tab->steps_per_line - 1) / tab->steps_per_line,
                               (int)MIN(width / MAX(cells, 1), WIDEST_CELL)};
}

static void heat_up(const struct ranks_tab *tab, const struct map_layout *l, double *heat,
                    size_t line, size_t column, double share)
{
    size_t cell = column / tab->ranks_per_cell - l->first_cell;
    if (cell < l->cells)
        heat[line * l->cells + cell] = fmax(heat[line * l->cells + cell], share);
}

/* NAN where no rank took a step. */
static double *find_heat(const struct ranks_tab *tab, const struct map_layout *l)
{
    double *heat = xmalloc(l->lines * l->cells, sizeof *heat);
    for (size_t i = 0; i < l->lines * l->cells; i++)
        heat[i] = NAN;
    vec_each(standing, &tab->standings)
        heat_up(tab, l, heat, 0, standing - tab->standings.v,
                ratio(standing->lead, standing->wall));
    vec_each(row, &tab->lags->rows)
        heat_up(tab, l, heat, 1 + (row->step - 1) / tab->steps_per_line, tab->columns[row->rank],
                ratio((double)row->lead, (double)row->wall));
    return heat;
}

static void click_cell(struct explorer *x, const struct click *click)
{
    struct ranks_tab *tab = x->panes[PANE_RANKS].state;
    ranks_select(tab, click->value % tab->standings.n, click->value / tab->standings.n);
}

static void draw_line(struct screen *s, struct pen pen, const struct map_layout *l, size_t line,
                      const double *heat)
{
    const struct ranks_tab *tab = s->x->panes[PANE_RANKS].state;
    uint32_t step = line ? (line - 1) * tab->steps_per_line + 1 : 0;
    bool has_cursor = (tab->step + tab->steps_per_line - 1) / tab->steps_per_line == line;
    char label[32] = "all steps ";
    if (step)
        snprintf(label, sizeof label, "%" PRId64 " ", s->x->profile->steps.v[step].number);
    pen_right(&pen, has_cursor ? ROLE_TITLE : ROLE_FAINT, label, MARGIN);
    for (size_t cell = 0; cell < l->cells; cell++) {
        const struct shade *shade = shades;
        while (shade + 1 < shades + COUNT_OF(shades) && heat[cell] >= shade[1].from)
            shade++;
        int from = pen.x, width = MAX(l->cell_width - (l->cell_width > 2), 1);
        bool is_cursor = has_cursor && l->first_cell + cell == tab->column / tab->ranks_per_cell;
        if (is_cursor)
            pen_put(&pen, ROLE_CURSOR, "▶");
        pen_repeat(&pen, shade->role, isnan(heat[cell]) ? " " : shade->glyph, width - is_cursor);
        pen.x = from + l->cell_width;
        screen_mark(s, &pen, from, click_cell,
                    step * tab->standings.n + (l->first_cell + cell) * tab->ranks_per_cell);
    }
}

static void draw_axis(const struct profile *p, const struct ranks_tab *tab,
                      const struct map_layout *l, struct rect rect)
{
    struct pen pen = pen_highlighting(rect, 0, ROLE_HEADING);
    pen_right(&pen, ROLE_HEADING, "rank ", MARGIN);
    size_t stride = 1;
    while (stride * l->cell_width < LABEL_WIDTH)
        stride *= 2;
    for (size_t cell = 0; cell < l->cells; cell++) {
        size_t column = (l->first_cell + cell) * tab->ranks_per_cell;
        pen.x = rect.x + MARGIN + (int)cell * l->cell_width;
        if ((l->first_cell + cell) % stride == 0 && pen_room(&pen) >= LABEL_WIDTH - 1)
            pen_printf(&pen, ROLE_HEADING, "%" PRId64,
                       p->ranks.v[tab->standings.v[column].rank].number);
    }
}

static void describe_cursor(const struct explorer *x, const struct ranks_tab *tab, struct rect rect)
{
    const struct profile *p = x->profile;
    const struct standing *standing = &tab->standings.v[tab->column];
    const struct lag *lag = ranks_current_lag(tab);
    double lead = lag ? (double)lag->lead : standing->lead;
    struct pen pen = pen_at(rect, 0);
    pen_printf(&pen, ROLE_TITLE, " rank %" PRId64, p->ranks.v[standing->rank].number);
    pen_put(&pen, ROLE_FAINT, timeline_is_pinned(x, standing->rank) ? " (pinned)" : "");
    if (tab->step)
        pen_printf(&pen, ROLE_TEXT, ", step %" PRId64, p->steps.v[tab->step].number);
    if (tab->step && !lag) {
        pen_put(&pen, ROLE_TEXT, " was not recorded");
        return;
    }
    if (lead > 0)
        pen_printf(&pen, (lag ? lag->straggles : standing->straggles) ? ROLE_WARNING : ROLE_TEXT,
                   " holds the others up by %s (%.1f%%) ·", units_time(lead).text,
                   100 * ratio(lead, lag ? (double)lag->wall : standing->wall));
    pen_printf(&pen, ROLE_TEXT, " waits %s",
               units_time(lag ? (double)lag->waiting : standing->waiting).text);
}

static void draw_legend(const struct ranks_tab *tab, struct rect rect)
{
    struct pen pen = pen_at(rect, 0);
    pen_put(&pen, ROLE_TEXT, " holds the step up by");
    for (const struct shade *shade = shades; shade < shades + COUNT_OF(shades); shade++) {
        pen_printf(&pen, shade->role, " %s", shade->glyph);
        pen_put(&pen, ROLE_FAINT, shade->label);
    }
    if (tab->ranks_per_cell > 1)
        pen_printf(&pen, ROLE_FAINT, " · a cell: worst of %zu ranks", tab->ranks_per_cell);
}

void draw_ranks(struct screen *s, struct rect rect, struct pane *pane)
{
    struct ranks_tab *tab = pane->state;
    const struct profile *p = s->x->profile;
    screen_hints(
        s, pane,
        "help help,enter compare with typical,toggle pin to timeline,closer in,farther out,"
        "close quit");
    if (tab->standings.n < 2) {
        draw_notice(rect, tab->lags ? "No two ranks do like work in these steps." : "Adding up…");
        return;
    }
    struct rect caption = rect_take_bottom(&rect, rect.height > 3);
    struct rect legend = rect_take_bottom(&rect, rect.height > 6);
    struct rect axis = rect_take_top(&rect, rect.height > 2);
    struct map_layout l = lay_out(tab, profile_step_count(p), rect);
    double *heat = find_heat(tab, &l);
    draw_legend(tab, legend);
    draw_axis(p, tab, &l, axis);
    for (size_t line = 0; line < l.lines; line++)
        draw_line(s, pen_at(rect, (int)line), &l, line, heat + line * l.cells);
    describe_cursor(s->x, tab, caption);
    free(heat);
}
