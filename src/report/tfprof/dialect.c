#include "report/tfprof/dialect.h"

#include <inttypes.h>
#include <stdio.h>

bool dialect_adapt(const struct query *query, struct output *output, report_writer **writer,
                   struct error *error)
{
    static report_writer *const writers[OUTPUT_COUNT] = {[OUTPUT_STDOUT] = write_tfprof,
                                                         [OUTPUT_FILE] = write_tfprof,
                                                         [OUTPUT_TIMELINE] = write_tfprof_timeline,
                                                         [OUTPUT_PPROF] = write_tfprof_pprof};
    if (query->dialect != DIALECT_TFPROF || !writers[output->format])
        return true;
    *writer = writers[output->format];
    if (output->format != OUTPUT_TIMELINE)
        return true;
    size_t length = strlen(output->file);
    snprintf(output->file + length, sizeof output->file - length, "_%" PRId64,
             MAX(query->step, STEP_MEAN));
    return query->view != VIEW_OP ||
           error_usage(error, "tfprof has no timeline of the op view; use scope, code or graph");
}

struct output dialect_first_file(const struct query *query)
{
    struct output output = query->output;
    report_writer *writer;
    struct error unused; /* writing reports it */
    dialect_adapt(query, &output, &writer, &unused);
    return output;
}

bool dialect_print_view(struct engine *engine, const struct query *query,
                        bool (*print)(struct engine *, const struct query *, struct error *),
                        struct error *error)
{
    const struct profile *p = engine_profile(engine);
    bool tfprof = query->dialect == DIALECT_TFPROF;
    if (tfprof && query->view == VIEW_CODE && !(p->views & BIT(VIEW_CODE)))
        return error_set(error, "the code view needs code traces: %s",
                         profile_text(p, p->view_hints[VIEW_CODE]));
    if (!tfprof || query->view != VIEW_GRAPH || query->output.format != OUTPUT_TIMELINE ||
        query->step >= 0)
        return print(engine, query, error);
    if (!profile_step_count(p))
        return error_set(error, "a timeline of the graph view needs RunMetadata");
    struct query one = *query;
    for (size_t step = 1; step < p->steps.n; step++) {
        one.step = p->steps.v[step].number;
        if (!print(engine, &one, error))
            return false;
    }
    return true;
}

struct output dialect_advice_output(const struct query *query)
{
    enum output_format format = query->output.format;
    struct output output = query->output;
    if (query->dialect != DIALECT_TFPROF || format == OUTPUT_TABLE || format == OUTPUT_MARKDOWN ||
        format == OUTPUT_JSON)
        return output;
    output.format = OUTPUT_TFPROF;
    if (format <= OUTPUT_NONE || format >= OUTPUT_TIMELINE) /* these files were set for the views */
        output.file[0] = '\0';
    return output;
}

int64_t notation_whole(const struct slice *slice, enum metric metric, int64_t sum)
{
    int64_t divisor = slice_divisor(slice) * column_plain_unit(metric);
    return sat_add(sum, divisor / 2) / divisor;
}

int64_t notation_figure(const struct result *result, enum metric metric, enum figure figure,
                        uint32_t row)
{
    if (columns[metric].scale)
        return sat_round(result_value(result, SIDE_MAIN, metric, figure, row));
    return notation_whole(&result->slices[SIDE_MAIN], metric,
                          result_sum(result, SIDE_MAIN, metric, figure, row));
}

struct number_text notation_text(enum metric metric, int64_t value)
{
    static const char *const suffixes[][5] = {
        [UNIT_COUNT] = {"", "k", "m", "b"},
        [UNIT_TIME] = {"us", "ms", "sec"},
        [UNIT_BYTES] = {"B", "KB", "MB"},
        [UNIT_PERCENT] = {"%"},
        [UNIT_RATE] = {""},
    };
    const char *const *suffix = suffixes[columns[metric].unit];
    int64_t scale = 1;
    for (; suffix[1] && value >= scale * 1000; suffix++)
        scale *= 1000;
    struct number_text out;
    if (scale == 1)
        snprintf(out.text, sizeof out.text, "%" PRId64 "%s", value, *suffix);
    else
        snprintf(out.text, sizeof out.text, "%.2f%s", (double)value / (double)scale, *suffix);
    return out;
}
