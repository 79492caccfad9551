#include "explore/panes/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "explore/actions.h"

enum { LISTED_BLOCKS = 8 };

static struct memory_tab *tab_of(struct explorer *x)
{
    return x->panes[PANE_MEMORY].state;
}

/* The opened profile's side of the latest result, if that is about memory. */
static const struct slice *slice_on_screen(struct explorer *x)
{
    const struct result *result = explorer_tree(x) ? tree_pane_result(explorer_tree(x)) : NULL;
    if (!result)
        return NULL;
    const struct slice *slice = &result->slices[result->sides > 1 && result->query.swap];
    return slice->pool && query_uses(&result->query, METRIC_LIVE_BYTES) ? slice : NULL;
}

static picos time_of(const struct pool *pool, uint32_t moment)
{
    return pool->allocations.n ? pool->allocations.v[moment - (moment > 0)].time : 0;
}

static struct interval whole_window(const struct pool *pool)
{
    return (struct interval){time_of(pool, 0), sat_add(time_of(pool, pool->allocations.n), 1)};
}

static double width_of(struct interval window)
{
    return (double)sat_sub(window.end, window.start);
}

struct chart memory_chart(struct explorer *x)
{
    const struct memory_tab *tab = tab_of(x);
    const struct slice *slice = slice_on_screen(x);
    if (!slice)
        return (struct chart){0};
    return (struct chart){slice, gauge_of(slice->profile, slice->pool),
                          tab->zoomed == slice->pool ? tab->window : whole_window(slice->pool),
                          MAX(tab->columns, 1)};
}

static picos column_start(const struct chart *chart, int column)
{
    if (column == chart->columns)
        return chart->window.end;
    return sat_add(chart->window.start,
                   sat_round(floor(width_of(chart->window) * column / chart->columns)));
}

void chart_moments(const struct chart *chart, int column, uint32_t *first, uint32_t *last)
{
    *first = gauge_moment_at(chart->gauge, column_start(chart, column));
    *last = gauge_moment_at(chart->gauge, column_start(chart, column + 1));
}

int chart_column(const struct chart *chart, uint32_t moment)
{
    picos time = time_of(chart->gauge->pool, moment);
    size_t after;
    BISECT(after, (size_t)chart->columns + 1, column_start(chart, (int)after) <= time);
    return (int)after - 1;
}

/* Keys may come faster than results do. */
static uint32_t wanted_moment(const struct explorer *x, const struct chart *chart)
{
    return x->query.at >= 0 ? MIN(x->query.at, (int64_t)chart->gauge->moments - 1)
                            : chart->slice->moment;
}

static void set_moment(struct explorer *x, int64_t at)
{
    x->query.at = at;
    explorer_want(x, JOB_QUERY);
}

/* A window of this width, with the moment in its middle as far as the recording allows. */
static void centre_window(struct explorer *x, const struct pool *pool, uint32_t moment,
                          double width)
{
    struct memory_tab *tab = tab_of(x);
    struct interval whole = whole_window(pool);
    picos length = sat_round(fmin(width, width_of(whole)));
    picos start = MIN(sat_sub(time_of(pool, moment), length / 2), sat_sub(whole.end, length));
    start = MAX(start, whole.start);
    tab->window = (struct interval){start, sat_add(start, length)};
    tab->zoomed = width < width_of(whole) ? pool : NULL;
}

void memory_go_to_column(struct explorer *x, int column)
{
    struct chart chart = memory_chart(x);
    uint32_t first, last;
    if (!chart.gauge)
        return;
    chart_moments(&chart, CLAMP(column, 0, chart.columns - 1), &first, &last);
    set_moment(x, gauge_peak_between(chart.gauge, first + (first && first < last), last));
}

/* To the nearest column that has an event. Past the edge of a zoomed chart, to the next event. */
static void pan(struct explorer *x, const struct chart *chart, int direction)
{
    uint32_t moment = wanted_moment(x, chart), first = moment, last = moment;
    int column = chart_column(chart, moment);
    if (column >= 0 && column < chart->columns)
        chart_moments(chart, column, &first, &last);
    uint32_t next = direction < 0 ? first : MIN(last + 1, chart->gauge->moments - 1);
    int to = chart_column(chart, next);
    if (to != column && to >= 0 && to < chart->columns && next)
        memory_go_to_column(x, to);
    else
        set_moment(x, next);
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    struct chart chart = memory_chart(x);
    struct pane *tree = &x->panes[x->query.view];
    (void)pane;
    if (motion < MOTION_CLOSER) {
        tree->type->move(x, tree, motion);
    } else if (chart.gauge && (motion == MOTION_PAN_LEFT || motion == MOTION_PAN_RIGHT)) {
        pan(x, &chart, motion == MOTION_PAN_LEFT ? -1 : 1);
    } else if (chart.gauge) {
        double width = width_of(chart.window) * (motion == MOTION_CLOSER ? 0.5 : 2);
        centre_window(x, chart.slice->pool, wanted_moment(x, &chart),
                      fmax(ceil(width), (double)chart.columns * PICOS_PER_NANO));
    }
}

/* The first time, each of these keys only brings memory into sight. */
static bool is_in_sight(struct explorer *x)
{
    bool in_sight = explorer_tree_in_sight(x) && slice_on_screen(x);
    if (!in_sight && x->tab != PANE_MEMORY)
        explorer_show_tab(x, PANE_MEMORY);
    return in_sight;
}

void act_peak_or_end(struct explorer *x)
{
    if (is_in_sight(x))
        set_moment(x, x->query.at == AT_PEAK ? AT_END : AT_PEAK);
}

void act_event(struct explorer *x, int direction)
{
    struct chart chart = memory_chart(x);
    if (!is_in_sight(x) || !chart.gauge)
        return;
    int64_t moment = (int64_t)wanted_moment(x, &chart) + direction;
    set_moment(x, CLAMP(moment, 0, (int64_t)chart.gauge->moments - 1));
}

/* An event's number means nothing on another device, rank or step. */
static void forget_events(struct explorer *x)
{
    x->query.at = x->query.at >= 0 ? AT_PEAK : x->query.at;
    if (x->query.base_at >= 0)
        compare_clear(&x->query);
}

void act_device(struct explorer *x)
{
    if (!is_in_sight(x))
        return;
    const struct slice *slice = slice_on_screen(x);
    char *shown = memory_device_name(slice->profile, slice->pool);
    text_vec names = {0};
    size_t index = 0;
    slice_memory_devices(slice, &names);
    while (index < names.n &&
           strcasecmp(names.v[index], x->query.device[0] ? x->query.device : shown) != 0)
        index++;
    if (names.n < 2) {
        explorer_say(x, "only the memory of %s was recorded", shown);
    } else {
        snprintf(x->query.device, sizeof x->query.device, "%s", names.v[(index + 1) % names.n]);
        forget_events(x);
        explorer_want(x, JOB_QUERY);
    }
    text_vec_free(&names);
    free(shown);
}

static void follow_step(struct explorer *x, struct pane *pane)
{
    (void)pane;
    forget_events(x);
}

static bool suits(const struct profile *p, enum view view)
{
    return view != VIEW_GRAPH && p->views & BIT(view);
}

static void turn_view(struct explorer *x)
{
    int tries = 0;
    do
        x->query.view = (x->query.view + 1) % VIEW_COUNT;
    while (++tries < VIEW_COUNT && !suits(x->profile, x->query.view));
}

/* It shows the tree last looked at. */
static void show(struct explorer *x, struct pane *pane)
{
    struct memory_tab *tab = pane->state;
    if (!x->profile)
        return;
    if (!suits(x->profile, x->query.view))
        turn_view(x);
    if (!tab->active) {
        tab->select = x->query.select;
        tab->order_by = x->query.order_by;
        x->query.select = (struct selection){{METRIC_LIVE_BYTES}, 1};
        x->query.order_by = ORDER_AUTO;
    }
    tab->active = tab->follows = true;
    tab->row = NO_ROW;
    tab->results = x->results;
    explorer_want(x, JOB_QUERY);
}

void act_memory_tree(struct explorer *x)
{
    if (x->tab == PANE_MEMORY)
        turn_view(x);
    explorer_show_tab(x, PANE_MEMORY);
}

static void leave(struct explorer *x, struct memory_tab *tab)
{
    tab->active = false;
    x->query.select = x->good_query.select = tab->select;
    x->query.order_by = x->good_query.order_by = tab->order_by;
    if (!query_uses(&x->query, METRIC_LIVE_BYTES))
        x->query.base_at = x->good_query.base_at = AT_SAME;
    explorer_want(x, JOB_QUERY);
}

static void update(struct explorer *x, struct pane *pane)
{
    struct memory_tab *tab = pane->state;
    if (tab->active && x->tab != pane->id)
        leave(x, tab);
    struct tree_pane *tree = explorer_tree(x);
    struct chart chart = memory_chart(x);
    if (!tab->active || !chart.gauge)
        return;
    tab->follows &= tab->row == NO_ROW || (tab->row == tree->row && !tree->zoom.n);
    if (tab->results == x->results)
        return;
    tab->results = x->results;
    int column = chart_column(&chart, chart.slice->moment);
    if (column < 0 || column >= chart.columns)
        centre_window(x, chart.slice->pool, chart.slice->moment, width_of(chart.window));
    if (tab->follows) {
        tree_pane_go(tree, 0);
        tree_pane_fold_all(tree);
        tree_pane_follow_hot_path(tree);
        tab->row = tree->row;
    }
}

static void choose_pool(struct explorer *x, const struct pool *pool)
{
    const struct profile *p = x->profile;
    struct slice slice;
    struct error unused;
    char *name = memory_device_name(p, pool);
    if (slice_make(&slice, p, STEP_ALL, x->query.rank, 0, &unused) &&
        slice_fullest_pool(&slice, x->query.device) != pool) {
        snprintf(x->query.device, sizeof x->query.device, "%s", name);
        if (slice_fullest_pool(&slice, name) != pool)
            x->query.rank = p->ranks.v[p->devices.v[pool->device].rank].number;
    }
    free(name);
}

void memory_show_finding(struct explorer *x, const struct finding *finding)
{
    const struct profile *p = x->profile;
    const struct gauge *gauge = gauge_of(p, finding->pool);
    uint32_t step = p->has_markers ? gauge_step(gauge, finding->moment) : 0;
    bool compares = finding->base_moment != finding->moment;
    choose_pool(x, finding->pool);
    compare_clear(&x->query);
    x->query.step = step ? p->steps.v[step].number : STEP_MEAN;
    explorer_follow_step(x);
    x->query.at =
        finding->moment == gauge_seek(gauge, AT_PEAK, step) ? AT_PEAK : (int64_t)finding->moment;
    if (compares && step) {
        x->query.at = AT_END;
        x->query.base_step = p->steps.v[gauge_step(gauge, finding->base_moment)].number;
    } else if (compares) {
        x->query.at = finding->moment;
        x->query.base_at = finding->base_moment;
    }
    explorer_show_tab(x, PANE_MEMORY);
    tab_of(x)->follows = finding->target != TARGET_ROW;
}

static void describe_birth(const struct slice *slice, const struct block *block, struct buf *out)
{
    const struct profile *p = slice->profile;
    const struct gauge *gauge = gauge_of(p, slice->pool);
    uint32_t step = gauge_step(gauge, block->from);
    size_t ended;
    BISECT(ended, slice->pool->step_ends.n, slice->pool->step_ends.v[ended] < block->from);
    if (!block->from && gauge->moments > 1)
        buf_puts(out, "older than the history");
    else if (block->from)
        buf_printf(out, "event %" PRIu32, block->from);
    if (step && p->has_markers)
        buf_printf(out, ", step %" PRId64, p->steps.v[step].number);
    else if (block->from && slice->pool->step_ends.n)
        buf_printf(out, ", step %zu of the history", ended + 1);
    if (block->about)
        buf_join(out, ", ", profile_text(p, block->about));
}

void memory_describe_blocks(const struct slice *slice, const bool *inside, struct page *page)
{
    const struct block *largest[LISTED_BLOCKS + 1];
    int64_t count = 0, sum = 0;
    vec_each(block, &slice->pool->blocks) {
        if (block->from > slice->moment || block->until <= slice->moment || !inside[block->site])
            continue;
        size_t at = MIN(count, LISTED_BLOCKS);
        for (; at && largest[at - 1]->bytes < block->bytes; at--)
            largest[at] = largest[at - 1];
        largest[at] = block;
        sum = sat_add(sum, block->bytes);
        count++;
    }
    if (!count && inside[slice->pool->before_site])
        page_add(page, ENTRY_FACT, "live",
                 "allocated before the recording began, or with no stack.%s",
                 memory_can_have_history(slice->profile, slice->pool)
                     ? " For its lines, call torch.cuda.memory._record_memory_history() before "
                       "building the model, and open a snapshot."
                     : "");
    if (!count)
        return;
    page_add(page, ENTRY_FACT, "live", "%s in %s block%s%s", units_bytes((double)sum).text,
             units_grouped(count).text, count > 1 ? "s" : "",
             count > 1 ? ", the largest first" : "");
    for (int i = 0; i < MIN(count, LISTED_BLOCKS); i++) {
        struct buf text = {0};
        describe_birth(slice, largest[i], &text);
        page_add(page, ENTRY_SOURCE, units_bytes((double)largest[i]->bytes).text, "%s",
                 buf_text(&text));
        buf_free(&text);
    }
}

static const char *lacks(const struct profile *p)
{
    return p->pools.n ? NULL : memory_how_to_record(p);
}

const struct pane_type memory_pane_type = {.size = sizeof(struct memory_tab),
                                           .shows_tree = true,
                                           .lacks = lacks,
                                           .show = show,
                                           .update = update,
                                           .follow_step = follow_step,
                                           .move = move};
