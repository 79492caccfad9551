/* The four views, as a tree or a flame graph, and the query that fills them. */
#include "analysis/occurrences.h"
#include "explore/jobs.h"
#include "explore/panes/sidebar.h"
#include "query/filter.h"
#include "query/options.h"

struct tree_tab {
    struct tree_pane tree;          /* first, for explorer_tree */
    struct destination destination; /* to go to as soon as there is a result, if `going` */
    bool going;
};

/* Folds that show each topmost match of a live filter: only the rows above matches are open. */
static bool *folds_for_filter(const struct result *result, const atomic_bool *cancel)
{
    struct matcher matcher = {0};
    struct error unused;
    bool *open = xcalloc(result->tree->count, sizeof *open);
    if (matcher_prepare(&matcher, result->query.patterns[PATTERN_SHOW], result->tree, NULL, cancel,
                        &unused)) {
        for (uint32_t row = 1; row < result->tree->count && !*cancel;) {
            uint32_t line = result->line_of[row];
            bool shown = line != NO_LINE;
            open[row] = shown && line_has_children(result, line) && !matcher_matches(&matcher, row);
            row = shown && !open[row] ? result->tree->end[row] : row + 1;
        }
    }
    matcher_free(&matcher);
    return open;
}

static void prepare_query(struct explorer *x, struct job *job)
{
    job->shown = explorer_tree(x) ? shown_hold(explorer_tree(x)->shown) : NULL;
}

static bool run_query(struct job *job)
{
    if (!engine_load_base(job->engine, &job->query, &job->progress, &job->error) ||
        !(job->made = engine_run(job->engine, &job->query, &job->progress.cancel, &job->error)))
        return false;
    /* What keys and frames need, and must not wait for. */
    result_add_site_times(job->made);
    occurrences_prepare(job->profile);
    job->crowds = blocks_of_crowds(job->made);
    const struct result *result = job->made, *old = job->shown ? job->shown->result : NULL;
    const char *show = job->query.patterns[PATTERN_SHOW];
    if (*show == PATTERN_ANYWHERE &&
        (!old || old->tree != result->tree || strcmp(old->query.patterns[PATTERN_SHOW], show) != 0))
        job->open = folds_for_filter(result, &job->progress.cancel);
    struct buf caveat = {0};
    if (query_metric(&job->query) <= METRIC_FLOAT_OPS)
        result_caveats(result, &caveat);
    if (!old || old->tree != result->tree || !slice_equal(old->slices, result->slices))
        result_step_caveats(result, &caveat);
    job->text = caveat.n ? buf_take(&caveat) : NULL;
    return true;
}

/* Goes back to the last options that worked, so that one bad value does not spoil later queries. */
static void fall_back(struct explorer *x, const struct job *job)
{
    const struct error *error = &job->error;
    x->good_query.view = x->query.view;
    x->good_query.with_rates = x->query.with_rates; /* the tab would only ask for it again */
    if (!x->results) {                              /* the options came from the command line */
        x->failure = *error;
        x->state = LEFT;
    } else if (!sidebar_report(x, error->text)) {
        explorer_complain(x, "%s", error->text);
    }
    /* Patterns that worked in one view may be too slow for the names of another. */
    bool dropped = false;
    for (const struct option *option = options; job->serial == x->fallback && option->name;
         option++)
        if (option->type == OPTION_PATTERNS && !option_is_default(option, &x->good_query))
            dropped |= option_set(option, &x->good_query, option->initial, &(struct error){0});
    if (job->serial != x->fallback || dropped) {
        x->query = x->good_query;
        explorer_want(x, JOB_QUERY);
        x->fallback = x->wanted[JOB_QUERY];
    }
}

static void finish_query(struct explorer *x, struct job *job)
{
    if (!job->ok) {
        fall_back(x, job);
        return;
    }
    struct tree_pane *tree = x->panes[job->query.view].state;
    x->results++;
    x->search.matches = 0;
    x->good_query = job->query;
    tree_pane_adopt(tree, job_take(job, NULL), job->open);
    tree->shown->caveat = job->text;
    tree->shown->crowds = job->crowds;
    job->crowds = (block_vec){0};
    job->text = NULL;
    job->open = NULL;
}

static void discard_result(void *result)
{
    result_free(result);
}

const struct job_type query_job = {
    QUEUE_ENGINE,     .interruptible = true,  .doing = "working…",      .prepare = prepare_query,
    .run = run_query, .finish = finish_query, .discard = discard_result};

static void enter_row(struct explorer *x, struct tree_pane *pane)
{
    const struct result *result = tree_pane_result(pane);
    uint32_t row = tree_pane_line(pane)->row;
    if (!(result->tree->marks[row] & MARK_REFERENCE))
        tree_pane_zoom_in(pane);
    else if (result->line_of[result->tree->origin[row]] != NO_LINE)
        tree_pane_go(pane, result->line_of[result->tree->origin[row]]);
    else
        explorer_say(x, "the row that it refers to is hidden by the options");
}

static void move_in_tree(struct explorer *x, struct tree_pane *pane, enum motion motion)
{
    static void (*const simple[])(struct tree_pane *) = {
        [MOTION_LAST] = tree_pane_go_last,
        [MOTION_LEFT] = tree_pane_fold,
        [MOTION_RIGHT] = tree_pane_unfold,
        [MOTION_TOGGLE] = tree_pane_toggle,
        [MOTION_UNFOLD_ALL] = tree_pane_unfold_all,
        [MOTION_FOLD_ALL] = tree_pane_fold_all,
        [MOTION_HOT_PATH] = tree_pane_follow_hot_path,
    };
    if (motion < MOTION_FIRST)
        tree_pane_move(pane, motion_lines(x, motion), motion > MOTION_DOWN);
    else if (motion == MOTION_FIRST)
        tree_pane_go(pane, tree_pane_report(pane).top);
    else if (motion < COUNT_OF(simple))
        simple[motion](pane);
    else if (motion == MOTION_ENTER || motion == MOTION_CLOSER)
        enter_row(x, pane);
    else if (motion == MOTION_BACK || motion == MOTION_FARTHER)
        tree_pane_zoom_out(pane);
}

/* In a flame graph children lie below their parent, and siblings side by side. */
static void move_in_flame(struct explorer *x, struct tree_pane *pane, enum motion motion)
{
    const struct result *result = tree_pane_result(pane);
    if (motion == MOTION_LEFT || motion == MOTION_RIGHT)
        tree_pane_go_sibling(pane, motion == MOTION_RIGHT);
    else if (motion == MOTION_UP)
        tree_pane_go(pane, tree_pane_line(pane)->parent);
    else if (motion == MOTION_DOWN && line_has_children(result, pane->cursor))
        tree_pane_go(pane, tree_pane_hottest(pane, pane->cursor));
    else if (motion != MOTION_DOWN &&
             (motion < MOTION_TOGGLE || motion > MOTION_FOLD_ALL)) /* it has no folds */
        move_in_tree(x, pane, motion);
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    if (explorer_tree(x))
        (x->flame ? move_in_flame : move_in_tree)(x, pane->state, motion);
}

static void show(struct explorer *x, struct pane *pane)
{
    ((struct tree_tab *)pane->state)->going = false;
    x->query.view = (enum view)pane->id;
    explorer_want(x, JOB_QUERY);
}

static bool go(struct explorer *x, struct pane *pane, const struct destination *to)
{
    struct tree_tab *tab = pane->state;
    const struct site *site = &x->profile->sites.v[to->site];
    if (!to->whole_type && !site_in_view(site, (enum view)pane->id))
        return false;
    x->query.host_spans |= !to->whole_type && site->flags & SITE_HOST_SPAN;
    if (pane->id == PANE_OP &&
        (to->whole_type || (x->query.group_by != GROUP_SHAPE && !site->kernel)))
        x->query.group_by = GROUP_TYPE;
    explorer_show_tab(x, pane->id);
    tab->destination = *to;
    tab->going = true;
    x->followed_site = to->site;
    return true;
}

/* A place whose row is folded into another has that of its nearest ancestor. */
static uint32_t row_of_place(const struct explorer *x, const struct tree *tree, uint32_t place)
{
    const struct trie *trie =
        tree->key.view == VIEW_CODE ? &x->profile->stacks : &x->profile->scopes;
    for (; place; place = trie->nodes.v[place].parent)
        for (uint32_t row = 1; row < tree->count; row++)
            if (tree->origin[row] == place && !(tree->marks[row] & MARK_BASE_ONLY))
                return row;
    return NO_ROW;
}

static void arrive_at_row(struct explorer *x, struct tree_pane *pane, const struct destination *to)
{
    const struct result *result = tree_pane_result(pane);
    const struct tree *tree = result->tree;
    enum side side = explorer_side(x, result);
    bool by_place = to->place && tree->key.view <= VIEW_CODE && side == SIDE_MAIN;
    uint32_t row =
        by_place ? row_of_place(x, tree, to->place) : tree_side(tree, side)->site_row[to->site];
    if (row == NO_ROW)
        return;
    if (tree->key.view == VIEW_OP && to->whole_type && tree->parent[row])
        row = tree->parent[row];
    while (tree->key.invert && tree->parent[row]) /* from the outermost caller to the op */
        row = tree->parent[row];
    /* "Which line made this?" is asked of the user's code, not of the library below it. */
    if (tree->marks[row] & MARK_LIBRARY && tree->parent[row])
        row = tree->parent[row];
    if (result->line_of[row] == NO_LINE)
        explorer_say(x, query_metric(&result->query) == METRIC_LIVE_BYTES
                            ? "its row holds no memory at this moment, or is hidden by the options"
                            : "its row is hidden by the options, or did not run in this step");
    while (result->line_of[row] == NO_LINE)
        row = tree->parent[row];
    tree_pane_go(pane, result->line_of[row]);
}

/* Groups have usual columns of their own, which take over unless the user has chosen others. */
static void suit_columns(struct explorer *x)
{
    struct query *query = &x->query;
    struct selection chosen = query->select;
    if (!x->profile || x->usual_of_groups == !!query_grouping(query))
        return;
    bool is_usual =
        chosen.count == x->usual.count && !memcmp(chosen.columns, x->usual.columns, chosen.count);
    x->usual_of_groups ^= true;
    if (x->usual_of_groups)
        query_select_rates(query, x->profile, true); /* a blank column is not drawn */
    else
        query_select_useful(query, x->profile);
    x->usual = query->select;
    query->select = is_usual ? x->usual : chosen;
    explorer_want(x, JOB_QUERY);
}

static void update(struct explorer *x, struct pane *pane)
{
    struct tree_tab *tab = pane->state;
    suit_columns(x);
    if (tab->going && explorer_tree_in_sight(x) == &tab->tree && !explorer_awaits(x, JOB_QUERY)) {
        arrive_at_row(x, &tab->tree, &tab->destination);
        tab->going = false;
    }
}

static void release(struct pane *pane)
{
    tree_pane_free(pane->state);
}

const struct pane_type tree_pane_type = {.size = sizeof(struct tree_tab),
                                         .release = release,
                                         .shows_tree = true,
                                         .show = show,
                                         .update = update,
                                         .move = move,
                                         .go = go};
