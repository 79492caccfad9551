/* A node's attributes and shapes. */
#include "load/formats/tf/nodes.h"

#include <inttypes.h>

#include "base/text.h"
#include "load/formats/tf/dtype.h"
#include "proto/tf_graph.fields.h"

enum { LONGEST_VALUE = 80 };

uint32_t attrs_shape(struct tf_graph *tf, const int64_t *sizes, size_t count)
{
    if (count)
        shapes_add(tf->builder, 0, span_of(""));
    for (size_t i = 0; i < count; i++)
        shapes_add_size(tf->builder, sizes[i]);
    return shapes_finish(tf->builder);
}

/* A scalar has the shape "1", and a tensor of unknown rank has none. */
static uint32_t read_shape(struct tf_graph *tf, const struct wire_field *shape)
{
    integer_vec sizes = {0};
    field_each(field, *shape, F_TensorShape_dim, &tf->damaged)
        vec_push(&sizes, (int64_t)tf_field(tf, &field, F_Dim_size).value);
    if (!sizes.n && !tf_field(tf, shape, F_TensorShape_unknown_rank).value)
        vec_push(&sizes, 1);
    uint32_t id = attrs_shape(tf, sizes.v, sizes.n);
    vec_free(&sizes);
    return id;
}

static uint32_t read_output_shapes(struct tf_graph *tf, const struct wire_field *list)
{
    uint32_t start = tf->output_shapes.n;
    vec_push(&tf->output_shapes, 0);
    field_each(field, *list, F_AttrList_shape, &tf->damaged)
        vec_push(&tf->output_shapes, read_shape(tf, &field));
    tf->output_shapes.v[start] = tf->output_shapes.n - start - 1;
    return start;
}

static void describe_shape(struct tf_graph *tf, const struct wire_field *shape, struct buf *out)
{
    uint32_t id = read_shape(tf, shape);
    buf_join(out, ",", id ? "" : "unknown");
    shapes_print(tf->profile, id, false, out);
}

static void describe_list(struct tf_graph *tf, const struct wire_field *list, struct buf *out)
{
    integer_vec numbers = {0};
    field_each(field, *list, FIELD_ANY, &tf->damaged) {
        if (out->n > LONGEST_VALUE)
            break;
        numbers.n = 0;
        if (field.number == F_AttrList_shape)
            describe_shape(tf, &field, out);
        else if (field.number == F_AttrList_i || field.number == F_AttrList_type)
            field_unpack(&field, &numbers, &tf->damaged);
        vec_each(number, &numbers) {
            if (field.number == F_AttrList_type)
                buf_join(out, ",", dtype_find(*number)->name);
            else
                buf_printf(out, "%s%" PRId64, out->n ? "," : "", *number);
        }
    }
    vec_free(&numbers);
}

static void describe(struct tf_graph *tf, struct wire_field value, struct buf *out)
{
    float number;
    switch (value.number) {
    case F_AttrValue_list:
        describe_list(tf, &value, out);
        break;
    case F_AttrValue_func:
        value = tf_field(tf, &value, F_AttrFunction_name);
        /* fall through */
    case F_AttrValue_s:
        if (text_is_clean((const char *)value.data, value.size))
            buf_add(out, value.data, value.size);
        break;
    case F_AttrValue_i:
        buf_printf(out, "%" PRId64, (int64_t)value.value);
        break;
    case F_AttrValue_f:
        memcpy(&number, &(uint32_t){value.value}, sizeof number);
        buf_printf(out, "%g", number);
        break;
    case F_AttrValue_b:
        buf_puts(out, value.value ? "true" : "false");
        break;
    case F_AttrValue_type:
        buf_puts(out, dtype_find(value.value)->name);
        break;
    case F_AttrValue_shape:
        describe_shape(tf, &value, out);
        break;
    }
}

/* "key=value", or 0 if the value is empty, long or not text. */
static str_id attr_text(struct tf_graph *tf, const struct wire_field *key, struct wire_field value)
{
    struct buf text = {0}, description = {0};
    describe(tf, value, &description);
    if (description.n && description.n <= LONGEST_VALUE) {
        size_t hidden = *key->data == '_';
        buf_add(&text, key->data + hidden, key->size - hidden);
        buf_printf(&text, "=%s", buf_text(&description));
    }
    str_id id = builder_bytes(tf->builder, text.v, text.n);
    buf_free(&text);
    buf_free(&description);
    return id;
}

static struct tf_attr read_attr(struct tf_graph *tf, const struct wire_field *key,
                                const struct wire_field *entry)
{
    struct wire_field holder = tf_field(tf, entry, F_AttrEntry_value), value;
    struct tf_attr attr = {0};
    if (!field_next(&holder, FIELD_ANY, &value, &tf->damaged))
        return attr;
    if (value.number == F_AttrValue_shape && field_is(key, "shape"))
        return (struct tf_attr){.shape = read_shape(tf, &value)};
    if (value.number == F_AttrValue_list && field_is(key, "_output_shapes"))
        attr.outputs = read_output_shapes(tf, &value);
    attr.text = attr_text(tf, key, value);
    return attr;
}

/* The others are TensorFlow's own notes, constants, and copies of the node's name. */
static bool is_useful(const struct wire_field *key)
{
    if (!key->size || *key->data == '_')
        return field_is(key, "_output_shapes");
    return !field_is(key, "value") && !field_is(key, "shared_name") && !field_is(key, "debug_name");
}

uint32_t attrs_number(struct tf_graph *tf, const struct wire_field *entry)
{
    uint32_t number = memo_find(&tf->attr_entries, entry->data, entry->size);
    if (number)
        return number;
    struct wire_field key = tf_field(tf, entry, F_AttrEntry_key);
    if (!is_useful(&key))
        return 0;
    relay_settle(tf->relay);
    vec_push(&tf->attrs, read_attr(tf, &key, entry));
    return memo_add(&tf->attr_entries, entry->data, entry->size);
}

void attrs_add(struct tf_graph *tf, struct tf_node *node, uint32_t number)
{
    if (!number)
        return;
    const struct tf_attr *attr = &tf->attrs.v[number - 1];
    struct site *site = tf_site(tf, node);
    if (attr->text)
        site->attrs = trie_child(&tf->profile->lists, site->attrs, attr->text);
    if (attr->shape)
        site->shape = attr->shape;
    if (attr->outputs)
        node->outputs = attr->outputs;
}
