#include "load/formats/chrome/tf_timeline.h"

#include <ctype.h>

struct timeline {
    struct recording *r;
    struct map types; /* of each node's name */
    struct map sites; /* for each detail and device */
    struct map hosts; /* the site at which each node ran on the host */
    size_t first_node;
    struct map wired; /* the nodes whose inputs are in the graph */
};

/* "^NODE" and "NODE:1" name NODE. */
static struct text_span node_of(struct text_span tensor, int32_t *slot)
{
    bool is_control = tensor.size && *tensor.text == '^';
    const char *start = tensor.text + is_control, *end = tensor.text + tensor.size, *digits = end;
    while (digits > start && isdigit((uint8_t)digits[-1]))
        digits--;
    bool has_slot = digits < end && digits > start && digits[-1] == ':';
    *slot = -is_control;
    for (const char *at = digits; has_slot && !is_control && at < MIN(end, digits + 9); at++)
        *slot = *slot * 10 + (*at - '0');
    return span_between(start, has_slot ? digits - 1 : end);
}

void tf_timeline_note_tensor(struct recording *r, struct map *sizes, const struct args *args)
{
    const char *field = span_find(args_get(args, ARG_SNAPSHOT), "requested_bytes:");
    if (!field)
        return;
    int32_t slot;
    uint32_t *index = map_at(sizes, recording_text(r, node_of(args_get(args, ARG_NAME), &slot)));
    if (!*index) {
        vec_push(&r->memory, (struct memory_note){0});
        *index = r->memory.n;
    }
    int64_t bytes = strtoll(strchr(field, ':') + 1, NULL, 10);
    r->memory.v[*index - 1].bytes = sat_add(r->memory.v[*index - 1].bytes, MAX(bytes, 0));
}

static bool load_op(struct recording *r, uint32_t detail, struct args *args)
{
    details_load(&r->details, detail, args);
    return span_is(args_get(args, ARG_CATEGORY), "Op");
}

/* A kernel may be named "NODE:TYPE". */
static str_id node_name(struct recording *r, const struct args *args)
{
    struct text_span name = args_get(args, args_has(args, ARG_LABEL) ? ARG_LABEL : ARG_NAME);
    const char *colon = args_tf_op_colon(name);
    return recording_text(r, colon ? span_between(name.text, colon) : name);
}

void tf_timeline_add_input(struct recording *r, uint32_t node, struct text_span tensor)
{
    struct edge edge = {.consumer = node};
    str_id source = recording_text(r, node_of(tensor, &edge.slot));
    if (source) {
        edge.source = builder_node(r->b, source);
        vec_push(&r->b->profile->edges, edge);
    }
}

static void add_inputs(struct timeline *t, uint32_t node, struct text_span inputs)
{
    if (!inputs.size || node < t->first_node || (*map_at(&t->wired, node))++)
        return;
    for (const char *at = inputs.text, *end; (end = strchr(at, '\n')); at = end + 1)
        tf_timeline_add_input(t->r, node, span_between(at, end));
}

static void read_nodes(struct timeline *t)
{
    struct args args = {0};
    for (uint32_t detail = 1; detail < details_count(&t->r->details); detail++) {
        if (!load_op(t->r, detail, &args) || span_is(args_get(&args, ARG_OP), "unknown"))
            continue;
        str_id name = node_name(t->r, &args), type = recording_arg(t->r, &args, ARG_OP);
        *map_at(&t->types, name) = type;
        add_inputs(t, builder_node(t->r->b, name), args_get(&args, ARG_INPUTS));
    }
}

static uint32_t make_site(struct timeline *t, str_id name, uint32_t device)
{
    struct recording *r = t->r;
    str_id type = map_get(&t->types, name);
    uint32_t host = map_get(&t->hosts, name);
    struct site site = {
        .name = name,
        .type = type ? type : name,
        .device = device,
        .parent = device == r->cpu ? 0 : host,
    };
    site.flags = SITE_OP | (site.parent ? SITE_PART : 0);
    site.place[VIEW_SCOPE] = recording_scope(r, 0, span_of(profile_text(r->b->profile, name)));
    site.place[VIEW_GRAPH] = builder_node(r->b, name);
    uint32_t id = builder_site(r->b, &site);
    if (device == r->cpu)
        *map_at(&t->hosts, name) = id;
    return id;
}

/* The device that a process's events count for, or 0 if they repeat others. */
static uint32_t device_of(struct recording *r, const char *process)
{
    if (!strstr(process, "/stream:all"))
        return strstr(process, "/stream:") || strstr(process, "/memcpy") ? 0 : r->cpu;
    const char *gpu = strcasestr(process, "gpu:");
    return recording_device(r, DEVICE_GPU, gpu ? strtoll(gpu + strlen("gpu:"), NULL, 10) : 0);
}

static size_t label_thread(struct timeline *t, struct thread *thread)
{
    struct recording *r = t->r;
    struct args args = {0};
    size_t kept = 0;
    vec_each(event, &thread->events) {
        uint32_t detail = recording_detail(r, event).detail;
        uint32_t *site = map_at(&t->sites, map_pair(detail, thread->device));
        if (!*site && load_op(r, detail, &args) && node_name(r, &args))
            *site = make_site(t, node_name(r, &args), thread->device);
        if (!*site)
            continue;
        const struct site *made = &r->b->profile->sites.v[*site];
        bool copies = !strncmp(profile_text(r->b->profile, made->name), "MEMCPY", 6);
        event->kind = thread->device == r->cpu ? EVENT_OP : copies ? EVENT_COPY : EVENT_KERNEL;
        event->name = made->name;
        event->site = *site;
        event->link = 0;
        thread->events.v[kept++] = *event;
    }
    return thread->events.n = kept;
}

static void name_thread(struct recording *r, struct thread *thread)
{
    const struct profile *p = r->b->profile;
    char *name = xasprintf("%s %s", profile_text(p, thread->process), profile_text(p, thread->tid));
    thread->name = builder_text(r->b, name);
    free(name);
}

static void charge(struct timeline *t, struct map *sizes)
{
    struct recording *r = t->r;
    uint32_t step = steps_at(r, 0);
    for (size_t thread = 0; thread < r->threads.n; thread++) {
        vec_each(event, recording_events(r, thread)) {
            bool on_host = event->kind == EVENT_OP;
            event->step = step;
            builder_add(r->b, event->site, step,
                        on_host ? METRIC_CPU_MICROS : METRIC_ACCELERATOR_MICROS, event->length);
            builder_add(r->b, event->site, step, METRIC_RUN_COUNT, on_host);
        }
    }
    vec_each(size, &sizes->entries) {
        uint32_t site = map_get(&t->hosts, size->key);
        if (site)
            builder_add(r->b, site, step, METRIC_BYTES, r->memory.v[size->value - 1].bytes);
    }
}

bool tf_timeline_apply(struct recording *r, struct map *sizes, struct error *error)
{
    struct profile *p = r->b->profile;
    struct timeline t = {.r = r, .first_node = p->nodes.n};
    read_nodes(&t);
    size_t counted = 0;
    vec_each(thread, &r->threads) {
        thread->device = device_of(r, profile_text(p, thread->process));
        name_thread(r, thread);
        if (thread->device == r->cpu)
            counted += label_thread(&t, thread);
    }
    vec_each(thread, &r->threads)
        if (thread->device && thread->device != r->cpu)
            counted += label_thread(&t, thread);
    recording_publish(r);
    r->counted_kinds = ~0u;
    steps_index(r);
    charge(&t, sizes);
    p->view_hints[VIEW_CODE] = builder_text(
        r->b, "a timeline holds no Python stacks: open the graph, RunMetadata and op log");
    if (!sizes->entries.n)
        builder_lacks(r->b, "memory: make the timeline with show_memory=True");
    map_free(&t.types);
    map_free(&t.sites);
    map_free(&t.hosts);
    map_free(&t.wired);
    return counted || recording_is_empty(r, error);
}
