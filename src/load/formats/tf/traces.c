/* The Python stacks that made the nodes, and the code view that follows from them. */
#include "load/formats/tf/nodes.h"

#include "base/sort.h"
#include "proto/tf_profile.fields.h"

uint32_t traces_number(struct trace_file *file, const struct wire_field *code)
{
    return code->size ? file->earlier + memo_add(&file->stacks, code->data, code->size) : 0;
}

void traces_add_string(struct tf_graph *tf, struct trace_file *file, const struct wire_field *entry)
{
    struct wire_field text = tf_field(tf, entry, F_StringEntry_value);
    relay_settle(tf->relay);
    *map_at(&file->strings, tf_field(tf, entry, F_StringEntry_key).value) = tf_string(tf, &text);
}

static struct frame read_frame(struct tf_graph *tf, const struct map *strings,
                               const struct wire_field *record)
{
    struct wire_field f[F_CodeFrame_function_id + 1];
    field_find_all(*record, f, COUNT_OF(f), &tf->damaged);
    struct frame frame = {.file = tf_string(tf, &f[F_CodeFrame_file]),
                          .line = (int32_t)f[F_CodeFrame_lineno].value,
                          .function_line = (int32_t)f[F_CodeFrame_func_start_line].value};
    frame.function = tf_string(tf, &f[F_CodeFrame_function]);
    frame.file = frame.file ? frame.file : map_get(strings, f[F_CodeFrame_file_id].value);
    frame.function =
        frame.function ? frame.function : map_get(strings, f[F_CodeFrame_function_id].value);
    return frame;
}

bool traces_close(struct tf_graph *tf, struct trace_file *file, const char *path, bool ok,
                  struct error *error)
{
    for (size_t number = 1; number <= memo_count(&file->stacks); number++) {
        struct text_span stack = memo_item(&file->stacks, number);
        size_t first = tf->frames.n;
        struct wire_field code = {.data = (const uint8_t *)stack.text, .size = stack.size};
        field_each(field, code, F_CodeDef_traces, &tf->damaged)
            vec_push(&tf->frames, read_frame(tf, &file->strings, &field));
        vec_push(&tf->traces, (struct tf_trace){first, tf->frames.n - first});
    }
    memo_free(&file->stacks);
    map_free(&file->strings);
    bool whole = tf_verdict(tf) == WIRE_FIELD;
    return ok && (whole || error_set(error, "%s: a code trace is damaged", path));
}

/* Rows keep the order in which tfprof makes them: for forward nodes by name, and then for gradient
 * nodes by the name of their forward node. So each distinct use of a stack remembers only the first
 * of its nodes in that order, and only the uses are sorted. */
enum use_kind { USE_FORWARD, USE_GRADIENT, USE_ORPHAN, USE_KINDS };

struct use {
    const char *name;    /* of its first node; NULL if it has none */
    const char *forward; /* part of `name`; NULL for a forward node */
    size_t forward_length;
    uint32_t place;
};

static struct use use_by(const char *name)
{
    const char *start = strstr(name, "gradients/"), *end = start ? strstr(name, "_grad/") : NULL;
    if (!end)
        return (struct use){.name = name};
    start += strlen("gradients/");
    return (struct use){name, start, end >= start ? (size_t)(end - start) : strlen(start), 0};
}

static int compare_uses(const struct use *a, const struct use *b)
{
    if (!a->forward != !b->forward)
        return a->forward ? 1 : -1;
    if (a->forward) {
        int order = memcmp(a->forward, b->forward, MIN(a->forward_length, b->forward_length));
        if (order || a->forward_length != b->forward_length)
            return order ? order : COMPARE(a->forward_length, b->forward_length);
    }
    return strcmp(a->name, b->name);
}

static int by_first_node(const void *context, uint32_t a, uint32_t b)
{
    const struct use *uses = context;
    return compare_uses(&uses[a], &uses[b]);
}

/* A gradient node takes the stack of its forward node. That name ends before the first "_grad/", so
 * it is not a gradient node's. */
static uint32_t use_index(const struct tf_graph *tf, const struct tf_node *node,
                          const struct use *use)
{
    if (!use->forward)
        return node->trace * USE_KINDS + USE_FORWARD;
    const struct tf_node *forward =
        tf_find_node(tf, strtab_find(&tf->profile->strings, use->forward, use->forward_length));
    if (forward && forward->trace)
        return forward->trace * USE_KINDS + USE_GRADIENT;
    return node->trace * USE_KINDS + USE_ORPHAN;
}

static uint32_t make_rows(struct tf_graph *tf, uint32_t index)
{
    const struct tf_trace *trace = &tf->traces.v[index / USE_KINDS - 1];
    uint32_t place = 0;
    for (size_t i = 0; i < trace->frame_count; i++) {
        struct frame frame = tf->frames.v[trace->first_frame + i];
        frame.gradient = index % USE_KINDS == USE_GRADIENT;
        place = builder_stack(tf->builder, place, builder_frame_label(tf->builder, &frame), &frame);
    }
    return place;
}

void traces_place_nodes(struct tf_graph *tf)
{
    struct use *uses = xcalloc((tf->traces.n + 1) * USE_KINDS, sizeof *uses);
    id_vec used = {0};
    vec_each(node, &tf->nodes) {
        if (!node->trace)
            continue;
        struct site *site = tf_site(tf, node);
        struct use use = use_by(profile_text(tf->profile, site->name));
        uint32_t index = site->place[VIEW_CODE] = use_index(tf, node, &use);
        if (!uses[index].name)
            vec_push(&used, index);
        if (!uses[index].name || compare_uses(&use, &uses[index]) < 0)
            uses[index] = use;
    }
    sort_ids(used.v, used.n, by_first_node, uses);
    vec_each(index, &used)
        uses[*index].place = make_rows(tf, *index);
    vec_each(node, &tf->nodes) {
        uint32_t *place = &tf_site(tf, node)->place[VIEW_CODE];
        *place = uses[*place].place;
    }
    vec_free(&used);
    free(uses);
}
