/* The graph view's timeline: each span in a lane of its device, and the flows between devices. */
#include "report/tfprof/chrome.h"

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

typedef VEC(int64_t) lane_ends;

static uint32_t take_lane(lane_ends *ends, int64_t start, int64_t end)
{
    uint32_t lane = 0;
    while (lane < ends->n && ends->v[lane] > start)
        lane++;
    vec_extend(ends, lane + 1);
    ends->v[lane] = end;
    return lane;
}

static void add_track(struct threads *t, const struct track *track)
{
    const struct profile *p = t->profile;
    const char *name = profile_text(p, track->name);
    const char *prefix =
        strstr(name, "stream") ? "Op execution threads: " : "Op scheduling threads: ";
    lane_ends ends = {0};
    struct span span = {0};
    vec_each(event, &track->events) {
        if (!t->order[event->site] || !slice_has_step(t->slice, event->step))
            continue;
        if (!ends.n)
            span.process = chrome_process(t->trace, prefix, name, "");
        span.host_site = event->kind == EVENT_OP ? event->site : 0;
        span.start = chrome_micros(p, track->device, event->start);
        span.end = sat_add(span.start, event->length / PICOS_PER_MICRO);
        span.lane = take_lane(&ends, span.start, span.end);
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

void chrome_add_threads(struct chrome *trace, const struct slice *slice, const uint32_t *order)
{
    const struct profile *p = slice->profile;
    struct threads t = {trace, slice, p, order, .busy = xcalloc(p->devices.n, sizeof *t.busy)};
    vec_each(track, &p->tracks)
        add_track(&t, track);
    if (t.spans.n)
        add_flows(&t);
    for (uint32_t device = 1; device < p->devices.n; device++)
        if (t.busy[device] && !strstr(profile_text(p, p->devices.v[device].name), "cpu"))
            chrome_add_memory(trace, slice, order, device);
    vec_free(&t.spans);
    free(t.busy);
}
