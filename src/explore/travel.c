#include "explore/travel.h"

#include "explore/actions.h"

/* A recording whose steps fill less of it than this, or that has more of them, opens on one. */
enum { MOST_STEPS_AT_A_GLANCE = 4 };
static const double LEAST_FILLED = 0.3;

static uint32_t costliest_site(const struct result *result, enum side side, uint32_t row,
                               uint32_t end, const int64_t *values)
{
    const struct groups *sites = &tree_side(result->tree, side)->sites;
    const struct site *all = result->slices[side].profile->sites.v;
    uint32_t best = 0;
    for (uint32_t i = sites->first[row]; i < sites->first[end]; i++) {
        uint32_t id = sites->items[i];
        int order = COMPARE(all[id].flags & SITE_OP, all[best].flags & SITE_OP);
        if (result->accounted[side][id] &&
            (!best || order > 0 || (!order && values[id] > values[best])))
            best = id;
    }
    return best;
}

uint32_t travel_site_of_row(const struct result *result, enum side side, uint32_t row)
{
    const struct tree *tree = result->tree;
    const struct slice *slice = &result->slices[side];
    row = tree->marks[row] & MARK_REFERENCE ? tree->origin[row] : row;
    int64_t *values = slice_site_values(slice, METRIC_MICROS, VIEW_OP);
    uint32_t site =
        tree->key.view == VIEW_OP ? 0 : costliest_site(result, side, row, row + 1, values);
    if (!(slice->profile->sites.v[site].flags & SITE_OP) ||
        (tree->key.view == VIEW_CODE && !values[site]))
        site = costliest_site(result, side, row, tree->end[row], values);
    free(values);
    return site;
}

uint32_t travel_current_site(struct explorer *x)
{
    if (x->tab == TAB_TIMELINE)
        return timeline_event(&x->timeline) ? timeline_event(&x->timeline)->site : 0;
    const struct tree_pane *pane = explorer_tree(x);
    if (x->tab == TAB_STEPS || !pane)
        return 0;
    const struct result *result = tree_pane_result(pane);
    enum side side = explorer_side(x, result);
    uint32_t row = tree_pane_line(pane)->row;
    uint32_t followed = tree_side(result->tree, side)->site_row[x->followed_site];
    bool still_followed =
        followed != NO_ROW && (followed == row || (result->tree->marks[followed] & MARK_LIBRARY &&
                                                   result->tree->parent[followed] == row));
    return still_followed ? x->followed_site : travel_site_of_row(result, side, row);
}

/* The longest event of a site, in the query's step if there is one there. 0 if it has none. */
static uint32_t longest_event(const struct explorer *x, uint32_t site)
{
    uint32_t step = profile_find_step(x->profile, x->query.step), best_id = 0;
    const struct event *best = NULL;
    vec_each(track, &x->profile->tracks) {
        vec_each(event, &track->events) {
            if (event->site != site)
                continue;
            int order = best && step ? COMPARE(event->step == step, best->step == step) : 0;
            if (!best || order > 0 || (!order && event->length > best->length)) {
                best = event;
                best_id = track->first_id + (event - track->events.v);
            }
        }
    }
    return best_id;
}

static void go_to_row(struct explorer *x, enum view view, struct destination destination)
{
    explorer_show_tab(x, view);
    x->destination = destination;
    x->destination.set = true;
    x->followed_site = destination.site;
}

static void go_to_timeline(struct explorer *x, struct rendezvous rendezvous)
{
    explorer_show_tab(x, TAB_TIMELINE);
    x->rendezvous = rendezvous;
    travel_arrive(x);
}

void act_next_view(struct explorer *x, int unused, char *none)
{
    (void)unused, (void)none;
    uint32_t id = travel_current_site(x);
    const struct site *site = &x->profile->sites.v[id];
    for (int i = 1; id && i < TAB_COUNT; i++) {
        int tab = (x->tab + i) % TAB_COUNT;
        if (tab < VIEW_COUNT && site_in_view(site, tab)) {
            x->query.host_spans |= !!(site->flags & SITE_HOST_SPAN);
            go_to_row(x, tab, (struct destination){.site = id});
            return;
        }
        uint32_t event = tab == TAB_TIMELINE ? longest_event(x, id) : 0;
        if (event) {
            go_to_timeline(x, (struct rendezvous){.kind = MEET_EVENT, .id = event});
            return;
        }
    }
    explorer_say(x, "no other view has this");
}

void travel_to_finding(struct explorer *x, const struct finding *finding)
{
    if (finding->target == TARGET_NONE) {
        explorer_say(x, "this finding has no place to go to");
        return;
    }
    x->focus = PANE_MAIN;
    if (finding->target == TARGET_MOMENT) {
        go_to_timeline(
            x, (struct rendezvous){MEET_MOMENT, finding->track, {finding->start, finding->end}});
        return;
    }
    if (finding->step >= 0) {
        x->query.step = finding->step;
        travel_to_step(x);
    }
    if (finding->versus_median) {
        compare_clear(&x->query);
        x->query.base_step = STEP_MEDIAN;
    }
    if (finding->target == TARGET_ROW) {
        go_to_row(x, finding->view,
                  (struct destination){true, finding->site, finding->place, true});
        return;
    }
    explorer_want(x, JOB_QUERY);
    explorer_show_tab(x, finding->versus_median ? (int)x->query.view : TAB_STEPS);
}

void travel_in_steps(struct explorer *x)
{
    uint32_t step = profile_find_step(x->profile, x->query.step);
    bool found = false;
    vec_each(row, &x->steps.rows) {
        bool suits = x->query.rank == RANK_ALL
                         ? row->straggler
                         : x->profile->ranks.v[row->rank].number == x->query.rank;
        if (row->step == step && (suits || !found))
            x->steps.cursor = row - x->steps.rows.v;
        found |= row->step == step;
    }
}

void travel_to_step(struct explorer *x)
{
    travel_in_steps(x);
    x->rendezvous.kind = MEET_STEP;
    travel_arrive(x);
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

static void arrive_at_row(struct explorer *x, struct tree_pane *pane)
{
    const struct destination *to = &x->destination;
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
    /* "Which line made this?" is asked of the user's code, not of the library below it. */
    if (tree->marks[row] & MARK_LIBRARY && tree->parent[row])
        row = tree->parent[row];
    if (result->line_of[row] == NO_LINE)
        explorer_say(x, "its row is hidden by the options, or did not run in this step");
    while (result->line_of[row] == NO_LINE)
        row = tree->parent[row];
    tree_pane_go(pane, result->line_of[row]);
}

static void arrive_at_step(struct explorer *x)
{
    const struct profile *p = x->profile;
    struct slice slice;
    struct error unused;
    if (!slice_make(&slice, p, x->query.step, x->query.rank, 0, &unused))
        return;
    uint32_t rank = MAX(slice.rank, 0);
    double extent = (double)sat_sub(p->ranks.v[rank].end, p->ranks.v[rank].start);
    if (slice.mean && (slice.steps > MOST_STEPS_AT_A_GLANCE ||
                       slice_wall(&slice) * (double)slice.steps < LEAST_FILLED * extent))
        slice_make(&slice, p, STEP_MEDIAN, x->query.rank, 0, &unused);
    uint32_t step = slice.mean ? 0 : slice.first_step;
    for (size_t i = p->windows.n; i--;) /* of a rank's recordings, the one that holds the step */
        if (p->windows.v[i].step == step && slice_has_rank(&slice, p->windows.v[i].rank))
            rank = p->windows.v[i].rank;
    timeline_show_step(&x->timeline, rank, step);
}

void travel_arrive(struct explorer *x)
{
    if (x->destination.set && explorer_tree(x) && !explorer_awaits(x, JOB_QUERY)) {
        arrive_at_row(x, explorer_tree(x));
        x->destination.set = false;
    }
    const struct rendezvous *r = &x->rendezvous;
    if (!x->timeline.lanes)
        return;
    if (r->kind == MEET_STEP)
        arrive_at_step(x);
    else if (r->kind == MEET_EVENT)
        timeline_show_event(&x->timeline, r->id);
    else if (r->kind == MEET_MOMENT && r->id < x->profile->tracks.n)
        timeline_show_moment(&x->timeline, &x->profile->tracks.v[r->id], r->moment);
    x->rendezvous.kind = MEET_NOTHING;
}

void act_jump_link(struct explorer *x, int unused, char *none)
{
    (void)unused, (void)none;
    const struct event *event = x->tab == TAB_TIMELINE ? timeline_event(&x->timeline) : NULL;
    if (!event) {
        explorer_say(x, "select a launch or a kernel in the timeline first");
        return;
    }
    const struct track *track;
    profile_event(x->profile, timeline_event_id(&x->timeline), &track);
    /* An op's launch is among the events inside it. */
    const struct event *linked = event, *end = track->events.v + track->events.n;
    while (linked < end && !linked->link && linked->start <= event_end(event))
        linked++;
    if (linked < end && linked->link && (linked == event || event_holds(event, linked)))
        timeline_show_event(&x->timeline, linked->link);
    else
        explorer_say(x, event_on_device(event) ? "its launch was not recorded"
                                               : "it launched nothing");
}
