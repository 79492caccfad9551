/* Reads a RunMetadata as the next step. */
#include "load/formats/tf/nodes.h"
#include "proto/tf_run_meta.fields.h"
#include "proto/tf_run_meta.pb-c.h"

struct step_file {
    struct tf_graph *tf;
    uint32_t step;
    size_t devices;
    struct lane *lane; /* of the device being read */
};

/* What every NodeExecStats starts with. */
struct record {
    const struct wire_field *whole;
    struct wire_field name;
    int64_t start_micros, micros;
};

static struct record read_record_head(struct tf_graph *tf, const struct wire_field *whole)
{
    struct record record = {whole, .name.data = whole->data};
    field_each(field, *whole, FIELD_ANY, &tf->damaged) {
        if (field.number == F_NodeExecStats_node_name)
            record.name = field;
        else if (field.number == F_NodeExecStats_all_start_micros)
            record.start_micros = (int64_t)field.value;
        else if (field.number == F_NodeExecStats_op_end_rel_micros)
            record.micros = (int64_t)field.value;
    }
    return record;
}

static bool field_has(const struct wire_field *field, const char *text)
{
    const uint8_t *first = memchr(field->data, *text, field->size);
    return first && memmem(first, field->data + field->size - first, text, strlen(text));
}

static int64_t output_bytes(struct tf_graph *tf, const struct wire_field *output)
{
    struct wire_field tensor = tf_field(tf, output, F_NodeOutput_tensor_description);
    struct wire_field sizes = tf_field(tf, &tensor, F_TensorDescription_allocation_description);
    int64_t bytes = 0;
    field_each(field, sizes, FIELD_ANY, &tf->damaged)
        if (field.number == F_AllocationDescription_requested_bytes ||
            field.number == F_AllocationDescription_allocated_bytes)
            bytes = MAX(bytes, (int64_t)field.value);
    return bytes;
}

/* A GPU's pool takes only what its GPU allocators say: an op there may allocate on the host too. */
static void read_allocator(const struct step_file *file, const struct tf_node *node,
                           const struct wire_field *allocator, struct run_memory *memory)
{
    struct tf_graph *tf = file->tf;
    bool pooled = tf->profile->devices.v[file->lane->device].kind == DEVICE_CPU, allocates = false;
    int64_t in_use = 0;
    field_each(field, *allocator, FIELD_ANY, &tf->damaged) {
        int64_t value = (int64_t)field.value;
        if (field.number == F_AllocatorMemoryUsed_allocator_name)
            pooled = pooled || field_has(&field, "GPU");
        else if (field.number == F_AllocatorMemoryUsed_total_bytes)
            memory->requested = sat_add(memory->requested, value);
        else if (field.number == F_AllocatorMemoryUsed_peak_bytes)
            memory->peak = sat_add(memory->peak, value);
        else if (field.number == F_AllocatorMemoryUsed_live_bytes)
            memory->residual = sat_add(memory->residual, value);
        else if (field.number == F_AllocatorMemoryUsed_allocator_bytes_in_use)
            in_use = value;
        allocates |= field.number == F_AllocatorMemoryUsed_allocation_records;
    }
    if (pooled)
        memory->in_use = MAX(memory->in_use, in_use);
    if (pooled && allocates)
        field_each(field, *allocator, F_AllocatorMemoryUsed_allocation_records, &tf->damaged)
            steps_add_allocation(tf, node, file->step, &field);
}

static void read_memory(const struct step_file *file, const struct tf_node *node,
                        const struct record *record)
{
    struct tf_graph *tf = file->tf;
    struct run_memory memory = {.end_micros = sat_add(record->start_micros, record->micros)};
    int64_t temporary = 0;
    field_each(field, *record->whole, FIELD_ANY, &tf->damaged) {
        if (field.number == F_NodeExecStats_memory) {
            read_allocator(file, node, &field, &memory);
        } else if (field.number == F_NodeExecStats_output) {
            memory.output = sat_add(memory.output, output_bytes(tf, &field));
        } else if (field.number == F_NodeExecStats_memory_stats && field.size) {
            temporary = (int64_t)tf_field(tf, &field, F_MemoryStats_temp_memory_size).value;
            memory.persistent =
                (int64_t)tf_field(tf, &field, F_MemoryStats_persistent_memory_size).value;
        }
    }
    /* The allocators' figures include the temporary bytes, unless they are too small to. */
    int64_t unseen = sat_add(temporary > memory.requested ? temporary : 0, memory.persistent);
    memory.requested = sat_add(memory.requested, unseen);
    memory.peak = sat_add(memory.peak, unseen);
    memory.residual = sat_add(memory.residual, memory.persistent);
    steps_add_memory(tf, node, file->step, &memory);
}

/* The label reads "[1.5MB] [96.0Mb/s] TENSOR from DEVICE to DEVICE", with the rate optional. */
static void read_transfer_label(struct tf_graph *tf, const char *label, struct transfer *transfer)
{
    const char *from = strstr(label, " from "), *to = from ? strstr(from + 5, " to ") : NULL;
    if (*label == '[' && !transfer->bytes) {
        char *unit;
        double size = strtod(label + 1, &unit);
        transfer->bytes = sat_round(*unit == 'M' ? size * (1 << 20) : size);
    }
    if (!to)
        return;
    const char *name = from;
    while (name > label && name[-1] != ' ')
        name--;
    transfer->name = builder_bytes(tf->builder, name, from - name);
    from = MIN(from + strlen(" from "), to);
    transfer->from = builder_bytes(tf->builder, from, to - from);
    transfer->to = builder_text(tf->builder, to + strlen(" to "));
}

static void read_transfer(const struct step_file *file, const struct record *record)
{
    struct tf_graph *tf = file->tf;
    struct wire_field output = tf_field(tf, record->whole, F_NodeExecStats_output);
    struct wire_field label = tf_field(tf, record->whole, F_NodeExecStats_timeline_label);
    struct transfer transfer = {.name = tf_string(tf, &record->name),
                                .to = file->lane->name,
                                .step = file->step,
                                .bytes = output_bytes(tf, &output),
                                .start = steps_time(tf, record->start_micros),
                                .length = sat_mul(MAX(record->micros, 0), PICOS_PER_MICRO)};
    char *text = xstrndup((const char *)label.data, label.size);
    read_transfer_label(tf, text, &transfer);
    free(text);
    vec_push(&tf->profile->transfers, transfer);
}

/* A record whose name is no node's makes a node, unless it is TensorFlow's own bookkeeping. */
static struct tf_node *find_node(const struct step_file *file, const struct record *record)
{
    struct tf_graph *tf = file->tf;
    struct wire_field cut = record->name;
    cut.size = tf_name_length(&cut);
    str_id name = tf_string(tf, &cut);
    struct tf_node *node = tf_find_node(tf, name);
    if (node || !name || field_is(&cut, "_SOURCE"))
        return node;
    bool is_transfer = field_is(&cut, "RecvTensor");
    if (!is_transfer && !field_has(&cut, "MEMCPY"))
        return tf_add_node(tf, name, name);
    struct event copy = {.name = name, .step = file->step, .kind = EVENT_COPY};
    if (record->start_micros > 0 && is_transfer)
        read_transfer(file, record);
    else if (record->start_micros > 0 && file->lane->kind == LANE_COPIES)
        steps_add_span(tf, file->lane, copy, record->start_micros, record->micros);
    return NULL;
}

static HOT void read_record(const struct step_file *file, const struct wire_field *whole)
{
    struct tf_graph *tf = file->tf;
    struct lane *lane = file->lane;
    struct record record = read_record_head(tf, whole);
    struct tf_node *node = find_node(file, &record);
    tf->profile->event_count++;
    if (!node)
        return;
    struct site *site = tf_site(tf, node);
    if (lane->kind == LANE_DEVICE && !site->device)
        site->device = lane->device;
    if (lane->kind == LANE_DEVICE && site->device != lane->device)
        return;
    int64_t micros = record.micros ? record.micros : 1;
    steps_appear(tf, node, file->step, record.start_micros,
                 sat_add(record.start_micros, MAX(micros, 0)));
    if (record.start_micros <= 0 || lane->kind > LANE_STREAM)
        return;
    struct event event = {.name = site->name, .site = node->site, .step = file->step};
    size_t cut = MIN(strtab_length(&tf->profile->strings, site->name), record.name.size);
    struct wire_field suffix = {.data = record.name.data + cut, .size = record.name.size - cut};
    event.kind = lane->kind == LANE_DEVICE      ? EVENT_OP
                 : field_has(&suffix, "MEMCPY") ? EVENT_COPY
                                                : EVENT_KERNEL;
    steps_add_span(tf, lane, event, record.start_micros, micros);
    if (lane->kind == LANE_DEVICE) {
        builder_add(tf->builder, node->site, file->step, METRIC_RUN_COUNT, 1);
        read_memory(file, node, &record);
    }
}

/* Only a file written by hand names a device after its records. */
static void read_unordered_device(struct step_file *file, const struct wire_field *device)
{
    struct wire_field name = tf_field(file->tf, device, F_DeviceStepStats_device);
    file->lane = lanes_find(file->tf, &name);
    field_each(field, *device, F_DeviceStepStats_node_stats, &file->tf->damaged)
        read_record(file, &field);
}

static enum wire_result visit_device(void *context, struct input *in, struct wire_field *field)
{
    struct step_file *file = context;
    enum wire_result result = wire_stream_hold(in, field);
    if (result != WIRE_FIELD)
        return result;
    tf_prefetch_name(file->tf, in);
    if (field->number == F_DeviceStepStats_device)
        file->lane = lanes_find(file->tf, field);
    else if (field->number == F_DeviceStepStats_node_stats)
        read_record(file, field);
    return tf_verdict(file->tf);
}

static enum wire_result visit_step(void *context, struct input *in, struct wire_field *field)
{
    struct step_file *file = context;
    if (field->number != F_StepStats_dev_stats)
        return WIRE_FIELD;
    file->devices++;
    if (input_fill(in, 1) && *in->at == (F_DeviceStepStats_device << 3 | WIRE_BYTES))
        return walk_inside(in, field, visit_device, file);
    enum wire_result result = wire_stream_hold(in, field);
    if (result != WIRE_FIELD)
        return result;
    read_unordered_device(file, field);
    return tf_verdict(file->tf);
}

static enum wire_result visit_run(void *context, struct input *in, struct wire_field *field)
{
    bool has_steps = field->number == F_RunMetadata_step_stats;
    return has_steps ? walk_inside(in, field, visit_step, context) : WIRE_FIELD;
}

static bool read_either(struct load *load, struct input *in, bool text, struct error *error)
{
    struct step_file file = {.tf = tf_graph(load)};
    file.step = steps_next(file.tf);
    if (!(text ? walk_text_file(in, &tf__run_metadata__descriptor, visit_run, &file, error)
               : walk_file(in, visit_run, &file, error)))
        return false;
    return file.devices || error_set(error,
                                     "%s: this RunMetadata has no step_stats; run the step with "
                                     "RunOptions(trace_level=RunOptions.FULL_TRACE)",
                                     in->path);
}

static bool read_binary(struct load *load, struct input *in, struct error *error)
{
    return read_either(load, in, false, error);
}

static bool read_text(struct load *load, struct input *in, struct error *error)
{
    return read_either(load, in, true, error);
}

static int score_binary(const struct head *head)
{
    return schema_fits(head, &tf__run_metadata__descriptor) ? SCORE_SURE : SCORE_NO;
}

static int score_text(const struct head *head)
{
    return schema_fits_text(head, &tf__run_metadata__descriptor) ? SCORE_SURE : SCORE_NO;
}

const struct reader reader_run_meta = {"run_meta", STAGE_STEP, score_binary, read_binary};
const struct reader reader_run_meta_text = {"run_meta_text", STAGE_STEP, score_text, read_text};
