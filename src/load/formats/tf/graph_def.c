/* Reads a GraphDef, alone or inside a MetaGraph or a SavedModel. */
#include <inttypes.h>

#include "base/text.h"
#include "load/formats/tf/nodes.h"
#include "proto/tf_graph.fields.h"
#include "proto/tf_graph.pb-c.h"

struct graph_file {
    struct tf_graph *tf;
    const char *kind; /* for messages */
    size_t first_node;
    uint64_t nodes, nameless, function_nodes, meta_graphs;
};

static void add_node(void *context, str_id name, const void *unused)
{
    struct tf_graph *tf = context;
    (void)unused;
    tf->node = tf_find_node(tf, name) ? NULL : tf_add_node(tf, name, 0);
}

static void set_op(void *context, str_id op, const void *unused)
{
    struct tf_graph *tf = context;
    (void)unused;
    if (tf->node)
        tf_site(tf, tf->node)->type = op;
}

static void add_input(void *context, str_id source, const void *slot)
{
    struct tf_graph *tf = context;
    if (tf->node)
        vec_push(&tf->inputs,
                 (struct tf_input){tf->nodes.n - 1, source, (int32_t)(*(const int64_t *)slot)});
}

static void add_attr(void *context, str_id name, const void *number)
{
    struct tf_graph *tf = context;
    (void)name;
    if (tf->node)
        attrs_add(tf, tf->node, *(const int64_t *)number);
}

/* "name", "name:slot" or "^name". */
static void read_input(struct tf_graph *tf, const struct wire_field *field)
{
    const uint8_t *name = field->data, *end = name + field->size;
    bool control = name < end && *name == '^';
    const uint8_t *colon = memchr(name, ':', field->size);
    int32_t slot = 0;
    for (const uint8_t *at = colon ? colon + 1 : end; at < end && slot < INT32_MAX / 10 - 1; at++)
        slot = *at >= '0' && *at <= '9' ? slot * 10 + (*at - '0') : INT32_MAX;
    name += control;
    struct text_span source = {(const char *)name, (colon ? colon : end) - name};
    tf_defer(tf, add_input, source, control ? -1 : slot);
}

static HOT void read_node(struct graph_file *file, const struct wire_field *record)
{
    struct tf_graph *tf = file->tf;
    struct wire_field rest = *record, name;
    bool is_named = false;
    while (!is_named && field_next(&rest, F_NodeDef_name, &name, &tf->damaged))
        is_named = name.size;
    file->nodes += is_named;
    file->nameless += !is_named;
    if (!is_named)
        return;
    tf_defer(tf, add_node, field_span(&name), 0);
    field_each(field, *record, FIELD_ANY, &tf->damaged) {
        if (field.number == F_NodeDef_op)
            tf_defer(tf, set_op, field_span(&field), 0);
        else if (field.number == F_NodeDef_input)
            read_input(tf, &field);
        else if (field.number == F_NodeDef_attr)
            tf_defer(tf, add_attr, span_of(""), attrs_number(tf, &field));
    }
}

static enum wire_result visit_function(void *context, struct input *in, struct wire_field *field)
{
    (void)in;
    ((struct graph_file *)context)->function_nodes += field->number == F_FunctionDef_node_def;
    return WIRE_FIELD;
}

static enum wire_result visit_library(void *context, struct input *in, struct wire_field *field)
{
    bool is_function = field->number == F_FunctionLibrary_function;
    return is_function ? walk_inside(in, field, visit_function, context) : WIRE_FIELD;
}

static enum wire_result visit_graph(void *context, struct input *in, struct wire_field *field)
{
    struct graph_file *file = context;
    if (field->number == F_GraphDef_library)
        return walk_inside(in, field, visit_library, file);
    if (field->number != F_GraphDef_node)
        return WIRE_FIELD;
    enum wire_result result = walk_hold_without(in, field, F_NodeDef_attr, &file->tf->spare);
    if (result != WIRE_FIELD)
        return result;
    read_node(file, field);
    return tf_verdict(file->tf);
}

static void mark_trainable(struct tf_graph *tf, const struct wire_field *collection)
{
    struct wire_field list = tf_field(tf, collection, F_Collection_bytes_list), name;
    relay_settle(tf->relay);
    field_each(variable, list, FIELD_ANY, &tf->damaged) {
        struct wire inside = wire_inside(&variable);
        if (!wire_next(&inside, &name) || name.number != F_VariableDef_variable_name)
            continue;
        name.size = tf_name_length(&name);
        struct tf_node *node = tf_find_node(tf, tf_string(tf, &name));
        if (node)
            tf_add_type(tf, node, builder_text(tf->builder, "_trainable_variables"));
    }
}

static enum wire_result visit_meta_graph(void *context, struct input *in, struct wire_field *field)
{
    struct tf_graph *tf = ((struct graph_file *)context)->tf;
    if (field->number == F_MetaGraphDef_graph_def)
        return walk_inside(in, field, visit_graph, context);
    if (field->number != F_MetaGraphDef_collection_def)
        return WIRE_FIELD;
    enum wire_result result = wire_stream_hold(in, field);
    if (result != WIRE_FIELD)
        return result;
    struct wire_field key = tf_field(tf, field, F_CollectionEntry_key);
    struct wire_field collection = tf_field(tf, field, F_CollectionEntry_value);
    if (field_is(&key, "trainable_variables"))
        mark_trainable(tf, &collection);
    return tf_verdict(tf);
}

static enum wire_result visit_saved_model(void *context, struct input *in, struct wire_field *field)
{
    struct graph_file *file = context;
    bool is_first = field->number == F_SavedModel_meta_graphs && !file->meta_graphs++;
    return is_first ? walk_inside(in, field, visit_meta_graph, file) : WIRE_FIELD;
}

static bool is_call(const char *op)
{
    return text_ends(op, "PartitionedCall");
}

/* The ops that TensorFlow 2 puts around the calls of a traced function or a saved model. */
static bool is_plumbing(const char *op)
{
    static const char *const parts[] = {"Const", "Placeholder", "Identity", "NoOp",
                                        "Var",   "Table",       "_Arg",     "_Retval"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(op, parts[i]))
            return true;
    return false;
}

/* Whether the graph's own nodes compute nothing, so that a tree of them would mislead. */
static bool is_only_functions(const struct graph_file *file)
{
    const struct tf_graph *tf = file->tf;
    bool calls = false;
    for (size_t i = file->first_node; file->function_nodes && i < tf->nodes.n; i++) {
        const char *op = profile_text(tf->profile, tf_site(tf, &tf->nodes.v[i])->type);
        if (!is_call(op) && !is_plumbing(op))
            return false;
        calls |= is_call(op);
    }
    return calls || (file->function_nodes && !file->nodes);
}

static bool conclude(const struct graph_file *file, const char *path, struct error *error)
{
    struct builder *b = file->tf->builder;
    if (is_only_functions(file))
        return error_set(
            error,
            "%s: this %s keeps its ops in function bodies (%" PRIu64 " nodes), which opscope does "
            "not open. For shapes and values, open its checkpoint (a SavedModel's is "
            "variables/variables.index). For times, record a run with tf.profiler.experimental. "
            "For the ops, flatten the function with convert_variables_to_constants_v2 and save "
            "its graph with tf.io.write_graph",
            path, file->kind, file->function_nodes);
    if (!file->nodes)
        return error_set(error, "%s: this %s has no nodes", path, file->kind);
    if (file->function_nodes)
        builder_lacks(b, "Nodes in function bodies (tf.function, tf.data, loops) have no rows; the "
                         "node that calls a function stands for it.");
    if (file->nameless)
        builder_warn(b, "%s: left out %" PRIu64 " nodes that have no name", path, file->nameless);
    if (file->meta_graphs > 1)
        builder_warn(b, "%s: showing the first of its %" PRIu64 " MetaGraphs", path,
                     file->meta_graphs);
    return true;
}

static const struct container {
    const char *kind;
    const ProtobufCMessageDescriptor *type;
    walk_visitor *visit;
} containers[] = {
    {"graph", &tf__graph_def__descriptor, visit_graph},
    {"MetaGraph", &tf__meta_graph_def__descriptor, visit_meta_graph},
    {"SavedModel", &tf__saved_model__descriptor, visit_saved_model},
};

static const struct container *const plain_graph = &containers[0];

static const struct container *find_container(const struct head *head, bool text)
{
    for (size_t i = COUNT_OF(containers); i--;)
        if ((text ? schema_fits_text : schema_fits)(head, containers[i].type))
            return &containers[i];
    return NULL;
}

static bool read_any(struct load *load, struct input *in, bool text, struct error *error)
{
    struct head head = head_of(in);
    const struct container *container = find_container(&head, text);
    if (!container)
        container = plain_graph;
    struct tf_graph *tf = tf_graph(load);
    struct graph_file file = {tf, container->kind, .first_node = tf->nodes.n};
    bool ok = text ? walk_text_file(in, container->type, container->visit, &file, error)
                   : walk_file(in, container->visit, &file, error);
    relay_settle(tf->relay);
    return ok && conclude(&file, in->path, error);
}

static bool read_binary(struct load *load, struct input *in, struct error *error)
{
    return read_any(load, in, false, error);
}

static bool read_text(struct load *load, struct input *in, struct error *error)
{
    return read_any(load, in, true, error);
}

static int score_graph(const struct head *head)
{
    return find_container(head, false) == plain_graph ? SCORE_SURE : SCORE_NO;
}

static int score_meta_graph(const struct head *head)
{
    const struct container *container = find_container(head, false);
    return container && container != plain_graph ? SCORE_SURE : SCORE_NO;
}

static int score_text(const struct head *head)
{
    return find_container(head, true) ? SCORE_SURE : SCORE_NO;
}

const struct reader reader_graph = {"graph", STAGE_GRAPH, score_graph, read_binary};
const struct reader reader_graph_text = {"graph_text", STAGE_GRAPH, score_text, read_text};
const struct reader reader_meta_graph = {"meta_graph", STAGE_GRAPH, score_meta_graph, read_binary};
