/* tfprof's timelines: the file and its events, and the flame chart of the scope and code views. */
#include "report/tfprof/chrome.h"
#include "report/tfprof/notation.h"
#include "report/writers.h"

uint32_t chrome_process(struct chrome *trace, const char *prefix, const char *name,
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

void chrome_begin(struct chrome *trace, const char *phase, const char *category, const char *name,
                  uint32_t process, uint32_t thread, int64_t micros)
{
    json_open_line(&trace->json, "\n");
    json_put_text(&trace->json, "ph", phase);
    json_put_text(&trace->json, "cat", category);
    json_put_integer(&trace->json, "pid", process);
    json_put_integer(&trace->json, "tid", thread);
    json_put_integer(&trace->json, "ts", micros);
    json_put_text(&trace->json, "name", name);
}

void chrome_begin_span(struct chrome *trace, const char *name, uint32_t process, uint32_t thread,
                       int64_t micros, int64_t length)
{
    chrome_begin(trace, "X", "Op", name, process, thread, micros);
    json_put_integer(&trace->json, "dur", length);
    json_open(&trace->json, "args", '{');
    json_put_text(&trace->json, "name", name);
}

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
    chrome_add_threads(trace, &result->slices[SIDE_MAIN], order);
    vec_free(&sites);
    free(order);
}

bool write_tfprof_timeline(const struct report *report, FILE *out, struct error *error)
{
    enum view view = report->result->query.view;
    if (view == VIEW_OP)
        return error_usage(error,
                           "tfprof has no timeline of the op view; use graph, scope or code");
    struct chrome trace = {.json.out = out};
    json_open(&trace.json, NULL, '{');
    json_open(&trace.json, "traceEvents", '[');
    (view == VIEW_GRAPH ? add_graph : add_flames)(&trace, report);
    json_finish(&trace.json, "\n]}\n");
    return true;
}
