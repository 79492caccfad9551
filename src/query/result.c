#include "query/result.h"

#include <math.h>

#include "analysis/kernels.h"
#include "analysis/outside.h"
#include "base/sort.h"
#include "model/shapes.h"
#include "query/options.h"
#include "query/pattern.h"
#include "query/rates.h"

int64_t result_sum(const struct result *result, enum side side, enum metric metric,
                   enum figure figure, uint32_t row)
{
    const struct series *series = &result->series[side][metric];
    return (figure == FIGURE_OWN ? series->own : series->total)[row];
}

double result_value(const struct result *result, enum side side, enum metric metric,
                    enum figure figure, uint32_t row)
{
    double value = (double)result_sum(result, side, metric, figure, row);
    const struct column_info *column = &columns[metric];
    if (column->whole)
        return column->scale * ratio(value, result->series[side][metric].whole);
    if (column->scale)
        return column->scale *
               ratio(value, (double)result_sum(result, side, column->per, figure, row));
    return value / (double)slice_divisor(&result->slices[side]);
}

double result_change(const struct result *result, enum metric metric, enum figure figure,
                     uint32_t row)
{
    return result_value(result, SIDE_MAIN, metric, figure, row) -
           result_value(result, SIDE_BASE, metric, figure, row);
}

double result_portion(const struct result *result, size_t portion, enum figure figure, uint32_t row)
{
    double value = 0;
    for (int side = 0; side < result->sides; side++) {
        const struct series *series = &result->portions.v[portion].series[side];
        value += (side == SIDE_MAIN ? 1 : -1) *
                 (double)(figure == FIGURE_OWN ? series->own : series->total)[row] /
                 (double)slice_divisor(&result->slices[side]);
    }
    return value;
}

const char *result_status(const struct result *result, uint32_t row)
{
    unsigned sides = result->flags[row] & (ROW_IN_MAIN | ROW_IN_BASE);
    if (result->sides < 2)
        return "";
    if (sides == ROW_IN_MAIN || sides == ROW_IN_BASE)
        return sides == ROW_IN_MAIN ? "new" : "gone";
    double change = result_change(result, query_metric(&result->query),
                                  row ? result_figure(result) : FIGURE_TOTAL, row);
    return result->noise && change != 0 && fabs(change) <= result->noise[row] ? "noise" : "";
}

void result_sites(const struct result *result, enum side side, uint32_t row, id_vec *sites)
{
    const struct groups *of_row = &tree_side(result->tree, side)->sites;
    uint32_t end = result->query.view == VIEW_OP && row ? result->tree->end[row] : row + 1;
    for (uint32_t i = of_row->first[row]; i < of_row->first[end]; i++)
        if (result->accounted[side][of_row->items[i]])
            vec_push(sites, of_row->items[i]);
}

static int by_string(const void *strings, uint32_t a, uint32_t b)
{
    return strcmp(strtab_text(strings, a), strtab_text(strings, b));
}

void sites_text(const struct profile *p, enum column column, const uint32_t *sites, size_t count,
                bool blanks, struct buf *out)
{
    bool of_shapes = column == COLUMN_SHAPE || column == COLUMN_INPUT_SHAPES;
    struct shape_texts shapes = {.slots = column == COLUMN_INPUT_SHAPES};
    const struct strtab *strings = of_shapes ? &shapes.texts : &p->strings;
    id_vec texts = {0};
    for (size_t i = 0; i < count; i++) {
        const struct site *site = &p->sites.v[sites[i]];
        if (column == COLUMN_OP_TYPES)
            profile_site_types(p, site, &texts);
        else if (column == COLUMN_NODES)
            vec_push(&texts, site->name ? site->name : p->nodes.v[site->place[VIEW_GRAPH]]);
        else if (of_shapes)
            vec_push(&texts, shapes_text(&shapes, p, shapes.slots ? site->inputs : site->shape));
        else
            vec_push(&texts, p->devices.v[site->device].name);
    }
    sort_ids(texts.v, texts.n, by_string, strings);
    const char *separator = "";
    vec_each(text, &texts) {
        if ((!*text && !blanks) || (text > texts.v && *text == text[-1]))
            continue;
        buf_puts(out, separator);
        buf_puts(out, strtab_text(strings, *text));
        separator = shapes.slots ? "; " : "|";
    }
    vec_free(&texts);
    shape_texts_free(&shapes);
}

void result_text(const struct result *result, enum column column, uint32_t row, struct buf *out)
{
    bool gone = (result->flags[row] & (ROW_IN_MAIN | ROW_IN_BASE)) == ROW_IN_BASE;
    enum side side = gone || result->tree->marks[row] & MARK_BASE_ONLY ? SIDE_BASE : SIDE_MAIN;
    id_vec sites = {0};
    result_sites(result, side, row, &sites);
    sites_text(result->slices[side].profile, column, sites.v, sites.n, false, out);
    vec_free(&sites);
}

void result_side_name(const struct result *result, enum side side, struct buf *out)
{
    const struct slice *slice = &result->slices[side], *other = &result->slices[!side];
    const struct profile *p = slice->profile;
    if (result->sides > 1 && p->is_prediction != other->profile->is_prediction &&
        !result->query.base[0]) {
        buf_puts(out, p->is_prediction ? "predicted" : "recorded");
    } else if (result->sides > 1 && p != other->profile) {
        const char *title = profile_text(p, p->title);
        if (strcmp(title, profile_text(other->profile, other->profile->title)) != 0)
            buf_puts(out, title);
        else
            buf_puts(out, p == result->tree->key.profiles[result->query.swap] ? "new" : "old");
    } else if (result->sides > 1 && slice->pool && slice->at != other->at) {
        if (slice->at >= 0)
            buf_printf(out, "event %lld", (long long)slice->at);
        else
            buf_puts(out, slice->at == AT_END ? "end" : "peak");
    } else if (result->sides > 1 && slice->rank != other->rank &&
               slice->first_step == other->first_step && slice->end_step == other->end_step) {
        buf_puts(out, slice->rank == RANK_ALL ? "all ranks"
                                              : profile_text(p, p->ranks.v[slice->rank].name));
    } else if (result->sides > 1 && slice->mean && (slice->steps > 1 || slice->skipped_step)) {
        buf_puts(out, slice->skipped_step ? "others" : "mean");
    } else {
        slice_describe(slice, out);
    }
}

void result_hiders(const struct result *result, struct buf *out)
{
    size_t start = out->n;
    for (unsigned i = 0; options[i].name; i++)
        if (result->hiders[i])
            buf_printf(out, "%s%s", out->n > start ? ", " : "",
                       options[i].label ? options[i].label : options[i].name);
}

bool result_why_empty(const struct result *result, struct buf *out)
{
    const struct slice *slice = &result->slices[SIDE_MAIN];
    const struct profile *p = slice->profile;
    enum view view = result->query.view;
    if (result->lines.n > 1)
        return false;
    if (!(p->views & BIT(view))) {
        buf_printf(out, "this profile has no %s view", view_names[view]);
        if (p->view_hints[view])
            buf_printf(out, ": %s", profile_text(p, p->view_hints[view]));
    } else if (result->tree->key.grouping == GROUP_KERNEL && !kernels_of(p)->any) {
        buf_puts(out, "this profile has no kernels, as nothing ran on an accelerator; "
                      "group_by=category and group_by=shape group its ops");
    } else if (result->hidden) {
        buf_printf(out, "all %s rows are hidden by ", units_grouped(result->hidden).text);
        result_hiders(result, out);
    } else if (!pattern_matches_all(result->query.patterns[PATTERN_ACCOUNT])) {
        buf_puts(out, "no op has a type or device that account_type_regexes matches");
    } else if (slice->pool && query_metric(&result->query) == METRIC_LIVE_BYTES) {
        buf_puts(out, "no memory is in use ");
        slice_describe_moment(slice, out);
    } else {
        buf_puts(out, "nothing ran (");
        slice_describe(slice, out);
        buf_puts(out, slice->first_step ? "); step=all shows the whole recording" : ")");
    }
    return true;
}

void result_step_caveats(const struct result *result, struct buf *out)
{
    static const double MUCH = 0.25;
    double outside = 0;
    bool unmarked = false;
    for (int side = 0; side < result->sides; side++) {
        const struct slice *slice = &result->slices[side];
        const struct profile *p = slice->profile;
        if (slice->mean && p->has_markers)
            outside = MAX(outside, outside_steps_share(p));
        unmarked |= !p->has_markers && (p->tracks.n || p->lacks_events) &&
                    !p->conventions.declared_nodes && p->conventions.trace_style != TRACE_STYLE_TF1;
    }
    if (outside >= MUCH)
        buf_printf(out, "%s%.0f%% of the op time is in no step; --step=all counts it",
                   out->n ? "; " : "", floor(100 * outside + 1e-9));
    if (unmarked && query_has_base(&result->query) &&
        result->slices[0].profile != result->slices[1].profile)
        buf_join(out, "; ",
                 "with no step markers whole recordings are compared, however many iterations each "
                 "holds");
    if (result->query.what_if[0] && result->slices[0].profile->metrics & BIT(METRIC_WAIT_MICROS))
        buf_join(out, "; ", "each rank is replayed alone: a faster one shortens no wait for it");
}

/* Says once why shares of a peak that the query selects are blank. */
static void put_peak_caveat(const struct result *result, struct buf *out)
{
    static const enum metric shares[] = {METRIC_ROOFLINE, METRIC_UTILIZATION, METRIC_MFU};
    struct buf lack = {0};
    for (size_t i = 0; i < COUNT_OF(shares) && !lack.n; i++)
        for (int side = 0; side < result->sides && !lack.n; side++)
            if (query_selects(&result->query, shares[i]))
                rates_lack(&result->slices[side], shares[i], &lack);
    if (lack.n)
        buf_join(out, "; ", buf_text(&lack));
    else if (query_selects(&result->query, METRIC_MFU))
        rates_mfu_is_partial(result->slices, out);
    buf_free(&lack);
}

void result_caveats(const struct result *result, struct buf *out)
{
    put_peak_caveat(result, out);
    static const struct {
        enum metric metric;
        enum site_flag flag;
        const char *noun, *unknown;
    } gaps[] = {{METRIC_FLOAT_OPS, SITE_FLOPS_UNKNOWN, "op", "arithmetic is not recorded"},
                {METRIC_PARAMS, SITE_PARAMS_UNKNOWN, "variable", "shape is not known"}};
    const struct slice *slice = &result->slices[SIDE_MAIN];
    const struct profile *p = slice->profile;
    for (int side = 0; side < result->sides; side++) {
        const struct profile *own = result->slices[side].profile;
        if (query_uses(&result->query, METRIC_LIVE_BYTES) && !result->slices[side].pool &&
            (!side || own != p))
            buf_printf(out, "%sin %s, %s", out->n ? "; " : "", profile_text(own, own->title),
                       memory_how_to_record(own));
    }
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        int64_t count = 0;
        if (!query_selects(&result->query, gaps[i].metric))
            continue;
        /* A table of kernels has no rows for the ops that launched them. */
        uint16_t *present =
            result->tree->key.grouping ? slice_site_presence(slice, VIEW_OP, false) : NULL;
        int64_t *counts = slice_site_values(slice, METRIC_OCCURRENCE, result->query.view);
        for (size_t site = 1; site < p->sites.n; site++)
            if ((present ? present[site] : result->accounted[SIDE_MAIN][site]) &&
                p->sites.v[site].flags & gaps[i].flag)
                count += counts[site] / slice_divisor(slice);
        free(counts);
        free(present);
        if (count)
            buf_printf(out, "%s%s leaves out %s %s%s whose %s", out->n ? "; " : "",
                       columns[gaps[i].metric].name, units_grouped(count).text, gaps[i].noun,
                       count > 1 ? "s" : "", gaps[i].unknown);
    }
}
