/* PyTorch's execution trace: the tensors of each op. It has no times, so it serves only beside the
 * trace of the same run, whose "Record function id" is its rf_id. */
#include <inttypes.h>

#include "load/attribute/dataflow.h"
#include "model/shapes.h"
#include "syntax/json.h"

/* A tensor's value is [id, storage, offset, elements, element size, device]. */
enum { TENSOR_ID, TENSOR_STORAGE, TENSOR_ELEMENTS = 3, TENSOR_ELEMENT_SIZE, TENSOR_NUMBERS };

static int64_t integer(struct text_span text)
{
    int64_t whole;
    int32_t fraction;
    return json_decimal(text, &whole, &fraction) ? whole : 0;
}

/* Adds the tensor that a value is, or those in the list that it is. Returns their bytes. */
static int64_t add_tensors(struct dataflow *flow, const struct json_value *value, bool in_list)
{
    struct json j = json_over(value->raw);
    struct json_value item;
    int64_t numbers[TENSOR_NUMBERS], bytes = 0;
    size_t count = 0;
    for (bool open = value->type == JSON_CONTAINER && json_enter(&j, '[');
         open && json_element(&j) && json_value(&j, ']', &item);) {
        if (item.type == JSON_CONTAINER && !in_list) {
            bytes = sat_add(bytes, add_tensors(flow, &item, true));
        } else if (item.type == JSON_WORD && count < TENSOR_NUMBERS) {
            numbers[count++] = integer(item.raw);
        } else if (item.type == JSON_STRING && count == TENSOR_NUMBERS && numbers[TENSOR_ID]) {
            vec_push(&flow->tensors,
                     (struct flow_tensor){numbers[TENSOR_ID], numbers[TENSOR_STORAGE]});
            return MAX(sat_mul(numbers[TENSOR_ELEMENTS], numbers[TENSOR_ELEMENT_SIZE]), 0);
        }
    }
    return bytes;
}

/* Adds the tensors of the inputs or outputs, and counts those of the first argument. */
static int64_t add_arguments(struct dataflow *flow, struct text_span side, uint32_t *of_first)
{
    struct json j = json_over(json_find(side, "values"));
    struct json_value value;
    size_t first = flow->tensors.n, slot = 0;
    int64_t bytes = 0;
    for (bool open = json_enter(&j, '[');
         open && json_element(&j) && json_value(&j, ']', &value);) {
        bytes = sat_add(bytes, add_tensors(flow, &value, false));
        if (!slot++)
            *of_first = flow->tensors.n - first;
    }
    return bytes;
}

/* A type reads "Tensor(float)". A list of tensors is left out. */
static uint32_t output_shapes(struct builder *b, struct text_span outputs)
{
    struct json shapes = json_over(json_find(outputs, "shapes"));
    struct json types = json_over(json_find(outputs, "types"));
    struct json_value shape, type, size;
    bool open = json_enter(&shapes, '[') && json_enter(&types, '[');
    for (uint32_t slot = 0; open && json_element(&shapes) && json_value(&shapes, ']', &shape) &&
                            json_element(&types) && json_value(&types, ']', &type);
         slot++) {
        size_t prefix = strlen("Tensor(");
        if (type.raw.size <= prefix || span_find(type.raw, "Tensor(") != type.raw.text)
            continue;
        shapes_add(b, slot, (struct text_span){type.raw.text + prefix, type.raw.size - prefix - 1});
        struct json sizes = json_over(shape.raw);
        for (bool more = json_enter(&sizes, '[');
             more && json_element(&sizes) && json_value(&sizes, ']', &size);)
            shapes_add_size(b, integer(size.raw));
    }
    return shapes_finish(b);
}

static void take_node(struct dataflow *flow, struct builder *b, struct text_span node)
{
    struct text_span name = span_of(""), inputs = name, outputs = name, attrs = name, schema = name,
                     key;
    struct json j = json_over(node);
    struct json_value value;
    for (bool open = json_enter(&j, '{');
         open && json_member(&j, &key) && json_value(&j, '}', &value);) {
        name = span_is(key, "name") ? value.raw : name;
        inputs = span_is(key, "inputs") ? value.raw : inputs;
        outputs = span_is(key, "outputs") ? value.raw : outputs;
        attrs = span_is(key, "attrs") ? value.raw : attrs;
    }
    int64_t id = 0;
    j = json_over(attrs);
    for (bool open = json_enter(&j, '[');
         open && json_element(&j) && json_value(&j, ']', &value);) {
        key = json_find(value.raw, "name");
        id = span_is(key, "rf_id") ? integer(json_find(value.raw, "value")) : id;
        schema = span_is(key, "op_schema") ? json_find(value.raw, "value") : schema;
    }
    if (id <= 0)
        return;
    struct flow_op op = {builder_bytes(b, name.text, name.size), .first_tensor = flow->tensors.n};
    add_arguments(flow, inputs, &op.written);
    op.inputs = flow->tensors.n - op.first_tensor;
    const char *comma = span_find(schema, ","), *mark = span_find(schema, "!)");
    op.written = mark && (!comma || mark < comma) ? op.written : 0; /* as in "(Tensor(a!) self, " */
    op.bytes = add_arguments(flow, outputs, &(uint32_t){0});
    op.outputs = flow->tensors.n - op.first_tensor - op.inputs;
    op.shape = output_shapes(b, outputs);
    vec_push(&flow->ops, op);
    *map_at(&flow->op_of_key, recording_key(id)) = flow->ops.n;
}

/* Steps over the punctuation that is expected next. */
static bool pass_over(struct input *in, char expected)
{
    bool found = json_peek(in) == expected;
    in->at += found;
    return found;
}

void execution_trace_read(struct dataflow *flow, struct builder *b, struct input *in)
{
    struct json j = {0};
    struct text_span key;
    bool ok = pass_over(in, '{');
    while (ok && (ok = json_hold_key(&j, in, &key)) && !span_is(key, "nodes"))
        ok = json_skip(&j, in) && pass_over(in, ',');
    ok = ok && pass_over(in, '[');
    for (struct json_value node; ok && !pass_over(in, ']'); pass_over(in, ','))
        if ((ok = json_peek(in) == '{' && json_hold_value(&j, in, &node)))
            take_node(flow, b, node.raw);
    if (!ok)
        builder_warn(b,
                     "%s: byte %" PRIu64 ": the execution trace is damaged or cut short; the "
                     "graph has the ops before that",
                     in->path, input_offset(in));
}

static int score(const struct head *head)
{
    struct text_span text = {(const char *)head->data, head->size};
    return json_starts(text.text) && span_find(text, "\"schema\"") &&
                   span_find(text, "\"nodes\"") &&
                   (span_find(text, "-chakra") || span_find(text, "|execution_trace|"))
               ? SCORE_SURE
               : SCORE_NO;
}

static bool refuse_alone(struct load *load, struct input *in, struct error *error)
{
    (void)load;
    return error_set(error,
                     "%s: an execution trace holds no times; open it together with the "
                     "PyTorch trace of the same run, or open their folder",
                     in->path);
}

const struct reader reader_execution_trace = {"execution_trace", STAGE_TRACE, score, refuse_alone};
