/* What is done with a profile that loaded. */
#include "fuzz.h"

#include "analysis/breakdown.h"
#include "query/options.h"
#include "report/collectives.h"
#include "report/tfprof/dialect.h"

#define ALL_COLUMNS                                                                                \
    "-select micros,bytes,peak_bytes,residual_bytes,output_bytes,params,float_ops,occurrence,"     \
    "run_count,device,op_types,input_shapes,tensor_value "

static const char *const settings[] = {
    "",
    (ALL_COLUMNS "-max_depth all"),
    (ALL_COLUMNS "-step all -op_detail nodes -host_spans -references -order_by name"),
    "-step median -op_detail shapes -fold_library -consumers -select bytes -reverse",
    "-step 0 -rank 0 -op_detail kernels -min_micros 1% -account_displayed_op_only",
    "-step 1 -base_step median -select micros,float_ops",
    "-step all -base_step mean -swap -hide_name_regexes .*a.* -account_displayed_op_only",
    "-rank 1 -base_rank 0",
    "-select critical_micros,micros -step all",
    "-select critical_micros -what_if .*a.*=0.5;.*[eo].*=0",
    "-select critical_micros -what_if .*=1000000 -base_step median",
    "-select live_bytes,peak_bytes -at end",
    "-select live_bytes -base_at event:1",
    "-select critical_micros,micros -what_if .*(mm|nccl|Launch).*=3 -split_by rank",
    "-select micros,roofline -group_by kernel -peaks bf16:1e-9,memory:1e290 -split_by device",
    "-select critical_micros,float_ops -group_by shape -time_range 10us..90us",
    "-group_by category -step all -time_range 0us..100000s",
};

bool fuzz_thorough;
uint32_t fuzz_one_in = 1;
size_t fuzz_profiles_exercised;

static report_writer *writer_of(const struct query *query)
{
    static report_writer *const writers[OUTPUT_COUNT] = {
        [OUTPUT_TFPROF] = write_tfprof,     [OUTPUT_MARKDOWN] = write_markdown,
        [OUTPUT_CSV] = write_csv,           [OUTPUT_JSON] = write_json,
        [OUTPUT_TIMELINE] = write_timeline, [OUTPUT_PPROF] = write_pprof,
        [OUTPUT_FOLDED] = write_folded,
    };
    report_writer *writer = writers[query->output.format];
    if (writer == write_timeline && query->dialect == DIALECT_TFPROF && query->view != VIEW_OP)
        writer = write_tfprof_timeline;
    return !writer || (writer == write_tfprof && query_compares(query)) ? write_table : writer;
}

void fuzz_query(struct engine *engine, const struct query *query)
{
    struct error error = {0};
    struct result *result = engine_run(engine, query, NULL, &error);
    if (!result) {
        fuzz_check_error(&error);
        return;
    }
    struct report report = {.result = result, .width = result->lines.n % 2 ? 80 : 0};
    if (!writer_of(query)(&report, fuzz_sink, &error))
        fuzz_check_error(&error);
    if (result->sides > 1 && slice_wall(&result->slices[0]) > 0 &&
        slice_wall(&result->slices[1]) > 0)
        write_verdict(result->slices, 5, fuzz_sink);
    struct buf note = {0};
    if (!result_why_empty(result, &note))
        result_caveats(result, &note);
    buf_free(&note);
    result_free(result);
}

void fuzz_advise(struct engine *engine, const struct query *query)
{
    struct error error = {0};
    struct advice *advice = advise(engine, query, NULL, &error);
    if (!advice) {
        fuzz_check_error(&error);
        return;
    }
    write_advice(advice, OUTPUT_TABLE, 80, true, fuzz_sink, &error);
    write_advice(advice, OUTPUT_JSON, 0, true, fuzz_sink, &error);
    advice_free(advice);
}

static void write_reports(struct engine *engine, const struct query *query)
{
    struct error error;
    struct slice slice;
    enum output_format format = query->dialect == DIALECT_TFPROF ? OUTPUT_JSON : OUTPUT_TABLE;
    if (!slice_make(&slice, engine_profile(engine), query->step, query->rank, 0, &error))
        return;
    write_info_table(&slice, 80, fuzz_sink);
    write_info_json(&slice, fuzz_sink);
    write_steps(&slice, format, 80, fuzz_sink, &error);
    write_collectives(&slice, format, 80, fuzz_sink, &error);
    write_costliest_lines(&slice, METRIC_MICROS, 80, fuzz_sink);
    if (query->dialect == DIALECT_TFPROF)
        write_tfprof_advice(engine, fuzz_sink, &error);
    breakdown_of(engine_profile(engine));
}

/* Each number below VARIANTS stands for one of the settings, a dialect and a writer. */
enum { WRITERS = OUTPUT_COUNT - OUTPUT_TFPROF, VARIANTS = COUNT_OF(settings) * 2 * WRITERS };
/* The tasks before these are the views. */
enum { TASK_ADVICE = VIEW_COUNT, TASK_REPORTS, TASKS };

static void run_variant(struct engine *engine, uint32_t variant, unsigned tasks)
{
    struct query query;
    struct error error;
    query_init(&query, variant % 2 ? DIALECT_TFPROF : DIALECT_NATIVE);
    query.output.format = OUTPUT_TFPROF + variant / 2 % WRITERS;
    char *line = xstrdup(settings[variant / 2 / WRITERS]);
    if (!language_options(line, &query, &error))
        fuzz_require(false, error.text);
    free(line);
    for (int view = 0; view < VIEW_COUNT; view++) {
        query.view = view;
        if (tasks & BIT(view))
            fuzz_query(engine, &query);
    }
    if (tasks & BIT(TASK_ADVICE))
        fuzz_advise(engine, &query);
    if (tasks & BIT(TASK_REPORTS))
        write_reports(engine, &query);
}

bool fuzz_is_chosen(uint32_t dice)
{
    return fuzz_thorough || hash_u64(dice) % fuzz_one_in == 0;
}

void fuzz_exercise(struct profile *profile, uint32_t dice)
{
    if (!fuzz_is_chosen(dice)) {
        profile_free(profile);
        return;
    }
    struct engine *engine = engine_new(profile);
    uint32_t task = dice / VARIANTS % (TASKS + 2); /* advice has the most code, and three chances */
    run_variant(engine, dice % VARIANTS, BIT(task < TASKS ? task : TASK_ADVICE));
    for (uint32_t variant = 0; fuzz_thorough && variant < VARIANTS; variant++)
        run_variant(engine, variant, BIT(variant / 2 % WRITERS ? VIEW_COUNT : TASKS) - 1);
    fuzz_profiles_exercised++;
    engine_free(engine);
    profile_free(profile);
}
