/* Which lines count, what each event is, and where the steps are. */
#include "load/formats/xla/xspace.h"

#include "base/text.h"
#include "model/events.h"

void xspace_init(struct xspace *x, struct recording *r)
{
    *x = (struct xspace){.r = r, .hlo = {.r = r, .first_node = r->b->profile->nodes.n}};
}

void xspace_free(struct xspace *x)
{
    hlo_free(&x->hlo);
    map_free(&x->graph_nodes);
    vec_free(&x->ops);
    map_free(&x->programs);
    vec_free(&x->group_steps);
}

enum line_role xspace_line_role(const char *plane, const char *line)
{
    bool is_gpu = strstr(plane, "/device:GPU:"), is_tpu = strstr(plane, "/device:TPU:");
    if (!is_gpu && !is_tpu)
        return strstr(plane, "/host:") ? LINE_HOST : LINE_UNUSED;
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

struct labeller {
    struct xspace *x;
    enum line_role *roles; /* of each thread */
    struct map modules;    /* 1 + the thread that holds each device's programs */
    /* A context is a device, a role and a program. A detail has one meaning in each. */
    struct map contexts, known;
    uint32_t *last_ops; /* 1 + the op that each detail last was */
    id_vec op_groups;   /* 1 for each group that an op is in */
    uint64_t marker_count;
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
    uint32_t line = l->x->r->threads.v[thread].device << 3 | l->roles[thread];
    uint32_t *context = map_at(&l->contexts, map_pair(line, program));
    return *context = *context ? *context : l->contexts.entries.n;
}

static uint32_t find_op(struct labeller *l, size_t thread, uint32_t detail, uint32_t context)
{
    struct xspace *x = l->x;
    uint32_t last = l->last_ops[detail];
    if (last && x->ops.v[last - 1].context == context)
        return last - 1;
    uint32_t *known = map_at(&l->known, map_pair(detail, context));
    if (!*known) {
        struct args args = {0};
        details_load(&x->r->details, detail, &args);
        str_id program = (str_id)l->contexts.entries.v[context - 1].key;
        struct xop op =
            xspace_interpret(x, &args, l->roles[thread], x->r->threads.v[thread].device, program);
        op.context = context;
        vec_push(&x->ops, op);
        *known = x->ops.n;
    }
    return (l->last_ops[detail] = *known) - 1;
}

static void mark_step(struct labeller *l, struct event *marker)
{
    struct xspace *x = l->x;
    int64_t number = x->ops.v[marker->site].step_number;
    if (x->has_op_profile) { /* whose figures are for the whole recording */
        marker->kind = EVENT_SPAN;
        return;
    }
    uint32_t step = steps_mark(x->r, number < 0 ? (int64_t)l->marker_count : number, marker);
    l->marker_count++;
    if (marker->step)
        x->group_steps.v[marker->step] = step;
}

static void label_event(struct labeller *l, size_t thread, struct event *event, uint32_t context)
{
    struct xspace *x = l->x;
    struct grouped_detail said = recording_detail(x->r, event);
    event->site = find_op(l, thread, said.detail, context);
    event->step = said.group;
    const struct xop *op = &x->ops.v[event->site];
    event->name = op->name;
    event->kind = l->roles[thread] == LINE_HOST && event->link ? EVENT_CALL : op->kind;
    if (event->kind == EVENT_STEP) {
        mark_step(l, event);
    } else if (event->kind == EVENT_OP || event_on_device(event)) {
        ++*(event->kind == EVENT_OP ? &x->host_runs : &x->device_runs);
        x->has_stacks |= op->site.place[VIEW_CODE] != 0;
        l->op_groups.v[event->step] = 1;
    }
    x->has_frames |= event->kind == EVENT_FRAME;
}

static void label_thread(struct labeller *l, size_t index)
{
    struct thread *threads = l->x->r->threads.v, *thread = &threads[index];
    uint32_t modules = l->roles[index] == LINE_TPU_OPS ? map_get(&l->modules, thread->device) : 0;
    event_vec programs = modules ? threads[modules - 1].events : (event_vec){0};
    if (programs.n || l->roles[index] == LINE_MODULES || l->roles[index] == LINE_STEPS)
        events_sort(&thread->events);
    uint32_t context = find_context(l, index, 0);
    size_t next = 0;
    l->marker_count = 0;
    vec_each(event, &thread->events) {
        for (; next < programs.n && programs.v[next].start <= event->start; next++)
            context = find_context(l, index, programs.v[next].name);
        label_event(l, index, event, context);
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
        bool unwanted = *role == LINE_STEPS && r->has_markers;
        for (size_t i = 0; i < r->threads.n; i++) {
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
    struct labeller l = {.x = x,
                         .roles = xcalloc(r->threads.n, sizeof *l.roles),
                         .last_ops = xcalloc(details_count(&r->details), sizeof *l.last_ops)};
    vec_extend(&l.op_groups, r->groups.entries.n + 1);
    vec_extend(&x->group_steps, r->groups.entries.n + 1);
    find_roles(&l);
    label_threads(&l);
    for (size_t group = 1; group < x->group_steps.n; group++)
        x->by_group |= x->group_steps.v[group] && l.op_groups.v[group];
    free(l.roles);
    free(l.last_ops);
    vec_free(&l.op_groups);
    map_free(&l.modules);
    map_free(&l.contexts);
    map_free(&l.known);
}

/* In a file with no op at all, the host's spans are the ops. */
static void promote_spans(struct xspace *x)
{
    vec_each(thread, &x->r->threads) {
        vec_each(event, &thread->events) {
            if (thread->device == x->r->cpu && event->kind == EVENT_SPAN) {
                event->kind = EVENT_OP;
                x->host_runs++;
            }
        }
    }
}

static void say_what_lacks(const struct xspace *x)
{
    struct builder *b = x->r->b;
    str_id *hints = b->profile->view_hints;
    bool is_json = !strcmp(b->profile->format, "xspace_json");
    hints[VIEW_CODE] = builder_text(b, x->is_tpu_trace ? "this trace holds no Python stacks"
                                                       : "record with python_tracer_level=1");
    hints[VIEW_GRAPH] = builder_text(
        b, is_json ? "open the xplane.pb beside this file, which holds the XLA programs"
                   : "only ops that XLA compiled have dataflow edges: use jit_compile=True");
    if (x->is_tpu_trace)
        return;
    if (!x->r->has_markers)
        builder_lacks(b, "steps: wrap each in jax.profiler.StepTraceAnnotation, or in "
                         "tf.profiler.experimental.Trace with step_num");
    if (!x->has_stacks && !x->has_frames)
        builder_lacks(b, "Python stacks: record with python_tracer_level=1");
    if (is_json)
        builder_lacks(b, "XLA programs, for scopes, stacks and the graph: open the xplane.pb");
}

bool xspace_apply(struct xspace *x, struct error *error)
{
    struct recording *r = x->r;
    label(x);
    details_free(&r->details);
    vec_free(&r->grouped);
    if (!x->host_runs && !x->device_runs && !x->has_op_profile)
        promote_spans(x);
    recording_publish(r);
    r->counted_kinds = BIT(EVENT_OP) | BIT(EVENT_KERNEL) | BIT(EVENT_COPY);
    steps_index(r);
    xspace_walk(x);
    say_what_lacks(x);
    return x->host_runs || x->device_runs || x->has_frames || recording_is_empty(r, error);
}
