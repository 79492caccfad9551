/* The table of columns: the metrics of model/metrics.h, and then the texts. */
#include "query/options.h"
#include "query/rates.h"

#define METRIC_ROW(id, name, heading, unit, ...)                                                   \
    [METRIC_##id] = {name, heading, unit, .help = __VA_ARGS__},

const struct column_info columns[COLUMN_COUNT] = {
    [COLUMN_DEVICE] = {"device", "device", UNIT_COUNT, .help = "Where the ops ran"},
    [COLUMN_OP_TYPES] = {"op_types", "types", UNIT_COUNT,
                         .help = "The types that account_type_regexes matches"},
    [COLUMN_INPUT_SHAPES] = {"input_shapes", "inputs", UNIT_COUNT,
                             .help = "Shapes of the ops' inputs"},
    [COLUMN_SHAPE] = {"shape", "shape", UNIT_COUNT, .help = "A variable's own shape"},
    [COLUMN_TENSOR_VALUE] = {"tensor_value", "value", UNIT_COUNT,
                             .help = "A variable's value in the checkpoint"},
    [COLUMN_NODES] = {"nodes", "nodes", UNIT_COUNT,
                      .help = "The names of the graph nodes in the row itself"},
    METRICS(METRIC_ROW)};

void query_select_useful(struct query *query, const struct profile *profile)
{
    unsigned useful = profile->metrics;
    if (!(useful & BIT(METRIC_CPU_MICROS)))
        useful &= ~BIT(METRIC_ACCELERATOR_MICROS); /* it would repeat the total */
    if (profile->conventions.totals_only)
        useful &= ~BIT(METRIC_CRITICAL_MICROS); /* and so would this */
    if (!profile->conventions.states_work)
        useful &= ~BIT(METRIC_UTILIZATION); /* it is known of a few ops only */
    struct selection *select = &query->select;
    select->count = 0;
    for (int place = 1; place < LAST_USUAL; place++)
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            if (columns[metric].usual == place && useful & BIT(metric))
                select->columns[select->count++] = metric;
    if (profile->conventions.only_memory)
        *select = (struct selection){{METRIC_LIVE_BYTES}, 1};
    if (!select->count)
        select->columns[select->count++] = METRIC_OCCURRENCE;
    if (profile->checkpoint && !profile_step_count(profile))
        select->columns[select->count++] = COLUMN_SHAPE;
}

void query_select_rates(struct query *query, const struct profile *profile, bool with_roofline)
{
    /* Where room is short, the later ones are left out. */
    static const enum metric rates[] = {METRIC_ROOFLINE, METRIC_TFLOPS_PER_SECOND,
                                        METRIC_GIGABYTES_PER_SECOND};
    struct selection *select = &query->select;
    *select = (struct selection){{METRIC_MICROS, METRIC_RUN_COUNT}, 2};
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        if (profile->metrics & BIT(rates[i]) && (rates[i] != METRIC_ROOFLINE || with_roofline))
            select->columns[select->count++] = rates[i];
}
