/* Completes the nodes' sites once all of tfprof's inputs are read. */
#include "base/text.h"
#include "load/formats/tf/bundle.h"
#include "load/formats/tf/nodes.h"

static void add_checkpoint_nodes(struct tf_graph *tf)
{
    struct builder *b = tf->builder;
    tf->profile->format = "checkpoint";
    vec_each(tensor, &tf->profile->checkpoint->tensors) {
        if (!tensor->name)
            continue;
        const char *name = strtab_text(&tf->profile->checkpoint->names, tensor->name);
        struct site *site =
            tf_site(tf, tf_add_node(tf, builder_text(b, name), builder_text(b, "Variable")));
        const int64_t *sizes = bundle_sizes(tf->profile->checkpoint, tensor);
        site->shape = attrs_shape(tf, tensor->rank ? sizes : &(int64_t){1}, MAX(tensor->rank, 1));
        site->attrs = builder_attr(b, 0, "dtype", tensor->dtype->name);
    }
}

/* Whether the name is a tensor's, or is "X/part_N" for a partitioned tensor X. */
static bool is_in_checkpoint(const struct checkpoint *checkpoint, const char *name)
{
    if (bundle_find(checkpoint, name, strlen(name)))
        return true;
    const char *part = strrchr(name, '/');
    if (!part || !text_starts(part, "/part_"))
        return false;
    const char *number = part + strlen("/part_");
    const struct tensor *whole = bundle_find(checkpoint, name, part - name);
    return whole && whole->slice_count && *number && !number[strspn(number, "0123456789")];
}

static void apply_checkpoint(struct tf_graph *tf)
{
    if (!tf->nodes.n)
        add_checkpoint_nodes(tf);
    str_id type = builder_text(tf->builder, "_checkpoint_variables");
    vec_each(node, &tf->nodes)
        if (is_in_checkpoint(tf->profile->checkpoint,
                             profile_text(tf->profile, tf_site(tf, node)->name)))
            tf_add_type(tf, node, type);
}

/* Neighbours mostly share their scopes, so the last name's are kept: where each ends, and its id.
 */
struct scope_path {
    const char *name;
    id_vec ends, scopes;
};

static uint32_t scope_of(struct tf_graph *tf, struct scope_path *last, str_id id)
{
    const char *name = profile_text(tf->profile, id);
    size_t length = strtab_length(&tf->profile->strings, id);
    for (; last->ends.n; last->ends.n--, last->scopes.n--) {
        size_t end = vec_last(&last->ends);
        if (end < length && name[end] == '/' && !memcmp(name, last->name, end))
            break;
    }
    last->name = name;
    for (size_t start = last->ends.n ? vec_last(&last->ends) + 1 : 0; start <= length;) {
        size_t end = strchrnul(name + start, '/') - name;
        uint32_t parent = last->scopes.n ? vec_last(&last->scopes) : 0;
        str_id label = builder_bytes(tf->builder, name + start, end - start);
        vec_push(&last->scopes, builder_scope(tf->builder, parent, label));
        vec_push(&last->ends, end);
        start = end + 1;
    }
    return vec_last(&last->scopes);
}

static void place_in_scopes(struct tf_graph *tf)
{
    struct scope_path last = {0};
    vec_each(node, &tf->nodes) {
        struct site *site = tf_site(tf, node);
        site->place[VIEW_SCOPE] = scope_of(tf, &last, site->name);
    }
    vec_free(&last.ends);
    vec_free(&last.scopes);
}

static void add_operand(struct tf_graph *tf, const struct tf_node *source, int32_t slot,
                        uint32_t position)
{
    static const struct operand unknown = {.rank = -1};
    const uint32_t *shapes = &tf->output_shapes.v[source ? source->outputs : 0];
    uint32_t index = MAX(slot, 0);
    const struct operand *output =
        shapes_at(tf->profile, index < shapes[0] ? shapes[1 + index] : 0, 0);
    shapes_add_copy(tf->builder, output ? output : &unknown)->slot = position;
}

static void place_in_graph(struct tf_graph *tf)
{
    vec_each(node, &tf->nodes)
        tf_site(tf, node)->place[VIEW_GRAPH] = builder_node(tf->builder, tf_site(tf, node)->name);
    uint32_t position = 0;
    vec_each(input, &tf->inputs) {
        struct site *consumer = tf_site(tf, &tf->nodes.v[input->consumer]);
        const struct tf_node *source = tf_find_node(tf, input->source);
        if (source)
            vec_push(&tf->profile->edges,
                     (struct edge){consumer->place[VIEW_GRAPH],
                                   tf_site(tf, source)->place[VIEW_GRAPH], input->slot});
        add_operand(tf, source, input->slot, position++);
        if (input == &vec_last(&tf->inputs) || input[1].consumer != input->consumer) {
            consumer->inputs = shapes_finish(tf->builder);
            position = 0;
        }
    }
}

enum op_class { OP_UNSEEN, OP_PLAIN, OP_VARIABLE, OP_ARITHMETIC };

static enum op_class classify(const char *op)
{
    static const char *const variables[] = {"Variable", "VariableV2", "VarHandleOp",
                                            "AutoReloadVariable"};
    static const char *const arithmetic[] = {"MatMul", "Conv2D", "Conv3D",   "Conv2dNative",
                                             "Einsum", "LSTM",   "CudnnRNN", "GRUBlock"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (!strcmp(op, variables[i]))
            return OP_VARIABLE;
    for (size_t i = 0; i < COUNT_OF(arithmetic); i++)
        if (strstr(op, arithmetic[i]))
            return OP_ARITHMETIC;
    return OP_PLAIN;
}

static void add_fixed_figures(struct tf_graph *tf)
{
    uint8_t *classes = xcalloc(strtab_count(&tf->profile->strings), 1);
    vec_each(node, &tf->nodes) {
        struct site *site = tf_site(tf, node);
        if (classes[site->type] == OP_UNSEEN)
            classes[site->type] = classify(profile_text(tf->profile, site->type));
        if (classes[site->type] == OP_VARIABLE) {
            int64_t params = operand_count(shapes_at(tf->profile, site->shape, 0));
            builder_add(tf->builder, node->site, STEP_FIXED, METRIC_PARAMS, MAX(params, 0));
            site->flags |= params < 0 ? SITE_PARAMS_UNKNOWN : 0;
        }
        if (classes[site->type] == OP_ARITHMETIC && node->step && !node->flops)
            site->flags |= SITE_FLOPS_UNKNOWN;
        if (!node->step)
            builder_add(tf->builder, node->site, STEP_FIXED, METRIC_FLOAT_OPS, node->flops);
    }
    free(classes);
}

/* This waits for the end because an op log may follow the steps of a saved profile. */
static void add_run_flops(struct tf_graph *tf)
{
    struct profile *p = tf->profile;
    int64_t *flops = xcalloc(p->sites.n, sizeof *flops);
    vec_each(node, &tf->nodes)
        flops[node->site] = node->flops;
    vec_each(set, &p->sample_sets)
        vec_each(runs, &set->samples[METRIC_RUN_COUNT])
            builder_add(tf->builder, runs->site, set->step, METRIC_FLOAT_OPS,
                        sat_mul(flops[runs->site], runs->value));
    free(flops);
}

static void hint(struct tf_graph *tf, enum view view, const char *text)
{
    tf->profile->view_hints[view] = builder_text(tf->builder, text);
}

static void note_what_lacks(struct tf_graph *tf)
{
    static const char *const stacks =
        "No Python stacks: write an op log with tf.compat.v1.profiler.write_op_log(graph, "
        "folder, run_meta=run_meta), and open its tfprof_log with the graph.";
    bool has_stacks = false;
    for (size_t i = 0; i < tf->nodes.n && !has_stacks; i++)
        has_stacks = tf->nodes.v[i].trace;
    if (!has_stacks) {
        hint(tf, VIEW_CODE, stacks);
        builder_lacks(tf->builder, stacks);
    }
    if (!profile_step_count(tf->profile))
        builder_lacks(tf->builder,
                      "No times or memory: run a step with RunOptions(trace_level=FULL_TRACE), "
                      "save run_metadata.SerializeToString(), and open it with the graph.");
    if (!tf->inputs.n)
        builder_lacks(tf->builder, "No inputs between nodes: save the graph with "
                                   "tf.io.write_graph, and open it with the steps.");
    else if (tf->output_shapes.n == 1)
        builder_lacks(tf->builder,
                      "No input shapes: save graph.as_graph_def(add_shapes=True) as the graph.");
}

static void free_graph(struct tf_graph *tf)
{
    void *tables[] = {tf->nodes.v, tf->node_of_name.v, tf->inputs.v, tf->output_shapes.v,
                      tf->attrs.v, tf->traces.v,       tf->frames.v, tf->spare.v};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]);
    memo_free(&tf->attr_entries);
    relay_free(tf->relay);
    free(tf);
}

void tf_finish(struct load *load)
{
    struct tf_graph *tf = load->tf;
    if (!tf)
        return;
    bool checkpoint_alone = tf->profile->checkpoint && !tf->nodes.n;
    if (tf->profile->checkpoint)
        apply_checkpoint(tf);
    if (checkpoint_alone) {
        hint(tf, VIEW_CODE,
             "A checkpoint has no Python stacks: open it with its graph and op log.");
        hint(tf, VIEW_GRAPH, "A checkpoint has no graph: open it with its graph.pbtxt or .meta.");
    } else {
        note_what_lacks(tf);
        place_in_graph(tf);
    }
    place_in_scopes(tf);
    traces_place_nodes(tf);
    add_fixed_figures(tf);
    add_run_flops(tf);
    steps_finish(tf);
    free_graph(tf);
    load->tf = NULL;
}
