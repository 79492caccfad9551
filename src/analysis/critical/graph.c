/* The path through a dataflow graph whose nodes ran once a step: from the last node to end, back
 * along the input that ended last. */
#include "analysis/critical/path.h"
#include "base/sort.h"

/* A node's events in one step. */
struct run {
    uint32_t node;
    picos start, end;
    const struct event *last;
    picos replayed_end;
    uint32_t cause; /* 1 + the run that it came after in the replay, or 0 for the step's start */
    picos lag, length;
};

struct graph {
    const struct profile *p;
    struct charges *c;
    uint32_t *run_of_node; /* 1 + an index in `runs`, which may be stale */
    VEC(struct run) runs;
    id_vec by_end;
    picos start;
};

static struct run *run_of(const struct graph *g, uint32_t node)
{
    uint32_t index = g->run_of_node[node] - 1;
    return index < g->runs.n && g->runs.v[index].node == node ? &g->runs.v[index] : NULL;
}

static void add_event(struct graph *g, const struct event *event)
{
    uint32_t node = g->p->sites.v[event->site].place[VIEW_GRAPH];
    struct run *run = node ? run_of(g, node) : NULL;
    if (!run) {
        vec_push(&g->runs, (struct run){node, event->start, event_end(event), .last = event});
        g->run_of_node[node] = g->runs.n;
        return;
    }
    run->start = MIN(run->start, event->start);
    run->last = event_end(event) >= run->end ? event : run->last;
    run->end = event_end(run->last);
}

static int by_end(const void *context, uint32_t a, uint32_t b)
{
    const struct run *runs = context;
    return runs[a].end != runs[b].end ? COMPARE(runs[a].end, runs[b].end)
                                      : COMPARE(runs[a].start, runs[b].start);
}

static void sort_runs(struct graph *g)
{
    for (size_t i = g->by_end.n; i < g->runs.n; i++)
        vec_push(&g->by_end, i);
    sort_ids(g->by_end.v, g->by_end.n, by_end, g->runs.v);
}

/* An input that is of this step, and ended first. Loops give a graph cycles. */
static struct run *input_of(const struct graph *g, const struct run *run, uint32_t edge)
{
    struct run *input = run_of(g, g->p->edges.v[edge].source);
    return input && by_end(g->runs.v, input - g->runs.v, run - g->runs.v) < 0 ? input : NULL;
}

/* Sets the run's cause, lag and length as they were recorded. One that started long after its
 * inputs had waited for a thread, if another had just ended. With no input that ran, as when the
 * graph is not known, it came after whatever had ended last. */
static void find_cause(struct graph *g, struct run *run)
{
    const struct run *cause = NULL;
    groups_each(edge, &g->p->inputs, run->node) {
        const struct run *input = input_of(g, run, *edge);
        cause = input && (!cause || input->end > cause->end) ? input : cause;
    }
    if (sat_sub(run->start, cause ? cause->end : g->start) > JUST_AFTER) {
        if (!g->by_end.n)
            sort_runs(g);
        size_t after;
        BISECT(after, g->by_end.n,
               g->runs.v[g->by_end.v[after]].end <= run->start &&
                   by_end(g->runs.v, g->by_end.v[after], run - g->runs.v) < 0);
        const struct run *last = after ? &g->runs.v[g->by_end.v[after - 1]] : NULL;
        cause = !cause || (last && sat_sub(run->start, last->end) <= JUST_AFTER) ? last : cause;
    }
    picos ready = cause ? cause->end : g->start;
    run->cause = cause ? cause - g->runs.v + 1 : 0;
    run->lag = MAX(sat_sub(run->start, ready), 0);
    run->length = sat_sub(run->end, MAX(run->start, ready));
}

static void replay_run(struct graph *g, struct run *run, uint32_t overhead)
{
    find_cause(g, run);
    run->lag = scaled(g->c, overhead, run->lag);
    run->length = scaled(g->c, run->last->site, run->length);
    picos start = sat_add(run->cause ? g->runs.v[run->cause - 1].replayed_end : g->start, run->lag);
    groups_each(edge, &g->p->inputs, run->node) {
        const struct run *input = input_of(g, run, *edge);
        if (input && input->replayed_end > start) {
            start = input->replayed_end;
            run->cause = input - g->runs.v + 1;
            run->lag = 0;
        }
    }
    run->replayed_end = sat_add(start, run->length);
}

static void walk_step(struct graph *g, const struct window *window, uint32_t overhead)
{
    struct charges *c = g->c;
    struct run *last = NULL, *latest = NULL;
    g->start = window->start;
    vec_each(run, &g->runs) {
        g->start = MIN(g->start, run->start);
        last = !last || run->end > last->end ? run : last;
    }
    charge(c, overhead, window->step,
           MAX(sat_sub(window->end, last ? last->end : window->start), 0), window->end, NULL);
    if (c->scales) {
        sort_runs(g);
        vec_each(id, &g->by_end)
            replay_run(g, &g->runs.v[*id], overhead);
        latest = last;
        vec_each(run, &g->runs)
            latest = run->replayed_end > latest->replayed_end ? run : latest;
    }
    for (struct run *run = latest ? latest : last; run;
         run = run->cause ? &g->runs.v[run->cause - 1] : NULL) {
        if (!c->scales)
            find_cause(g, run);
        charge(c, run->last->site, window->step, run->length, run->end, run->last);
        charge(c, overhead, window->step, run->lag, run->start, NULL);
    }
}

void walk_graph(uint32_t rank, struct charges *c)
{
    const struct profile *p = c->profile;
    struct graph g = {p, c, .run_of_node = xcalloc(p->nodes.n, sizeof *g.run_of_node)};
    uint32_t stand_ins[STAND_IN_COUNT];
    stand_ins_find(p, stand_ins);
    VEC(const struct event *) *events = xcalloc(p->steps.n, sizeof *events);
    vec_each(track, &p->tracks)
        for (size_t i = 0; track->rank == rank && i < track->events.n; i++)
            if (track->events.v[i].site)
                vec_push(&events[track->events.v[i].step], &track->events.v[i]);
    vec_each(window, &p->windows) {
        if (window->rank != rank)
            continue;
        g.runs.n = g.by_end.n = 0;
        vec_each(event, &events[window->step])
            add_event(&g, *event);
        walk_step(&g, window, stand_ins[STAND_IN_OVERHEAD]);
    }
    for (size_t step = 0; step < p->steps.n; step++)
        vec_free(&events[step]);
    free(events);
    free(g.run_of_node);
    vec_free(&g.runs);
    vec_free(&g.by_end);
}
