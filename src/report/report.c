#include "report/report.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/outfile.h"
#include "report/writers.h"

static const struct {
    report_writer *native, *tfprof; /* the second only where the dialects differ */
    const char *extension;
} formats[OUTPUT_COUNT] = {
    [OUTPUT_STDOUT] = {write_table, write_tfprof, ".txt"},
    [OUTPUT_FILE] = {write_table, write_tfprof, ".txt"},
    [OUTPUT_NONE] = {NULL, NULL, ""},
    [OUTPUT_TFPROF] = {write_tfprof, NULL, ".txt"},
    [OUTPUT_TABLE] = {write_table, NULL, ".txt"},
    [OUTPUT_MARKDOWN] = {write_markdown, NULL, ".md"},
    [OUTPUT_CSV] = {write_csv, NULL, ".csv"},
    [OUTPUT_JSON] = {write_json, NULL, ".json"},
    [OUTPUT_TIMELINE] = {write_timeline, write_tfprof_timeline, ".trace.json"},
    [OUTPUT_PPROF] = {write_pprof, NULL, ".pb.gz"},
    [OUTPUT_FOLDED] = {write_folded, NULL, ".folded"},
};

const char *report_extension(enum output_format format)
{
    return formats[format].extension;
}

static bool write_to(const char *path, report_writer *writer, const struct report *report,
                     struct error *error)
{
    struct outfile out;
    if (!outfile_open(&out, path, error))
        return false;
    bool ok = writer == write_pprof && isatty(fileno(out.stream))
                  ? error_usage(error, "pprof is binary; use --output=pprof:outfile=FILE")
                  : writer(report, out.stream, error);
    if (ok)
        return outfile_commit(&out, error);
    outfile_discard(&out);
    return false;
}

bool report_write(const struct report *report, const struct output *output, struct error *error)
{
    const struct query *query = &report->result->query;
    report_writer *writer = formats[output->format].native;
    if (query->dialect == DIALECT_TFPROF && formats[output->format].tfprof)
        writer = formats[output->format].tfprof;
    if (writer == write_tfprof && query_compares(query))
        writer = write_table; /* tfprof's text has no place for a second side */
    if (!writer)
        return true;
    if (writer != write_tfprof_timeline)
        return write_to(output->file, writer, report, error);
    if (query->view == VIEW_OP)
        return error_usage(error,
                           "tfprof has no timeline of the op view; use scope, code or graph");
    char *path = xasprintf("%s_%" PRId64, output->file, MAX(query->step, STEP_MEAN));
    bool ok = write_to(path, writer, report, error);
    free(path);
    return ok;
}
