/* The Details panel: all that is known of the item under the tab's cursor. */
#include <inttypes.h>
#include <math.h>

#include "analysis/kernels.h"
#include "base/hash.h"
#include "base/text.h"
#include "explore/jobs.h"
#include "explore/navigate.h"
#include "explore/panes/memory.h"
#include "explore/source.h"
#include "load/formats/tf/checkpoint.h"
#include "model/shapes.h"
#include "query/line_costs.h"
#include "report/cells.h"

/* What the page is, or will be, about. */
struct details_target {
    enum pane_id tab;
    unsigned results; /* how many there had been */
    uint32_t id;
};

struct details_panel {
    struct page page; /* first, for those who draw it */
    struct details_target target;
};

enum { MOST_FRAMES = 200, MOST_ATTRS = 64 };

static void details_of_instruction(const struct profile *p, const struct site *site,
                                   struct page *page)
{
    const char *expression = profile_attr(p, site, "expression"),
               *fused = profile_attr(p, site, "fused");
    if (expression)
        page_add(page, ENTRY_FACT, "HLO", "%s", expression);
    if (fused)
        page_add(page, ENTRY_FACT, "fused", "these instructions, from these ops");
    for (const char *end; fused; fused = end ? end + 2 : NULL) {
        end = strstr(fused, "; ");
        page_add(page, ENTRY_LISTED, "", "%.*s", end ? (int)(end - fused) : INT32_MAX, fused);
    }
}

static void details_of_site(const struct profile *p, uint32_t id, struct page *page)
{
    const struct site *site = &p->sites.v[id];
    struct buf text = {0}, types = {0};
    details_of_instruction(p, site, page);
    shapes_print(p, site->shape, false, &text);
    page_take(page, "shape", &text);
    shapes_print(p, site->inputs, true, &text);
    page_take(page, "shapes in", &text);
    shapes_print_types(p, site->inputs, &types);
    if (types.n)
        buf_printf(&text, "dtypes=%s", buf_text(&types));
    buf_free(&types);
    uint32_t attrs[MOST_ATTRS], count = 0;
    for (uint32_t at = site->attrs; at && count < MOST_ATTRS; at = p->lists.nodes.v[at].parent)
        attrs[count++] = p->lists.nodes.v[at].label;
    while (count--) {
        const char *attr = profile_text(p, attrs[count]);
        if (!text_starts(attr, "expression=") && !text_starts(attr, "fused="))
            buf_join(&text, " · ", attr);
    }
    page_take(page, "attrs", &text);
}

static void details_of_stack(const struct profile *p, uint32_t place, struct page *page)
{
    if (!source_place(p, place))
        return;
    page_add(page, ENTRY_FACT, "stack", "innermost first");
    for (int i = 0; place && i < MOST_FRAMES; i++, place = p->stacks.nodes.v[place].parent)
        page_add(page, profile_is_library(p, &p->frames.v[place]) ? ENTRY_FAINT : ENTRY_LISTED, "",
                 "%s", profile_text(p, p->stacks.nodes.v[place].label));
}

static void details_of_link(const struct profile *p, const struct event *event, struct page *page)
{
    const struct event *other = profile_event(p, event->link, NULL);
    bool launched = event_on_device(event);
    page_add(page, ENTRY_FACT, launched ? "launch" : "kernel", "%s %s: %s",
             units_time((double)sat_sub(launched ? event->start : other->start,
                                        launched ? other->start : event->start))
                 .text,
             launched ? "earlier" : "later", profile_text(p, other->name));
}

static void details_of_event(struct job *job)
{
    static const char *const kinds[] = {"op",         "runtime call", "kernel",      "copy",
                                        "annotation", "step marker",  "Python call", "span"};
    const struct profile *p = job->profile;
    struct page *page = &job->page;
    const struct track *track;
    const struct event *event = profile_event(p, job->item.event, &track);
    const struct site *site = &p->sites.v[event->site];
    page_add(page, ENTRY_TITLE, "", "%s", profile_text(p, event->name));
    page_add(page, ENTRY_FACT, kinds[event->kind], "on %s", profile_text(p, track->name));
    struct buf text = {0};
    buf_printf(&text, "%s, from %s", page_exact_time((double)event->length).text,
               page_exact_time((double)sat_sub(event->start, p->ranks.v[track->rank].start)).text);
    if (event->step && p->has_markers)
        buf_printf(&text, " · step %" PRId64, p->steps.v[event->step].number);
    page_take(page, "time", &text);
    if (site->type && site->type != event->name)
        page_add(page, ENTRY_FACT, "type", "%s", profile_text(p, site->type));
    if (event->link)
        details_of_link(p, event, page);
}

enum { MOST_LISTED = 8, SPARKLINE_WIDTH = 32, LEVELS = 8 };

struct row_facts {
    const struct result *result;
    enum side side;
    const struct slice *slice;
    const struct profile *profile;
    uint32_t row;
    enum { OUTSIDE, BELOW, OWN } * where; /* of each site */
    double totals[METRIC_COUNT];
    const atomic_bool *cancel;
    struct page *page;
};

static void place_sites(struct row_facts *f)
{
    const struct tree *tree = f->result->tree;
    const struct groups *sites = &tree_side(tree, f->side)->sites;
    f->where = xcalloc(f->profile->sites.n, sizeof *f->where);
    for (uint32_t i = sites->first[f->row]; i < sites->first[tree->end[f->row]]; i++) {
        uint32_t site = sites->items[i];
        bool own = i < sites->first[f->row + 1] ||
                   ((tree->key.view == VIEW_OP || tree->key.invert) && f->row);
        f->where[site] = !f->result->accounted[f->side][site] ? OUTSIDE : own ? OWN : BELOW;
    }
}

static void sum_metrics(struct row_facts *f)
{
    for (int metric = 0; metric < METRIC_COUNT && !*f->cancel; metric++) {
        if (!(f->profile->metrics & BIT(metric)))
            continue;
        int64_t *values = slice_site_values(f->slice, metric, f->result->query.view), sum = 0;
        for (size_t site = 1; site < f->profile->sites.n; site++)
            sum = f->where[site] ? sat_add(sum, values[site]) : sum;
        f->totals[metric] = (double)sum / (double)slice_divisor(f->slice);
        free(values);
    }
}

static void describe_kind(const struct row_facts *f, uint32_t id)
{
    const struct site *site = &f->profile->sites.v[id];
    struct buf text = {0}, devices = {0};
    if (f->where[id] == OWN && site->flags & SITE_OP)
        buf_puts(&text, profile_text(f->profile, site->type));
    result_text(f->result, COLUMN_DEVICE, f->row, &devices);
    if (text.n && devices.n)
        buf_printf(&text, " on %s", buf_text(&devices));
    page_take(f->page, "op", &text);
    if (f->result->tree->key.grouping == GROUP_KERNEL && f->row)
        page_add(f->page, ENTRY_FACT, "category", "%s",
                 category_name(kernels_of(f->profile)->category[id]));
    buf_free(&devices);
}

static void describe_time(const struct row_facts *f)
{
    const struct result *result = f->result;
    struct buf text = {0};
    for (int side = 0; side < result->sides; side++) {
        enum figure of_own = result->tree->key.invert ? FIGURE_TOTAL : FIGURE_OWN;
        double own = result_value(result, side, METRIC_MICROS, of_own, f->row);
        double total = result_value(result, side, METRIC_MICROS, FIGURE_TOTAL, f->row);
        double device = result_value(result, side, METRIC_ACCELERATOR_MICROS, FIGURE_TOTAL, f->row);
        if (total == 0 && result->sides == 1)
            continue;
        buf_printf(&text, "%s total · %s self", page_exact_time(total).text,
                   page_exact_time(own).text);
        if (device > 0)
            buf_printf(&text, " · %s on the accelerator", units_time(device).text);
        page_take(f->page, side == SIDE_MAIN ? "time" : "base", &text);
    }
    if (result->noise && query_metric(&result->query) == METRIC_MICROS)
        page_add(f->page, ENTRY_FACT, "noise",
                 "changes up to %s are within the spread between steps",
                 units_time(result->noise[f->row]).text);
}

static void describe_critical(const struct row_facts *f)
{
    double critical = f->totals[METRIC_CRITICAL_MICROS], wall = slice_wall(f->slice);
    if (critical > 0 && wall > 0 && f->result->series[f->side][METRIC_CRITICAL_MICROS].total) {
        critical = result_value(f->result, f->side, METRIC_CRITICAL_MICROS,
                                f->row ? result_figure(f->result) : FIGURE_TOTAL, f->row);
        page_add(f->page, ENTRY_FACT, "critical",
                 "holds the run up for %s, %.1f%% of the wall time", page_exact_time(critical).text,
                 100 * critical / wall);
    }
}

static void describe_amounts(const struct row_facts *f)
{
    static const enum metric amounts[] = {
        METRIC_BYTES,          METRIC_PEAK_BYTES, METRIC_RESIDUAL_BYTES, METRIC_OUTPUT_BYTES,
        METRIC_ACCESSED_BYTES, METRIC_PARAMS,     METRIC_FLOAT_OPS};
    const double *totals = f->totals;
    struct buf text = {0};
    for (const enum metric *m = amounts; m < amounts + COUNT_OF(amounts); m++)
        if (totals[*m] != 0)
            buf_printf(&text, "%s%s %s", text.n ? " · " : "",
                       units_format(columns[*m].unit, totals[*m]).text,
                       *m == METRIC_BYTES ? "allocated" : columns[*m].heading);
    page_take(f->page, "amounts", &text);
    /* Where no kernel's work is known, the work of ops is set against all their time. */
    bool rated = totals[METRIC_RATED_MICROS] > 0, accessed = totals[METRIC_ACCESSED_BYTES] > 0;
    double time = totals[rated                                   ? METRIC_RATED_MICROS
                         : totals[METRIC_ACCELERATOR_MICROS] > 0 ? METRIC_ACCELERATOR_MICROS
                                                                 : METRIC_CPU_MICROS];
    double seconds = time / PICOS_PER_SECOND;
    double flops = totals[rated ? METRIC_TFLOPS_PER_SECOND : METRIC_FLOAT_OPS];
    double bytes = totals[rated      ? METRIC_GIGABYTES_PER_SECOND
                          : accessed ? METRIC_ACCESSED_BYTES
                                     : METRIC_BYTES];
    if (seconds > 0 && flops > 0) {
        struct number_text rate = units_format(UNIT_COUNT, flops / seconds);
        int digits = (int)strspn(rate.text, "0123456789.");
        buf_printf(&text, "%.*s %sFLOP/s", digits, rate.text, rate.text + digits);
    }
    if (rated && totals[METRIC_UTILIZATION] > 0)
        buf_printf(&text, "%s%.1f%% of peak", text.n ? " · " : "",
                   100 * totals[METRIC_UTILIZATION] / time);
    if (seconds > 0 && bytes > 0)
        buf_printf(&text, "%s%s/s %s", text.n ? " · " : "", units_bytes(bytes / seconds).text,
                   accessed ? "accessed" : "allocated");
    page_take(f->page, "achieved", &text);
    double ideal = totals[METRIC_ROOFLINE];
    if (rated && ideal > 0)
        page_add(f->page, ENTRY_FACT, "roofline", "%.1f%% · at best %s for %s, bound by %s",
                 100 * ideal / time, units_time(ideal).text, units_time(time).text,
                 totals[METRIC_UTILIZATION] > ideal / 2 ? "arithmetic" : "memory");
}

static int by_length(const void *a, const void *b)
{
    return COMPARE(*(const picos *)a, *(const picos *)b);
}

/* A line runs once, however many ops and modules it calls. */
static bool is_run(const struct row_facts *f, const struct event *e)
{
    if (f->profile->has_exact_lines && f->result->query.view == VIEW_CODE && !event_on_device(e))
        return e->kind == EVENT_FRAME && !f->profile->sites.v[e->site].name;
    return e->kind != EVENT_SPAN;
}

/* The spread over the row's own runs: its kernels if it has any, since those take the time. */
static void describe_runs(const struct row_facts *f)
{
    VEC(picos) lengths[2] = {0};
    vec_each(track, &f->profile->tracks)
        for (const struct event *e = track->events.v;
             e && e < track->events.v + track->events.n && !*f->cancel; e++)
            if (f->where[e->site] == OWN && slice_has_event(f->slice, track->rank, e) &&
                slice_has_rank(f->slice, track->rank) && is_run(f, e))
                vec_push(&lengths[event_on_device(e)], e->length);
    for (int on_device = 0; on_device < 2; on_device++) {
        size_t count = *f->cancel ? 0 : lengths[on_device].n;
        const picos *v = lengths[on_device].v;
        if (count == 1) {
            page_add(f->page, ENTRY_FACT, on_device ? "kernels" : "runs", "one, of %s",
                     units_time((double)v[0]).text);
        } else if (count) {
            vec_sort(&lengths[on_device], by_length);
            picos median = v[(count - 1) / 2];
            page_add(f->page, ENTRY_FACT, on_device ? "kernels" : "runs",
                     "%s in all · each %s to %s, median %s", units_grouped((int64_t)count).text,
                     units_time((double)v[0]).text, units_time((double)v[count - 1]).text,
                     units_time((double)median).text);
        }
        vec_free(&lengths[on_device]);
    }
}

static double *times_by_step(const struct row_facts *f)
{
    double *times = xcalloc(f->profile->steps.n, sizeof *times);
    vec_each(set, &f->profile->sample_sets) {
        if (set->step == STEP_FIXED || !slice_has_rank(f->slice, set->rank) || *f->cancel)
            continue;
        for (int metric = METRIC_ACCELERATOR_MICROS; metric <= METRIC_CPU_MICROS; metric++)
            vec_each(sample, &set->samples[metric])
                if (f->where[sample->site] && sample->views & BIT(f->result->query.view))
                    times[set->step] += (double)sample->value;
    }
    return times;
}

/* With more steps than cells, a cell shows the slowest of its steps. */
static void describe_steps(const struct row_facts *f)
{
    static const char *const levels[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t steps = profile_step_count(f->profile), width = MIN(steps, SPARKLINE_WIDTH), slowest = 0;
    double cells[SPARKLINE_WIDTH] = {0}, least = INFINITY, most = 0, *times = times_by_step(f);
    for (size_t i = 0; i < steps; i++) {
        double time = times[i + 1];
        cells[i * width / steps] = fmax(cells[i * width / steps], time);
        slowest = time > most ? i + 1 : slowest;
        least = fmin(least, time);
        most = fmax(most, time);
    }
    free(times);
    if (steps < 2 || most <= 0)
        return;
    struct buf text = {0};
    for (size_t i = 0; i < width; i++)
        buf_puts(&text, levels[lround(cells[i] / most * (LEVELS - 1))]);
    buf_printf(&text, "  %s to %s (step %lld)", units_time(least).text, units_time(most).text,
               (long long)f->profile->steps.v[slowest].number);
    page_take(f->page, "steps", &text);
}

static void describe_kernels(const struct row_facts *f)
{
    const struct profile *p = f->profile;
    int64_t *values = slice_site_values(f->slice, METRIC_ACCELERATOR_MICROS, f->result->query.view);
    struct map first_site = {0}; /* of each kernel; it gathers the time of the others */
    for (size_t site = 1; site < p->sites.n; site++) {
        if (!f->where[site] || !p->sites.v[site].kernel)
            continue;
        uint32_t *first = map_at(&first_site, p->sites.v[site].kernel);
        if (*first)
            values[*first] = sat_add(values[*first], values[site]);
        else
            *first = site;
    }
    for (int listed = 0; listed < MOST_LISTED; listed++) {
        uint32_t best = 0;
        vec_each(entry, &first_site.entries)
            best = values[entry->value] > values[best] ? entry->value : best;
        if (!best)
            break;
        if (!listed)
            page_add(f->page, ENTRY_FACT, "ran as", "these kernels, the costliest first");
        /* A fact is wrapped, so a row that has a short name shows the whole ones. */
        page_add(f->page,
                 f->result->tree->key.grouping == GROUP_KERNEL && f->row ? ENTRY_FACT
                                                                         : ENTRY_LISTED,
                 units_time((double)values[best] / (double)slice_divisor(f->slice)).text, "%s",
                 profile_text(p, p->sites.v[best].kernel));
        values[best] = 0;
    }
    map_free(&first_site);
    free(values);
}

static void describe_edges(const struct row_facts *f, uint32_t node)
{
    for (int consumers = 0; node && consumers < 2; consumers++) {
        struct buf text = {0};
        int count = 0;
        vec_each(edge, &f->profile->edges)
            if ((consumers ? edge->source : edge->consumer) == node && count++ < MOST_LISTED)
                buf_join(
                    &text, ", ",
                    profile_text(f->profile,
                                 f->profile->nodes.v[consumers ? edge->consumer : edge->source]));
        if (count > MOST_LISTED)
            buf_printf(&text, " and %d more", count - MOST_LISTED);
        page_take(f->page, consumers ? "consumers" : "inputs", &text);
    }
}

static void describe_tensor(const struct row_facts *f, const char *name)
{
    struct tensor_summary s;
    struct error error;
    if (!checkpoint_has(f->profile->checkpoint, name))
        return;
    if (!checkpoint_summarize(f->profile->checkpoint, name, f->cancel, &s, &error)) {
        page_add(f->page, ENTRY_FACT, "value", "%s", error.text);
        return;
    }
    struct buf text = {0};
    buf_printf(&text, "%s of %s", units_grouped(s.count).text, s.dtype);
    if (s.numeric)
        buf_printf(&text, " · min %.4g · max %.4g · mean %.4g · %s NaN", s.min, s.max, s.mean,
                   units_grouped(s.nans).text);
    page_take(f->page, "tensor", &text);
}

static void describe_blocks(const struct row_facts *f)
{
    if (!f->slice->pool || !query_uses(&f->result->query, METRIC_LIVE_BYTES))
        return;
    const struct profile *p = f->profile;
    bool *inside = xcalloc(p->sites.n, sizeof *inside);
    for (size_t site = 1; site < p->sites.n; site++)
        inside[site] =
            f->where[site] || (f->result->query.view == VIEW_OP && inside[p->sites.v[site].parent]);
    memory_describe_blocks(f->slice, inside, f->page);
    free(inside);
}

static void details_of_row(struct job *job)
{
    const struct result *result = job->shown->result;
    const struct tree *tree = result->tree;
    uint32_t row =
        tree->marks[job->item.id] & MARK_REFERENCE ? tree->origin[job->item.id] : job->item.id;
    enum side side = !strcmp(result_status(result, row), "gone") ? SIDE_BASE : SIDE_MAIN;
    const struct slice *slice = &result->slices[side];
    struct row_facts f = {result,
                          side,
                          slice,
                          slice->profile,
                          row,
                          .cancel = &job->progress.cancel,
                          .page = &job->page};
    struct buf scratch = {0};
    const char *name = tree_name(tree, row, &scratch);
    uint32_t site = row ? navigate_site_of_row(result, side, row) : 0;
    uint32_t place = source_place_of_row(result, side, row, site);
    place_sites(&f);
    sum_metrics(&f);
    page_add(f.page, ENTRY_TITLE, "", "%s", row ? name : profile_text(f.profile, f.profile->title));
    describe_blocks(&f);
    describe_critical(&f);
    describe_time(&f);
    describe_tensor(&f, name);
    source_describe(job->setup, slice, line_metric(&result->query), place, f.page);
    describe_kind(&f, site);
    describe_steps(&f);
    describe_runs(&f);
    describe_kernels(&f);
    describe_amounts(&f);
    if (f.where[site] == OWN && tree->key.view != VIEW_CODE &&
        (tree->key.view != VIEW_OP || tree->parent[row])) {
        details_of_site(f.profile, site, f.page);
        describe_edges(&f, f.profile->sites.v[site].place[VIEW_GRAPH]);
    }
    details_of_stack(f.profile, place, f.page);
    scratch.n = 0;
    result_caveats(result, &scratch);
    page_take(f.page, "in all", &scratch);
    report_text(result, COLUMN_TENSOR_VALUE, row, &scratch);
    page_take(f.page, "value", &scratch);
    free(f.where);
}

static void prepare_details(struct explorer *x, struct job *job)
{
    struct pane *tab = &x->panes[x->tab];
    job->item = explorer_item(x, PANE_MAIN);
    job->shown = shown_hold(job->item.shown);
    if (job->item.id != NO_ROW && tab->type->describe)
        tab->type->describe(x, tab, &job->page);
}

static bool run_details(struct job *job)
{
    const struct profile *p = job->profile;
    uint32_t place = p->sites.v[job->item.site].place[VIEW_CODE];
    struct slice slice;
    if (job->shown)
        details_of_row(job);
    if (job->item.event)
        details_of_event(job);
    if (!job->item.site)
        return true;
    if (slice_make(&slice, p, job->query.step, job->query.rank, 0, &job->error))
        source_describe(job->setup, &slice, line_metric(&job->query), place, &job->page);
    details_of_site(p, job->item.site, &job->page);
    details_of_stack(p, place, &job->page);
    return true;
}

static void finish_details(struct explorer *x, struct job *job)
{
    struct page *page = x->panes[PANE_DETAILS].state, old = *page;
    *page = job->page;
    job->page = old;
}

static const struct job_type details_job = {QUEUE_OTHER,          .interruptible = true,
                                            .needs_result = true, .prepare = prepare_details,
                                            .run = run_details,   .finish = finish_details};

static void update(struct explorer *x, struct pane *pane)
{
    struct details_panel *panel = pane->state;
    struct details_target target = {x->tab, x->results, explorer_item(x, PANE_MAIN).id};
    if (pane->open && memcmp(&target, &panel->target, sizeof target) != 0) {
        panel->target = target;
        explorer_want(x, JOB_PANE + pane->id);
    }
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    struct page *page = pane->state;
    if (motion <= MOTION_LAST)
        page->scroll = (int)motion_in_list(x, motion, page->scroll, INT32_MAX);
    else if (!x->tab_covered)
        explorer_move(x, PANE_MAIN, motion);
}

static void release(struct pane *pane)
{
    page_free(pane->state);
}

const struct pane_type details_pane_type = {.size = sizeof(struct details_panel),
                                            .release = release,
                                            .job = &details_job,
                                            .update = update,
                                            .move = move};
