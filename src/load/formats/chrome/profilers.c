/* Which profiler wrote a Chrome trace, and so whose rules its events follow. */
#include "load/formats/chrome/profilers.h"

#include "load/formats/xla/xspace.h"

enum profiler { PROFILER_TF1, PROFILER_KINETO, PROFILER_ONNX, PROFILER_XLA, PROFILER_UNKNOWN };

static const struct {
    const char *format;
    enum framework framework;
    enum trace_style trace_style;
} profilers[] = {
    [PROFILER_TF1] = {"tf_timeline", FRAMEWORK_ANY, TRACE_STYLE_TF1},
    [PROFILER_KINETO] = {"kineto", FRAMEWORK_TORCH, TRACE_STYLE_TORCH},
    [PROFILER_ONNX] = {"onnxruntime", FRAMEWORK_ANY, TRACE_STYLE_TORCH},
    [PROFILER_XLA] = {"xspace_json", FRAMEWORK_ANY, TRACE_STYLE_XLA},
    [PROFILER_UNKNOWN] = {"chrome", FRAMEWORK_ANY, TRACE_STYLE_TORCH},
};

/* The first, in the table's order, of which the file shows a sign. */
static enum profiler find_profiler(const struct profile *p, const struct chrome_trace *t)
{
    struct args args = {0};
    unsigned signs = BIT(PROFILER_UNKNOWN) | t->has_schema << PROFILER_KINETO;
    for (uint32_t detail = 1; detail < details_count(&t->details); detail++) {
        details_load(&t->details, detail, &args);
        struct text_span category = args_get(&args, ARG_CATEGORY);
        signs |= (span_is(category, "Op") && args_has(&args, ARG_OP)) << PROFILER_TF1;
        signs |= (signs & BIT(PROFILER_KINETO) || kineto_owns(category.text)) << PROFILER_KINETO;
        signs |= onnx_owns(&args) << PROFILER_ONNX;
    }
    vec_each(entry, &t->process_names.entries) {
        const char *name = profile_text(p, entry->value);
        signs |= ascend_owns(name) << PROFILER_KINETO;
        signs |= (strstr(name, "/host:") || strstr(name, "/device:")) << PROFILER_XLA;
    }
    return __builtin_ctz(signs);
}

bool profilers_apply(struct recording *r, struct chrome_trace *t, struct error *error)
{
    struct profile *p = r->b->profile;
    enum profiler profiler = find_profiler(p, t);
    p->format = profilers[profiler].format;
    p->conventions.framework = profilers[profiler].framework;
    p->conventions.trace_style = profilers[profiler].trace_style;
    vec_each(thread, &r->threads)
        thread->process = map_get(&t->process_names, thread->pid);
    /* The known profilers' asynchronous spans only overlay what they record otherwise. */
    if (profiler == PROFILER_UNKNOWN && t->async_edges.n) {
        vec_push(&r->threads, (struct thread){.pid = builder_text(r->b, "~"), /* sorts last */
                                              .edges = t->async_edges,
                                              .is_async = true});
        t->async_edges = (raw_vec){0};
    }
    recording_set_clock(r, details_join, &t->details);
    p->ranks.v[r->rank].origin_micros = sat_add(p->ranks.v[r->rank].origin_micros, t->base_micros);
    if (profiler == PROFILER_TF1)
        return tf_timeline_apply(r, &t->details, &t->tensor_sizes, error);
    if (profiler == PROFILER_ONNX)
        return onnx_apply(r, &t->details, error);
    if (profiler == PROFILER_KINETO)
        ascend_find_tasks(r, &t->details);
    if (profiler != PROFILER_XLA)
        return kineto_apply(r, &t->details, profiler == PROFILER_UNKNOWN, error);
    struct xspace x;
    xspace_init(&x, r);
    x.details = t->details;
    x.is_json = true;
    t->details = (struct details){0};
    bool ok = xspace_apply(&x, error);
    xspace_free(&x);
    return ok;
}
