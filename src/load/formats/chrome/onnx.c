/* ONNX Runtime's profile: a run of a node is the event NODE_kernel_time, and names its op type. */
#include "load/formats/chrome/profilers.h"

#define RUN_SUFFIX "_kernel_time"

bool onnx_owns(const struct args *args)
{
    struct text_span category = args_get(args, ARG_CATEGORY);
    return (span_is(category, "Node") && args_has(args, ARG_OP)) ||
           (span_is(category, "Session") && span_is(args_get(args, ARG_NAME), "model_run"));
}

static void describe_node(struct recording *r, struct text_span run, struct site *site)
{
    run.size -= text_ends(run.text, RUN_SUFFIX) ? strlen(RUN_SUFFIX) : 0;
    site->name = recording_text(r, run);
    site->type = site->type ? site->type : site->name;
    site->place[VIEW_SCOPE] = recording_scope(r, 0, run);
}

static struct meaning describe(struct recording *r, const struct args *args)
{
    struct text_span category = args_get(args, ARG_CATEGORY), name = args_get(args, ARG_NAME);
    struct meaning m = {.site = {.type = args_text(r, args, ARG_OP), .flags = SITE_OP},
                        .name = recording_text(r, name.size ? name : span_of("(unnamed)"))};
    if (span_is(category, "Kernel")) {
        m.kind = EVENT_KERNEL;
        m.kernel = m.name;
        m.is_no_run = m.site.type; /* the node's own event is the run */
        m.owner = !m.site.type                      ? OWNER_SELF
                  : args_get(args, ARG_PARENT).size ? OWNER_NODE
                                                    : OWNER_SITE;
        if (m.owner == OWNER_NODE)
            describe_node(r, args_get(args, ARG_PARENT), &m.site);
        else if (m.owner == OWNER_SELF)
            m.site.kernel = m.site.type = m.name;
    } else if (span_is(category, "Session")) {
        m.kind = EVENT_ANNOTATION;
        m.site.type = m.name;
        m.is_iteration = span_is(name, "model_run");
    } else if (span_is(category, "Node") && text_ends(name.text, RUN_SUFFIX)) {
        m.kind = EVENT_OP;
        describe_node(r, name, &m.site);
        m.name = m.site.type ? m.site.type : m.name;
    } else { /* such as the fences before and after a node */
        m = (struct meaning){.name = m.name, .kind = EVENT_SPAN};
    }
    return m;
}

bool onnx_apply(struct recording *r, const struct details *details, struct error *error)
{
    struct args args = {0};
    vec_extend(&r->meanings, details_count(details));
    for (uint32_t id = 1; id < details_count(details); id++) {
        details_load(details, id, &args);
        r->meanings.v[id] = describe(r, &args);
    }
    struct thread gpu = {.name = builder_text(r->b, "kernels")};
    vec_each(thread, &r->threads) {
        size_t kept = 0;
        vec_each(raw, &thread->events) {
            if (r->meanings.v[raw->meaning].kind == EVENT_KERNEL)
                vec_push(&gpu.events, *raw);
            else
                thread->events.v[kept++] = *raw;
        }
        thread->events.n = kept;
        thread->device = r->cpu;
    }
    gpu.device = gpu.events.n ? recording_device(r, DEVICE_GPU, 0) : 0;
    vec_push(&r->threads, gpu);
    str_id *hints = r->b->profile->view_hints;
    hints[VIEW_GRAPH] = builder_text(r->b, "ONNX Runtime's profile holds no dataflow edges");
    hints[VIEW_CODE] = builder_text(r->b, "ONNX Runtime's profile holds no Python stacks");
    return recording_attribute(r, error);
}
