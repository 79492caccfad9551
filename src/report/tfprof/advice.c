/* tfprof's own advice, from its three checkers, in its own words and order. */
#include "report/tfprof/dialect.h"

#include "base/sort.h"
#include "base/text.h"
#include "query/options.h"

enum { TOP = 3, LEAST_NODE_MICROS = 100, LEAST_LINE_MICROS = 1000, DEEPEST_LEVEL = 3 };

/* In the order in which they are printed. */
static const enum metric times[] = {METRIC_CPU_MICROS, METRIC_ACCELERATOR_MICROS, METRIC_MICROS};
enum { TOTAL_TIME = COUNT_OF(times) - 1 };

static bool is_gpu(const struct profile *p, uint32_t device)
{
    return strstr(profile_text(p, p->devices.v[device].name), "gpu");
}

static int by_device_name(const void *context, uint32_t a, uint32_t b)
{
    const struct profile *p = context;
    return strcmp(profile_text(p, p->devices.v[a].name), profile_text(p, p->devices.v[b].name));
}

static void check_utilization(const struct profile *p, FILE *out)
{
    fputs("\nAcceleratorUtilizationChecker:\n", out);
    picos *busy = xcalloc(p->devices.n, sizeof *busy);
    struct slice last = {p, p->steps.n - 1, p->steps.n, .rank = RANK_ALL, .steps = 1};
    int64_t *times = slice_site_values(&last, METRIC_ACCELERATOR_MICROS, VIEW_SCOPE);
    vec_each(site, &p->sites)
        busy[site->device] = sat_add(busy[site->device], times[site - p->sites.v]);
    free(times);
    id_vec gpus = {0};
    for (uint32_t device = 1; device < p->devices.n; device++)
        if (is_gpu(p, device) && p->devices.v[device].last_step_span > 0)
            vec_push(&gpus, device);
    sort_ids(gpus.v, gpus.n, by_device_name, p);
    vec_each(gpu, &gpus) {
        const struct device *device = &p->devices.v[*gpu];
        double share = (double)busy[*gpu] / (double)device->last_step_span;
        fprintf(out, "device: %s %sutilization: %.2f\n", profile_text(p, device->name),
                share < 0.5 ? "low " : "", share);
    }
    vec_free(&gpus);
    free(busy);
}

static void check_operations(const struct profile *p, FILE *out)
{
    bool has_batch_norm = false, has_fused = false, has_nhwc = false;
    id_vec types = {0};
    vec_each(site, &p->sites) {
        has_batch_norm |= strstr(profile_text(p, site->name), "BatchNorm") != NULL;
        types.n = 0;
        profile_site_types(p, site, &types);
        vec_each(type, &types)
            has_fused |= text_starts(profile_text(p, *type), "FusedBatchNorm");
        const char *layout = profile_attr(p, site, "data_format");
        has_nhwc |= layout && !strcmp(layout, "NHWC") && is_gpu(p, site->device);
    }
    vec_free(&types);
    fputs("\nOperationChecker:\n", out);
    if (has_batch_norm && !has_fused)
        fputs("Batch normalization is built from many small ops; FusedBatchNorm does it in one.\n",
              out);
    if (has_nhwc)
        fputs("Some ops on a GPU have the data format NHWC; NCHW may be faster there.\n", out);
}

static void print_times(const char *name, const int64_t *micros, FILE *out)
{
    fprintf(out, "%s, cpu: %s, accelerator: %s, total: %s", name,
            notation_text(METRIC_MICROS, micros[0]).text,
            notation_text(METRIC_MICROS, micros[1]).text,
            notation_text(METRIC_MICROS, micros[2]).text);
}

static int64_t line_micros(const struct result *result, uint32_t line)
{
    return notation_figure(result, METRIC_MICROS, result_figure(result), result->lines.v[line].row);
}

static void print_line(const struct result *result, uint32_t line, FILE *out)
{
    uint32_t row = result->lines.v[line].row;
    int64_t micros[COUNT_OF(times)];
    for (size_t i = 0; i < COUNT_OF(times); i++)
        micros[i] = notation_figure(result, times[i], result_figure(result), row);
    print_times(result->tree->label[row], micros, out);
}

static void print_top_ops(const struct result *ops, FILE *out)
{
    double whole = (double)notation_figure(ops, METRIC_MICROS, FIGURE_TOTAL, 0) + 1e-10;
    for (uint32_t line = 1; line <= TOP && line < ops->lines.n && line_micros(ops, line) > 0;
         line++) {
        fprintf(out, "top %u operation type: ", line);
        print_line(ops, line, out);
        fprintf(out, " (%.2f%%)\n", 100 * (double)line_micros(ops, line) / whole);
    }
}

static const char *node_name(const struct profile *p, uint32_t site)
{
    return profile_text(p, p->sites.v[site].name ? p->sites.v[site].name : p->sites.v[site].type);
}

static uint32_t slowest_site(const struct profile *p, const int64_t *time, const bool *accounted)
{
    uint32_t best = 0;
    for (uint32_t site = 1; site < p->sites.n; site++)
        if (accounted[site] &&
            (time[site] > time[best] ||
             (time[site] == time[best] && strcmp(node_name(p, site), node_name(p, best)) < 0)))
            best = site;
    return best;
}

static void print_top_nodes(const struct result *ops, FILE *out)
{
    const struct slice *slice = &ops->slices[SIDE_MAIN];
    int64_t *values[COUNT_OF(times)], micros[COUNT_OF(times)];
    for (size_t i = 0; i < COUNT_OF(times); i++)
        values[i] = slice_site_values(slice, times[i], VIEW_OP);
    for (int place = 1; place <= TOP; place++) {
        uint32_t site = slowest_site(slice->profile, values[TOTAL_TIME], ops->accounted[SIDE_MAIN]);
        for (size_t i = 0; i < COUNT_OF(times); i++)
            micros[i] = notation_whole(slice, times[i], values[i][site]);
        if (micros[TOTAL_TIME] < LEAST_NODE_MICROS)
            break;
        fprintf(out, "top %d graph node: ", place);
        print_times(node_name(slice->profile, site), micros, out);
        fputc('\n', out);
        values[TOTAL_TIME][site] = 0;
    }
    for (size_t i = 0; i < COUNT_OF(times); i++)
        free(values[i]);
}

static bool has_one_child(const struct line *lines, uint32_t line)
{
    return line + 1 < lines[line].end && lines[line + 1].end == lines[line].end;
}

static void print_branches(const struct result *code, uint32_t line, int level, FILE *out)
{
    const struct line *lines = code->lines.v;
    if (level > DEEPEST_LEVEL || has_one_child(lines, line))
        return;
    uint32_t child = line + 1;
    for (int i = 0; i < TOP && child < lines[line].end; i++, child = lines[child].end) {
        if (line_micros(code, child) < LEAST_LINE_MICROS)
            continue;
        fprintf(out, "%*s", 2 * level, "");
        print_line(code, child, out);
        fputc('\n', out);
        print_branches(code, child, level + 1, out);
    }
}

static void print_top_lines(const struct result *code, FILE *out)
{
    uint32_t line = 0;
    while (has_one_child(code->lines.v, line))
        line++;
    print_branches(code, line, 0, out);
}

static struct result *run_slowest_first(struct engine *engine, enum view view, struct error *error)
{
    struct query query;
    query_init(&query, DIALECT_TFPROF);
    query.view = view;
    query.max_depth = 100;
    query.order_by = METRIC_MICROS;
    query.minimum[METRIC_MICROS].value = PICOS_PER_MICRO;
    return engine_run(engine, &query, NULL, error);
}

bool write_tfprof_advice(struct engine *engine, FILE *out, struct error *error)
{
    struct result *ops = run_slowest_first(engine, VIEW_OP, error);
    struct result *code = ops ? run_slowest_first(engine, VIEW_CODE, error) : NULL;
    bool ok = code != NULL;
    if (ok) {
        check_utilization(engine_profile(engine), out);
        check_operations(engine_profile(engine), out);
        fputs("\nExpensiveOperationChecker:\n", out);
        print_top_ops(ops, out);
        print_top_nodes(ops, out);
        print_top_lines(code, out);
    }
    result_free(ops);
    result_free(code);
    return ok;
}
