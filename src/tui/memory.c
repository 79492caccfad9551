/* The Memory tab: a chart of the level, with a cursor on the moment, above the tree. */
#include "explore/panes/memory.h"

#include <math.h>

#include "base/text.h"
#include "tui/screen.h"

enum { MARGIN = 9, TALLEST = 10, LEAST_TREE = 5 };
/* A capacity further above all else than this would flatten the chart, and is only named. */
enum { MOST_HEADROOM = 3 };

static const char reserved_line[] = "·", capacity_line[] = "─";

struct plot {
    struct chart chart;
    struct rect rect;
    double top; /* bytes */
    int cursor;
};

static void put_cell(struct rect rect, int column, int line, int role, const char *glyph)
{
    struct pen pen = pen_at(rect, line);
    pen.x += column;
    if (column >= 0)
        pen_put(&pen, role, glyph);
}

static int eighths_of(const struct plot *p, int64_t bytes)
{
    return (int)ceil(fmin(ratio((double)bytes, p->top), 2) * 8 * p->rect.height);
}

/* Counted from the bottom; -1 for no bytes. */
static int line_of(const struct plot *p, int64_t bytes)
{
    return (eighths_of(p, bytes) + 7) / 8 - 1;
}

static void draw_column(const struct plot *p, int column)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const struct gauge *gauge = p->chart.gauge;
    uint32_t first, last;
    chart_moments(&p->chart, column, &first, &last);
    uint32_t peak = gauge_peak_between(gauge, first, last);
    int64_t reserved = MAX(gauge_reserved(gauge, peak), gauge_reserved(gauge, last));
    int height = eighths_of(p, gauge_level(gauge, peak));
    for (int line = 0; line < p->rect.height; line++) {
        int filled = CLAMP(height - 8 * line, 0, 8), y = p->rect.height - 1 - line;
        if (filled)
            put_cell(p->rect, column, y, column == p->cursor ? ROLE_HOT : ROLE_MEMORY,
                     blocks[filled]);
        else if (column == p->cursor)
            put_cell(p->rect, column, y, ROLE_HOT, "│");
        else if (gauge->most_reserved && line == line_of(p, reserved))
            put_cell(p->rect, column, y, ROLE_WARM, reserved_line);
        else if (line == line_of(p, gauge->capacity))
            put_cell(p->rect, column, y, ROLE_FAINT, capacity_line);
    }
}

static void draw_axis(const struct plot *p, const struct result *result, struct rect rect)
{
    const struct chart *chart = &p->chart;
    const id_vec ends = chart->gauge->step_ends;
    for (int column = 0; column < chart->columns; column++) {
        uint32_t first, last;
        size_t end;
        chart_moments(chart, column, &first, &last);
        BISECT(end, ends.n, ends.v[end] <= first);
        bool ends_step = end < ends.n && ends.v[end] <= last;
        put_cell(rect, column, 0, ends_step ? ROLE_TEXT : ROLE_BORDER, ends_step ? "┴" : "─");
    }
    for (const struct slice *side = result->slices; side < result->slices + result->sides; side++)
        if (side->pool == chart->slice->pool)
            put_cell(rect, chart_column(chart, side->moment), 0, ROLE_HOT, "○");
    put_cell(rect, p->cursor, 0, ROLE_HOT, "▲");
    vec_each(refusal, &chart->gauge->pool->refusals)
        put_cell(rect, chart_column(chart, refusal->moment), 0, ROLE_ERROR, "×");
}

static void click_chart(struct explorer *x, const struct click *click)
{
    if (click->type == KEY_CLICK)
        memory_go_to_column(x, click->column);
    else
        explorer_move(x, PANE_MEMORY, click->type == KEY_WHEEL_UP ? MOTION_CLOSER : MOTION_FARTHER);
}

static void draw_scale(const struct plot *p, struct rect margin)
{
    const struct chart *chart = &p->chart;
    struct pen pen = pen_at(margin, 0);
    pen_right(&pen, ROLE_FAINT, units_bytes(p->top).text, MARGIN - 1);
    pen = pen_at(margin, p->rect.height > 1 ? p->rect.height - 1 : -1);
    pen_right(&pen, ROLE_FAINT, "0", MARGIN - 1);
    pen = pen_at(margin, p->rect.height);
    if (!chart->gauge->pool->is_untimed)
        pen_right(&pen, ROLE_FAINT,
                  units_time((double)sat_sub(chart->window.end, chart->window.start)).text,
                  MARGIN - 1);
}

static void draw_chart(struct screen *s, struct chart chart, struct rect rect)
{
    struct memory_tab *tab = s->x->panes[PANE_MEMORY].state;
    const struct gauge *gauge = chart.gauge;
    struct rect margin = rect_take_left(&rect, rect.width > 3 * MARGIN ? MARGIN : 0);
    rect_take_right(&rect, 1);
    chart.columns = tab->columns = MAX(rect.width, 1);
    vec_push(&s->spots, (struct spot){rect, click_chart, .wheel = click_chart});
    struct rect axis = rect_take_bottom(&rect, 1);
    struct plot p = {chart, rect, (double)MAX(gauge_highest(gauge), gauge->most_reserved),
                     chart_column(&chart, chart.slice->moment)};
    if ((double)gauge->capacity <= (rect.height > MOST_HEADROOM ? MOST_HEADROOM : 1.5) * p.top)
        p.top = fmax(p.top, (double)gauge->capacity);
    for (int column = 0; column < chart.columns; column++)
        draw_column(&p, column);
    draw_axis(&p, tree_pane_result(explorer_tree(s->x)), axis);
    draw_scale(&p, margin);
}

/* It is the chart's legend too. */
static void draw_figures(const struct chart *chart, struct rect rect)
{
    const struct gauge *gauge = chart->gauge;
    const struct slice *slice = chart->slice;
    char *name = memory_device_name(slice->profile, slice->pool);
    struct pen pen = pen_at(rect, 0);
    pen_printf(&pen, ROLE_TITLE, " %s", name);
    pen_put(&pen, ROLE_MEMORY, "  █");
    pen_printf(&pen, ROLE_TITLE, " %s in use",
               units_bytes((double)gauge_level(gauge, slice->moment)).text);
    if (gauge->most_reserved) {
        pen_printf(&pen, ROLE_WARM, "  %s", reserved_line);
        pen_printf(&pen, ROLE_TEXT, " %s reserved",
                   units_bytes((double)gauge_reserved(gauge, slice->moment)).text);
    }
    if (gauge->capacity > 0) {
        pen_printf(&pen, ROLE_FAINT, "  %s", capacity_line);
        pen_printf(&pen, ROLE_TEXT, " %s capacity", units_bytes((double)gauge->capacity).text);
    }
    if (slice->pool->refusals.n && pen_room(&pen) >= 7) {
        pen_put(&pen, ROLE_ERROR, "  ×");
        pen_put(&pen, ROLE_TEXT, pen_room(&pen) > 14 ? " out of memory" : " OOM");
    }
    struct buf event = {0};
    uint32_t step = slice->profile->has_markers ? gauge_step(gauge, slice->moment) : 0;
    if (step)
        buf_printf(&event, "step %lld · ", (long long)slice->profile->steps.v[step].number);
    buf_printf(&event, "event %s of %s ", units_grouped(slice->moment).text,
               units_grouped((int64_t)slice->pool->allocations.n).text);
    if (gauge->moments > 1 && text_width(buf_text(&event)) + 2 <= pen_room(&pen))
        pen_right(&pen, ROLE_FAINT, buf_text(&event), pen_room(&pen));
    buf_free(&event);
    free(name);
}

void draw_memory(struct screen *s, struct rect rect, struct pane *pane)
{
    struct chart chart = memory_chart(s->x);
    if (!chart.gauge) {
        draw_notice(
            rect, explorer_awaits(s->x, JOB_QUERY)
                      ? "Adding up…"
                      : "No allocations are selected. Choose another rank, or select live_bytes.");
        return;
    }
    int height = MIN(MIN(MAX(rect.height / 3, 4), TALLEST), rect.height - LEAST_TREE - 1);
    if (height >= 2 && chart.gauge->moments > 1)
        draw_chart(s, chart, rect_take_top(&rect, height));
    draw_figures(&chart, rect_take_top(&rect, rect.height > 2));
    draw_tree(s, rect, pane);
    screen_hints(s, pane,
                 "help help,pan-left earlier,pan-right later,peak-or-end peak/end,device device,"
                 "memory-tree tree,details details,closer zoom,close quit");
}
