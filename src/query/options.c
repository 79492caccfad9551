#include "query/options.h"

#include "base/text.h"
#include "query/columns.h"

#define AT(member) offsetof(struct query, member)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MINIMUM(name, metric, what, label)                                                         \
    {                                                                                              \
        name, OPTION_MINIMUM, AT(minimum[metric]), "0", "0", "Hide rows with " what, label, NULL   \
    }
#define PATTERNS(role, name, initial, help, label)                                                 \
    {                                                                                              \
        name, OPTION_PATTERNS, AT(patterns[role]), initial, initial, help, label, NULL             \
    }
#define FLAG(member, help)                                                                         \
    {                                                                                              \
#member, OPTION_FLAG, AT(member), "false", NULL, help, NULL, booleans                      \
    }

const char *const output_names[] = {"stdout", "file", "none",     "tfprof", "table",  "markdown",
                                    "csv",    "json", "timeline", "pprof",  "folded", NULL};
static const char *const booleans[] = {"false", "true", NULL};

const struct option options[] = {
    {"max_depth", OPTION_COUNT, AT(max_depth), "all", "10",
     "Hide rows deeper than this; in the op view, the number of rows", NULL, WORDS("all")},
    MINIMUM("min_bytes", METRIC_BYTES, "fewer bytes allocated", NULL),
    MINIMUM("min_peak_bytes", METRIC_PEAK_BYTES, "a lower peak of memory", "min_peak"),
    MINIMUM("min_residual_bytes", METRIC_RESIDUAL_BYTES, "fewer bytes kept", "min_residual"),
    MINIMUM("min_output_bytes", METRIC_OUTPUT_BYTES, "smaller outputs", "min_output"),
    MINIMUM("min_micros", METRIC_MICROS, "less time, such as 200, 5ms or 1%", NULL),
    MINIMUM("min_accelerator_micros", METRIC_ACCELERATOR_MICROS, "less accelerator time",
            "min_accel"),
    MINIMUM("min_cpu_micros", METRIC_CPU_MICROS, "less CPU time", "min_cpu"),
    MINIMUM("min_params", METRIC_PARAMS, "fewer parameters", NULL),
    MINIMUM("min_float_ops", METRIC_FLOAT_OPS, "fewer floating-point operations", NULL),
    MINIMUM("min_occurrence", METRIC_OCCURRENCE, "fewer runs; in the op view, fewer nodes", NULL),
    {"step", OPTION_STEP, AT(step), "mean", "-1",
     "One step, the mean or median step, or the whole recording", NULL,
     WORDS("mean", "all", "median")},
    {"order_by", OPTION_ORDER, AT(order_by), "auto", "name",
     "Sort by name, by a metric, or by growth", NULL, NULL},
    PATTERNS(PATTERN_ACCOUNT, "account_type_regexes", ".*",
             "Count only ops of these types or devices", "account"),
    PATTERNS(PATTERN_START, "start_name_regexes", ".*", "Begin at the rows that match", "start"),
    PATTERNS(PATTERN_TRIM, "trim_name_regexes", "", "Drop what is below the rows that match",
             "trim"),
    PATTERNS(PATTERN_SHOW, "show_name_regexes", ".*", "Show only the rows that match", "show"),
    PATTERNS(PATTERN_HIDE, "hide_name_regexes", "", "Hide the rows that match", "hide"),
    {"account_displayed_op_only", OPTION_FLAG, AT(displayed_only), "false", "false",
     "Leave hidden rows out of the totals", "displayed_only", booleans},
    {"select", OPTION_SELECT, AT(select), "micros", "micros", "The columns to show", NULL, NULL},
    {"output", OPTION_OUTPUT, AT(output), "stdout", "stdout", "FORMAT, or FORMAT:outfile=FILE",
     NULL, output_names},

    {"rank", OPTION_RANK, AT(rank), "all", NULL, "One rank or host of several", NULL, WORDS("all")},
    {"base", OPTION_PATH, AT(base), "", NULL, "Compare against this profile", NULL, NULL},
    {"base_step", OPTION_STEP, AT(base_step), "same", NULL,
     "Compare against this step, or the mean or median of the others", NULL,
     WORDS("same", "mean", "all", "median")},
    {"base_rank", OPTION_RANK, AT(base_rank), "same", NULL, "Compare against this rank", NULL,
     WORDS("same", "all")},
    FLAG(swap, "Swap the two sides of a comparison"),
    {"fail_over", OPTION_PERCENT, AT(fail_over), "off", NULL,
     "Exit 3 if the step time grew by more than this percent, beyond noise", NULL, WORDS("off")},
    {"op_detail", OPTION_CHOICE, AT(op_detail), "none", NULL, "What op types unfold into", NULL,
     WORDS("none", "nodes", "shapes", "kernels")},
    FLAG(reverse, "Sort the other way round"),
    FLAG(host_spans, "Add XSpace's annotations and other host spans to the scope view"),
    FLAG(fold_library, "Fold each run of library frames into one row of the code view"),
    FLAG(consumers, "List consumers rather than inputs in the graph view"),
    FLAG(references, "Repeat a shared input as a reference row in the graph view"),
    {0},
};

void query_init(struct query *query, enum dialect dialect)
{
    memset(query, 0, sizeof *query);
    query->dialect = dialect;
    for (const struct option *option = options; option->name; option++) {
        bool tfprof = dialect == DIALECT_TFPROF && option->tfprof_initial;
        struct error unused;
        option_set(option, query, tfprof ? option->tfprof_initial : option->initial, &unused);
    }
}

bool option_name_is(const char *typed, const char *name)
{
    for (; *name && (*typed == *name || (*typed == '-' && *name == '_')); name++)
        typed++;
    return !*typed && !*name;
}

const struct option *option_find(const char *name)
{
    for (const struct option *option = options; option->name; option++)
        if (option_name_is(name, option->name))
            return option;
    return NULL;
}

bool option_unknown(const char *name, struct error *error)
{
    struct buf near = {0}, all = {0};
    for (const struct option *option = options; option->name; option++) {
        buf_join(&all, ", ", option->name);
        if (text_resembles(name, option->name))
            buf_join(&near, " or ", option->name);
    }
    if (near.n)
        error_usage(error, "unknown option '%s'; did you mean %s?", name, buf_text(&near));
    else
        error_usage(error, "unknown option '%s'; the options are %s", name, buf_text(&all));
    buf_free(&near);
    buf_free(&all);
    return false;
}

bool query_set(struct query *query, const char *name, const char *value, struct error *error)
{
    const struct option *option = option_find(name);
    return option ? option_set(option, query, value, error) : option_unknown(name, error);
}

const char *option_word(const struct option *option, size_t index)
{
    static const char *const orders[] = {"name", "delta", "auto", NULL};
    if (option->type == OPTION_SELECT)
        return index < COLUMN_COUNT ? columns[index].name : NULL;
    if (option->type == OPTION_ORDER)
        return index < METRIC_COUNT ? columns[index].name : orders[index - METRIC_COUNT];
    return option->words ? option->words[index] : NULL;
}

void query_select_useful(struct query *query, const struct profile *profile)
{
    static const uint8_t wanted[] = {METRIC_MICROS,      METRIC_ACCELERATOR_MICROS,
                                     METRIC_UTILIZATION, METRIC_RUN_COUNT,
                                     METRIC_BYTES,       METRIC_PARAMS,
                                     METRIC_FLOAT_OPS};
    unsigned useful = profile->metrics;
    if (!(useful & BIT(METRIC_CPU_MICROS)))
        useful &= ~BIT(METRIC_ACCELERATOR_MICROS); /* it would repeat the total */
    struct selection *select = &query->select;
    select->count = 0;
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (useful & BIT(wanted[i]))
            select->columns[select->count++] = wanted[i];
    if (!select->count)
        select->columns[select->count++] = METRIC_OCCURRENCE;
    if (profile->checkpoint && !profile_step_count(profile))
        select->columns[select->count++] = COLUMN_SHAPE;
}
