/* tfprof's timelines, in Chrome's trace format: a flame chart of the scope or code view, and the
 * graph view's threads, flows and memory. */
#include "report/tfprof/dialect.h"
#include "syntax/json_writer.h"

struct chrome {
    struct json_writer json;
    uint32_t processes;
};

/* A time on the clock of the profile's files. */
static int64_t chrome_micros(const struct profile *p, uint32_t device, picos time)
{
    return sat_add(p->ranks.v[p->devices.v[device].rank].origin_micros, time / PICOS_PER_MICRO);
}

/* Declares the process PREFIX + NAME + SUFFIX, and returns its id. */
static uint32_t chrome_process(struct chrome *trace, const char *prefix, const char *name,
                               const char *suffix)
{
    char *whole = xasprintf("%s%s%s", prefix, name, suffix);
    json_open_line(&trace->json, "\n");
    json_put_text(&trace->json, "ph", "M");
    json_put_text(&trace->json, "name", "process_name");
    json_put_integer(&trace->json, "pid", trace->processes);
    json_open(&trace->json, "args", '{');
    json_put_text(&trace->json, "name", whole);
    json_close(&trace->json, "}}");
    free(whole);
    return trace->processes++;
}

/* Opens an event, which the caller may add members to, and closes. */
static void chrome_begin(struct chrome *trace, const char *phase, const char *category,
                         const char *name, uint32_t process, uint32_t thread, int64_t micros)
{
    json_open_line(&trace->json, "\n");
    json_put_text(&trace->json, "ph", phase);
    json_put_text(&trace->json, "cat", category);
    json_put_integer(&trace->json, "pid", process);
    json_put_integer(&trace->json, "tid", thread);
    json_put_integer(&trace->json, "ts", micros);
    json_put_text(&trace->json, "name", name);
}

/* Starts a span, and leaves its "args" open after their "name". */
static void chrome_begin_span(struct chrome *trace, const char *name, uint32_t process,
                              uint32_t thread, int64_t micros, int64_t length)
{
    chrome_begin(trace, "X", "Op", name, process, thread, micros);
    json_put_integer(&trace->json, "dur", length);
    json_open(&trace->json, "args", '{');
    json_put_text(&trace->json, "name", name);
}

/* Memory counters: a device's level, and who holds most of it */

enum { LISTED_HOLDERS = 10, LEAST_GAP_MICROS = 100 };

struct counters {
    struct chrome *trace;
    const struct profile *profile;
    uint32_t level_process, holder_process;
    int64_t *held;  /* for each site */
    id_vec holders; /* the sites that hold anything: the most first, then by name */
};

static const char *site_name(const struct counters *c, uint32_t site)
{
    return profile_text(c->profile, c->profile->sites.v[site].name);
}

/* The first place in `holders`, from `low` on, that is not before this holding and name. */
static size_t find_place(const struct counters *c, size_t low, int64_t bytes, const char *name)
{
    const uint32_t *sites = c->holders.v;
    size_t i;
    BISECT(i, MAX(c->holders.n, low) - low,
           c->held[sites[low + i]] > bytes || (c->held[sites[low + i]] == bytes &&
                                               strcmp(site_name(c, sites[low + i]), name) < 0));
    return low + i;
}

static void hold(struct counters *c, uint32_t site, int64_t more)
{
    id_vec *list = &c->holders;
    vec_reserve(list, list->n + 1);
    if (c->held[site] > 0) {
        size_t at = find_place(c, 0, c->held[site], site_name(c, site));
        memmove(list->v + at, list->v + at + 1, (--list->n - at) * sizeof *list->v);
    }
    c->held[site] = sat_add(c->held[site], more);
    if (c->held[site] > 0) {
        size_t at = find_place(c, 0, c->held[site], site_name(c, site));
        memmove(list->v + at + 1, list->v + at, (list->n++ - at) * sizeof *list->v);
        list->v[at] = site;
    }
}

static void add_holders(struct counters *c, int64_t micros, int64_t left)
{
    struct json_writer *w = &c->trace->json;
    chrome_begin(c->trace, "C", "Memory", "Top Allocations", c->holder_process, 0, micros);
    json_open(w, "args", '{');
    char key[32], rest[32];
    for (size_t listed = 0, at = 0; listed < LISTED_HOLDERS; listed++, at++) {
        snprintf(key, sizeof key, "Top Allocation %02zu", listed);
        if ((at = find_place(c, at, left, "")) >= c->holders.n) {
            if (listed)
                json_put_text(w, key, "N/A");
            continue;
        }
        uint32_t site = c->holders.v[at];
        char *text = xasprintf("%g MB from %s", (double)c->held[site] / 1e6, site_name(c, site));
        json_put_text(w, key, text);
        free(text);
        left -= c->held[site];
    }
    snprintf(rest, sizeof rest, "%.2f MB", (double)left / 1e6);
    json_put_text(w, "Not Displayed", rest);
    json_close(w, "}}");
}

static void add_sample(struct counters *c, int64_t micros, int64_t level)
{
    chrome_begin(c->trace, "C", "Memory", "Allocated Bytes", c->level_process, 0, micros);
    json_open(&c->trace->json, "args", '{');
    json_put_integer(&c->trace->json, "Allocator Bytes in Use", level);
    json_close(&c->trace->json, "}}");
    add_holders(c, micros, level);
}

/* Takes the allocations a moment at a time. A moment's reading comes before its records, and is
 * that of the row written last. */
static void add_samples(struct counters *c, const struct pool *pool, const struct slice *slice,
                        const uint32_t *order)
{
    const struct allocation *end = pool->allocations.v + pool->allocations.n;
    int64_t next_micros = INT64_MIN;
    for (const struct allocation *first = pool->allocations.v, *at; first < end; first = at) {
        const struct allocation *reading = NULL;
        for (at = first; at < end && at->time == first->time; at++)
            if (!at->bytes && order[at->site] && slice_has_step(slice, at->step) &&
                (!reading || order[at->site] >= order[reading->site]))
                reading = at;
        int64_t micros = chrome_micros(c->profile, pool->device, first->time);
        if (reading && micros >= next_micros) {
            add_sample(c, micros, MAX(reading->level, 0));
            next_micros = sat_add(micros, LEAST_GAP_MICROS);
        }
        for (const struct allocation *record = first; record < at; record++)
            if (record->bytes && order[record->site] && slice_has_step(slice, record->step))
                hold(c, record->site, record->bytes);
    }
}

static void add_memory(struct chrome *trace, const struct slice *slice, const uint32_t *order,
                       uint32_t device)
{
    const struct profile *p = slice->profile;
    const char *name = profile_text(p, p->devices.v[device].name);
    struct counters c = {trace, p, .held = xcalloc(p->sites.n, sizeof *c.held)};
    c.level_process = chrome_process(trace, "mem usage on:", name, "");
    c.holder_process = chrome_process(trace, "mem usage on:", name, " allocations");
    uint16_t *ran = slice_site_presence(slice, VIEW_GRAPH, false);
    vec_each(holding, &p->holdings)
        if (order[holding->site] && ran[holding->site] &&
            p->sites.v[holding->site].device == device)
            hold(&c, holding->site, holding->bytes);
    vec_each(pool, &p->pools)
        if (pool->device == device && pool->allocations.n)
            add_samples(&c, pool, slice, order);
    free(ran);
    free(c.held);
    vec_free(&c.holders);
}

/* Each span in a lane of its device, and the flows between devices */

struct span {
    uint32_t host_site; /* the site of a span on the host; 0 for an accelerator's */
    uint32_t process, lane;
    int64_t start, end;
};

struct threads {
    struct chrome *trace;
    const struct slice *slice;
    const struct profile *profile;
    const uint32_t *order;
    VEC(struct span) spans;
    bool *busy; /* for each device: whether one of its nodes takes part */
    uint32_t flows;
};

static void add_track(struct threads *t, const struct track *track)
{
    const struct profile *p = t->profile;
    const char *name = profile_text(p, track->name);
    const char *prefix =
        strstr(name, "stream") ? "Op execution threads: " : "Op scheduling threads: ";
    VEC(int64_t) ends = {0}; /* of each lane */
    struct span span = {0};
    vec_each(event, &track->events) {
        if (!t->order[event->site] || !slice_has_step(t->slice, event->step))
            continue;
        if (!ends.n)
            span.process = chrome_process(t->trace, prefix, name, "");
        span.host_site = event->kind == EVENT_OP ? event->site : 0;
        span.start = chrome_micros(p, track->device, event->start);
        span.end = sat_add(span.start, event->length / PICOS_PER_MICRO);
        for (span.lane = 0; span.lane < ends.n && ends.v[span.lane] > span.start;)
            span.lane++;
        vec_extend(&ends, span.lane + 1);
        ends.v[span.lane] = span.end;
        vec_push(&t->spans, span);
        t->busy[p->sites.v[event->site].device] = true;
        chrome_begin_span(t->trace, profile_text(p, event->name), span.process, span.lane,
                          span.start, span.end - span.start);
        json_close(&t->trace->json, "}}");
    }
    vec_free(&ends);
}

static void add_flow_end(struct threads *t, const char *phase, const char *name,
                         const struct span *span)
{
    chrome_begin(t->trace, phase, "DataFlow", name, span->process, span->lane,
                 *phase == 's' ? span->end : span->start);
    json_put_integer(&t->trace->json, "id", t->flows);
    json_close(&t->trace->json, "}");
}

static void add_flows_between(struct threads *t, const struct groups *spans, uint32_t source,
                              uint32_t consumer)
{
    char *name = xasprintf("%s_flow", profile_text(t->profile, t->profile->sites.v[source].name));
    for (uint32_t from = spans->first[source]; from < spans->first[source + 1]; from++) {
        for (uint32_t to = spans->first[consumer]; to < spans->first[consumer + 1]; to++) {
            t->flows++;
            add_flow_end(t, "s", name, &t->spans.v[spans->items[from]]);
            add_flow_end(t, "t", name, &t->spans.v[spans->items[to]]);
        }
    }
    free(name);
}

static void add_flows(struct threads *t)
{
    const struct profile *p = t->profile;
    uint32_t *site_of_node = xcalloc(p->nodes.n, sizeof *site_of_node);
    vec_each(span, &t->spans)
        if (span->host_site)
            site_of_node[p->sites.v[span->host_site].place[VIEW_GRAPH]] = span->host_site;
    struct groups spans =
        groups_make(&t->spans.v->host_site, sizeof *t->spans.v, t->spans.n, p->sites.n);
    vec_each(edge, &p->edges) {
        uint32_t source = site_of_node[edge->source], consumer = site_of_node[edge->consumer];
        if (source && consumer && p->sites.v[source].device != p->sites.v[consumer].device)
            add_flows_between(t, &spans, source, consumer);
    }
    groups_free(&spans);
    free(site_of_node);
}

/* `order` has, for each site, its place from 1 among the rows that are
 * written, or 0. */
static void add_threads(struct chrome *trace, const struct slice *slice, const uint32_t *order)
{
    const struct profile *p = slice->profile;
    struct threads t = {trace, slice, p, order, .busy = xcalloc(p->devices.n, sizeof *t.busy)};
    vec_each(track, &p->tracks)
        add_track(&t, track);
    if (t.spans.n)
        add_flows(&t);
    for (uint32_t device = 1; device < p->devices.n; device++)
        if (t.busy[device] && !strstr(profile_text(p, p->devices.v[device].name), "cpu"))
            add_memory(trace, slice, order, device);
    vec_free(&t.spans);
    free(t.busy);
}

/* The views */

/* Each depth is a process, in which a row's children lie end to end from its start. */
static void add_flames(struct chrome *trace, const struct report *report)
{
    const struct result *result = report->result;
    VEC(int64_t) next_start = {0}; /* at each depth */
    struct buf scratch = {0};
    for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line)) {
        const struct line *at = &result->lines.v[line];
        uint32_t depth = at->depth - result->lines.v[report->top].depth;
        int64_t micros = notation_figure(result, METRIC_MICROS, FIGURE_TOTAL, at->row);
        if (depth && micros <= 0)
            continue;
        vec_extend(&next_start, depth + 2);
        while (trace->processes <= depth)
            chrome_process(trace, "Scope:", units_plain(UNIT_COUNT, trace->processes).text, "");
        int64_t start = next_start.v[depth + 1] = next_start.v[depth];
        next_start.v[depth] = sat_add(start, micros);
        const char *name = tree_name(result->tree, at->row, &scratch);
        chrome_begin_span(trace, name, depth, 0, start, micros);
        json_put_text(&trace->json, "op", name);
        json_close(&trace->json, "}}");
    }
    vec_free(&next_start);
    buf_free(&scratch);
}

/* Only nodes that have a device take part. */
static void add_graph(struct chrome *trace, const struct report *report)
{
    const struct result *result = report->result;
    const struct profile *p = result->slices[SIDE_MAIN].profile;
    uint32_t *order = xcalloc(p->sites.n, sizeof *order);
    id_vec sites = {0};
    for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line))
        result_sites(result, SIDE_MAIN, result->lines.v[line].row, &sites);
    for (size_t i = 0; i < sites.n; i++)
        order[sites.v[i]] = p->sites.v[sites.v[i]].device ? i + 1 : 0;
    add_threads(trace, &result->slices[SIDE_MAIN], order);
    vec_free(&sites);
    free(order);
}

bool write_tfprof_timeline(const struct report *report, FILE *out, struct error *error)
{
    (void)error;
    struct chrome trace = {.json.out = out};
    json_open(&trace.json, NULL, '{');
    json_open(&trace.json, "traceEvents", '[');
    (report->result->query.view == VIEW_GRAPH ? add_graph : add_flames)(&trace, report);
    json_finish(&trace.json, "\n]}\n");
    return true;
}
