#include "load/formats/chrome/kineto.h"

#include <strings.h>

#include "base/text.h"
#include "load/formats/chrome/frames.h"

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
    {"gpu_memset", EVENT_KERNEL, .on_gpu = true},
    {"Memset", EVENT_KERNEL, .on_gpu = true},
    {"gpu_memcpy", EVENT_COPY, .on_gpu = true},
    {"Memcpy", EVENT_COPY, .on_gpu = true},
    {"gpu_user_annotation", EVENT_SPAN, .on_gpu = true},
    {"cuda_sync", EVENT_SPAN, .on_gpu = true},
    {"Trace", EVENT_SPAN, .left_out = true}, /* the profiler's own extent */
    {NULL, .kind = EVENT_SPAN},
};

static const struct category *find_category(const char *name)
{
    const struct category *category = categories;
    while (category->name && strcasecmp(category->name, name) != 0)
        category++;
    return category;
}

bool kineto_owns(const char *category)
{
    return find_category(category)->telltale;
}

/* Its frames come innermost first. */
static uint32_t call_stack_place(struct recording *r, struct text_span stack)
{
    uint32_t place = 0;
    for (const char *end = stack.text + stack.size; end > stack.text;) {
        const char *separator = memrchr(stack.text, ';', end - stack.text);
        const char *start = separator ? separator + 1 : stack.text;
        if (start < end)
            place = frames_place(r, place, span_between(start, end));
        end = separator ? separator : stack.text;
    }
    return place;
}

static struct torch_event interpret(struct kineto *k, const struct args *args, bool all_ops)
{
    struct recording *r = k->r;
    const struct category *category =
        all_ops ? categories : find_category(args_get(args, ARG_CATEGORY).text);
    struct torch_event e = {.kind = category->kind,
                            .on_gpu = category->on_gpu,
                            .left_out = category->left_out,
                            .gpu = args_number(args, ARG_DEVICE, -1),
                            .backward = args_number(args, ARG_FORWARD_THREAD, 0) > 0};
    e.name = recording_arg(r, args, ARG_NAME);
    e.type = e.name = e.name ? e.name : builder_text(r->b, "(unnamed)");
    if (e.kind == EVENT_COPY)
        e.bytes = args_number(args, ARG_COPY_BYTES, 0);
    if (e.kind != EVENT_OP && e.kind != EVENT_ANNOTATION)
        return e;
    const char *name = args_get(args, ARG_NAME).text;
    if (text_starts(name, "ProfilerStep#") && text_to_int(strchr(name, '#') + 1, &e.step_number)) {
        e.kind = EVENT_STEP;
        e.type = builder_text(r->b, "ProfilerStep*");
    }
    kineto_read_shapes(r, args, &e);
    if (!k->has_frames)
        e.stack = call_stack_place(r, args_get(args, ARG_CALL_STACK));
    return e;
}

static void interpret_details(struct kineto *k, bool all_ops)
{
    const struct details *details = &k->r->details;
    k->meanings = xcalloc(details_count(details), sizeof *k->meanings);
    struct args args = {0};
    for (uint32_t id = 1; id < details_count(details) && !all_ops && !k->has_frames; id++) {
        details_load(details, id, &args);
        k->has_frames = find_category(args_get(&args, ARG_CATEGORY).text)->kind == EVENT_FRAME;
    }
    for (uint32_t id = 1; id < details_count(details); id++) {
        details_load(details, id, &args);
        k->meanings[id] = interpret(k, &args, all_ops);
        k->has_call_stacks |= k->meanings[id].stack != 0;
    }
    if (k->has_frames || k->has_call_stacks)
        k->no_stack = frames_no_stack(k->r);
    k->run_views = k->has_frames ? ALL_VIEWS & ~BIT(VIEW_CODE) : ALL_VIEWS;
}

/* Sorts one thread's events by device, since a track has only one. */
struct sorter {
    struct recording *r;
    size_t thread;
    int64_t process, gpu; /* the pid as a number; the last GPU that was looked up */
    uint32_t gpu_device;
    struct map others; /* the threads made for further devices */
};

static uint32_t device_of(struct sorter *s, const struct torch_event *meaning)
{
    if (!meaning->on_gpu)
        return s->r->cpu;
    int64_t gpu = meaning->gpu < 0 ? s->process : meaning->gpu;
    if (!s->gpu_device || gpu != s->gpu)
        s->gpu_device = recording_device(s->r, DEVICE_GPU, s->gpu = gpu);
    return s->gpu_device;
}

static void move_to_other(struct sorter *s, uint32_t device, const struct event *event)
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

/* Gives the thread's events their names and kinds. Returns how many of them count. */
static size_t label_thread(struct kineto *k, size_t index)
{
    struct recording *r = k->r;
    struct sorter s = {.r = r, .thread = index};
    text_to_int(profile_text(r->b->profile, r->threads.v[index].pid), &s.process);
    uint32_t own_device = r->threads.v[index].instants.n ? r->cpu : 0;
    event_vec events = r->threads.v[index].events;
    size_t kept = 0, counted = 0;
    vec_each(event, &events) {
        event->site = recording_detail(r, event).detail;
        const struct torch_event *meaning = &k->meanings[event->site];
        if (meaning->left_out)
            continue;
        event->name = meaning->name;
        event->kind = meaning->kind;
        counted += event->kind != EVENT_SPAN;
        if (event->kind == EVENT_STEP)
            steps_mark(r, meaning->step_number, event);
        uint32_t device = device_of(&s, meaning);
        own_device = own_device ? own_device : device;
        if (device == own_device)
            events.v[kept++] = *event;
        else
            move_to_other(&s, device, event);
    }
    r->threads.v[index].events.n = kept;
    r->threads.v[index].device = own_device;
    map_free(&s.others);
    return counted;
}

/* Work that no op launched is a row of its own. `launch` is NULL if no call is known either. */
static uint32_t own_row(struct kineto *k, const struct event *work,
                        const struct torch_launch *launch, uint32_t device)
{
    struct builder *b = k->r->b;
    struct site site = {.type = work->name,
                        .kernel = work->name,
                        .device = device,
                        .parent = launch ? launch->caller : 0,
                        .flags = SITE_OP};
    site.place[VIEW_SCOPE] = builder_scope(b, launch ? launch->scope : 0, work->name);
    site.place[VIEW_CODE] =
        launch ? b->profile->sites.v[launch->call->site].place[VIEW_CODE] : k->no_stack;
    uint32_t id = builder_site(b, &site);
    builder_add_in(b, k->run_views, id, work->step, METRIC_RUN_COUNT, 1);
    return id;
}

static void charge_work(struct kineto *k, struct event *work, uint32_t id, uint32_t device)
{
    struct recording *r = k->r;
    int64_t bytes = k->meanings[work->site].bytes;
    uint32_t correlation = work->link;
    uint32_t found = correlation ? *launches_at(&k->launches, correlation) : 0;
    const struct torch_launch *launch = found ? &k->calls.v[found - 1] : NULL;
    if (launch) {
        launches_join(work, id, launch->call, launch->id);
    } else {
        bool launched_earlier = correlation && correlation < k->first_correlation;
        work->step = launched_earlier && r->has_markers ? 0 : steps_at(r, work->start);
        work->link = 0;
    }
    work->site = launch && launch->in_op ? launches_part(r->b, launch->caller, work->name, device)
                                         : own_row(k, work, launch, device);
    builder_add(r->b, work->site, work->step, METRIC_ACCELERATOR_MICROS, work->length);
    builder_add(r->b, work->site, work->step, METRIC_ACCESSED_BYTES, MAX(bytes, 0));
}

static void walk_stream(struct kineto *k, struct track *track)
{
    vec_each(event, &track->events) {
        if (event_on_device(event)) {
            charge_work(k, event, track->first_id + (event - track->events.v), track->device);
        } else {
            event->site = event->link = 0;
            event->step = steps_at(k->r, event->start);
        }
    }
}

static void say_what_lacks(const struct kineto *k, bool all_ops)
{
    struct builder *b = k->r->b;
    str_id *hints = b->profile->view_hints;
    hints[VIEW_GRAPH] = builder_text(b, all_ops ? "a Chrome trace holds no dataflow edges"
                                                : "a PyTorch trace holds no dataflow edges");
    hints[VIEW_CODE] = builder_text(b, all_ops ? "this trace holds no Python stacks"
                                               : "record with with_stack=True");
    if (all_ops)
        return;
    bool has_shapes = false;
    for (size_t id = 1; id < details_count(&k->r->details); id++)
        has_shapes |= k->meanings[id].inputs != 0;
    if (!k->r->has_markers)
        builder_lacks(b, "steps: give the profiler a schedule and call its step()");
    if (!k->no_stack)
        builder_lacks(b, "Python stacks and modules: record with with_stack=True");
    if (!has_shapes)
        builder_lacks(b, "shapes and FLOPs: record with record_shapes=True");
    if (!k->r->memory.n)
        builder_lacks(b, "memory: record with profile_memory=True");
}

bool kineto_apply(struct recording *r, bool all_ops, struct error *error)
{
    struct kineto k = {.r = r};
    interpret_details(&k, all_ops);
    size_t counted = 0;
    for (size_t thread = 0, count = r->threads.n; thread < count; thread++)
        counted += label_thread(&k, thread);
    if (counted) {
        recording_publish(r);
        r->counted_kinds = ~(BIT(EVENT_FRAME) | BIT(EVENT_SPAN));
        steps_index(r);
        kineto_walk_host(&k);
        for (size_t thread = 0; thread < r->threads.n; thread++)
            if (r->threads.v[thread].device != r->cpu)
                walk_stream(&k, &r->b->profile->tracks.v[r->first_track + thread]);
        say_what_lacks(&k, all_ops);
    }
    free(k.meanings);
    vec_free(&k.calls);
    launches_free(&k.launches);
    return counted || recording_is_empty(r, error);
}
