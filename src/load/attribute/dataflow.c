#include "load/attribute/dataflow.h"

#include "base/text.h"

/* Autograd's own events only hold the ops that do the work. */
static bool is_operator(const char *name)
{
    return (strstr(name, "::") && !strstr(name, "autograd::")) || text_starts(name, "triton_");
}

/* "Net_0/Linear_1/aten::linear", and for the next of that name "...linear#2". */
static uint32_t add_node(struct recording *r, uint32_t scope, str_id type)
{
    const struct profile *p = r->b->profile;
    id_vec labels = {0};
    for (; scope; scope = p->scopes.nodes.v[scope].parent)
        if (!strstr(profile_text(p, p->scopes.nodes.v[scope].label), "autograd::engine"))
            vec_push(&labels, p->scopes.nodes.v[scope].label);
    struct buf name = {0};
    while (labels.n)
        buf_join(&name, "/", profile_text(p, vec_pop(&labels)));
    buf_join(&name, "/", profile_text(p, type));
    uint32_t uses = ++*map_at(&r->dataflow->names, builder_bytes(r->b, name.v, name.n));
    if (uses > 1)
        buf_printf(&name, "#%u", uses);
    uint32_t node = builder_node(r->b, builder_bytes(r->b, name.v, name.n));
    vec_free(&labels);
    buf_free(&name);
    return node;
}

struct flow_run dataflow_node(struct recording *r, const struct raw_event *raw, uint32_t scope,
                              uint32_t stack, uint32_t step)
{
    struct dataflow *flow = r->dataflow;
    const struct meaning *m = &r->meanings.v[raw->meaning];
    uint32_t found = map_get(&flow->op_of_key, raw->group);
    struct flow_op *op =
        found && flow->ops.v[found - 1].name == m->name ? &flow->ops.v[found - 1] : NULL;
    if (!is_operator(profile_text(r->b->profile, m->name)))
        return (struct flow_run){0};
    uint32_t key[] = {m->name, m->site.inputs, scope, stack};
    uint32_t context = memo_add(&flow->contexts, key, sizeof key);
    uint32_t run = (*map_at(&flow->runs, map_pair(context, step)))++;
    uint32_t *known = map_at(&flow->node_of_run, map_pair(context, run));
    if (!*known && !op && !step)
        return (struct flow_run){0};
    *known = *known ? *known : add_node(r, scope, m->name);
    if (op) {
        op->node = *known;
        op->step = step;
    }
    return (struct flow_run){*known, op ? found : 0, .step = step};
}

/* A run that the file lacks gave what another run of its node did. */
static void add_outputs(struct recording *r)
{
    struct dataflow *flow = r->dataflow;
    struct map examples = {0};
    vec_each(run, &flow->placed)
        if (run->op)
            *map_at(&examples, run->node) = run->op;
    vec_each(run, &flow->placed) {
        uint32_t op = run->op ? run->op : map_get(&examples, run->node);
        if (!op)
            continue;
        r->b->profile->sites.v[run->site].shape = flow->ops.v[op - 1].shape;
        if (!r->memory.n) /* else the allocator's own figures count */
            builder_add(r->b, run->site, run->step, METRIC_OUTPUT_BYTES, flow->ops.v[op - 1].bytes);
    }
    map_free(&examples);
}

/* An input comes from the last op that gave that tensor, or wrote its storage. What an earlier step
 * left, such as a weight, comes from nowhere. */
bool dataflow_connect(struct recording *r)
{
    struct dataflow *flow = r->dataflow;
    struct map givers = {0}, writers = {0}, edges = {0}; /* the first two hold 1 + an op's index */
    bool any = false;
    add_outputs(r);
    for (uint32_t number = 1; number <= flow->ops.n; number++) {
        const struct flow_op *op = &flow->ops.v[number - 1];
        any |= op->node != 0;
        if (!op->node || !flow->tensors.n)
            continue;
        const struct flow_tensor *t = flow->tensors.v + op->first_tensor;
        for (uint32_t i = 0; i < op->inputs; i++) {
            uint32_t giver = map_get(&givers, map_pair(t[i].id, t[i].storage));
            uint32_t writer = t[i].storage ? map_get(&writers, t[i].storage) : 0;
            const struct flow_op *source =
                giver || writer ? &flow->ops.v[MAX(giver, writer) - 1] : op;
            if (source->node != op->node && source->step == op->step &&
                !(*map_at(&edges, map_pair(op->node, source->node)))++)
                vec_push(&r->b->profile->edges, (struct edge){op->node, source->node, 0});
        }
        for (uint32_t i = 0; i < op->written; i++)
            *map_at(&writers, t[i].storage) = number;
        for (uint32_t i = op->inputs; i < op->inputs + op->outputs; i++) {
            *map_at(&givers, map_pair(t[i].id, t[i].storage)) = number;
            bool is_view = op->inputs && t[i].storage == t->storage; /* of its first input */
            if (!is_view)
                *map_at(&writers, t[i].storage) = number;
        }
    }
    map_free(&givers);
    map_free(&writers);
    map_free(&edges);
    return any;
}

void dataflow_free(struct dataflow *flow)
{
    vec_free(&flow->ops);
    vec_free(&flow->tensors);
    map_free(&flow->op_of_key);
    memo_free(&flow->contexts);
    map_free(&flow->runs);
    map_free(&flow->node_of_run);
    map_free(&flow->names);
    vec_free(&flow->placed);
}
