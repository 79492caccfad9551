/* The names here are users' stored data. Add columns and tables freely: a reader passes over those
 * that it does not know, and takes those that are absent for zeros. Never rename one, or change
 * what it means. Each id is checked against its table, which must therefore come earlier. */
#include "load/summary/tables.h"

#include "load/job.h"
#include "model/collectives.h"
#include "model/shapes.h"

#define TEXTS strtab_count(&p->strings)
#define NOT_NEGATIVE ((uint64_t)INT64_MAX + 1)
/* A column of the table `rows`, whose row is `row`. */
#define FIELD(name, field, limit) COLUMN(name, vec_each(row, rows), row->field, limit)
#define ROWS(name, vec)                                                                            \
    __typeof__(vec) rows = (vec);                                                                  \
    TABLE(name, , rows)

static void texts(struct columns *c, struct profile *p, struct builder *b)
{
    struct buf all = {0};
    for (str_id id = 1; id < TEXTS; id++)
        columns_put_bytes(&all, profile_text(p, id), strtab_length(&p->strings, id));
    struct wire stored = wire_over(all.v, all.n), one;
    c->table = "texts";
    column_bytes(c, "all", &stored);
    for (str_id id = 1; b && stored.at != stored.end && !c->is_damaged; id++)
        c->is_damaged =
            !columns_get_bytes(&stored, &one) || builder_bytes(b, one.at, one.end - one.at) != id;
    buf_free(&all);
}

static void facts(struct columns *c, struct profile *p)
{
    static const char *const frameworks[] = {
        [FRAMEWORK_ANY] = "any", [FRAMEWORK_TORCH] = "torch", [FRAMEWORK_TF1] = "tf1"};
    static const char *const styles[] = {
        [TRACE_STYLE_XLA] = "xla", [TRACE_STYLE_TORCH] = "torch", [TRACE_STYLE_TF1] = "tf1"};
    struct conventions *v = &p->conventions;
    c->table = "profile";
    str_id format = strtab_find(&p->strings, p->format, strlen(p->format));
    COLUMN("format", , format, TEXTS);
    p->format = profile_text(p, format);
    COLUMN("events", , p->event_count, ANY);
    COLUMN("views", , p->views, ALL_VIEWS + 1);
    COLUMN("has_markers", , p->has_markers, 2);
    COLUMN("counts_steps", , p->counts_steps, 2);
    COLUMN("has_exact_lines", , p->has_exact_lines, 2);
    NAMED_COLUMN("framework", , v->framework, frameworks, COUNT_OF(frameworks));
    NAMED_COLUMN("trace_style", , v->trace_style, styles, COUNT_OF(styles));
    COLUMN("flat_ops", , v->flat_ops, 2);
    COLUMN("totals_only", , v->totals_only, 2);
    COLUMN("is_system_trace", , v->is_system_trace, 2);
    COLUMN("only_memory", , v->only_memory, 2);
    COLUMN("states_work", , v->states_work, 2);
    COLUMN("marker_hint", , p->marker_hint, TEXTS);
    COLUMN("view_hints", for (int view = 0; view < VIEW_COUNT; view++), p->view_hints[view], TEXTS);
    TABLE("warnings", , &p->warnings);
    COLUMN("text", vec_each(text, &p->warnings), *text, TEXTS);
    TABLE("lacks", , &p->lacks);
    COLUMN("text", vec_each(text, &p->lacks), *text, TEXTS);
}

static void ranks(struct columns *c, struct profile *p)
{
    ROWS("ranks", &p->ranks);
    FIELD("name", name, TEXTS);
    FIELD("number", number, NOT_NEGATIVE);
    FIELD("is_numbered", is_numbered, 2);
    FIELD("origin_micros", origin_micros, ANY);
    FIELD("start", start, ANY);
    FIELD("end", end, ANY);
    FIELD("world_size", world_size, LARGEST_WORLD + 1);
    FIELD("process", process, ANY);
    FIELD("place", place, LIMIT_RANKS + 1);
    c->is_damaged |= !rows->n || rows->n > LIMIT_RANKS;
}

static void devices(struct columns *c, struct profile *p)
{
    ROWS("devices", &p->devices);
    FIELD("name", name, TEXTS);
    FIELD("model", model, TEXTS);
    NAMED_COLUMN("kind", vec_each(row, rows), row->kind, device_kind_names, DEVICE_TPU + 1);
    FIELD("rank", rank, p->ranks.n);
    FIELD("used", used, 2);
    FIELD("busy", busy, ANY);
    FIELD("capability", capability, ANY);
    FIELD("units", units, ANY);
    FIELD("memory_bytes", memory_bytes, ANY);
    REAL_COLUMN("peak_flops", vec_each(row, rows), row->peak_flops);
    REAL_COLUMN("peak_bandwidth", vec_each(row, rows), row->peak_bandwidth);
}

static void steps(struct columns *c, struct profile *p, struct builder *b)
{
    ROWS("steps", &p->steps);
    FIELD("number", number, ANY);
    FIELD("wall", wall, NOT_NEGATIVE);
    for (size_t id = 1; b && id < rows->n; id++) {
        c->is_damaged |=
            id > LIMIT_STEPS || (id > 1 && rows->v[id].number <= rows->v[id - 1].number);
        *map_at(&b->steps, rows->v[id].number) = id;
    }
}

static void windows(struct columns *c, struct profile *p)
{
    ROWS("windows", &p->windows);
    FIELD("step", step, p->steps.n);
    FIELD("rank", rank, p->ranks.n);
    FIELD("start", start, ANY);
    FIELD("end", end, ANY);
    FIELD("time", time, NOT_NEGATIVE);
    FIELD("onset", onset, ANY);
    FIELD("is_stub", is_stub, 2);
}

static void trie(struct columns *c, struct profile *p, const char *name, struct trie *trie)
{
    ROWS(name, &trie->nodes);
    FIELD("parent", parent, MAX(row - rows->v, 1));
    FIELD("label", label, TEXTS);
}

static void frames(struct columns *c, struct profile *p)
{
    ROWS("frames", &p->frames);
    FIELD("file", file, TEXTS);
    FIELD("function", function, TEXTS);
    FIELD("line", line, ANY);
    FIELD("function_line", function_line, ANY);
    FIELD("gradient", gradient, 2);
    c->is_damaged |= rows->n != trie_count(&p->stacks);
}

static void sources(struct columns *c, struct profile *p)
{
    ROWS("sources", &p->sources);
    FIELD("file", file, TEXTS);
    struct buf all = {0};
    for (size_t i = 0; c->is_writing && i < rows->n; i++)
        columns_put_bytes(&all, rows->v[i].text, strlen(rows->v[i].text));
    struct wire stored = wire_over(all.v, all.n), one;
    column_bytes(c, "text", &stored);
    for (size_t i = 0; !c->is_writing && i < rows->n && !c->is_damaged; i++)
        if (!(c->is_damaged = !columns_get_bytes(&stored, &one)))
            rows->v[i].text = xstrndup((const char *)one.at, one.end - one.at);
    buf_free(&all);
}

static void graph(struct columns *c, struct profile *p)
{
    TABLE("nodes", , &p->nodes);
    COLUMN("name", vec_each(name, &p->nodes), *name, TEXTS);
    ROWS("edges", &p->edges);
    FIELD("consumer", consumer, p->nodes.n);
    FIELD("source", source, p->nodes.n);
    FIELD("slot", slot, ANY);
}

/* An operand, and whether it is the last of its list. */
struct flat_operand {
    uint32_t slot, type;
    int32_t rank;
    bool in_list, is_last;
    VEC(int64_t) sizes;
};

typedef VEC(struct flat_operand) flat_vec;

static flat_vec flatten_shapes(const struct profile *p)
{
    flat_vec flat = {0};
    for (size_t list = 1; list <= memo_count(&p->shapes); list++) {
        for (const struct operand *o = NULL; (o = shapes_next(p, list, o));) {
            vec_push(&flat, (struct flat_operand){o->slot, o->type, o->rank, o->in_list,
                                                  .is_last = !shapes_next(p, list, o)});
            for (int axis = 0; axis < o->rank; axis++)
                vec_push(&vec_last(&flat).sizes, o->sizes[axis]);
        }
    }
    return flat;
}

static void shapes(struct columns *c, struct profile *p, struct builder *b)
{
    flat_vec flat = flatten_shapes(p);
    ROWS("operands", &flat);
    FIELD("slot", slot, UINT16_MAX);
    FIELD("type", type, TEXTS);
    FIELD("rank", rank, ANY);
    FIELD("in_list", in_list, 2);
    FIELD("is_last", is_last, 2);
    TABLE("sizes", vec_each(row, rows), &row->sizes);
    COLUMN("size", vec_each(row, rows) vec_each(size, &row->sizes), *size, ANY);
    uint32_t lists = 0;
    vec_each(row, rows) {
        if (b) {
            struct operand *o = shapes_add(b, row->slot, span_of(profile_text(p, row->type)));
            o->in_list = row->in_list;
            o->rank = row->rank < 0 && !row->sizes.n ? -1 : 0;
            vec_each(size, &row->sizes)
                shapes_add_size(b, *size);
            c->is_damaged |= row->is_last && shapes_finish(b) != ++lists;
        }
        vec_free(&row->sizes);
    }
    vec_free(&flat);
}

static void sites(struct columns *c, struct profile *p)
{
    ROWS("sites", &p->sites);
    FIELD("name", name, TEXTS);
    FIELD("type", type, TEXTS);
    FIELD("tags", tags, trie_count(&p->lists));
    FIELD("attrs", attrs, trie_count(&p->lists));
    FIELD("shape", shape, memo_count(&p->shapes) + 1);
    FIELD("inputs", inputs, memo_count(&p->shapes) + 1);
    FIELD("kernel", kernel, TEXTS);
    FIELD("device", device, p->devices.n);
    FIELD("parent", parent, MAX(row - rows->v, 1));
    FIELD("scope", place[VIEW_SCOPE], trie_count(&p->scopes));
    FIELD("stack", place[VIEW_CODE], trie_count(&p->stacks));
    FIELD("node", place[VIEW_GRAPH], p->nodes.n);
    FIELD("flags", flags, ANY);
}

#define METRIC_NAME(id, name, ...) name,
#define EACH_SAMPLE                                                                                \
    vec_each(row, rows)                                                                            \
        vec_each(sample, &row->samples[metric])

/* Waits are left out: they follow from the collectives of whichever ranks are opened together. */
static void samples(struct columns *c, struct profile *p)
{
    static const char *const names[] = {METRICS(METRIC_NAME)};
    ROWS("sets", &p->sample_sets);
    FIELD("rank", rank, p->ranks.n);
    FIELD("step", step, (uint64_t)STEP_FIXED + 1);
    vec_each(row, rows)
        c->is_damaged |= row->step >= p->steps.n && row->step != STEP_FIXED;
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        bool has_figures = p->metrics & BIT(metric);
        TABLE(names[metric], vec_each(row, rows), &row->samples[metric]);
        COLUMN("has_figures", , has_figures, 2);
        COLUMN("site", EACH_SAMPLE, sample->site, p->sites.n);
        COLUMN("views", EACH_SAMPLE, sample->views, ALL_VIEWS + 1);
        COLUMN("value", EACH_SAMPLE, sample->value, ANY);
        p->metrics |= has_figures ? BIT(metric) : 0;
    }
}

static void rated(struct columns *c, struct profile *p)
{
    static const char *const peaks[PEAK_COUNT] = {
        [PEAK_NONE] = "none", [PEAK_FP64] = "fp64", [PEAK_FP32] = "fp32", [PEAK_TF32] = "tf32",
        [PEAK_FP16] = "fp16", [PEAK_BF16] = "bf16", [PEAK_FP8] = "fp8",   [PEAK_MEMORY] = "memory"};
    ROWS("rated", &p->rated);
    FIELD("site", site, p->sites.n);
    FIELD("device", device, p->devices.n);
    FIELD("step", step, p->steps.n);
    NAMED_COLUMN("peak", vec_each(row, rows), row->peak, peaks, PEAK_COUNT);
    FIELD("multiplies", multiplies, 2);
    FIELD("crosses_to_host", crosses_to_host, 2);
    FIELD("time", time, ANY);
    FIELD("float_ops", float_ops, ANY);
    FIELD("bytes", bytes, ANY);
}

static void exchanges(struct columns *c, struct profile *p)
{
    ROWS("exchanges", &p->exchanges);
    FIELD("bytes", bytes, ANY);
    FIELD("group", group, TEXTS);
    FIELD("purpose", purpose, TEXTS);
    FIELD("members", members, ANY);
    NAMED_COLUMN("kind", vec_each(row, rows), row->kind, collective_names, COLLECTIVE_KINDS);
    FIELD("on_host", on_host, 2);
}

#define EACH_CALL                                                                                  \
    vec_each(row, rows)                                                                            \
        vec_each(call, &row->calls)

static void members(struct columns *c, struct profile *p)
{
    ROWS("members", &p->members);
    FIELD("rank", rank, p->ranks.n);
    FIELD("channel", channel, TEXTS);
    TABLE("calls", vec_each(row, rows), &row->calls);
    COLUMN("length", EACH_CALL, call->length, NOT_NEGATIVE);
    COLUMN("site", EACH_CALL, call->site, p->sites.n);
    COLUMN("exchange", EACH_CALL, call->exchange, p->exchanges.n);
    COLUMN("step", EACH_CALL, call->step, p->steps.n);
    COLUMN("hidden", EACH_CALL, call->hidden, HIDDEN_WHOLLY + 1);
    TABLE("sequences", vec_each(row, rows), &row->sequences);
    COLUMN("key", vec_each(row, rows) vec_each(key, &row->sequences), *key, ANY);
    TABLE("ends", vec_each(row, rows), &row->ends);
    COLUMN("time", vec_each(row, rows) vec_each(end, &row->ends), *end, ANY);
    vec_each(row, rows)
        c->is_damaged |= row->ends.n > row->calls.n;
}

#define EACH_IN(list)                                                                              \
    vec_each(row, rows)                                                                            \
        vec_each(item, &row->list)

static void pools(struct columns *c, struct profile *p)
{
    ROWS("pools", &p->pools);
    FIELD("device", device, p->devices.n);
    FIELD("restarts", restarts, 2);
    FIELD("is_partial", is_partial, 2);
    FIELD("is_untimed", is_untimed, 2);
    FIELD("reserves_scratch", reserves_scratch, 2);
    FIELD("expands_segments", expands_segments, 2);
    FIELD("start_level", start_level, ANY);
    FIELD("start_reserved", start_reserved, ANY);
    FIELD("capacity", capacity, ANY);
    FIELD("before_site", before_site, p->sites.n);
    FIELD("scratch_site", scratch_site, p->sites.n);
    TABLE("allocations", vec_each(row, rows), &row->allocations);
    COLUMN("time", EACH_IN(allocations), item->time, ANY);
    COLUMN("bytes", EACH_IN(allocations), item->bytes, ANY);
    COLUMN("level", EACH_IN(allocations), item->level, ANY);
    COLUMN("reserved", EACH_IN(allocations), item->reserved, ANY);
    COLUMN("site", EACH_IN(allocations), item->site, p->sites.n);
    COLUMN("step", EACH_IN(allocations), item->step, p->steps.n);
    TABLE("blocks", vec_each(row, rows), &row->blocks);
    COLUMN("bytes", EACH_IN(blocks), item->bytes, ANY);
    COLUMN("site", EACH_IN(blocks), item->site, p->sites.n);
    COLUMN("about", EACH_IN(blocks), item->about, TEXTS);
    COLUMN("from", EACH_IN(blocks), item->from, row->allocations.n + 1);
    COLUMN("until", EACH_IN(blocks), item->until, ANY);
    EACH_IN(blocks)
    c->is_damaged |= item->until > row->allocations.n && item->until != MOMENT_NEVER;
    TABLE("refusals", vec_each(row, rows), &row->refusals);
    COLUMN("bytes", EACH_IN(refusals), item->bytes, ANY);
    COLUMN("level", EACH_IN(refusals), item->level, ANY);
    COLUMN("reserved", EACH_IN(refusals), item->reserved, ANY);
    COLUMN("site", EACH_IN(refusals), item->site, p->sites.n);
    COLUMN("moment", EACH_IN(refusals), item->moment, row->allocations.n + 1);
    TABLE("step_ends", vec_each(row, rows), &row->step_ends);
    COLUMN("moment", EACH_IN(step_ends), *item, row->allocations.n + 1);
}

static void kept_steps(struct columns *c, struct profile *p)
{
    static const char *const parts[KEPT_PARTS] = {"compute", "communication", "input", "idle"};
    ROWS("breakdown", &p->kept_steps);
    FIELD("step", step, p->steps.n);
    FIELD("rank", rank, p->ranks.n);
    FIELD("start", start, ANY);
    FIELD("wall", wall, NOT_NEGATIVE);
    for (int part = 0; part < KEPT_PARTS; part++)
        FIELD(parts[part], parts[part], (uint64_t)row->wall + 1);
}

static void kept_advice(struct columns *c, struct profile *p)
{
    ROWS("advice", &p->kept_advice);
    FIELD("kind", kind, TEXTS);
    FIELD("checker", checker, TEXTS);
    FIELD("message", message, TEXTS);
    FIELD("grade", grade, TEXTS);
    FIELD("precedence", precedence, TEXTS);
    FIELD("target", target, TEXTS);
    FIELD("view", view, TEXTS);
    FIELD("row", row, TEXTS);
    FIELD("stake", stake, ANY);
    FIELD("time", time, ANY);
    FIELD("site", site, p->sites.n);
    FIELD("scope", scope, trie_count(&p->scopes));
    FIELD("stack", stack, trie_count(&p->stacks));
    FIELD("step", step, p->steps.n);
    FIELD("device", device, p->devices.n);
    FIELD("track", track, LIMIT_TRACKS);
    FIELD("start", start, ANY);
    FIELD("end", end, ANY);
    FIELD("moment", moment, ANY);
    FIELD("base_moment", base_moment, ANY);
    FIELD("versus_median", versus_median, 2);
}

void summary_tables(struct columns *c, struct profile *p, struct builder *b)
{
    if (!b)
        strtab_add(&p->strings, p->format, strlen(p->format));
    texts(c, p, b);
    facts(c, p);
    ranks(c, p);
    devices(c, p);
    steps(c, p, b);
    windows(c, p);
    trie(c, p, "scopes", &p->scopes);
    trie(c, p, "stacks", &p->stacks);
    trie(c, p, "lists", &p->lists);
    frames(c, p);
    sources(c, p);
    graph(c, p);
    shapes(c, p, b);
    sites(c, p);
    samples(c, p);
    rated(c, p);
    exchanges(c, p);
    members(c, p);
    pools(c, p);
    kept_steps(c, p);
    kept_advice(c, p);
}

bool summary_read_columns(const void *data, size_t size, struct builder *b)
{
    struct columns c;
    columns_start_reading(&c, data, size);
    summary_tables(&c, b->profile, b);
    b->is_measured = true;
    columns_free(&c);
    return !c.is_damaged;
}
