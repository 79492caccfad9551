/* The actions that change the query. */
#include "explore/actions.h"
#include "explore/export.h"
#include "query/options.h"

static bool set_options(struct explorer *x, char *line)
{
    struct error error;
    int64_t step = x->query.step, rank = x->query.rank;
    if (!language_options(line, &x->query, &error)) {
        explorer_complain(x, "%s", error.text);
        return false;
    }
    explorer_want(x, JOB_QUERY);
    if (step != x->query.step || rank != x->query.rank)
        explorer_follow_step(x);
    return true;
}

/* As in tfprof, `op -output file:outfile=F` writes the view; here it is shown as well. */
void act_tab(struct explorer *x, int tab, char *line)
{
    struct output kept = x->query.output;
    x->query.output = (struct output){0};
    if (!*line || set_options(x, line)) {
        explorer_show_tab(x, tab);
        x->focus = x->focus == PANE_OPTIONS ? PANE_OPTIONS : PANE_MAIN;
        if (x->query.output.file[0] && x->profile)
            export_start(x, &x->query.output, true);
    }
    x->query.output = kept;
}

void act_set(struct explorer *x, char *line)
{
    if (*line) {
        set_options(x, line);
        return;
    }
    struct page *page = explorer_open_pager(x, "Settings");
    for (const struct option *option = options; option->name; option++) {
        struct buf value = {0};
        option_get(option, &x->query, &value);
        page_add(page, ENTRY_FACT, "", "-%-27s%s", option->name, buf_text(&value));
        buf_free(&value);
    }
}

/* The selected metric after `metric`, or METRIC_COUNT. */
static int next_metric(const struct explorer *x, int metric)
{
    const struct selection *select = &x->query.select;
    bool passed = false;
    for (int i = 0; i < select->count; i++) {
        int column = select->columns[i];
        if (passed && column < METRIC_COUNT && x->profile->metrics & BIT(column))
            return column;
        passed |= column == metric;
    }
    return METRIC_COUNT;
}

void act_sort(struct explorer *x)
{
    struct query *query = &x->query;
    int order = query_order(query), first = query_metric(query),
        other = query->view == VIEW_OP ? ORDER_TOTAL : ORDER_SELF;
    int next = next_metric(x, order);
    bool has_other = order != other && !query->invert &&
                     !(other == ORDER_TOTAL && x->profile->conventions.flat_ops);
    query->order_by = order == ORDER_NAME     ? ORDER_AUTO
                      : order == ORDER_CHANGE ? ORDER_DELTA
                      : order == ORDER_DELTA  ? first
                      : query_compares(query) ? ORDER_NAME
                      : next < METRIC_COUNT   ? next
                      : has_other             ? other
                                              : ORDER_NAME;
    query->reverse = false;
    order = query_order(query);
    explorer_say(x, "sorted by %s",
                 order < METRIC_COUNT   ? columns[order].name
                 : order == ORDER_DELTA ? "growth"
                 : order == ORDER_CHANGE
                     ? "the size of the change"
                     : option_word(option_find("order_by"), order - ORDER_NAME + METRIC_COUNT));
    explorer_want(x, JOB_QUERY);
}

static void offer_order(struct explorer *x, const char *name, const char *help)
{
    menu_add(x, xasprintf("%-19s %s", name, help),
             xasprintf("set -order_by %s -reverse false", name), false);
}

void act_sort_by(struct explorer *x)
{
    menu_open(x, "Sort by");
    if (query_compares(&x->query)) {
        offer_order(x, "change", "Size of the change, either way");
        offer_order(x, "delta", "Growth");
    }
    for (int metric = query_metric(&x->query); metric < METRIC_COUNT;
         metric = next_metric(x, metric)) {
        x->menu.list.cursor =
            metric == query_order(&x->query) ? x->menu.items.n : x->menu.list.cursor;
        offer_order(x, columns[metric].name, columns[metric].help);
    }
    offer_order(x, x->query.view == VIEW_OP ? "total" : "self",
                x->query.view == VIEW_OP ? "With the ops that ran inside"
                                         : "Without what is below the row");
    offer_order(x, "name", "Alphabetical order");
}

void act_reverse(struct explorer *x)
{
    x->query.reverse ^= true;
    explorer_say(x, x->query.reverse ? "sorted the other way round" : "sorted the usual way round");
    explorer_want(x, JOB_QUERY);
}

void act_metric(struct explorer *x)
{
    struct selection *select = &x->query.select;
    int next = next_metric(x, query_metric(&x->query));
    while (next < METRIC_COUNT && select->columns[0] != next) {
        uint8_t first = select->columns[0];
        memmove(select->columns, select->columns + 1, select->count - 1);
        select->columns[select->count - 1] = first;
    }
    x->query.order_by = ORDER_AUTO;
    explorer_say(x, "%s: %s", columns[query_metric(&x->query)].name,
                 columns[query_metric(&x->query)].help);
    explorer_want(x, JOB_QUERY);
}

void act_step(struct explorer *x, int direction)
{
    const struct profile *p = x->profile;
    int64_t count = (int64_t)profile_step_count(p), step = profile_find_step(p, x->query.step);
    if (direction && !count) {
        explorer_say(x, "this profile has no steps");
        return;
    }
    x->query.time_range = (struct interval){0};
    step = !step && direction < 0 ? count : CLAMP(step + direction, 1, count);
    x->query.step = direction ? MAX(p->steps.v[step].number, STEP_MEAN) : STEP_MEAN;
    explorer_want(x, JOB_QUERY);
    explorer_follow_step(x);
}

void act_rank(struct explorer *x)
{
    const struct profile *p = x->profile;
    if (slice_rank_count(&(struct slice){p, .rank = RANK_ALL}) < 2) {
        explorer_say(x, "this profile has one rank");
        return;
    }
    /* The timeline always shows one rank, so it goes round without the sum of them all. */
    bool one = x->panes[x->tab].type->shows_one_rank;
    int64_t now = one ? p->ranks.v[explorer_item(x, PANE_MAIN).rank].number : x->query.rank;
    int64_t lowest = INT64_MAX, next = INT64_MAX;
    vec_each(rank, &p->ranks) {
        lowest = MIN(lowest, rank->number);
        next = rank->number > now ? MIN(next, rank->number) : next;
    }
    x->query.rank = next < INT64_MAX ? next : one ? lowest : RANK_ALL;
    explorer_want(x, JOB_QUERY);
    explorer_follow_step(x);
}

void act_flip(struct explorer *x)
{
    x->query.consumers ^= x->tab == PANE_GRAPH;
    explorer_say(x, "each node's %s are listed under it",
                 x->query.consumers ? "consumers" : "inputs");
    explorer_show_tab(x, PANE_GRAPH);
}

void act_library(struct explorer *x)
{
    bool in_sight = explorer_tree_in_sight(x) && x->query.view == VIEW_CODE;
    x->query.fold_library ^= in_sight;
    explorer_say(x, "library frames are %s", x->query.fold_library ? "folded" : "all shown");
    explorer_show_tab(x, in_sight ? x->tab : PANE_CODE);
}

void act_op_detail(struct explorer *x)
{
    if (x->tab == PANE_OP)
        x->query.op_detail = x->query.op_detail % DETAIL_KERNELS + 1;
    explorer_say(x, "op types unfold into %s",
                 option_word(option_find("op_detail"), x->query.op_detail));
    explorer_show_tab(x, PANE_OP);
}

/* From another view the first press shows the grouping that is set, unless that is none. */
void act_group_by(struct explorer *x)
{
    struct query *query = &x->query;
    bool in_sight = query->view == VIEW_OP && x->panes[x->tab].type->shows_tree;
    if (in_sight || !query->group_by)
        query->group_by = (query->group_by + 1) % GROUP_COUNT;
    if (query->group_by == GROUP_KERNEL && !(x->profile->metrics & BIT(METRIC_ACCELERATOR_MICROS)))
        query->group_by++;
    explorer_say(x, "a row for each %s", option_word(option_find("group_by"), query->group_by));
    query->view = VIEW_OP;
    explorer_want(x, JOB_QUERY);
    if (x->tab != PANE_ROOFLINE)
        explorer_show_tab(x, PANE_OP);
}

void act_merge_repeats(struct explorer *x)
{
    if (x->query.view == VIEW_GRAPH) {
        explorer_say(x, "repeats can be merged in the scope, code and op views");
        return;
    }
    x->query.merge_repeats ^= true;
    explorer_say(x, "rows that differ only in a number are %s",
                 x->query.merge_repeats ? "merged" : "apart");
    explorer_want(x, JOB_QUERY);
}

void act_invert(struct explorer *x)
{
    if (x->query.view > VIEW_CODE) {
        explorer_say(x, "the scope and code views can be turned bottom-up");
        return;
    }
    x->query.invert ^= true;
    explorer_say(x, x->query.invert ? "bottom-up: a row unfolds into its callers" : "top-down");
    explorer_want(x, JOB_QUERY);
}

void act_split(struct explorer *x)
{
    x->query.split_by =
        (x->query.split_by + 1) % (x->profile->ranks.n > 1 ? SPLIT_COUNT : SPLIT_RANK);
    explorer_say(x, "rows are %s%s", x->query.split_by ? "split by " : "whole",
                 x->query.split_by ? option_word(option_find("split_by"), x->query.split_by) : "");
    explorer_want(x, JOB_QUERY);
}
