/* Reads a RunMetadata as the next step. */
#include "load/formats/tf/nodes.h"
#include "proto/tf_run_meta.fields.h"
#include "proto/tf_run_meta.pb-c.h"

#define TRANSFER "RecvTensor"

/* A NodeExecStats, decoded. Its allocations follow it. */
struct run {
    int64_t start_micros, micros;
    bool is_copy;
    uint32_t allocation_count;
    struct run_memory memory;
    struct run_allocation allocations[];
};

struct step_file {
    struct tf_graph *tf;
    size_t devices;
    bool on_cpu;    /* of the device being read */
    struct buf run; /* the struct run being decoded */
};

static bool field_has(const struct wire_field *field, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at + length <= field->size; at++)
        if (field->data[at] == (uint8_t)*text && !memcmp(field->data + at, text, length))
            return true;
    return false;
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
static void read_allocator(struct step_file *file, const struct wire_field *allocator,
                           struct run_memory *memory)
{
    struct tf_graph *tf = file->tf;
    bool pooled = file->on_cpu;
    size_t before = file->run.n;
    int64_t in_use = 0;
    field_each(field, *allocator, FIELD_ANY, &tf->damaged) {
        int64_t value = (int64_t)field.value;
        if (field.number == F_AllocatorMemoryUsed_allocator_name) {
            pooled = pooled || field_has(&field, "GPU");
        } else if (field.number == F_AllocatorMemoryUsed_total_bytes) {
            memory->requested = sat_add(memory->requested, value);
        } else if (field.number == F_AllocatorMemoryUsed_peak_bytes) {
            memory->peak = sat_add(memory->peak, value);
        } else if (field.number == F_AllocatorMemoryUsed_live_bytes) {
            memory->residual = sat_add(memory->residual, value);
        } else if (field.number == F_AllocatorMemoryUsed_allocator_bytes_in_use) {
            in_use = value;
        } else if (field.number == F_AllocatorMemoryUsed_allocation_records) {
            struct run_allocation allocation = steps_read_allocation(tf, &field);
            buf_add(&file->run, &allocation, sizeof allocation);
        }
    }
    if (pooled)
        memory->in_use = MAX(memory->in_use, in_use);
    else
        file->run.n = before;
}

/* Leaves the run in file->run, and returns its name. */
static struct wire_field read_run(struct step_file *file, const struct wire_field *record)
{
    struct tf_graph *tf = file->tf;
    struct wire_field name = {.data = record->data};
    struct run run = {0};
    struct run_memory *memory = &run.memory;
    int64_t temporary = 0;
    vec_reserve(&file->run, file->run.n = sizeof run);
    field_each(field, *record, FIELD_ANY, &tf->damaged) {
        if (field.number == F_NodeExecStats_node_name) {
            name = field;
        } else if (field.number == F_NodeExecStats_all_start_micros) {
            run.start_micros = (int64_t)field.value;
        } else if (field.number == F_NodeExecStats_op_end_rel_micros) {
            run.micros = (int64_t)field.value;
        } else if (field.number == F_NodeExecStats_memory) {
            read_allocator(file, &field, memory);
        } else if (field.number == F_NodeExecStats_output) {
            memory->output = sat_add(memory->output, output_bytes(tf, &field));
        } else if (field.number == F_NodeExecStats_memory_stats && field.size) {
            temporary = (int64_t)tf_field(tf, &field, F_MemoryStats_temp_memory_size).value;
            memory->persistent =
                (int64_t)tf_field(tf, &field, F_MemoryStats_persistent_memory_size).value;
        }
    }
    /* The allocators' figures include the temporary bytes, unless they are too small to. */
    int64_t unseen = sat_add(temporary > memory->requested ? temporary : 0, memory->persistent);
    memory->requested = sat_add(memory->requested, unseen);
    memory->peak = sat_add(memory->peak, unseen);
    memory->residual = sat_add(memory->residual, memory->persistent);
    memory->end_micros = sat_add(run.start_micros, run.micros);
    run.allocation_count = (file->run.n - sizeof run) / sizeof *run.allocations;
    memcpy(file->run.v, &run, sizeof run);
    return name;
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

static void read_transfer(struct tf_graph *tf, const struct wire_field *record,
                          const struct wire_field *name, const struct run *run)
{
    struct wire_field output = tf_field(tf, record, F_NodeExecStats_output);
    struct wire_field label = tf_field(tf, record, F_NodeExecStats_timeline_label);
    struct transfer transfer = {.name = tf_string(tf, name),
                                .to = tf->lane->name,
                                .step = tf->step,
                                .bytes = output_bytes(tf, &output),
                                .start = steps_time(tf, run->start_micros),
                                .length = sat_mul(MAX(run->micros, 0), PICOS_PER_MICRO)};
    char *text = xstrndup((const char *)label.data, label.size);
    read_transfer_label(tf, text, &transfer);
    free(text);
    vec_push(&tf->profile->transfers, transfer);
}

/* A record whose name is no node's makes a node, unless it is TensorFlow's own bookkeeping. */
static struct tf_node *find_node(struct tf_graph *tf, str_id name, const struct run *run)
{
    struct tf_node *node = tf_find_node(tf, name);
    if (node || !name)
        return node;
    const char *text = profile_text(tf->profile, name);
    if (!strcmp(text, "_SOURCE") || !strcmp(text, TRANSFER))
        return NULL;
    if (!strstr(text, "MEMCPY"))
        return tf_add_node(tf, name, name);
    struct event copy = {.name = name, .step = tf->step, .kind = EVENT_COPY};
    if (run->start_micros > 0 && tf->lane->kind == LANE_COPIES)
        steps_add_span(tf, tf->lane, copy, run->start_micros, run->micros);
    return NULL;
}

static void add_run(void *context, str_id name, const void *data)
{
    struct tf_graph *tf = context;
    const struct run *run = data;
    struct lane *lane = tf->lane;
    struct tf_node *node = find_node(tf, name, run);
    tf->profile->event_count++;
    if (!node)
        return;
    if (lane->kind == LANE_DEVICE) {
        struct site *site = tf_site(tf, node);
        site->device = site->device ? site->device : lane->device;
        if (site->device != lane->device)
            return;
    }
    int64_t micros = run->micros ? run->micros : 1;
    steps_appear(tf, node, tf->step, run->start_micros, sat_add(run->start_micros, MAX(micros, 0)));
    if (run->start_micros <= 0 || lane->kind > LANE_STREAM)
        return;
    struct event event = {.name = name, .site = node->site, .step = tf->step};
    event.kind = lane->kind == LANE_DEVICE ? EVENT_OP : run->is_copy ? EVENT_COPY : EVENT_KERNEL;
    steps_add_span(tf, lane, event, run->start_micros, micros);
    if (lane->kind != LANE_DEVICE)
        return;
    builder_add(tf->builder, node->site, tf->step, METRIC_RUN_COUNT, 1);
    for (size_t i = 0; i < run->allocation_count; i++)
        steps_add_allocation(tf, node, tf->step, run->allocations[i]);
    steps_add_memory(tf, node, tf->step, &run->memory);
}

static HOT void read_record(struct step_file *file, const struct wire_field *record)
{
    struct tf_graph *tf = file->tf;
    struct wire_field name = read_run(file, record), node = name;
    struct run *run = (struct run *)file->run.v;
    node.size = tf_name_length(&name);
    struct wire_field suffix = {.data = name.data + node.size, .size = name.size - node.size};
    run->is_copy = field_has(&suffix, "MEMCPY");
    if (field_is(&node, TRANSFER) && run->start_micros > 0) {
        relay_settle(tf->relay);
        if (!tf_find_node(tf, tf_string(tf, &node)))
            read_transfer(tf, record, &name, run);
    }
    relay_defer(tf->relay, add_run, field_span(&node), run, file->run.n);
}

static void enter_lane(void *context, str_id name, const void *unused)
{
    struct tf_graph *tf = context;
    struct wire_field device = field_holding(span_of(profile_text(tf->profile, name)));
    (void)unused;
    tf->lane = lanes_find(tf, &device);
}

static void read_device_name(struct step_file *file, const struct wire_field *name)
{
    file->on_cpu = lanes_is_cpu(name);
    tf_defer(file->tf, enter_lane, field_span(name), 0);
}

/* Only a file written by hand names a device after its records. */
static void read_unordered_device(struct step_file *file, const struct wire_field *device)
{
    struct wire_field name = tf_field(file->tf, device, F_DeviceStepStats_device);
    read_device_name(file, &name);
    field_each(field, *device, F_DeviceStepStats_node_stats, &file->tf->damaged)
        read_record(file, &field);
}

static enum wire_result visit_device(void *context, struct input *in, struct wire_field *field)
{
    struct step_file *file = context;
    enum wire_result result = wire_stream_hold(in, field);
    if (result != WIRE_FIELD)
        return result;
    if (field->number == F_DeviceStepStats_device)
        read_device_name(file, field);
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
    file.tf->step = steps_next(file.tf);
    bool ok = text ? walk_text_file(in, &tf__run_metadata__descriptor, visit_run, &file, error)
                   : walk_file(in, visit_run, &file, error);
    relay_settle(file.tf->relay);
    buf_free(&file.run);
    if (!ok)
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
