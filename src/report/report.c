#include "report/report.h"

#include <unistd.h>

#include "base/outfile.h"
#include "report/tfprof/dialect.h"

static const struct {
    report_writer *writer;
    const char *extension;
} formats[OUTPUT_COUNT] = {
    [OUTPUT_STDOUT] = {write_table, ".txt"},
    [OUTPUT_FILE] = {write_table, ".txt"},
    [OUTPUT_NONE] = {NULL, ""},
    [OUTPUT_TFPROF] = {write_tfprof, ".txt"},
    [OUTPUT_TABLE] = {write_table, ".txt"},
    [OUTPUT_MARKDOWN] = {write_markdown, ".md"},
    [OUTPUT_CSV] = {write_csv, ".csv"},
    [OUTPUT_JSON] = {write_json, ".json"},
    [OUTPUT_TIMELINE] = {write_timeline, ".trace.json"},
    [OUTPUT_PPROF] = {write_pprof, ".pb.gz"},
    [OUTPUT_FOLDED] = {write_folded, ".folded"},
};

const char *report_extension(enum output_format format)
{
    return formats[format].extension;
}

bool report_write(const struct report *report, const struct output *wanted, struct error *error)
{
    report_writer *writer = formats[wanted->format].writer;
    struct output output = *wanted;
    struct outfile out;
    if (!writer)
        return true;
    if (!dialect_adapt(&report->result->query, &output, &writer, error) ||
        !outfile_open(&out, output.file, error))
        return false;
    bool ok = output.format == OUTPUT_PPROF && isatty(fileno(out.stream))
                  ? error_usage(error, "pprof is binary; use --output=pprof:outfile=FILE")
                  : writer(report, out.stream, error);
    if (ok)
        return outfile_commit(&out, error);
    outfile_discard(&out);
    return false;
}
