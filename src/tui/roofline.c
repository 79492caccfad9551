/* The roofline plot. Both axes are logarithmic, so a row's distance below the roof is the factor by
 * which it could be faster. Rows with next to no FLOPs stand at the left edge, as far below the
 * roof as they are below the bandwidth. */
#include "explore/panes/roofline.h"

#include <math.h>

#include "base/text.h"
#include "report/cells.h"
#include "tui/screen.h"

enum {
    AXIS_WIDTH = 6,
    GUTTER = 4,
    LONGEST_LABEL = 28,
    MOST_LABELS = 12,
    MOST_DECADES = 7,
    LEAST_HEIGHT = 4
};

/* The shares of the time from which a row gets each mark. */
static const double LARGE = 0.1, MEDIUM = 0.01;

/* Powers of ten. */
struct axis {
    double low, high;
};

struct plot {
    struct screen *s;
    const struct tree_pane *tree;
    const struct result *result;
    const struct roof *roof;
    double ceiling; /* the highest of the roof's FLOP rates */
    struct rect rect;
    struct axis x, y;
    enum { FREE, ROOF, TAKEN } * cells;
};

static double roof_at(const struct plot *p, double intensity)
{
    double slope = p->roof->bandwidth * intensity;
    return slope > 0 && p->ceiling > 0 ? fmin(slope, p->ceiling) : fmax(slope, p->ceiling);
}

static void stretch(struct axis *axis, double value)
{
    if (value > 0 && isfinite(value))
        *axis = (struct axis){fmin(axis->low, log10(value)), fmax(axis->high, log10(value))};
}

/* Leaves some room at both ends. Lower values are drawn at the edge. */
static void settle(struct axis *axis, double lowest)
{
    axis->high = isfinite(axis->high) ? axis->high + 0.25 : 1;
    axis->low = CLAMP(fmax(axis->low - 0.15, lowest), axis->high - MOST_DECADES, axis->high - 2);
}

/* Whether the point lies to the left of the axis. */
static bool is_at_edge(const struct plot *p, const struct point *point)
{
    return point->flop_rate < point->byte_rate * pow(10, p->x.low);
}

static double rate_of(const struct plot *p, const struct point *point)
{
    return is_at_edge(p, point) ? point->byte_rate * pow(10, p->x.low) : point->flop_rate;
}

/* Rows that take next to no time do not widen the axes. */
static void choose_axes(struct plot *p, const point_vec *points)
{
    static const double LEAST = 0.005, LEAST_INTENSITY = 0.08;
    p->x = p->y = (struct axis){INFINITY, -INFINITY};
    stretch(&p->x, ratio(p->ceiling, p->roof->bandwidth) * 3);
    stretch(&p->x, ratio(p->ceiling, p->roof->bandwidth) / 30);
    vec_each(point, points)
        stretch(&p->x, point->time_share > LEAST ? ratio(point->flop_rate, point->byte_rate) : 0);
    settle(&p->x, log10(LEAST_INTENSITY));
    stretch(&p->y, p->ceiling);
    stretch(&p->y, roof_at(p, pow(10, p->x.low)));
    vec_each(point, points)
        stretch(&p->y, point->time_share > LEAST ? rate_of(p, point) : 0);
    settle(&p->y, -INFINITY);
}

static double share_along(struct axis axis, double value)
{
    return value > 0 ? CLAMP((log10(value) - axis.low) / (axis.high - axis.low), 0, 1) : 0;
}

static int column_of(const struct plot *p, double intensity)
{
    return GUTTER + (int)lround(share_along(p->x, intensity) * (p->rect.width - GUTTER - 1));
}

/* From the top, in lines and parts of one. */
static double depth_of(const struct plot *p, double rate)
{
    return (1 - share_along(p->y, rate)) * (p->rect.height - 1);
}

struct cell_place {
    int column, line;
};

static struct cell_place place_of(const struct plot *p, const struct point *point)
{
    double intensity = point->byte_rate > 0 ? point->flop_rate / point->byte_rate : INFINITY;
    return (struct cell_place){is_at_edge(p, point) ? 1 : column_of(p, intensity),
                               (int)lround(depth_of(p, rate_of(p, point)))};
}

static struct pen pen_on(const struct plot *p, struct cell_place at)
{
    struct pen pen = pen_at(p->rect, at.line);
    pen.x += at.column;
    return pen;
}

static void put_roof(struct plot *p, int column, double rate, int role)
{
    double depth = depth_of(p, rate), part = depth - round(depth);
    struct cell_place at = {column, (int)lround(depth)};
    struct pen pen = pen_on(p, at);
    if (rate < pow(10, p->y.low))
        return;
    pen_put(&pen, role, part > 1.0 / 6 ? "▁" : part < -1.0 / 6 ? "▔" : "─");
    p->cells[at.line * p->rect.width + at.column] = ROOF;
}

/* Writes a text if all its cells, and the one on either side, are at most `over`. */
static bool put_label(struct plot *p, struct cell_place at, const char *text, int role,
                      unsigned over)
{
    int width = text_width(text);
    if (at.line < 0 || at.line >= p->rect.height || at.column < 0 ||
        at.column + width > p->rect.width)
        return false;
    for (int column = MAX(at.column - 1, 0); column <= MIN(at.column + width, p->rect.width - 1);
         column++)
        if (p->cells[at.line * p->rect.width + column] > over)
            return false;
    for (int column = at.column; column < at.column + width; column++)
        p->cells[at.line * p->rect.width + column] = TAKEN;
    struct pen pen = pen_on(p, at);
    pen_put(&pen, role, text);
    return true;
}

/* Each type that the products use has a ceiling of its own. */
static void draw_roof(struct plot *p)
{
    for (int column = 0; column < p->rect.width && roof_at(p, 1) > 0; column++) {
        double along = (double)MAX(column - GUTTER, 0) / (p->rect.width - GUTTER - 1);
        double top = roof_at(p, pow(10, p->x.low + along * (p->x.high - p->x.low)));
        for (int peak = 0; peak < PEAK_COUNT; peak++)
            if (p->roof->flops[peak] > 0 && p->roof->flops[peak] < top)
                put_roof(p, column, p->roof->flops[peak], ROLE_FAINT);
        if (column != GUTTER - 1)
            put_roof(p, column, top, ROLE_TITLE);
    }
}

static void name_ceilings(struct plot *p)
{
    for (int peak = 0; peak < PEAK_COUNT; peak++) {
        if (p->roof->flops[peak] <= 0)
            continue;
        int width = (int)strlen(peak_names[peak]),
            line = (int)lround(depth_of(p, p->roof->flops[peak]));
        if (!put_label(p, (struct cell_place){p->rect.width - width, line - 1}, peak_names[peak],
                       ROLE_FAINT, FREE))
            put_label(p, (struct cell_place){p->rect.width - width, line}, peak_names[peak],
                      ROLE_FAINT, ROOF);
    }
}

static void draw_axes(const struct plot *p, struct rect left, struct rect bottom)
{
    for (int line = 0; line < left.height; line++) {
        struct pen pen = pen_at(left, line);
        pen.x = pen.right - 1;
        pen_put(&pen, ROLE_BORDER, "│");
    }
    for (int decade = (int)ceil(p->y.low); decade <= p->y.high; decade++) {
        struct pen pen = pen_at(left, (int)lround(depth_of(p, pow(10, decade))));
        pen_right(&pen, ROLE_FAINT, units_format(UNIT_COUNT, pow(10, decade)).text, AXIS_WIDTH - 1);
    }
    struct pen rule = pen_at(bottom, 0), labels = pen_at(bottom, 1);
    rule.x += AXIS_WIDTH - 1;
    pen_put(&rule, ROLE_BORDER, "└");
    pen_repeat(&rule, ROLE_BORDER, "─", pen_room(&rule));
    labels.x = p->rect.x + 1;
    pen_put(&labels, ROLE_FAINT, "0");
    labels.right -= (int)strlen(" FLOP/B");
    for (int decade = (int)ceil(p->x.low); decade <= p->x.high; decade++) {
        char text[24];
        int column = p->rect.x + column_of(p, pow(10, decade));
        int width = snprintf(text, sizeof text, "%g", pow(10, decade));
        rule.x = column;
        pen_put(&rule, ROLE_BORDER, "┬");
        if (labels.x < column && column + width <= labels.right) {
            labels.x = column;
            pen_put(&labels, ROLE_FAINT, text);
        }
    }
    labels = pen_at(bottom, 1);
    labels.x = labels.right - (int)strlen("FLOP/B");
    pen_put(&labels, ROLE_FAINT, "FLOP/B");
}

static void click_point(struct explorer *x, const struct click *click)
{
    if (explorer_tree(x)->cursor == click->value)
        explorer_move(x, PANE_MAIN, MOTION_ENTER);
    else
        tree_pane_go(explorer_tree(x), click->value);
}

static void draw_mark(struct plot *p, const struct point *point, const char *mark, int role)
{
    struct cell_place at = place_of(p, point);
    struct pen pen = pen_on(p, at);
    pen_put(&pen, role, mark);
    screen_mark(p->s, &pen, pen.x - 1, click_point, point->line);
    p->cells[at.line * p->rect.width + at.column] = TAKEN;
}

static int role_of(const struct point *point)
{
    return point->time_share < MEDIUM ? ROLE_FAINT : heat_role(point->time_share);
}

/* Beside its mark, to the right or else to the left. */
static void name_point(struct plot *p, const struct point *point, int role, unsigned over)
{
    struct buf scratch = {0}, name = {0};
    const struct tree *tree = p->result->tree;
    uint32_t row = p->result->lines.v[point->line].row;
    report_fit_name(&name, row ? tree_name_below(tree, tree->parent[row], row, &scratch) : "all",
                    MIN(LONGEST_LABEL, p->rect.width / 3), "…");
    struct cell_place at = place_of(p, point);
    struct cell_place sides[] = {{at.column + 2, at.line},
                                 {at.column - 1 - text_width(buf_text(&name)), at.line}};
    if (!put_label(p, sides[0], buf_text(&name), role, over))
        put_label(p, sides[1], buf_text(&name), role, over);
    buf_free(&scratch);
    buf_free(&name);
}

static int by_time(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(b->line, a->line);
}

/* The costliest are drawn last, so that they lie on top, and named first. */
static void draw_points(struct plot *p, point_vec *points)
{
    struct point cursor = roofline_point(p->tree, SIDE_MAIN, p->tree->cursor);
    vec_sort(points, by_time);
    vec_each(point, points)
        draw_mark(p, point,
                  point->time_share >= LARGE    ? "●"
                  : point->time_share >= MEDIUM ? "○"
                                                : "·",
                  role_of(point));
    if (p->result->sides > 1) {
        struct point base = roofline_point(p->tree, SIDE_BASE, cursor.line);
        if (base.time > 0)
            draw_mark(p, &base, "×", ROLE_CHANGED);
    }
    if (cursor.time > 0) {
        name_point(p, &cursor, ROLE_KEY, TAKEN);
        draw_mark(p, &cursor, "▶", SOLID | ROLE_CURSOR);
    }
    name_ceilings(p);
    for (size_t i = points->n; i-- && points->n - i <= MOST_LABELS;)
        if (points->v[i].line != cursor.line && points->v[i].time_share >= MEDIUM)
            name_point(p, &points->v[i], ROLE_TEXT, FREE);
}

static void draw_title(const struct plot *p, struct rect rect)
{
    const struct profile *profile = p->result->slices[SIDE_MAIN].profile;
    const struct device *device = &profile->devices.v[p->roof->device];
    struct pen pen = pen_highlighting(rect, 0, ROLE_HEADING);
    pen_put(&pen, ROLE_HEADING, " FLOP/s");
    if (roof_at(p, 1) > 0)
        pen_printf(&pen, ROLE_HEADING, " under the roof of %s:",
                   p->result->query.peaks.text[0]
                       ? p->result->query.peaks.text
                       : profile_text(profile, device->model ? device->model : device->name));
    else
        pen_put(&pen, ROLE_WARNING,
                "  no roof, as the device's peaks are not known; :set -peaks DEVICE gives them");
    if (p->ceiling > 0)
        pen_printf(&pen, ROLE_HEADING, " %s TFLOP/s",
                   units_format(UNIT_RATE, p->ceiling / 1e12).text);
    if (p->roof->bandwidth > 0)
        pen_printf(&pen, ROLE_HEADING, " %s GB/s",
                   units_format(UNIT_RATE, p->roof->bandwidth / 1e9).text);
}

static void draw_key(const struct plot *p)
{
    struct pen pen = pen_at(p->s->context, 0);
    pen_printf(&pen, ROLE_FAINT, "● %.0f%%+ of the time  ○ %.0f%%+%s", 100 * LARGE, 100 * MEDIUM,
               p->result->sides > 1 ? "  × base" : "");
}

static void describe_cursor(const struct plot *p, struct rect rect)
{
    struct point point = roofline_point(p->tree, SIDE_MAIN, p->tree->cursor);
    struct buf text = {0}, scratch = {0};
    uint32_t row = tree_pane_line(p->tree)->row;
    if (point.time <= 0)
        buf_puts(&text, "  no known work");
    else
        buf_printf(&text, "  %s", units_time(point.time).text);
    if (point.flop_rate > 0)
        buf_printf(&text, "  %s TFLOP/s", units_format(UNIT_RATE, point.flop_rate / 1e12).text);
    if (point.byte_rate > 0)
        buf_printf(&text, "  %s GB/s", units_format(UNIT_RATE, point.byte_rate / 1e9).text);
    if (point.roof_share > 0)
        buf_printf(&text, "  %s of its roof",
                   units_format(UNIT_PERCENT, 100 * point.roof_share).text);
    draw_caption(rect, row ? tree_title(p->result->tree, row, &scratch) : "all", buf_text(&text));
    buf_free(&text);
    buf_free(&scratch);
}

void draw_roofline(struct screen *s, struct rect rect, struct pane *pane)
{
    struct plot p = {s, explorer_tree(s->x), roofline_result(explorer_tree(s->x)), .ceiling = 0};
    screen_hints(
        s, pane,
        "help help,down next,right unfold,enter tree,group-by group,details details,close quit");
    if (!p.result) {
        draw_notice(rect, "Adding up…");
        return;
    }
    p.roof = &p.result->roof;
    for (int peak = 0; peak < PEAK_COUNT; peak++)
        p.ceiling = fmax(p.ceiling, p.roof->flops[peak]);
    point_vec points = roofline_points(p.tree);
    describe_cursor(&p, rect_take_bottom(&rect, 1));
    if (!points.n || rect.height < LEAST_HEIGHT + 3 || rect.width < 4 * AXIS_WIDTH) {
        draw_notice(rect, points.n ? "The plot needs more room."
                                   : "No row here has kernels whose work is known.");
        vec_free(&points);
        return;
    }
    draw_key(&p);
    draw_title(&p, rect_take_top(&rect, 1));
    struct rect bottom = rect_take_bottom(&rect, 2), left = rect_take_left(&rect, AXIS_WIDTH);
    p.rect = rect;
    p.cells = xcalloc((size_t)rect.width * rect.height, sizeof *p.cells);
    choose_axes(&p, &points);
    draw_axes(&p, left, bottom);
    draw_roof(&p);
    draw_points(&p, &points);
    free(p.cells);
    vec_free(&points);
}
