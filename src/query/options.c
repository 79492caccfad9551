#include "query/options.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/sort.h"
#include "base/text.h"
#include "query/pattern.h"
#include "query/what_if.h"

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
     "Sort by name, a metric, self, total, growth (delta) or the size of the change", NULL, NULL},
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
    {"group_by", OPTION_CHOICE, AT(group_by), "type", NULL, "What the op view has a row for", NULL,
     WORDS("type", "kernel", "category", "shape")},
    {"peaks", OPTION_PEAKS, AT(peaks), "", NULL,
     "The devices' peak rates: a name, or such as bf16:312,memory:1555", NULL, NULL},
    FLAG(reverse, "Sort the other way round"),
    FLAG(not_checked, "In advice, list the rules that lacked their evidence, and what to record"),
    FLAG(host_spans, "Add XSpace's annotations and other host spans to the scope view"),
    FLAG(fold_library, "Fold each run of library frames into one row of the code view"),
    FLAG(consumers, "List consumers rather than inputs in the graph view"),
    FLAG(references, "Repeat a shared input as a reference row in the graph view"),
    FLAG(merge_repeats, "Merge siblings that differ only in a number, all the way down"),
    FLAG(invert, "Bottom-up: the leaves by own figure, and below each who called it"),
    {"split_by", OPTION_CHOICE, AT(split_by), "none", NULL, "Add a column for each device or rank",
     NULL, WORDS("none", "device", "rank")},
    {"time_range", OPTION_RANGE, AT(time_range), "all", NULL,
     "Count only this time from the recording's start, as in 12ms..15ms", NULL, WORDS("all")},
    {"what_if", OPTION_WHAT_IF, AT(what_if), "", NULL,
     "Predict the run with what matches scaled, as in aten::mm=0.5", NULL, NULL},
    {"step_marker", OPTION_REGEX, AT(step_marker), "", NULL,
     "Make each run of a matching annotation, op or module a step", NULL, NULL},
    MINIMUM("min_critical_micros", METRIC_CRITICAL_MICROS, "less critical time", "min_critical"),
    {"at", OPTION_MOMENT, AT(at), "peak", NULL, "The moment whose memory live_bytes shows", NULL,
     WORDS("peak", "end")},
    {"base_at", OPTION_MOMENT, AT(base_at), "same", NULL,
     "Compare against the memory of this moment", NULL, WORDS("same", "peak", "end")},
    {"device", OPTION_DEVICE, AT(device), "", NULL,
     "Whose memory live_bytes shows, such as cpu or gpu:1; else the fullest's", NULL, NULL},
    MINIMUM("min_live_bytes", METRIC_LIVE_BYTES, "fewer bytes in use", "min_live"),
    {0},
};

_Static_assert(COUNT_OF(options) <= MOST_OPTIONS, "MOST_OPTIONS sizes the sets of options");

static const struct rules dialects[] = {
    [DIALECT_TFPROF] = {.tfprof_values = true, .cut_functions = true, .extra_op_rows = 1},
};

static const char *initial_value(const struct option *option, const struct query *query)
{
    return query->rules.tfprof_values && option->tfprof_initial ? option->tfprof_initial
                                                                : option->initial;
}

void query_init(struct query *query, enum dialect dialect)
{
    memset(query, 0, sizeof *query);
    query->dialect = dialect;
    query->rules = dialects[dialect];
    struct error unused;
    for (const struct option *option = options; option->name; option++)
        option_set(option, query, initial_value(option, query), &unused);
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
    static const char *const orders[] = {"name", "delta", "auto", "self", "total", "change", NULL};
    if (option->type == OPTION_SELECT)
        return index < COLUMN_COUNT ? columns[index].name : NULL;
    if (option->type == OPTION_ORDER)
        return index < METRIC_COUNT ? columns[index].name : orders[index - METRIC_COUNT];
    return option->words ? option->words[index] : NULL;
}

/* An option's value on its way from `text`, or to `out`. A parser that fails may leave the error
 * unset, and the message then lists what the option takes. */
struct value {
    const struct option *option;
    bool tfprof;
    const char *text;
    void *field;
    struct error *error;
    struct buf *out;
};

/* The words that stand for a number, whichever options take them. */
static const struct keyword {
    enum option_type type;
    const char *word;
    int64_t value;
} keywords[] = {
    {OPTION_COUNT, "all", INT64_MAX}, {OPTION_STEP, "mean", STEP_MEAN},
    {OPTION_STEP, "all", STEP_ALL},   {OPTION_STEP, "median", STEP_MEDIAN},
    {OPTION_STEP, "same", STEP_SAME}, {OPTION_RANK, "all", RANK_ALL},
    {OPTION_RANK, "same", RANK_SAME}, {OPTION_MOMENT, "peak", AT_PEAK},
    {OPTION_MOMENT, "end", AT_END},   {OPTION_MOMENT, "same", AT_SAME},
};

static const struct suffix {
    enum unit unit;
    const char *text;
    double factor;
} suffixes[] = {
    {UNIT_TIME, "", 1e6},        {UNIT_TIME, "ns", 1e3},      {UNIT_TIME, "us", 1e6},
    {UNIT_TIME, "µs", 1e6},      {UNIT_TIME, "ms", 1e9},      {UNIT_TIME, "s", 1e12},
    {UNIT_TIME, "sec", 1e12},    {UNIT_BYTES, "", 1},         {UNIT_BYTES, "B", 1},
    {UNIT_BYTES, "kB", 1e3},     {UNIT_BYTES, "MB", 1e6},     {UNIT_BYTES, "GB", 1e9},
    {UNIT_BYTES, "KiB", 0x1p10}, {UNIT_BYTES, "MiB", 0x1p20}, {UNIT_BYTES, "GiB", 0x1p30},
    {UNIT_COUNT, "", 1},         {UNIT_COUNT, "k", 1e3},      {UNIT_COUNT, "M", 1e6},
    {UNIT_COUNT, "G", 1e9},      {UNIT_COUNT, "b", 1e9},      {UNIT_COUNT, "T", 1e12},
};

static int word_index(const struct option *option, const char *text)
{
    const char *word;
    for (int i = 0; (word = option_word(option, i)); i++)
        if (option_name_is(text, word))
            return i;
    return -1;
}

static bool parse_integer(const struct value *p)
{
    int64_t number;
    for (const struct keyword *k = keywords; k < keywords + COUNT_OF(keywords); k++) {
        if (k->type == p->option->type && !strcmp(k->word, p->text)) {
            if (word_index(p->option, p->text) < 0)
                return false;
            *(int64_t *)p->field = k->value;
            return true;
        }
    }
    if (!text_to_int(p->text, &number))
        return false;
    /* Any negative step is the mean, as in tfprof; and -1 is also RANK_ALL. */
    *(int64_t *)p->field = p->option->type == OPTION_COUNT ? number : MAX(number, STEP_MEAN);
    return true;
}

static void print_integer(const struct value *p)
{
    int64_t number = *(const int64_t *)p->field;
    bool as_tfprof = p->tfprof && p->option->tfprof_initial && number == -1;
    for (const struct keyword *k = keywords; k < keywords + COUNT_OF(keywords); k++) {
        if (k->type == p->option->type && k->value == number && !as_tfprof) {
            buf_puts(p->out, k->word);
            return;
        }
    }
    buf_printf(p->out, "%" PRId64, number);
}

static const char event_prefix[] = "event:";

static bool parse_moment(const struct value *p)
{
    int64_t number;
    if (!text_starts(p->text, event_prefix))
        return word_index(p->option, p->text) >= 0 && parse_integer(p);
    if (!text_to_int(p->text + strlen(event_prefix), &number) || number < 0)
        return false;
    *(int64_t *)p->field = number;
    return true;
}

static void print_moment(const struct value *p)
{
    buf_puts(p->out, *(const int64_t *)p->field >= 0 ? event_prefix : "");
    print_integer(p);
}

static enum unit minimum_unit(const struct option *option)
{
    return columns[(option->offset - offsetof(struct query, minimum)) / sizeof(struct minimum)]
        .unit;
}

static bool parse_minimum(const struct value *p)
{
    struct minimum *minimum = p->field;
    enum unit unit = minimum_unit(p->option);
    int64_t whole;
    if (text_to_int(p->text, &whole)) {
        *minimum = (struct minimum){sat_mul(whole, unit == UNIT_TIME ? PICOS_PER_MICRO : 1), 0};
        return true;
    }
    char *end;
    double number = strtod(p->text, &end);
    if (end == p->text || !isfinite(number))
        return false;
    end += strspn(end, " ");
    if (!strcmp(end, "%")) {
        *minimum = (struct minimum){0, number / 100};
        return true;
    }
    for (const struct suffix *s = suffixes; s < suffixes + COUNT_OF(suffixes); s++) {
        if (s->unit == unit && !strcasecmp(end, s->text)) {
            *minimum = (struct minimum){sat_round(number * s->factor), 0};
            return true;
        }
    }
    return false;
}

static void print_minimum(const struct value *p)
{
    const struct minimum *minimum = p->field;
    if (minimum->share != 0)
        buf_printf(p->out, "%g%%", 100 * minimum->share);
    else
        buf_puts(p->out, units_plain(minimum_unit(p->option), (double)minimum->value).text);
}

static bool parse_choice(const struct value *p)
{
    int index = word_index(p->option, p->text);
    if (index < 0)
        return false;
    bool past_metrics = p->option->type == OPTION_ORDER && index >= METRIC_COUNT;
    *(int *)p->field = past_metrics ? index - METRIC_COUNT + ORDER_NAME : index;
    return true;
}

static void print_choice(const struct value *p)
{
    int value = *(const int *)p->field;
    bool past_metrics = p->option->type == OPTION_ORDER && value >= ORDER_NAME;
    buf_puts(p->out,
             option_word(p->option, past_metrics ? value - ORDER_NAME + METRIC_COUNT : value));
}

static bool parse_flag(const struct value *p)
{
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!strcasecmp(p->text, words[i])) {
            *(bool *)p->field = i % 2;
            return true;
        }
    }
    return false;
}

static void print_flag(const struct value *p)
{
    buf_puts(p->out, p->option->words[*(const bool *)p->field]);
}

static bool parse_path(const struct value *p)
{
    memcpy(p->field, p->text, strlen(p->text) + 1);
    return true;
}

static bool parse_regex(const struct value *p)
{
    struct pattern *pattern = pattern_compile_one(p->text, p->error);
    bool ok = pattern;
    pattern_free(pattern);
    return ok && parse_path(p);
}

static bool parse_what_if(const struct value *p)
{
    return what_if_check(p->text, p->error) && parse_path(p);
}

static bool parse_patterns(const struct value *p)
{
    if (!pattern_matches_all(p->text) && !pattern_is_empty(p->text)) {
        struct pattern *pattern = pattern_compile(p->text, p->error);
        if (!pattern)
            return false;
        pattern_free(pattern);
    }
    char *to = p->field;
    for (const char *from = p->text; *from; from++) /* drop the list's empty pieces */
        if (*from != ',' || (to != p->field && from[1] && from[1] != ','))
            *to++ = *from;
    *to = '\0';
    return true;
}

static void print_text(const struct value *p)
{
    buf_puts(p->out, p->field);
}

static bool parse_select(const struct value *p)
{
    struct selection selection = {0};
    char *copy = xstrdup(p->text), *rest = copy;
    int column = 0;
    for (char *name; column >= 0 && (name = strsep(&rest, ", "));)
        if (*name && (column = word_index(p->option, name)) >= 0 &&
            !memchr(selection.columns, column, selection.count))
            selection.columns[selection.count++] = column;
    free(copy);
    if (column >= 0)
        *(struct selection *)p->field = selection;
    return column >= 0;
}

static void print_select(const struct value *p)
{
    const struct selection *selection = p->field;
    const char *names[COLUMN_COUNT];
    uint32_t order[COLUMN_COUNT];
    for (int i = 0; i < selection->count; i++)
        names[order[i] = i] = columns[selection->columns[i]].name;
    if (p->tfprof)
        sort_ids_by_text(order, selection->count, names);
    for (int i = 0; i < selection->count; i++)
        buf_printf(p->out, "%s%s", i ? "," : "", names[order[i]]);
}

static bool parse_output(const struct value *p)
{
    size_t length = strcspn(p->text, ":");
    char *name = xstrndup(p->text, length);
    int format = length ? word_index(p->option, name) : OUTPUT_STDOUT;
    free(name);
    const char *rest = p->text + length + (p->text[length] == ':');
    if (format < 0 || (*rest && !text_starts(rest, "outfile=")))
        return false;
    const char *file = *rest ? strchr(rest, '=') + 1 : "";
    bool tfprof_file = format == OUTPUT_TIMELINE || format == OUTPUT_PPROF;
    if (!*file && (*rest || format == OUTPUT_FILE || (tfprof_file && p->tfprof)))
        return error_usage(p->error, "it needs a file, as in %s:outfile=FILE",
                           output_names[format]);
    struct output *output = p->field;
    output->format = format;
    memcpy(output->file, file, strlen(file) + 1);
    return true;
}

static void print_output(const struct value *p)
{
    const struct output *output = p->field;
    buf_puts(p->out, output_names[output->format]);
    if (output->file[0])
        buf_printf(p->out, ":outfile=%s", output->file);
    else if (p->tfprof)
        buf_putc(p->out, ':');
}

static bool parse_percent(const struct value *p)
{
    char *end;
    double number = strtod(p->text, &end);
    bool off = word_index(p->option, p->text) >= 0;
    if (!off && (end == p->text || end[*end == '%'] || !isfinite(number) || number < 0))
        return false;
    *(double *)p->field = off ? -1 : number;
    return true;
}

static void print_percent(const struct value *p)
{
    double percent = *(const double *)p->field;
    if (percent < 0)
        buf_puts(p->out, p->option->words[0]);
    else
        buf_printf(p->out, "%g", percent);
}

static bool parse_time(const char *text, picos *time)
{
    char *end;
    double number = strtod(text, &end);
    for (const struct suffix *s = suffixes; s < suffixes + COUNT_OF(suffixes); s++) {
        if (s->unit == UNIT_TIME && end != text && !strcasecmp(end + strspn(end, " "), s->text)) {
            *time = isfinite(number) ? sat_round(number * s->factor) : -1;
            return *time >= 0;
        }
    }
    return false;
}

static bool parse_range(const struct value *p)
{
    struct interval range = {0};
    const char *dots = strstr(p->text, "..");
    char *from = dots ? xstrndup(p->text, dots - p->text) : NULL;
    bool ok = word_index(p->option, p->text) >= 0 ||
              (dots && parse_time(from, &range.start) && parse_time(dots + 2, &range.end));
    free(from);
    if (ok && dots && range.end <= range.start)
        return error_usage(p->error, "'%s' does not end after it starts", p->text);
    if (ok)
        *(struct interval *)p->field = range;
    return ok;
}

static void print_range(const struct value *p)
{
    const struct interval *range = p->field;
    if (range->end > range->start)
        buf_printf(p->out, "%s..%s", units_plain(UNIT_TIME, (double)range->start).text,
                   units_plain(UNIT_TIME, (double)range->end).text);
    else
        buf_puts(p->out, p->option->words[0]);
}

static bool parse_peaks(const struct value *p)
{
    struct given_peaks given = {0};
    if (snprintf(given.text, sizeof given.text, "%s", p->text) >= (int)sizeof given.text)
        return error_usage(p->error, "the list is over the limit of %zu bytes",
                           sizeof given.text - 1);
    if (!peaks_parse(p->text, &given.peaks, p->error))
        return false;
    *(struct given_peaks *)p->field = given;
    return true;
}

static void print_peaks(const struct value *p)
{
    buf_puts(p->out, ((const struct given_peaks *)p->field)->text);
}

static const struct {
    bool (*parse)(const struct value *);
    void (*print)(const struct value *);
    const char *takes; /* what goes before its words in an error */
} types[] = {
    [OPTION_COUNT] = {parse_integer, print_integer, "a whole number, or "},
    [OPTION_MINIMUM] = {parse_minimum, print_minimum,
                        "a number, perhaps with a unit such as 5ms, 10MB, 2k or 1%"},
    [OPTION_STEP] = {parse_integer, print_integer, "a step's number, or "},
    [OPTION_RANK] = {parse_integer, print_integer, "a rank's number, or "},
    [OPTION_ORDER] = {parse_choice, print_choice, "one of "},
    [OPTION_PATTERNS] = {parse_patterns, print_text, ""},
    [OPTION_FLAG] = {parse_flag, print_flag, "one of "},
    [OPTION_CHOICE] = {parse_choice, print_choice, "one of "},
    [OPTION_SELECT] = {parse_select, print_select, "a list of "},
    [OPTION_OUTPUT] = {parse_output, print_output, "FORMAT or FORMAT:outfile=FILE, with one of "},
    [OPTION_MOMENT] = {parse_moment, print_moment, "event:NUMBER, or "},
    [OPTION_REGEX] = {parse_regex, print_text, ""},
    [OPTION_WHAT_IF] = {parse_what_if, print_text, ""},
    [OPTION_DEVICE] = {parse_path, print_text, ""},
    [OPTION_PEAKS] = {parse_peaks, print_peaks, ""},
    [OPTION_PATH] = {parse_path, print_text, ""},
    [OPTION_PERCENT] = {parse_percent, print_percent, "a percentage, or "},
    [OPTION_RANGE] = {parse_range, print_range, "two times, as in 12ms..15.5ms, or "},
};

bool option_set(const struct option *option, struct query *query, const char *value,
                struct error *error)
{
    if (strlen(value) >= QUERY_TEXT_MAX)
        return error_usage(error, "%s: the value is over the limit of %d bytes", option->name,
                           QUERY_TEXT_MAX - 1);
    error->status = STATUS_OK;
    struct value parse = {option, query->rules.tfprof_values, value, (char *)query + option->offset,
                          .error = error};
    if (types[option->type].parse(&parse))
        return true;
    if (error->status != STATUS_OK)
        return error_usage(error, "%s: %s", option->name, error->text);
    struct buf words = {0};
    for (size_t i = 0; option_word(option, i); i++)
        buf_join(&words, ", ", option_word(option, i));
    error_usage(error, "%s: '%s' is not valid; it takes %s%s", option->name, value,
                types[option->type].takes, buf_text(&words));
    buf_free(&words);
    return false;
}

void option_get(const struct option *option, const struct query *query, struct buf *out)
{
    void *field = (char *)query + option->offset;
    types[option->type].print(
        &(struct value){option, query->rules.tfprof_values, .field = field, .out = out});
}

bool option_is_default(const struct option *option, const struct query *query)
{
    struct buf value = {0};
    option_get(option, query, &value);
    bool same = !strcmp(buf_text(&value), initial_value(option, query));
    buf_free(&value);
    return same;
}
