/* The events of the timelines that TensorFlow 1 makes from a RunMetadata. */
#include "load/formats/chrome/profilers.h"

#include <ctype.h>

struct timeline {
    struct recording *r;
    const struct details *details;
    struct map types; /* of each node's name */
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

void tf_timeline_note_tensor(struct recording *r, struct tensor_sizes *sizes,
                             const struct args *args)
{
    const char *field = span_find(args_get(args, ARG_SNAPSHOT), "requested_bytes:");
    if (!field)
        return;
    int32_t slot;
    uint32_t *index =
        map_at(&sizes->nodes, recording_text(r, node_of(args_get(args, ARG_NAME), &slot)));
    *index = *index ? *index : sizes->nodes.entries.n;
    vec_extend(&sizes->bytes, *index);
    int64_t bytes = strtoll(strchr(field, ':') + 1, NULL, 10);
    sizes->bytes.v[*index - 1] = sat_add(sizes->bytes.v[*index - 1], MAX(bytes, 0));
}

static bool load_op(const struct timeline *t, uint32_t detail, struct args *args)
{
    details_load(t->details, detail, args);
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
    if (!inputs.size || (*map_at(&t->wired, node))++)
        return;
    for (const char *at = inputs.text, *end; (end = strchr(at, '\n')); at = end + 1)
        tf_timeline_add_input(t->r, node, span_between(at, end));
}

static void read_nodes(struct timeline *t)
{
    struct args args = {0};
    for (uint32_t detail = 1; detail < details_count(t->details); detail++) {
        if (!load_op(t, detail, &args) || span_is(args_get(&args, ARG_OP), "unknown"))
            continue;
        str_id name = node_name(t->r, &args), type = args_text(t->r, &args, ARG_OP);
        *map_at(&t->types, name) = type;
        add_inputs(t, builder_node(t->r->b, name), args_get(&args, ARG_INPUTS));
    }
}

/* A detail has two meanings: on the host, and `details_count` further on, on a GPU. */
static void describe(struct timeline *t, uint32_t detail, bool on_host, struct meaning *m)
{
    struct recording *r = t->r;
    struct args args = {0};
    if (!load_op(t, detail, &args) || !(m->name = node_name(r, &args)))
        return;
    const char *name = profile_text(r->b->profile, m->name);
    str_id type = map_get(&t->types, m->name);
    m->kind = on_host ? EVENT_OP : strncmp(name, "MEMCPY", 6) ? EVENT_KERNEL : EVENT_COPY;
    m->owner = OWNER_NODE;
    m->is_no_run = !on_host;
    m->site = (struct site){.name = m->name, .type = type ? type : m->name, .flags = SITE_OP};
    m->site.place[VIEW_SCOPE] = recording_scope(r, 0, span_of(name));
    m->site.place[VIEW_GRAPH] = builder_node(r->b, m->name);
}

/* The device that a process's events count for, or 0 if they repeat others. */
static uint32_t device_of(struct recording *r, const char *process)
{
    if (!strstr(process, "/stream:all"))
        return strstr(process, "/stream:") || strstr(process, "/memcpy") ? 0 : r->cpu;
    const char *gpu = strcasestr(process, "gpu:");
    return recording_device(r, DEVICE_GPU, gpu ? strtoll(gpu + strlen("gpu:"), NULL, 10) : 0);
}

static void label_thread(struct timeline *t, struct thread *thread)
{
    bool on_host = thread->device == t->r->cpu;
    size_t kept = 0;
    vec_each(event, &thread->events) {
        uint32_t detail = event->meaning;
        event->meaning += on_host ? 0 : details_count(t->details);
        struct meaning *m = &t->r->meanings.v[event->meaning];
        if (!m->name)
            describe(t, detail, on_host, m);
        if (m->name)
            thread->events.v[kept++] = *event;
    }
    thread->events.n = kept;
}

static void name_thread(struct recording *r, struct thread *thread)
{
    const struct profile *p = r->b->profile;
    char *name = xasprintf("%s %s", profile_text(p, thread->process), profile_text(p, thread->tid));
    thread->name = builder_text(r->b, name);
    free(name);
}

bool tf_timeline_apply(struct recording *r, const struct details *details,
                       const struct tensor_sizes *sizes, struct error *error)
{
    struct profile *p = r->b->profile;
    struct timeline t = {.r = r, .details = details};
    read_nodes(&t);
    vec_extend(&r->meanings, 2 * details_count(details));
    vec_each(thread, &r->threads) {
        thread->device = device_of(r, profile_text(p, thread->process));
        name_thread(r, thread);
        if (thread->device)
            label_thread(&t, thread);
    }
    r->is_flat = true;
    bool ok = recording_attribute(r, error);
    vec_each(node, &sizes->nodes.entries)
        if (node->key < r->host_sites.n && r->host_sites.v[node->key])
            builder_add(r->b, r->host_sites.v[node->key], builder_step(r->b, 0), METRIC_BYTES,
                        sizes->bytes.v[node->value - 1]);
    p->view_hints[VIEW_CODE] = builder_text(
        r->b, "a timeline holds no Python stacks: open the graph, RunMetadata and op log");
    if (!sizes->bytes.n)
        builder_lacks(r->b, "memory: make the timeline with show_memory=True");
    map_free(&t.types);
    map_free(&t.wired);
    return ok;
}
