/* The commands that print, for the command line and the shell alike. */
#include "cli/command.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/outfile.h"
#include "cli/meter.h"
#include "query/line_costs.h"
#include "report/cells.h"
#include "report/report.h"
#include "report/tfprof/dialect.h"

enum { BRIEF_ROWS = 16, BRIEF_WIDTH = 120, LINES_AROUND_TABLE = 5 };

void print_failure(const struct error *error)
{
    if (error->status != STATUS_REGRESSION)
        fprintf(stderr, "opscope: %s\n", error->text);
}

static void print_warnings(const struct profile *profile)
{
    vec_each(warning, &profile->warnings)
        fprintf(stderr, "opscope: warning: %s\n", profile_text(profile, *warning));
}

static bool is_plain_text(const struct output *output)
{
    return !output->file[0] && (output->format == OUTPUT_STDOUT || output->format == OUTPUT_TABLE);
}

/* All zero unless the output is text for a terminal. */
static struct winsize room_for(const struct output *output)
{
    struct winsize size = {0};
    if (is_plain_text(output))
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size;
}

int print_width(const struct output *output)
{
    return room_for(output).ws_col;
}

struct engine *print_open(struct load_request request, const struct query *query,
                          struct error *error)
{
    if (!outfile_check(dialect_first_file(query).file, request.paths, request.path_count, error))
        return NULL;
    struct meter meter;
    meter_start(&meter, meter_bar);
    request.progress = &meter.progress;
    struct engine *engine = engine_open(&request, query, error);
    meter_stop(&meter);
    if (engine && query->base[0])
        print_warnings(engine_base(engine, query->base));
    if (engine)
        print_warnings(engine_profile(engine));
    return engine;
}

/* The shell may name another base at any time. */
static bool load_base(struct engine *engine, const struct query *query, struct error *error)
{
    if (query->base[0] && !engine_base(engine, query->base)) {
        struct meter meter;
        meter_start(&meter, meter_bar);
        bool ok = engine_load_base(engine, query, &meter.progress, error);
        meter_stop(&meter);
        if (!ok)
            return false;
        print_warnings(engine_base(engine, query->base));
    }
    struct slice slices[SIDE_COUNT];
    return engine_subject(engine, query, error) && engine_slices(engine, query, slices, error);
}

static void print_notes(const struct result *result)
{
    struct buf note = {0};
    if (result->sides > 1 && slice_equal(&result->slices[SIDE_MAIN], &result->slices[SIDE_BASE]) &&
        slice_same_moment(&result->slices[SIDE_MAIN], &result->slices[SIDE_BASE]))
        buf_puts(&note, "both sides are the same; choose the other with --step=N or --rank=N");
    else if (!result_why_empty(result, &note))
        result_caveats(result, &note);
    result_step_caveats(result, &note);
    const struct profile *p = result->slices[SIDE_MAIN].profile;
    if (p->marker_hint && !p->has_markers && result->query.for_people) {
        buf_join(&note, "; ", "no steps are marked, but something repeats: try --step_marker=");
        text_quote_shell(&note, profile_text(p, p->marker_hint));
    }
    if (note.n)
        fprintf(stderr, "opscope: %s\n", buf_text(&note));
    buf_free(&note);
}

/* A rank that one side lacks may be the slow one. */
static bool check_same_ranks(const struct slice *slices, struct error *error)
{
    if (slices[SIDE_MAIN].rank != RANK_ALL || slices[SIDE_BASE].rank != RANK_ALL ||
        profile_world_size(slices[SIDE_MAIN].profile) !=
            profile_world_size(slices[SIDE_BASE].profile))
        return true;
    bool ok = true;
    for (int side = 0; ok && side < SIDE_COUNT; side++) {
        const struct profile *p = slices[side].profile, *other = slices[!side].profile;
        struct buf missing = {0};
        ok = !profile_missing_ranks(p, other, &missing) ||
             error_set(error, "no verdict: %s lacks %s, which %s has; --rank=N compares one rank",
                       profile_text(p, p->title), buf_text(&missing),
                       profile_text(other, other->title));
        buf_free(&missing);
    }
    return ok;
}

static bool print_result(const struct result *result, bool brief, struct error *error)
{
    const struct query *query = &result->query;
    bool gated = query->fail_over >= 0 && result->sides > 1, plain = is_plain_text(&query->output);
    if (gated && query->time_range.end)
        return error_usage(error, "fail_over judges whole steps, and takes no time_range");
    if (query->what_if[0] && query->output.format == OUTPUT_TIMELINE)
        return error_usage(error, "a timeline holds the recorded events, and takes no what_if");
    if (gated && (slice_wall(&result->slices[0]) <= 0 || slice_wall(&result->slices[1]) <= 0))
        return error_set(error, "fail_over needs timed steps on both sides");
    if (gated && !check_same_ranks(result->slices, error))
        return false;
    bool regressed =
        gated && write_verdict(result->slices, query->fail_over, plain ? stdout : stderr);
    struct winsize room = room_for(&query->output);
    struct report report = {.result = result, .width = room.ws_col, .more = "| less shows all"};
    if (plain && (brief || gated)) {
        report.max_rows = BRIEF_ROWS;
        report.width = room.ws_col ? room.ws_col : BRIEF_WIDTH;
        report.more = gated                      ? NULL
                      : query->view == VIEW_OP   ? "see opscope op"
                      : query->view == VIEW_CODE ? "see opscope code"
                                                 : "see opscope scope";
    } else if (room.ws_row && query->max_depth == INT64_MAX) {
        report.max_rows = MAX(room.ws_row - LINES_AROUND_TABLE, BRIEF_ROWS);
    }
    if (!report_write(&report, &query->output, error))
        return false;
    print_notes(result);
    error->status = STATUS_REGRESSION;
    return !regressed;
}

static bool run_and_print(struct engine *engine, const struct query *query, bool brief,
                          struct error *error)
{
    struct query asked = *query;
    enum output_format format = query->output.format;
    asked.for_people = format == OUTPUT_TABLE || format == OUTPUT_MARKDOWN ||
                       (format <= OUTPUT_FILE && query->dialect == DIALECT_NATIVE);
    struct result *result =
        load_base(engine, query, error) ? engine_run(engine, &asked, NULL, error) : NULL;
    bool ok = result && print_result(result, brief, error);
    result_free(result);
    return ok;
}

static bool print_rows(struct engine *engine, const struct query *query, struct error *error)
{
    return run_and_print(engine, query, false, error);
}

bool print_view(struct engine *engine, const struct query *query, struct error *error)
{
    return dialect_print_view(engine, query, print_rows, error);
}

static bool put_advice(struct engine *engine, const struct query *query, FILE *out,
                       struct error *error)
{
    enum output_format format = dialect_advice_output(query).format;
    if (format == OUTPUT_TFPROF)
        return write_tfprof_advice(engine, out, error);
    if (format != OUTPUT_MARKDOWN && format != OUTPUT_JSON && format > OUTPUT_TABLE)
        return error_usage(error, "advise writes table, markdown, json or tfprof");
    if (query->what_if[0])
        return error_usage(error, "advise is about the recording, and takes no what_if");
    struct advice *advice = advise(engine, query, NULL, error);
    bool ok = advice && (format == OUTPUT_NONE ||
                         write_advice(advice, MAX(format, OUTPUT_TABLE),
                                      print_width(&query->output), query->not_checked, out, error));
    if (advice)
        advice_free(advice);
    return ok;
}

static bool put_info(struct engine *engine, const struct query *query, FILE *out,
                     struct error *error)
{
    enum output_format format = query->output.format;
    if (format != OUTPUT_JSON && format > OUTPUT_TABLE)
        return error_usage(error, "info writes table or json");
    struct slice slice;
    const struct profile *p = engine_subject(engine, query, error);
    if (!p || !slice_make(&slice, p, STEP_ALL, query->rank, 0, error))
        return false;
    slice.peaks = query->peaks.peaks;
    if (format == OUTPUT_JSON)
        write_info_json(&slice, out);
    else if (format != OUTPUT_NONE)
        write_info_table(&slice, print_width(&query->output), out);
    return true;
}

bool print_to(const char *path, stream_printer *put, struct engine *engine,
              const struct query *query, struct error *error)
{
    struct outfile out;
    if (!outfile_open(&out, path, error))
        return false;
    if (put(engine, query, out.stream, error))
        return outfile_commit(&out, error);
    outfile_discard(&out);
    return false;
}

bool print_advice(struct engine *engine, const struct query *query, struct error *error)
{
    struct output output = dialect_advice_output(query);
    return load_base(engine, query, error) &&
           print_to(output.file, put_advice, engine, query, error);
}

bool print_info(struct engine *engine, const struct query *query, struct error *error)
{
    return print_to(query->output.file, put_info, engine, query, error);
}

static bool put_steps(struct engine *engine, const struct query *query, FILE *out,
                      struct error *error)
{
    struct slice slice;
    if (query->output.format == OUTPUT_PPROF && isatty(fileno(out)))
        return error_usage(error, "pprof is binary; use --output=pprof:outfile=FILE");
    if (query->what_if[0])
        return error_usage(error,
                           "steps is about the recording; info gives the steps of a what_if");
    return slice_make(&slice, engine_profile(engine), query->step, query->rank, 0, error) &&
           write_steps(&slice, query->output.format, print_width(&query->output), out, error);
}

bool print_steps(struct engine *engine, const struct query *query, struct error *error)
{
    return print_to(query->output.file, put_steps, engine, query, error);
}

/* What ends a job is not left for the user to ask about. */
static void put_memory_alarms(struct engine *engine, const struct query *query)
{
    struct error unused;
    struct advice *advice = advise(engine, query, NULL, &unused);
    if (!advice)
        return;
    vec_each(finding, &advice->findings) {
        if (finding->precedence >= PRECEDENCE_LEAK) {
            report_wrapped(stdout, finding->message, print_width(&query->output), 0);
            putchar('\n');
        }
    }
    advice_free(advice);
}

bool print_summary(struct engine *engine, const struct query *query, struct error *error)
{
    struct query top = *query;
    top.view = engine_profile(engine)->views & BIT(VIEW_OP) ? VIEW_OP : VIEW_SCOPE;
    top.view = engine_profile(engine)->conventions.only_memory ? VIEW_CODE : top.view;
    if (!load_base(engine, query, error))
        return false;
    if (is_plain_text(&query->output)) {
        if (!put_info(engine, query, stdout, error))
            return false;
        putchar('\n');
        const struct profile *p = engine_profile(engine);
        if (p->pools.n && (p->has_exact_lines || p->conventions.only_memory))
            put_memory_alarms(engine, query);
        struct slice slices[SIDE_COUNT];
        if (engine_profile(engine)->has_exact_lines && engine_slices(engine, query, slices, error))
            write_costliest_lines(slices, line_metric(query), print_width(&query->output), stdout);
    }
    return run_and_print(engine, &top, true, error);
}
