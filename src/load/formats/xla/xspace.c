/* Which lines count, and what each event means on its line. */
#include "load/formats/xla/xspace.h"

#include "base/text.h"

void xspace_init(struct xspace *x, struct recording *r)
{
    *x = (struct xspace){.r = r, .hlo = {.r = r}};
}

void xspace_free(struct xspace *x)
{
    hlo_free(&x->hlo);
    map_free(&x->graph_nodes);
    details_free(&x->details);
    map_free(&x->programs);
    map_free(&x->op_stacks);
    memo_free(&x->stacks);
}

enum line_role xspace_line_role(const char *plane, const char *line)
{
    bool is_gpu = strstr(plane, "/device:GPU:"), is_tpu = strstr(plane, "/device:TPU:");
    if (!is_gpu && !is_tpu)
        return strstr(plane, "/host:") ? LINE_HOST : LINE_UNUSED;
    if (strstr(plane, " SparseCore"))
        return text_ends(line, " Ops") && text_starts(line, "Sparse") ? LINE_TPU_OPS : LINE_UNUSED;
    if (!strcmp(line, "Steps"))
        return LINE_STEPS;
    if (!strcmp(line, "XLA Modules"))
        return LINE_MODULES;
    if (is_gpu)
        return text_starts(line, "Stream #") ? LINE_STREAM : LINE_UNUSED;
    if (!strcmp(line, "XLA Ops"))
        return LINE_TPU_OPS;
    return !strcmp(line, "XLA TraceMe") || !strcmp(line, "Async XLA Ops") ? LINE_SPANS
                                                                          : LINE_UNUSED;
}

uint32_t xspace_device(struct recording *r, const char *plane)
{
    const char *gpu = strstr(plane, "/device:GPU:"), *tpu = strstr(plane, "/device:TPU:");
    if (!gpu && !tpu)
        return strstr(plane, "/host:") ? r->cpu : 0;
    int64_t number = strtoll((gpu ? gpu : tpu) + strlen("/device:GPU:"), NULL, 10);
    return recording_device(r, gpu ? DEVICE_GPU : DEVICE_TPU, number);
}

void xspace_warn_of_drops(struct xspace *x)
{
    builder_warn(x->r->b,
                 "%s: the profiler dropped events when its buffers were full, so the device seems "
                 "idler than it was; record for less time",
                 x->r->path);
}

struct labeller {
    struct xspace *x;
    enum line_role *roles; /* of each thread */
    struct map modules;    /* 1 + the thread that holds each device's programs */
    /* A context is a role, a program, and whether the event is a call. A detail has a meaning in
     * each: the one of its own number in the first that it is met in, and later ones in `others`.
     */
    struct map contexts, others;
    uint32_t *first_contexts;
    bool has_ops, has_markers, host_has_markers;
};

static const char *text_of(const struct labeller *l, str_id id)
{
    return profile_text(l->x->r->b->profile, id);
}

/* The oldest traces name their lines freely. A device with no line of ops has its first of no other
 * meaning counted. */
static void adopt_unnamed_lines(struct labeller *l)
{
    struct recording *r = l->x->r;
    struct map counted = {0};
    for (size_t i = 0; i < r->threads.n; i++)
        if (l->roles[i] == LINE_TPU_OPS || l->roles[i] == LINE_STREAM)
            *map_at(&counted, r->threads.v[i].device) = 1;
    for (size_t i = 0; i < r->threads.n; i++) {
        const struct thread *thread = &r->threads.v[i];
        if (l->roles[i] != LINE_UNUSED || !thread->device || !thread->events.n)
            continue;
        if (!strcmp(text_of(l, thread->name), "Step"))
            l->roles[i] = LINE_STEPS;
        else
            l->roles[i] = (*map_at(&counted, thread->device))++ ? LINE_SPANS : LINE_TPU_OPS;
    }
    map_free(&counted);
}

static void find_roles(struct labeller *l)
{
    struct recording *r = l->x->r;
    for (size_t i = 0; i < r->threads.n; i++) {
        struct thread *thread = &r->threads.v[i];
        thread->device = xspace_device(r, text_of(l, thread->process));
        l->roles[i] = xspace_line_role(text_of(l, thread->process), text_of(l, thread->name));
    }
    if (l->x->is_tpu_trace)
        adopt_unnamed_lines(l);
}

static uint32_t find_context(struct labeller *l, size_t thread, str_id program)
{
    uint32_t *context = map_at(&l->contexts, map_pair(l->roles[thread], program));
    return 2 * (*context = *context ? *context : l->contexts.entries.n);
}

static uint32_t find_meaning(struct labeller *l, uint32_t detail, uint32_t context)
{
    struct xspace *x = l->x;
    uint32_t id = detail;
    if (l->first_contexts[detail]) {
        uint32_t *other = map_at(&l->others, map_pair(detail, context));
        if (*other)
            return *other;
        id = *other = x->r->meanings.n;
        vec_extend(&x->r->meanings, (size_t)id + 1);
    } else {
        l->first_contexts[detail] = context;
    }
    struct args args = {0};
    details_load(&x->details, detail, &args);
    uint64_t key = l->contexts.entries.v[context / 2 - 1].key;
    struct meaning m = xspace_describe(x, &args, key >> 32, (str_id)key);
    m.is_device_step = m.kind == EVENT_STEP && l->host_has_markers;
    m.kind = m.is_device_step ? EVENT_SPAN : m.kind;
    x->r->meanings.v[id] = m =
        context % 2 ? (struct meaning){.name = m.name, .kind = EVENT_CALL} : m;
    if (key >> 32 == LINE_SPANS && span_is(args_get(&args, ARG_NAME), "Trace Buffers Dropped"))
        xspace_warn_of_drops(x);
    l->has_ops |= m.site.flags & SITE_OP;
    l->has_markers |= m.kind == EVENT_STEP;
    return id;
}

static void label_thread(struct labeller *l, size_t index)
{
    struct thread *threads = l->x->r->threads.v, *thread = &threads[index];
    uint32_t modules = l->roles[index] == LINE_TPU_OPS ? map_get(&l->modules, thread->device) : 0;
    raw_vec programs = modules ? threads[modules - 1].events : (raw_vec){0};
    if (programs.n || l->roles[index] == LINE_MODULES)
        recording_sort(&thread->events);
    uint32_t context = find_context(l, index, 0);
    size_t next = 0;
    vec_each(event, &thread->events) {
        for (; next < programs.n && programs.v[next].start <= event->start; next++)
            context = find_context(l, index, l->x->r->meanings.v[programs.v[next].meaning].name);
        uint32_t own =
            context + (l->roles[index] == LINE_HOST && event->correlation && !event->is_handoff);
        if (l->first_contexts[event->meaning] != own)
            event->meaning = find_meaning(l, event->meaning, own);
    }
    if (l->roles[index] == LINE_MODULES)
        *map_at(&l->modules, thread->device) = index + 1;
}

static void label_threads(struct labeller *l)
{
    /* Programs are known before their ops, and the host's markers before the devices'. */
    static const enum line_role order[] = {LINE_MODULES, LINE_HOST,  LINE_STREAM,
                                           LINE_TPU_OPS, LINE_SPANS, LINE_STEPS};
    struct recording *r = l->x->r;
    for (const enum line_role *role = order; role < order + COUNT_OF(order); role++) {
        l->host_has_markers = l->has_markers;
        for (size_t i = 0; i < r->threads.n; i++) {
            /* A GPU's work goes by its launch. */
            bool unwanted = *role == LINE_STEPS && l->host_has_markers &&
                            r->b->profile->devices.v[r->threads.v[i].device].kind != DEVICE_TPU;
            if (l->roles[i] == LINE_UNUSED || (l->roles[i] == *role && unwanted))
                r->threads.v[i].device = 0;
            else if (l->roles[i] == *role)
                label_thread(l, i);
        }
    }
}

static void label(struct xspace *x)
{
    struct recording *r = x->r;
    size_t count = details_count(&x->details);
    struct labeller l = {.x = x,
                         .roles = xcalloc(r->threads.n, sizeof *l.roles),
                         .first_contexts = xcalloc(count, sizeof *l.first_contexts)};
    vec_extend(&r->meanings, count);
    find_roles(&l);
    label_threads(&l);
    /* In a file with no op at all, the host's spans are the ops. */
    for (size_t i = 0; i < r->meanings.n && !l.has_ops && !x->has_op_profile; i++) {
        if (r->meanings.v[i].site.flags & SITE_HOST_SPAN) {
            r->meanings.v[i].kind = EVENT_OP;
            xspace_count(x, &r->meanings.v[i]);
        }
    }
    free(l.roles);
    free(l.first_contexts);
    map_free(&l.modules);
    map_free(&l.contexts);
    map_free(&l.others);
}

static void say_what_lacks(const struct xspace *x)
{
    struct builder *b = x->r->b;
    str_id *hints = b->profile->view_hints;
    hints[VIEW_CODE] = builder_text(b, x->is_tpu_trace ? "this trace holds no Python stacks"
                                                       : "record with python_tracer_level=1");
    hints[VIEW_GRAPH] = builder_text(
        b, x->is_json ? "open the xplane.pb beside this file, which holds the XLA programs"
                      : "only ops that XLA compiled have dataflow edges: use jit_compile=True");
    if (x->is_tpu_trace)
        return;
    if (!x->r->has_markers)
        builder_lacks(b, "steps: wrap each in jax.profiler.StepTraceAnnotation, or in "
                         "tf.profiler.experimental.Trace with step_num");
    if (!x->r->has_code)
        builder_lacks(b, "Python stacks: record with python_tracer_level=1");
    if (x->is_json)
        builder_lacks(b, "XLA programs, for scopes, stacks and the graph: open the xplane.pb");
}

bool xspace_apply(struct xspace *x, struct error *error)
{
    label(x);
    details_free(&x->details);
    bool ok = recording_attribute(x->r, error);
    say_what_lacks(x);
    return ok;
}
