/* Each type of option, from text and back to it. */
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "base/sort.h"
#include "base/text.h"
#include "query/columns.h"
#include "query/options.h"
#include "query/pattern.h"

/* One reading of an option's value. A parser that fails may leave the error unset, and the message
 * then lists what the option takes. */
struct parse {
    const struct option *option;
    enum dialect dialect;
    const char *text;
    void *field;
    struct error *error;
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
    {OPTION_RANK, "same", RANK_SAME},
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

static bool parse_integer(const struct parse *p)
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

static void print_integer(const struct option *option, const struct query *query, const void *field,
                          struct buf *out)
{
    int64_t number = *(const int64_t *)field;
    bool as_tfprof = query->dialect == DIALECT_TFPROF && option->tfprof_initial && number == -1;
    for (const struct keyword *k = keywords; k < keywords + COUNT_OF(keywords); k++) {
        if (k->type == option->type && k->value == number && !as_tfprof) {
            buf_puts(out, k->word);
            return;
        }
    }
    buf_printf(out, "%" PRId64, number);
}

static enum unit minimum_unit(const struct option *option)
{
    return columns[(option->offset - offsetof(struct query, minimum)) / sizeof(struct minimum)]
        .unit;
}

static bool parse_minimum(const struct parse *p)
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

static void print_minimum(const struct option *option, const struct query *query, const void *field,
                          struct buf *out)
{
    (void)query;
    const struct minimum *minimum = field;
    if (minimum->share != 0)
        buf_printf(out, "%g%%", 100 * minimum->share);
    else
        buf_puts(out, units_plain(minimum_unit(option), (double)minimum->value).text);
}

static bool parse_choice(const struct parse *p)
{
    int index = word_index(p->option, p->text);
    if (index < 0)
        return false;
    bool past_metrics = p->option->type == OPTION_ORDER && index >= METRIC_COUNT;
    *(int *)p->field = past_metrics ? index - METRIC_COUNT + ORDER_NAME : index;
    return true;
}

static void print_choice(const struct option *option, const struct query *query, const void *field,
                         struct buf *out)
{
    (void)query;
    int value = *(const int *)field;
    bool past_metrics = option->type == OPTION_ORDER && value >= ORDER_NAME;
    buf_puts(out, option_word(option, past_metrics ? value - ORDER_NAME + METRIC_COUNT : value));
}

static bool parse_flag(const struct parse *p)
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

static void print_flag(const struct option *option, const struct query *query, const void *field,
                       struct buf *out)
{
    (void)query;
    buf_puts(out, option->words[*(const bool *)field]);
}

static bool parse_path(const struct parse *p)
{
    memcpy(p->field, p->text, strlen(p->text) + 1);
    return true;
}

static bool parse_patterns(const struct parse *p)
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

static void print_text(const struct option *option, const struct query *query, const void *field,
                       struct buf *out)
{
    (void)option, (void)query;
    buf_puts(out, field);
}

static bool parse_select(const struct parse *p)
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

static void print_select(const struct option *option, const struct query *query, const void *field,
                         struct buf *out)
{
    (void)option;
    const struct selection *selection = field;
    const char *names[COLUMN_COUNT];
    uint32_t order[COLUMN_COUNT];
    for (int i = 0; i < selection->count; i++)
        names[order[i] = i] = columns[selection->columns[i]].name;
    if (query->dialect == DIALECT_TFPROF)
        sort_ids_by_text(order, selection->count, names);
    for (int i = 0; i < selection->count; i++)
        buf_printf(out, "%s%s", i ? "," : "", names[order[i]]);
}

static bool parse_output(const struct parse *p)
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
    if (!*file && (*rest || format == OUTPUT_FILE || (tfprof_file && p->dialect == DIALECT_TFPROF)))
        return error_usage(p->error, "it needs a file, as in %s:outfile=FILE",
                           output_names[format]);
    struct output *output = p->field;
    output->format = format;
    memcpy(output->file, file, strlen(file) + 1);
    return true;
}

static void print_output(const struct option *option, const struct query *query, const void *field,
                         struct buf *out)
{
    (void)option;
    const struct output *output = field;
    buf_puts(out, output_names[output->format]);
    if (output->file[0])
        buf_printf(out, ":outfile=%s", output->file);
    else if (query->dialect == DIALECT_TFPROF)
        buf_putc(out, ':');
}

static bool parse_percent(const struct parse *p)
{
    char *end;
    double number = strtod(p->text, &end);
    bool off = word_index(p->option, p->text) >= 0;
    if (!off && (end == p->text || end[*end == '%'] || !isfinite(number) || number < 0))
        return false;
    *(double *)p->field = off ? -1 : number;
    return true;
}

static void print_percent(const struct option *option, const struct query *query, const void *field,
                          struct buf *out)
{
    (void)query;
    double percent = *(const double *)field;
    if (percent < 0)
        buf_puts(out, option->words[0]);
    else
        buf_printf(out, "%g", percent);
}

static const struct {
    bool (*parse)(const struct parse *);
    void (*print)(const struct option *, const struct query *, const void *, struct buf *);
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
    [OPTION_PATH] = {parse_path, print_text, ""},
    [OPTION_PERCENT] = {parse_percent, print_percent, "a percentage, or "},
};

bool option_set(const struct option *option, struct query *query, const char *value,
                struct error *error)
{
    if (strlen(value) >= QUERY_TEXT_MAX)
        return error_usage(error, "%s: the value is over the limit of %d bytes", option->name,
                           QUERY_TEXT_MAX - 1);
    error->status = STATUS_OK;
    struct parse parse = {option, query->dialect, value, (char *)query + option->offset, error};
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
    types[option->type].print(option, query, (const char *)query + option->offset, out);
}
