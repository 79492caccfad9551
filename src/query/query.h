/* A query: every option that decides which rows are shown. It is plain data, copied by value. */
#pragma once

#include "analysis/memory.h"
#include "analysis/peaks.h"

enum dialect { DIALECT_NATIVE, DIALECT_TFPROF };

/* All that a dialect changes in a query. What it changes in the output is in report/tfprof/. */
struct rules {
    bool tfprof_values; /* options start with tfprof's values, and are spelled its way */
    bool cut_functions; /* the code view shortens long names of functions */
    int extra_op_rows;  /* shown beyond max_depth */
};

/* What `select` and `order_by` name: the metrics, and then these. */
enum column {
    COLUMN_DEVICE = METRIC_COUNT,
    COLUMN_OP_TYPES,
    COLUMN_INPUT_SHAPES,
    COLUMN_SHAPE,
    COLUMN_TENSOR_VALUE,
    COLUMN_NODES,
    COLUMN_COUNT,
    ORDER_NAME = COLUMN_COUNT,
    ORDER_DELTA,
    ORDER_AUTO, /* in a comparison growth, or for people ORDER_CHANGE; otherwise the first metric */
    ORDER_SELF, /* the first metric's own figure */
    ORDER_TOTAL,
    ORDER_CHANGE, /* its size, either way */
};

enum { LAST_USUAL = 100 };

struct slice;

struct column_info {
    const char *name;    /* in options, CSV and JSON */
    const char *heading; /* in tables and on screen */
    enum unit unit;
    const char *help;
    /* Shown without being asked for, if the profile has it, in this order; 0 for never. */
    int usual;
    /* A metric is summed over sites and averaged over steps, unless it has a scale. Then it is a
     * ratio, which does not add up: scale times its sum, over the sum of the metric `per` or
     * else over the slice's `whole`. */
    double scale;
    enum metric per;
    bool is_mean_of_ranks; /* rather than their sum */
    double (*whole)(const struct slice *slice);
    /* For a metric that is not in the samples: sets each site's sum, which is 0 at first. */
    void (*derive)(const struct slice *slice, enum metric metric, enum view view, int64_t *values);
};

extern const struct column_info columns[COLUMN_COUNT];

/* What a metric's figures are divided by for programs, which get times in microseconds. */
static inline int64_t column_plain_unit(enum metric metric)
{
    return columns[metric].unit == UNIT_TIME ? PICOS_PER_MICRO : 1;
}

/* In place of a step's number. */
enum { STEP_MEAN = -1, STEP_ALL = -2, STEP_MEDIAN = -3, STEP_SAME = -4 };
/* In place of a rank's number. */
enum { RANK_ALL = -1, RANK_SAME = -2 };

enum pattern_role {
    PATTERN_ACCOUNT,
    PATTERN_START,
    PATTERN_TRIM,
    PATTERN_SHOW,
    PATTERN_HIDE,
    PATTERN_COUNT
};

/* What the op view's types unfold into. */
enum op_detail { DETAIL_NONE, DETAIL_NODES, DETAIL_SHAPES, DETAIL_KERNELS };

enum split { SPLIT_NONE, SPLIT_DEVICE, SPLIT_RANK, SPLIT_COUNT };

/* What the op view has a row for. Any but the first makes it a flat table. */
enum grouping { GROUP_TYPE, GROUP_KERNEL, GROUP_CATEGORY, GROUP_SHAPE, GROUP_COUNT };

/* The peaks that the user gives, and the text that gave them. */
struct given_peaks {
    struct peaks peaks;
    char text[256];
};

enum output_format {
    OUTPUT_STDOUT, /* the dialect's own text */
    OUTPUT_FILE,   /* the same */
    OUTPUT_NONE,
    OUTPUT_TFPROF,
    OUTPUT_TABLE,
    OUTPUT_MARKDOWN,
    OUTPUT_CSV,
    OUTPUT_JSON,
    OUTPUT_TIMELINE,
    OUTPUT_PPROF,
    OUTPUT_FOLDED,
    OUTPUT_COUNT
};

enum { QUERY_TEXT_MAX = 8192, MOST_OPTIONS = 64 };

/* The selected columns, in the order given. */
struct selection {
    uint8_t columns[COLUMN_COUNT];
    int count;
};

struct output {
    enum output_format format;
    char file[QUERY_TEXT_MAX]; /* empty for standard output */
};

/* A minimum of 0 is off. A share is of the root's total. */
struct minimum {
    int64_t value;
    double share;
};

struct query {
    enum view view;
    enum dialect dialect;
    struct rules rules;

    int64_t max_depth;
    struct minimum minimum[METRIC_COUNT];
    int64_t step, rank;
    int order_by;
    bool reverse;
    char patterns[PATTERN_COUNT][QUERY_TEXT_MAX]; /* see pattern.h */
    bool displayed_only;
    struct selection select;
    struct output output;

    bool not_checked, host_spans;
    bool fold_library;
    bool consumers, references; /* the graph view */
    int op_detail, group_by;
    struct given_peaks peaks;
    bool with_rates; /* the result has the rates and the roof, whatever is selected */
    bool merge_repeats, invert;
    int split_by;
    struct interval time_range; /* see slice.h */
    bool for_people;            /* the rows go on screen or into a table, and not to a program */
    bool skips_critical;        /* no query of the engine that it opens will need critical time */
    char step_marker[QUERY_TEXT_MAX]; /* a regex; it counts only when a profile is loaded */
    char what_if[QUERY_TEXT_MAX];     /* see what_if.h */

    char device[QUERY_TEXT_MAX]; /* whose memory live_bytes is; empty for the fullest */
    int64_t at, base_at;         /* a moment, or AT_PEAK and the like */

    char base[QUERY_TEXT_MAX]; /* a path */
    int64_t base_step, base_rank;
    bool swap;        /* the base is the main side, and the other way round */
    double fail_over; /* percent; negative when off */
};

static inline bool query_selects(const struct query *query, int column)
{
    return memchr(query->select.columns, column, query->select.count);
}

/* Whether it selects, sorts or filters by a metric. */
static inline bool query_uses(const struct query *query, enum metric metric)
{
    return query_selects(query, metric) || query->order_by == (int)metric ||
           query->minimum[metric].value > 0 || query->minimum[metric].share > 0;
}

static inline bool query_has_base(const struct query *query)
{
    return query->base[0] || query->base_step != STEP_SAME || query->base_rank != RANK_SAME ||
           query->base_at != AT_SAME;
}

/* People see a prediction beside the recording. */
static inline bool query_compares(const struct query *query)
{
    return query_has_base(query) || (query->what_if[0] && query->for_people);
}

static inline enum grouping query_grouping(const struct query *query)
{
    return query->view == VIEW_OP ? query->group_by : GROUP_TYPE;
}

/* The first selected metric, which bars, growth and single-figure exports use. */
static inline enum metric query_metric(const struct query *query)
{
    for (int i = 0; i < query->select.count; i++)
        if (query->select.columns[i] < METRIC_COUNT)
            return query->select.columns[i];
    return METRIC_MICROS;
}

/* What rows are sorted by: a metric, or any order but ORDER_AUTO. */
static inline int query_order(const struct query *query)
{
    int order = query->order_by;
    if (order == ORDER_AUTO)
        order = query->for_people ? ORDER_CHANGE : ORDER_DELTA;
    bool of_change = order == ORDER_DELTA || order == ORDER_CHANGE;
    /* The op view is ranked by own figures anyway, and bottom-up the totals are own figures. */
    bool usual = query->view == VIEW_OP
                     ? order == ORDER_SELF
                     : order == ORDER_TOTAL ||
                           (order == ORDER_SELF && query->invert && query->view != VIEW_GRAPH);
    return usual || (of_change && !query_compares(query)) ? (int)query_metric(query) : order;
}
