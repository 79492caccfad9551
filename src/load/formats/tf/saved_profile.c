/* Reads tfprof's ProfileProto, which holds a graph, its op log and its steps. */
#include "load/formats/tf/nodes.h"
#include "proto/tf_profile.fields.h"
#include "proto/tf_profile.pb-c.h"

struct numbered_input {
    int64_t position;
    uint64_t source_id;
};

struct profile_file {
    struct tf_graph *tf;
    struct trace_file traces;
    uint64_t id;            /* of the node being read */
    str_id name;            /* the same */
    struct map name_of_id;  /* inputs name their sources by id */
    integer_vec source_ids; /* for each of tf->inputs from first_input on */
    size_t first_input;
    integer_vec numbers; /* scratch */
};

static uint64_t entry_key(struct tf_graph *tf, const struct wire_field *entry)
{
    return tf_field(tf, entry, F_MapEntry_key).value;
}

static void read_spans(struct profile_file *file, const struct wire_field *entry,
                       struct event event)
{
    struct tf_graph *tf = file->tf;
    struct wire_field device = tf_field(tf, entry, F_MapEntry_key);
    struct wire_field spans = tf_field(tf, entry, F_MapEntry_value);
    struct lane *lane = lanes_find(tf, &device);
    field_each(span, spans, F_ExecTime_times, &tf->damaged) {
        field_integers(span, F_Tuple_int64_values, &file->numbers, &tf->damaged);
        if (file->numbers.n < 2)
            continue;
        steps_add_span(tf, lane, event, file->numbers.v[0], file->numbers.v[1]);
        tf->profile->event_count++;
    }
}

static struct run_memory read_memory(struct tf_graph *tf, const struct wire_field *record)
{
    int64_t v[F_ExecMemory_allocator_bytes_in_use + 1] = {0};
    field_each(field, *record, FIELD_ANY, &tf->damaged)
        if (field.number < COUNT_OF(v))
            v[field.number] = (int64_t)field.value;
    int64_t temporary =
        sat_add(v[F_ExecMemory_host_temp_bytes], v[F_ExecMemory_accelerator_temp_bytes]);
    int64_t persistent = sat_add(v[F_ExecMemory_host_persistent_bytes],
                                 v[F_ExecMemory_accelerator_persistent_bytes]);
    /* tfprof added the temporary bytes even where the allocators had counted them. */
    int64_t allocated = sat_sub(sat_sub(v[F_ExecMemory_requested_bytes], persistent), temporary);
    int64_t twice = allocated >= temporary ? temporary : 0;
    return (struct run_memory){.requested = sat_sub(v[F_ExecMemory_requested_bytes], twice),
                               .peak = sat_sub(v[F_ExecMemory_peak_bytes], twice),
                               .residual = v[F_ExecMemory_residual_bytes],
                               .output = v[F_ExecMemory_output_bytes],
                               .persistent = persistent,
                               .in_use = v[F_ExecMemory_allocator_bytes_in_use],
                               .end_micros = v[F_ExecMemory_memory_micros]};
}

static void read_step(struct profile_file *file, struct tf_node *node,
                      const struct wire_field *entry)
{
    struct tf_graph *tf = file->tf;
    uint32_t step = steps_numbered(tf, (int64_t)entry_key(tf, entry));
    struct wire_field exec = tf_field(tf, entry, F_MapEntry_value);
    int64_t start = (int64_t)tf_field(tf, &exec, F_ExecProfile_all_start_micros).value;
    int64_t end = (int64_t)tf_field(tf, &exec, F_ExecProfile_latest_end_micros).value;
    steps_appear(tf, node, step, start, MAX(start, end));
    struct event event = {.name = file->name, .site = node->site, .step = step};
    field_each(field, exec, FIELD_ANY, &tf->damaged) {
        if (field.number == F_ExecProfile_run_count) {
            builder_add(tf->builder, node->site, step, METRIC_RUN_COUNT, (int64_t)field.value);
        } else if (field.number == F_ExecProfile_cpu_execs ||
                   field.number == F_ExecProfile_accelerator_execs) {
            event.kind = field.number == F_ExecProfile_cpu_execs ? EVENT_OP : EVENT_KERNEL;
            read_spans(file, &field, event);
        } else if (field.number == F_ExecProfile_memory_execs) {
            struct run_memory memory = read_memory(tf, &field);
            steps_add_memory(tf, node, step, &memory);
        } else if (field.number == F_ExecProfile_allocations) {
            steps_add_allocation(tf, node, step, steps_read_allocation(tf, &field));
        }
    }
}

/* Every slot has an entry, so one beyond the record's size is damage, which must not size a list.
 */
static uint32_t read_output_shapes(struct profile_file *file, const struct wire_field *record)
{
    struct tf_graph *tf = file->tf;
    size_t start = tf->output_shapes.n;
    vec_push(&tf->output_shapes, 0);
    field_each(field, *record, F_ProfileNode_output_shapes, &tf->damaged) {
        if (entry_key(tf, &field) >= record->size)
            continue;
        size_t at = start + 1 + entry_key(tf, &field);
        struct wire_field sizes = tf_field(tf, &field, F_MapEntry_value);
        field_integers(sizes, F_Tuple_int64_values, &file->numbers, &tf->damaged);
        vec_extend(&tf->output_shapes, at + 1);
        tf->output_shapes.v[at] = attrs_shape(tf, file->numbers.v, file->numbers.n);
    }
    tf->output_shapes.v[start] = tf->output_shapes.n - start - 1;
    return start;
}

static int by_position(const void *left, const void *right)
{
    const struct numbered_input *a = left, *b = right;
    return COMPARE(a->position, b->position);
}

static void read_inputs(struct profile_file *file, const struct wire_field *record)
{
    struct tf_graph *tf = file->tf;
    VEC(struct numbered_input) inputs = {0};
    struct map slots = {0};
    field_each(field, *record, FIELD_ANY, &tf->damaged) {
        if (field.number != F_ProfileNode_inputs && field.number != F_ProfileNode_src_output_index)
            continue;
        uint64_t key = entry_key(tf, &field), value = tf_field(tf, &field, F_MapEntry_value).value;
        if (field.number == F_ProfileNode_inputs)
            vec_push(&inputs, (struct numbered_input){(int64_t)key, value});
        else
            *map_at(&slots, key) = MIN(value, INT32_MAX);
    }
    vec_sort(&inputs, by_position);
    vec_each(input, &inputs) {
        int32_t slot = (int32_t)map_get(&slots, input->source_id);
        vec_push(&tf->inputs, (struct tf_input){tf->nodes.n - 1, 0, slot});
        vec_push(&file->source_ids, (int64_t)input->source_id);
    }
    vec_free(&inputs);
    map_free(&slots);
}

static void read_node(struct profile_file *file, const struct wire_field *record)
{
    struct tf_graph *tf = file->tf;
    struct wire_field field = tf_field(tf, record, F_ProfileNode_name);
    file->name = tf_string(tf, &field);
    if (!file->name || tf_find_node(tf, file->name))
        return;
    field = tf_field(tf, record, F_ProfileNode_op);
    struct tf_node *node = tf_add_node(tf, file->name, tf_string(tf, &field));
    field = tf_field(tf, record, F_ProfileNode_canonical_device);
    tf_site(tf, node)->device = field.size ? lanes_find(tf, &field)->device : 0;
    field_each(field, *record, FIELD_ANY, &tf->damaged) {
        if (field.number == F_ProfileNode_op_types)
            tf_add_type(tf, node, tf_string(tf, &field));
        else if (field.number == F_ProfileNode_float_ops)
            node->flops = (int64_t)field.value;
        else if (field.number == F_ProfileNode_trace && !node->trace)
            node->trace = traces_number(&file->traces, &field);
        else if (field.number == F_ProfileNode_attrs)
            attrs_add(tf, node, attrs_number(tf, &field));
        else if (field.number == F_ProfileNode_execs)
            read_step(file, node, &field);
    }
    field_integers(*record, F_ProfileNode_shape, &file->numbers, &tf->damaged);
    tf_site(tf, node)->shape = attrs_shape(tf, file->numbers.v, file->numbers.n);
    node->outputs = read_output_shapes(file, record);
    read_inputs(file, record);
}

static enum wire_result visit_entry(void *context, struct input *in, struct wire_field *field)
{
    struct profile_file *file = context;
    if (field->number == F_ProfileNodeEntry_key)
        file->id = field->value;
    if (field->number != F_ProfileNodeEntry_value)
        return WIRE_FIELD;
    enum wire_result result = walk_hold_without(in, field, F_ProfileNode_attrs, &file->tf->spare);
    if (result != WIRE_FIELD)
        return result;
    read_node(file, field);
    return tf_verdict(file->tf);
}

static enum wire_result visit_profile(void *context, struct input *in, struct wire_field *field)
{
    struct profile_file *file = context;
    enum wire_result result;
    if (field->number == F_SavedProfile_nodes) {
        file->id = file->name = 0;
        result = walk_inside(in, field, visit_entry, file);
        *map_at(&file->name_of_id, file->id) = file->name;
        return result;
    }
    if ((result = wire_stream_hold(in, field)) != WIRE_FIELD)
        return result;
    file->numbers.n = 0;
    if (field->number == F_SavedProfile_id_to_string)
        traces_add_string(file->tf, &file->traces, field);
    else if (field->number == F_SavedProfile_steps)
        field_unpack(field, &file->numbers, &file->tf->damaged);
    vec_each(number, &file->numbers)
        steps_numbered(file->tf, *number);
    return tf_verdict(file->tf);
}

static bool read_profile(struct load *load, struct input *in, struct error *error)
{
    struct tf_graph *tf = tf_graph(load);
    struct profile_file file = {
        .tf = tf, .traces.earlier = tf->traces.n, .first_input = tf->inputs.n};
    bool ok = walk_file(in, visit_profile, &file, error);
    for (size_t i = 0; i < file.source_ids.n; i++)
        tf->inputs.v[file.first_input + i].source = map_get(&file.name_of_id, file.source_ids.v[i]);
    if (ok && !tf->nodes.n)
        ok = error_set(error, "%s: this profile has no nodes", in->path);
    map_free(&file.name_of_id);
    vec_free(&file.source_ids);
    vec_free(&file.numbers);
    return traces_close(tf, &file.traces, in->path, ok, error);
}

static int score_profile(const struct head *head)
{
    return schema_fits(head, &tf__saved_profile__descriptor) ? SCORE_SURE : SCORE_NO;
}

const struct reader reader_profile = {"profile", STAGE_PROFILE, score_profile, read_profile};
