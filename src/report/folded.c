/* Folded stacks, as flame graph tools read them. A comparison has two counts a line, the base's
 * first. Counts are whole numbers, as some of those tools demand; times are microseconds. */
#include <inttypes.h>
#include <math.h>

#include "report/cells.h"

/* Each line repeats its whole stack, so the output would grow with the square of the depth. What
 * lies deeper is one frame, "...". */
enum { DEEPEST_STACK = 1000 };

struct folder {
    const struct report *report;
    struct buf stack;
    double owed[SIDE_COUNT]; /* what rounding has left over, so that the counts add up */
    FILE *out;
};

/* What the line holds beyond its children. */
static double remainder_of(const struct report *report, enum side side, uint32_t line)
{
    const struct line *lines = report->result->lines.v;
    double value = report_weight(report->result, side, line);
    for (uint32_t child = line + 1; child < lines[line].end; child = lines[child].end)
        value -= report_weight(report->result, side, child);
    return value;
}

static void put_stack(struct folder *f, uint32_t line, bool whole)
{
    const struct result *result = f->report->result;
    double unit = (double)column_plain_unit(query_metric(&result->query));
    int64_t counts[SIDE_COUNT] = {0};
    for (int side = 0; side < result->sides; side++) {
        double value =
            whole ? report_weight(result, side, line) : remainder_of(f->report, side, line);
        if (value / unit < 1e-6)
            continue;
        f->owed[side] += value / unit;
        counts[side] = MAX(sat_round(f->owed[side]), 0);
        f->owed[side] = fmin(f->owed[side] - (double)counts[side], 1);
    }
    if (!counts[SIDE_MAIN] && !counts[SIDE_BASE])
        return;
    fputs(buf_text(&f->stack), f->out);
    for (int side = result->sides; side--;)
        fprintf(f->out, " %" PRId64, counts[side]);
    fputc('\n', f->out);
}

bool write_folded(const struct report *report, FILE *out, struct error *error)
{
    const struct column_info *column = &columns[query_metric(&report->result->query)];
    if (column->scale)
        return error_usage(error, "%s does not add up along a stack; select another metric",
                           column->name);
    const struct line *lines = report->result->lines.v;
    struct folder f = {report, .out = out};
    struct buf scratch = {0};
    size_t lengths[DEEPEST_STACK + 2] = {0};
    for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line)) {
        uint32_t depth = lines[line].depth - lines[report->top].depth;
        if (depth > DEEPEST_STACK)
            continue;
        bool leaf = report_is_leaf(report, line), cut = depth == DEEPEST_STACK && !leaf;
        f.stack.n = lengths[depth];
        buf_add(&f.stack, ";", f.stack.n > 0);
        for (const char *c = cut ? "..." : report_label(report, line, &scratch); *c; c++)
            buf_putc(&f.stack, (char)(*c == ';' ? ',' : *c));
        lengths[depth + 1] = line ? f.stack.n : 0; /* the root is no frame of its children */
        put_stack(&f, line, leaf || cut);
    }
    buf_free(&f.stack);
    buf_free(&scratch);
    return true;
}
