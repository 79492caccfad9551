/* TensorFlow 1's keys are names already. TensorFlow 2's are paths through Python objects, such as
 * "dense/kernel/.OPTIMIZER_SLOT/optimizer/m/.ATTRIBUTES/VARIABLE_VALUE". */
#include "load/formats/tf/tensor_names.h"

#include "base/text.h"
#include "load/formats/tf/tensor.h"
#include "proto/tf_bundle.fields.h"
#include "syntax/fields.h"
#include "syntax/wire.h"

#define OBJECTS_KEY "_CHECKPOINTABLE_OBJECT_GRAPH"
#define VALUE_PART "/.ATTRIBUTES/VARIABLE_VALUE"
#define SLOT_PART "/.OPTIMIZER_SLOT"

enum { LARGEST_OBJECT_GRAPH = 256 << 20 };

/* In the parts of a path, ".S" stands for a slash and ".." for a dot. */
static void put_path(const char *key, struct buf *name)
{
    for (const char *end = key + strlen(key) - strlen(VALUE_PART); key < end; key++) {
        if (text_starts(key, SLOT_PART))
            key += strlen(SLOT_PART) - 1;
        else if (*key == '.' && (key[1] == '.' || key[1] == 'S'))
            buf_putc(name, *++key == 'S' ? '/' : '.');
        else
            buf_putc(name, *key);
    }
}

static void gather(void *context, const struct tensor_run *run)
{
    buf_add(context, run->data, run->size);
}

static void note_variable(const struct checkpoint *checkpoint, struct wire_field variable,
                          struct wire_field *own_names)
{
    struct wire_field key = field_find(variable, F_SavedVariable_checkpoint_key, NULL);
    uint32_t number = memo_find(&checkpoint->keys, key.data, key.size);
    if (number)
        own_names[number - 1] = field_find(variable, F_SavedVariable_full_name, NULL);
}

/* For each tensor, its variable's own name, which then lies in `bytes`. These names are only a
 * nicety, so where they cannot be read the paths serve. */
static struct wire_field *read_own_names(const struct checkpoint *checkpoint, struct buf *bytes)
{
    struct wire_field *own_names = xcalloc(checkpoint->tensors.n, sizeof *own_names);
    uint32_t number = memo_find(&checkpoint->keys, OBJECTS_KEY, strlen(OBJECTS_KEY));
    const struct tensor *objects = number ? &checkpoint->tensors.v[number - 1] : NULL;
    struct tensor_visitor visitor = {gather, bytes, .whole_strings = true};
    struct error ignored;
    if (!objects || objects->slice_count || objects->size > LARGEST_OBJECT_GRAPH ||
        !tensor_read(checkpoint, objects, &visitor, &ignored))
        return own_names;
    struct wire_field graph = {.data = (const uint8_t *)buf_text(bytes), .size = bytes->n};
    field_each(object, graph, F_ObjectGraph_nodes, NULL)
        field_each(variable, object, F_SavedObject_attributes, NULL)
            note_variable(checkpoint, variable, own_names);
    return own_names;
}

/* False if the name is empty or taken. */
static bool give_name(struct checkpoint *checkpoint, uint32_t index, const void *name,
                      size_t length)
{
    str_id id = strtab_add(&checkpoint->names, name, length);
    if (id <= checkpoint->tensor_of_name.n)
        return false;
    vec_push(&checkpoint->tensor_of_name, index);
    checkpoint->tensors.v[index].name = id;
    return true;
}

/* A path that ends in a place in a list, as Keras's "variables/3" do, says less than the variable's
 * own name, if that has a scope. */
static bool name_by_path(struct checkpoint *checkpoint, uint32_t index, const char *key,
                         const struct wire_field *own)
{
    struct buf path = {0};
    put_path(key, &path);
    int64_t position;
    bool prefers_own = text_to_int(text_basename(buf_text(&path)), &position) && own->size &&
                       memchr(own->data, '/', own->size);
    bool named = (prefers_own && give_name(checkpoint, index, own->data, own->size)) ||
                 give_name(checkpoint, index, path.v, path.n);
    buf_free(&path);
    return named;
}

void tensor_names_assign(struct checkpoint *checkpoint)
{
    struct buf bytes = {0};
    struct wire_field *own_names = read_own_names(checkpoint, &bytes);
    for (uint32_t i = 0; i < checkpoint->tensors.n; i++) {
        const struct memo_item *item = &checkpoint->keys.items.v[i];
        const char *key = (const char *)item->data;
        if (!*key || !strcmp(key, OBJECTS_KEY)) /* a slice's key starts with a zero byte */
            continue;
        if (!text_ends(key, VALUE_PART) || !name_by_path(checkpoint, i, key, &own_names[i]))
            give_name(checkpoint, i, key, item->size);
    }
    free(own_names);
    buf_free(&bytes);
}
