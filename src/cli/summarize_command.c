/* opscope summarize. */
#include <sys/stat.h>
#include <unistd.h>

#include "advise/advise.h"
#include "base/outfile.h"
#include "cli/command.h"
#include "cli/meter.h"

struct summarize {
    const char *output;
};

static const struct flag flags[] = {
    {"output", "FILE", "The summary to write, by custom NAME.opscope; - is standard output",
     FLAG_TEXT(struct summarize, output)},
    {0},
};

/* The tasks of a cluster's job all write into one folder, which any of them may be first to need.
 * A failure shows when the file is opened. */
static void make_folders_of(const char *path)
{
    char *copy = xstrdup(path);
    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(copy, 0777);
    }
    free(copy);
}

static bool make_summary(struct load_request request, const struct query *query, struct buf *out,
                         struct error *error)
{
    struct meter meter;
    text_vec warnings = {0};
    meter_start(&meter, meter_bar);
    request.progress = &meter.progress;
    request.digest = advise_digest;
    bool ok = engine_summarize(request, query, out, &warnings, error);
    meter_stop(&meter);
    vec_each(warning, &warnings)
        fprintf(stderr, "opscope: warning: %s\n", *warning);
    text_vec_free(&warnings);
    return ok;
}

static bool summarize(struct args *args, struct error *error)
{
    struct summarize own = {0};
    struct query query;
    query_init(&query, DIALECT_NATIVE);
    if (!args_read_flags(args, &own, error) || !args_apply(args, &query, error))
        return false;
    vec_each(setting, &args->settings)
        if (setting->option && strcmp(setting->option->name, "step_marker") != 0)
            return error_usage(error,
                               "summarize keeps everything; give --%s when you open the summary",
                               setting->option->name);
    if (!own.output || !*own.output)
        return error_usage(error, "summarize needs --output=FILE.opscope");
    if (!strcmp(own.output, "-") && isatty(STDOUT_FILENO))
        return error_usage(error, "a summary is binary; give --output a file");
    make_folders_of(own.output);
    /* The output is tried at once, but opened for good only when it is known to be no input. */
    struct outfile out;
    if (!outfile_open(&out, own.output, error))
        return false;
    outfile_discard(&out);
    struct buf summary = {0};
    bool ok = make_summary(args_request(args), &query, &summary, error) &&
              outfile_open(&out, own.output, error);
    if (ok)
        fwrite(summary.v, 1, summary.n, out.stream);
    buf_free(&summary);
    return ok && outfile_commit(&out, error);
}

const struct command summarize_command = {"summarize", "PATH... --output=FILE.opscope",
                                          "Keep all but the events, in a small file that merges",
                                          flags, .run = summarize};
