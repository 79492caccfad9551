#include "explore/panes/roofline.h"

#include "explore/jobs.h"

/* A frame looks at so many of the tree's visible lines, the costliest siblings first. */
enum { MOST_LINES = 20000 };

const struct result *roofline_result(const struct tree_pane *tree)
{
    const struct result *result = tree ? tree_pane_result(tree) : NULL;
    return result && result->query.with_rates ? result : NULL;
}

static double figure_of(const struct result *result, enum side side, enum metric metric,
                        uint32_t line)
{
    return result_value(result, side, metric, line ? result_figure(result) : FIGURE_TOTAL,
                        result->lines.v[line].row);
}

struct point roofline_point(const struct tree_pane *tree, enum side side, uint32_t line)
{
    const struct result *result = tree_pane_result(tree);
    double time = figure_of(result, side, METRIC_RATED_MICROS, line);
    return (struct point){
        line,
        time,
        figure_of(result, side, METRIC_TFLOPS_PER_SECOND, line) * 1e12,
        figure_of(result, side, METRIC_GIGABYTES_PER_SECOND, line) * 1e9,
        figure_of(result, side, METRIC_ROOFLINE, line) / 100,
        ratio(time, figure_of(result, side, METRIC_RATED_MICROS, tree_pane_report(tree).top))};
}

/* An open row of the op view may have work that is in none of its details, but not much. */
point_vec roofline_points(const struct tree_pane *tree)
{
    struct report report = tree_pane_report(tree);
    point_vec points = {0};
    size_t looked_at = 0;
    for (uint32_t line = report.top; line != NO_LINE && looked_at++ < MOST_LINES;
         line = report_next(&report, line)) {
        struct point point = roofline_point(tree, SIDE_MAIN, line);
        if ((point.flop_rate > 0 || point.byte_rate > 0) && report_is_leaf(&report, line))
            vec_push(&points, point);
    }
    return points;
}

/* Up and down pass over the rows that are not in the plot. */
static void move_among_points(struct explorer *x, struct tree_pane *tree, enum motion motion)
{
    point_vec points = roofline_points(tree);
    size_t at = 0;
    while (at < points.n && points.v[at].line < tree->cursor)
        at++;
    bool between = at == points.n || points.v[at].line != tree->cursor;
    if (points.n && !(between && motion == MOTION_DOWN))
        at = motion_in_list(x, motion, at, points.n);
    if (points.n)
        tree_pane_go(tree, points.v[MIN(at, points.n - 1)].line);
    vec_free(&points);
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    static void (*const folds[])(struct tree_pane *) = {
        [MOTION_LEFT] = tree_pane_fold,         [MOTION_RIGHT] = tree_pane_unfold,
        [MOTION_TOGGLE] = tree_pane_toggle,     [MOTION_UNFOLD_ALL] = tree_pane_unfold_all,
        [MOTION_FOLD_ALL] = tree_pane_fold_all, [MOTION_HOT_PATH] = tree_pane_follow_hot_path,
    };
    struct tree_pane *tree = explorer_tree(x);
    (void)pane;
    if (!roofline_result(tree))
        return;
    if (motion <= MOTION_LAST)
        move_among_points(x, tree, motion);
    else if (motion < COUNT_OF(folds))
        folds[motion](tree);
    else if (motion == MOTION_ENTER)
        explorer_show_tab(x, x->query.view);
    else if (motion == MOTION_CLOSER)
        tree_pane_zoom_in(tree);
    else if (motion == MOTION_BACK || motion == MOTION_FARTHER)
        tree_pane_zoom_out(tree);
}

static void update(struct explorer *x, struct pane *pane)
{
    if (x->tab == pane->id && x->profile && !x->query.with_rates)
        explorer_want(x, JOB_QUERY);
    x->query.with_rates = x->tab == pane->id && x->profile;
}

static const char *lacks(const struct profile *p)
{
    return p->metrics & BIT(METRIC_ROOFLINE)
               ? NULL
               : "a roofline needs kernels whose work is known: record PyTorch on an accelerator "
                 "with record_shapes=True, or a TPU";
}

static void tabulate(struct explorer *x, struct pane *pane, struct sheet *sheet)
{
    const struct tree_pane *tree = explorer_tree(x);
    const struct result *result = roofline_result(tree);
    point_vec points = result ? roofline_points(tree) : (point_vec){0};
    struct buf name = {0};
    (void)pane;
    buf_printf(&sheet->title, "%s: roofline", profile_text(x->profile, x->profile->title));
    sheet_column(sheet, "name", "name", SHEET_TEXT);
    sheet_column(sheet, "rated_micros", "rated", SHEET_TIME);
    sheet_column(sheet, "flops_per_byte", "FLOP/B", SHEET_RATE);
    sheet_column(sheet, "tflops_per_second", "TFLOP/s", SHEET_RATE);
    sheet_column(sheet, "gigabytes_per_second", "GB/s", SHEET_RATE);
    sheet_column(sheet, "roofline", "roof", SHEET_PERCENT);
    vec_each(point, &points) {
        sheet_text(sheet, tree_name(result->tree, result->lines.v[point->line].row, &name));
        sheet_number(sheet, point->time);
        sheet_number(sheet, ratio(point->flop_rate, point->byte_rate));
        sheet_number(sheet, point->flop_rate / 1e12);
        sheet_number(sheet, point->byte_rate / 1e9);
        sheet_number(sheet, 100 * point->roof_share);
    }
    buf_free(&name);
    vec_free(&points);
}

const struct pane_type roofline_pane_type = {
    .shows_tree = true, .lacks = lacks, .update = update, .move = move, .tabulate = tabulate};
