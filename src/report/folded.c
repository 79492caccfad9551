/* Folded stacks, as flame graph tools read them. A comparison has two counts a line, the base's
 * first. */
#include "query/columns.h"
#include "report/cells.h"
#include "report/writers.h"

/* Each line repeats its whole stack, so the output grows with the square of the depth. */
enum { DEEPEST_STACK = 2000 };

/* What the line holds beyond the children that are written under it. */
static double remainder_of(const struct report *report, enum side side, uint32_t line)
{
    const struct line *lines = report->result->lines.v;
    double value = report_weight(report->result, side, line);
    if (!report_is_leaf(report, line))
        for (uint32_t child = line + 1; child < lines[line].end; child = lines[child].end)
            value -= report_weight(report->result, side, child);
    return value;
}

static void put_stack(const struct report *report, uint32_t line, const char *stack, FILE *out)
{
    const struct result *result = report->result;
    struct number_text counts[SIDE_COUNT];
    bool any = false;
    for (int side = 0; side < result->sides; side++) {
        double value = remainder_of(report, side, line);
        counts[side] = units_plain(columns[query_metric(&result->query)].unit, MAX(value, 0));
        any |= strcmp(counts[side].text, "0") != 0;
    }
    if (!any)
        return;
    fputs(stack, out);
    for (int side = result->sides; side--;)
        fprintf(out, " %s", counts[side].text);
    fputc('\n', out);
}

bool write_folded(const struct report *report, FILE *out, struct error *error)
{
    const struct line *lines = report->result->lines.v;
    for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line))
        if (lines[line].depth - lines[report->top].depth > DEEPEST_STACK)
            return error_usage(error, "folded stacks are limited to %d frames; lower max_depth",
                               DEEPEST_STACK);
    struct buf stack = {0}, scratch = {0};
    size_t *lengths = xcalloc(DEEPEST_STACK + 2, sizeof *lengths);
    for (uint32_t line = report->top; line != NO_LINE; line = report_next(report, line)) {
        uint32_t depth = lines[line].depth - lines[report->top].depth;
        stack.n = lengths[depth];
        buf_add(&stack, ";", stack.n > 0);
        for (const char *c = report_label(report, line, &scratch); *c; c++)
            buf_putc(&stack, *c == ';' ? ',' : *c);
        lengths[depth + 1] = line ? stack.n : 0; /* the root is no frame of its children */
        put_stack(report, line, buf_text(&stack), out);
    }
    free(lengths);
    buf_free(&stack);
    buf_free(&scratch);
    return true;
}
