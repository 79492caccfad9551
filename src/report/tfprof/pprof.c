/* tfprof's pprof profile: the code view, with a sample for each graph node. */
#include "report/tfprof/dialect.h"

#include "base/hash.h"
#include "base/text.h"
#include "report/pprof_file.h"

struct calls {
    const struct result *result;
    struct pprof_file *file;
    enum metric metric;
    int64_t *values;               /* for each site */
    struct map callers, locations; /* by file and line; by caller and called function */
    uint32_t *line_location;       /* for each line: the call that led to it, or 0 */
    VEC(uint64_t) stack;
};

const char *pprof_unit(enum metric metric)
{
    enum unit unit = columns[metric].unit;
    return unit == UNIT_TIME ? "microseconds" : unit == UNIT_BYTES ? "bytes" : "count";
}

static char *function_name(const struct profile *p, const struct frame *frame)
{
    const char *base = text_basename(profile_text(p, frame->file)), *dot = strrchr(base, '.');
    return xasprintf("%.*s:%s%s", (int)(dot ? (size_t)(dot - base) : strlen(base)), base,
                     profile_text(p, frame->function), frame->gradient ? " (gradient)" : "");
}

/* tfprof pairs the caller's line number with the called function. */
static uint32_t location_of(struct calls *c, uint32_t caller_row, uint32_t row)
{
    const struct profile *p;
    const struct frame *from = tree_frame(c->result->tree, caller_row, &p);
    const struct frame *to = tree_frame(c->result->tree, row, &p);
    uint32_t *caller = map_at(&c->callers, map_pair(from->file, from->line));
    *caller = *caller ? *caller : c->callers.entries.n;
    uint32_t *location = map_at(&c->locations, map_pair(*caller * 2 + to->gradient, to->function));
    if (!*location) {
        char *name = function_name(p, to);
        *location = pprof_add_location(c->file, name, profile_text(p, to->file), to->function_line,
                                       from->line);
        free(name);
    }
    return *location;
}

static void add_samples(struct calls *c, uint32_t line)
{
    const struct result *result = c->result;
    const struct profile *p = result->slices[SIDE_MAIN].profile;
    uint32_t top = result->lines.v[line].row;
    c->stack.n = 0;
    for (; c->line_location[line]; line = result->lines.v[line].parent)
        vec_push(&c->stack, c->line_location[line]);
    id_vec sites = {0};
    for (uint32_t row = top; row < result->tree->end[top]; row++)
        if (result->tree->end[row] == row + 1)
            result_sites(result, SIDE_MAIN, row, &sites);
    vec_each(site, &sites) {
        int64_t values[] = {1, notation_whole(result->slices, c->metric, c->values[*site])};
        pprof_add_sample(c->file, &(struct pprof_sample){
                                      c->stack.v, c->stack.n, values, COUNT_OF(values),
                                      "graph node:", profile_text(p, p->sites.v[*site].name)});
    }
    vec_free(&sites);
}

static bool check(const struct query *query, struct error *error)
{
    if (query->view != VIEW_CODE)
        return error_usage(error, "pprof output is of the code view only, as in tfprof; give the "
                                  "files as PATH arguments to export any view");
    if (query->select.count != 1 || query->select.columns[0] > METRIC_RUN_COUNT)
        return error_usage(error, "pprof output needs select to be exactly one metric, such as "
                                  "micros, bytes, params or float_ops");
    return true;
}

bool write_tfprof_pprof(const struct report *report, FILE *out, struct error *error)
{
    const struct result *result = report->result;
    if (!check(&result->query, error))
        return false;
    struct calls c = {result, pprof_open(out), query_metric(&result->query),
                      .line_location = xcalloc(result->lines.n, sizeof *c.line_location)};
    c.values = slice_site_values(&result->slices[SIDE_MAIN], c.metric, VIEW_CODE);
    pprof_add_type(c.file, "count", "count");
    pprof_add_type(c.file, columns[c.metric].name, pprof_unit(c.metric));
    pprof_add_comment(c.file, columns[c.metric].help);
    for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line)) {
        const struct line *at = &result->lines.v[line];
        if (at->parent)
            c.line_location[line] = location_of(&c, result->lines.v[at->parent].row, at->row);
        if (line && report_is_leaf(report, line))
            add_samples(&c, line);
    }
    pprof_close(c.file);
    free(c.values);
    free(c.line_location);
    map_free(&c.callers);
    map_free(&c.locations);
    vec_free(&c.stack);
    return true;
}
