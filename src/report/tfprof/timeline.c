/* tfprof's timelines: the file and its events, and the flame chart of the scope and code views. */
#include <inttypes.h>

#include "base/text.h"
#include "report/tfprof/chrome.h"
#include "report/tfprof/notation.h"
#include "report/writers.h"

void chrome_end(struct chrome *trace)
{
    fprintf(trace->out, "%s\n{%s}", trace->has_events ? "," : "", buf_text(&trace->event));
    trace->has_events = true;
    trace->event.n = 0;
}

uint32_t chrome_process(struct chrome *trace, const char *prefix, const char *name,
                        const char *suffix)
{
    char *whole = xasprintf("%s%s%s", prefix, name, suffix);
    buf_printf(
        &trace->event,
        "\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,\"args\":{\"name\":", trace->processes);
    text_quote_json(&trace->event, whole);
    buf_putc(&trace->event, '}');
    chrome_end(trace);
    free(whole);
    return trace->processes++;
}

void chrome_begin(struct chrome *trace, char phase, const char *category, const char *name,
                  uint32_t process, uint32_t thread, int64_t micros)
{
    buf_printf(&trace->event,
               "\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRId64 ",\"name\":",
               phase, category, process, thread, micros);
    text_quote_json(&trace->event, name);
}

void chrome_begin_span(struct chrome *trace, const char *name, uint32_t process, uint32_t thread,
                       int64_t micros, int64_t length)
{
    chrome_begin(trace, 'X', "Op", name, process, thread, micros);
    buf_printf(&trace->event, ",\"dur\":%" PRId64 ",\"args\":{\"name\":", length);
    text_quote_json(&trace->event, name);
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
        buf_puts(&trace->event, ",\"op\":");
        text_quote_json(&trace->event, name);
        buf_putc(&trace->event, '}');
        chrome_end(trace);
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
    struct chrome trace = {.out = out};
    fputs("{\"traceEvents\":[", out);
    (view == VIEW_GRAPH ? add_graph : add_flames)(&trace, report);
    fputs("\n]}\n", out);
    buf_free(&trace.event);
    return true;
}
