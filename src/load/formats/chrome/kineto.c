/* The events of PyTorch's traces, and of any Chrome trace of no known profiler. */
#include "load/formats/chrome/profilers.h"

#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "load/claim.h"
#include "load/formats/args.h"
#include "load/formats/collective_args.h"
#include "model/shapes.h"

#define MODULE_PREFIX "nn.Module: "

static const struct category {
    const char *name;
    enum event_kind kind;
    bool telltale, on_gpu, left_out;
} categories[] = {
    {"cpu_op", EVENT_OP, .telltale = true},
    {"Operator", EVENT_OP, .telltale = true},
    {"user_annotation", EVENT_ANNOTATION, .telltale = true},
    {"cuda_runtime", EVENT_CALL, .telltale = true},
    {"cuda_driver", .kind = EVENT_CALL},
    {"Runtime", .kind = EVENT_CALL},
    {"python_function", .kind = EVENT_FRAME},
    {"kernel", EVENT_KERNEL, .on_gpu = true},
    {"mtia_ccp_events", EVENT_KERNEL, .telltale = true, .on_gpu = true},
    {"gpu_memset", EVENT_KERNEL, .on_gpu = true},
    {"Memset", EVENT_KERNEL, .on_gpu = true},
    {"gpu_memcpy", EVENT_COPY, .on_gpu = true},
    {"Memcpy", EVENT_COPY, .on_gpu = true},
    {"gpu_user_annotation", EVENT_SPAN, .on_gpu = true},
    {"cuda_sync", EVENT_SPAN, .on_gpu = true},
    {"Trace", EVENT_SPAN, .left_out = true}, /* the profiler's own extent */
    {NULL, .kind = EVENT_SPAN},
};

/* Every device's runtime is like CUDA's: xpu_runtime, mtia_runtime, privateuse1_driver. */
static const struct category *find_category(const char *name)
{
    const char *ending = strrchr(name, '_');
    if (ending && (!strcasecmp(ending, "_runtime") || !strcasecmp(ending, "_driver")) &&
        strcasecmp(name, "cuda_runtime") != 0)
        name = "cuda_driver";
    const struct category *category = categories;
    while (category->name && strcasecmp(category->name, name) != 0)
        category++;
    return category;
}

bool kineto_owns(const char *category)
{
    return find_category(category)->telltale;
}

bool kineto_is_host(struct text_span category)
{
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)MIN(category.size, sizeof name), category.text);
    return find_category(name)->kind != EVENT_SPAN && !find_category(name)->on_gpu;
}

/* Its frames come innermost first. */
static uint32_t call_stack_place(struct recording *r, struct text_span stack)
{
    uint32_t place = 0;
    for (const char *end = stack.text + stack.size; end > stack.text;) {
        const char *separator = memrchr(stack.text, ';', end - stack.text);
        const char *start = separator ? separator + 1 : stack.text;
        if (start < end) {
            struct frame frame = frames_parse(r, span_between(start, end));
            place = recording_stack(r, place, &frame);
        }
        end = separator ? separator : stack.text;
    }
    return place;
}

/* Where the events of a detail ran, if not on a GPU whose number they give. */
enum { ON_PROCESS_GPU = -1, ON_HOST = -2, LEFT_OUT = -3 };

struct kineto {
    struct recording *r;
    int32_t *places; /* of each detail */
    bool all_ops, has_frames, has_shapes;
};

/* Of a server: sglang's "step[DECODE bs=8]", and vLLM's "execute_context_0(0)_generation_8(8)". */
static bool is_iteration(const char *name)
{
    if (!text_starts(name, "execute_"))
        return text_starts(name, "step[") && text_ends(name, "]");
    name += strlen("execute_");
    return text_starts(name + strspn(name, "0123456789_"), "context_") &&
           strstr(name, "_generation_");
}

static void describe_op(struct kineto *k, const struct args *args, struct meaning *m)
{
    const char *name = args_get(args, ARG_NAME).text;
    if (text_starts(name, "ProfilerStep#") && text_to_int(strchr(name, '#') + 1, &m->step_number)) {
        m->kind = EVENT_STEP;
        m->site.type = builder_text(k->r->b, "ProfilerStep*");
    }
    m->is_iteration = m->kind == EVENT_ANNOTATION && is_iteration(name);
    m->is_backward = args_number(args, ARG_FORWARD_THREAD, 0) > 0;
    if (m->is_backward && m->kind == EVENT_OP)
        m->forward_thread = args_number(args, ARG_FORWARD_THREAD, 0);
    kineto_read_shapes(k->r, args, m);
    k->has_shapes |= shapes_any(k->r->b->profile, m->site.inputs);
    if (!k->has_frames)
        m->site.place[VIEW_CODE] = call_stack_place(k->r, args_get(args, ARG_CALL_STACK));
}

/* Returns where its events ran. */
static int32_t describe(struct kineto *k, const struct args *args, struct meaning *m)
{
    struct recording *r = k->r;
    const struct category *category =
        k->all_ops ? categories : find_category(args_get(args, ARG_CATEGORY).text);
    m->kind = category->kind;
    m->name = args_text(r, args, ARG_NAME);
    m->name = m->name ? m->name : builder_text(r->b, "(unnamed)");
    if (m->kind == EVENT_FRAME) {
        frames_describe(r, m);
        const char *name = args_get(args, ARG_NAME).text;
        if (text_starts(name, MODULE_PREFIX))
            m->site = (struct site){.name = builder_text(r->b, strchr(name, ' ') + 1),
                                    .type = builder_text(r->b, "module")};
    } else if (m->kind != EVENT_SPAN) {
        m->site = (struct site){.type = m->name, .flags = SITE_OP};
        m->site.kernel = m->kernel = category->on_gpu ? m->name : 0;
        m->bytes = m->kind == EVENT_COPY ? args_number(args, ARG_COPY_BYTES, 0) : 0;
    } else if (category->on_gpu && args_has(args, ARG_AWAITED_STREAM)) {
        m->is_stream_wait = true;
        m->awaited_stream = args_text(r, args, ARG_AWAITED_STREAM);
    }
    collective_args_read(r, args, m);
    if (m->kind == EVENT_OP || m->kind == EVENT_ANNOTATION)
        describe_op(k, args, m);
    int64_t gpu = args_number(args, ARG_DEVICE, -1);
    return category->left_out ? LEFT_OUT
           : category->on_gpu ? CLAMP(gpu, ON_PROCESS_GPU, INT32_MAX)
                              : ON_HOST;
}

void kineto_describe(struct recording *r, const struct args *args, struct meaning *m)
{
    describe(&(struct kineto){.r = r}, args, m);
}

static void describe_details(struct kineto *k, const struct details *details)
{
    struct args args = {0};
    for (uint32_t id = 1; id < details_count(details) && !k->all_ops && !k->has_frames; id++) {
        details_load(details, id, &args);
        k->has_frames = find_category(args_get(&args, ARG_CATEGORY).text)->kind == EVENT_FRAME;
    }
    vec_extend(&k->r->meanings, details_count(details));
    for (uint32_t id = 1; id < details_count(details); id++) {
        details_load(details, id, &args);
        k->places[id] = describe(k, &args, &k->r->meanings.v[id]);
    }
}

/* Sorts one thread's events by device, since a track has only one. */
struct sorter {
    struct recording *r;
    size_t thread;
    int64_t process, gpu; /* the pid as a number; the last GPU that was looked up */
    uint32_t gpu_device;
    struct map others; /* the threads made for further devices */
};

static uint32_t device_of(struct sorter *s, int32_t place)
{
    if (place == ON_HOST)
        return s->r->cpu;
    int64_t gpu = place == ON_PROCESS_GPU ? s->process : place;
    if (!s->gpu_device || gpu != s->gpu)
        s->gpu_device = recording_device(s->r, DEVICE_GPU, s->gpu = gpu);
    return s->gpu_device;
}

static void move_to_other(struct sorter *s, uint32_t device, const struct raw_event *event)
{
    uint32_t *other = map_at(&s->others, device);
    if (!*other) {
        const struct thread *from = &s->r->threads.v[s->thread];
        struct thread thread = {from->pid, from->tid, from->process, from->name, .device = device};
        *other = s->r->threads.n;
        vec_push(&s->r->threads, thread);
    }
    vec_push(&s->r->threads.v[*other].events, *event);
}

static void place_thread(struct kineto *k, size_t index)
{
    struct recording *r = k->r;
    struct sorter s = {.r = r, .thread = index};
    struct rank *rank = &r->b->profile->ranks.v[r->rank];
    const char *pid = profile_text(r->b->profile, r->threads.v[index].pid);
    text_to_int(pid + claim_label_length(span_of(pid)), &s.process);
    uint32_t own_device = r->threads.v[index].allocations.n ? r->cpu : 0;
    raw_vec events = r->threads.v[index].events;
    size_t kept = 0;
    vec_each(event, &events) {
        if (k->places[event->meaning] == LEFT_OUT)
            continue;
        uint32_t device = device_of(&s, k->places[event->meaning]);
        if (device == r->cpu && !rank->process && r->meanings.v[event->meaning].kind != EVENT_SPAN)
            rank->process = claim_process(span_of(pid));
        /* ROCm writes a correlation of 0 where it knows none. */
        if (device != r->cpu && event->correlation == recording_key(0))
            event->correlation = 0;
        own_device = own_device ? own_device : device;
        if (device == own_device)
            events.v[kept++] = *event;
        else
            move_to_other(&s, device, event);
    }
    r->threads.v[index].events.n = kept;
    r->threads.v[index].device = own_device;
    map_free(&s.others);
}

static void say_what_lacks(const struct kineto *k)
{
    bool all_ops = k->all_ops;
    struct builder *b = k->r->b;
    str_id *hints = b->profile->view_hints;
    hints[VIEW_GRAPH] = builder_text(
        b, all_ops ? "a Chrome trace holds no dataflow edges"
                   : "a PyTorch trace holds no dataflow edges; record with opscope run");
    hints[VIEW_CODE] = builder_text(b, all_ops ? "this trace holds no Python stacks"
                                               : "record with with_stack=True");
    if (all_ops)
        return;
    if (!k->r->has_markers)
        builder_lacks(b, "steps: give the profiler a schedule and call its step()");
    if (!k->r->has_code)
        builder_lacks(b, "Python stacks and modules: record with with_stack=True");
    if (!k->has_shapes)
        builder_lacks(b, "shapes and FLOPs: record with record_shapes=True");
    if (!k->r->memory.n)
        builder_lacks(b, b->profile->has_exact_lines ? "memory: record with opscope run --memory"
                                                     : "memory: record with profile_memory=True");
}

static bool attribute_rank(void *kineto, struct error *error)
{
    struct kineto *k = kineto;
    for (size_t thread = 0, count = k->r->threads.n; thread < count; thread++)
        place_thread(k, thread);
    return recording_attribute(k->r, error);
}

bool kineto_apply(struct recording *r, struct details *details, bool all_ops, struct error *error)
{
    struct kineto k = {r, xcalloc(details_count(details), sizeof *k.places), .all_ops = all_ops};
    describe_details(&k, details);
    details_free(details);
    r->repeats_calls = r->correlations_rise = r->counts_releases = true;
    r->may_end_in_stub = r->records_all_work = !all_ops;
    r->frames_name_callers = k.has_frames;
    r->least_iterations = 2;
    bool ok = merged_each_rank(r, attribute_rank, &k, error);
    free(k.places);
    if (ok)
        say_what_lacks(&k);
    return ok;
}
