/* Any view as a pprof profile: each row is a frame, and holds what its written children do not. */
#include "report/pprof_file.h"
#include "report/tfprof/dialect.h"

/* Deeper stacks lose their outer frames, or a long chain's file would grow with its square. */
enum { DEEPEST_STACK = 512 };

struct stacks {
    const struct report *report;
    struct pprof_file *file;
    enum metric metric;
    double unit;         /* what a figure is divided by */
    uint32_t *locations; /* for each line */
    struct buf name;
};

static double weight(const struct stacks *s, enum side side, uint32_t line)
{
    const struct result *result = s->report->result;
    return result_value(result, side, s->metric, line ? result_figure(result) : FIGURE_TOTAL,
                        result->lines.v[line].row) /
           s->unit;
}

/* Totals are rounded before they are taken from each other, so the samples add up to the top's. */
static int64_t remainder_of(const struct stacks *s, enum side side, uint32_t line)
{
    const struct line *lines = s->report->result->lines.v;
    int64_t rest = sat_round(weight(s, side, line));
    if (!report_is_leaf(s->report, line))
        for (uint32_t child = line + 1; child < lines[line].end; child = lines[child].end)
            rest = sat_sub(rest, sat_round(weight(s, side, child)));
    return rest;
}

static uint32_t add_location(struct stacks *s, uint32_t line)
{
    const struct result *result = s->report->result;
    uint32_t row = result->lines.v[line].row;
    const char *name = row ? tree_name(result->tree, row, &s->name) : "(rows not shown)";
    const struct profile *p;
    const struct frame *frame =
        row && result->query.view == VIEW_CODE ? tree_frame(result->tree, row, &p) : NULL;
    if (!frame)
        return pprof_add_location(s->file, name, "", 0, 0);
    return pprof_add_location(s->file, name, profile_text(p, frame->file), frame->function_line,
                              frame->line);
}

/* A comparison's base is negated and labelled, as pprof's own -diff_base does it. */
static void add_sample(const struct stacks *s, enum side side, uint32_t line)
{
    int64_t value = remainder_of(s, side, line);
    if (!value)
        return;
    uint64_t stack[DEEPEST_STACK];
    struct pprof_sample sample = {stack, 0, &value, 1, "pprof::base", NULL};
    if (side == SIDE_BASE) {
        value = sat_sub(0, value);
        sample.label = "true";
    }
    do {
        stack[sample.depth++] = s->locations[line];
        line = s->report->result->lines.v[line].parent;
    } while (line && line >= s->report->top && sample.depth < DEEPEST_STACK);
    pprof_add_sample(s->file, &sample);
}

static void add_type(struct stacks *s)
{
    const struct column_info *column = &columns[s->metric];
    const char *unit = pprof_unit(s->metric);
    s->unit = (double)column_plain_unit(s->metric);
    if (column->unit == UNIT_TIME &&
        !s->report->result->slices[0].profile->conventions.whole_figures) {
        s->unit = PICOS_PER_NANO;
        unit = "nanoseconds";
    }
    pprof_add_type(s->file, column->name, unit);
    pprof_add_comment(s->file, column->help);
}

bool write_pprof(const struct report *report, FILE *out, struct error *error)
{
    const struct result *result = report->result;
    (void)error;
    struct stacks s = {report, pprof_open(out), query_metric(&result->query),
                       .locations = xcalloc(result->lines.n, sizeof *s.locations)};
    if (columns[s.metric].scale) /* a ratio does not add up, but the time behind it does */
        s.metric = METRIC_ACCELERATOR_MICROS;
    add_type(&s);
    for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line)) {
        s.locations[line] = add_location(&s, line);
        for (int side = 0; side < result->sides; side++)
            add_sample(&s, side, line);
    }
    pprof_close(s.file);
    free(s.locations);
    buf_free(&s.name);
    return true;
}
