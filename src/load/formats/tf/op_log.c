/* Reads tfprof's op log: flops, further types and Python stacks, for nodes that are known. */
#include "load/formats/tf/nodes.h"
#include "proto/tf_profile.fields.h"
#include "proto/tf_profile.pb-c.h"

struct log_file {
    struct tf_graph *tf;
    struct trace_file traces;
    size_t entries;
};

static void find_node(void *context, str_id name, const void *unused)
{
    struct tf_graph *tf = context;
    (void)unused;
    tf->node = tf_find_node(tf, name);
    tf->logged += tf->node != NULL;
}

static void set_flops(void *context, str_id name, const void *flops)
{
    struct tf_graph *tf = context;
    (void)name;
    if (tf->node)
        tf->node->flops = *(const int64_t *)flops;
}

static void add_type(void *context, str_id type, const void *unused)
{
    struct tf_graph *tf = context;
    (void)unused;
    if (tf->node)
        tf_add_type(tf, tf->node, type);
}

static void set_trace(void *context, str_id name, const void *trace)
{
    struct tf_graph *tf = context;
    (void)name;
    if (tf->node && !tf->node->trace)
        tf->node->trace = *(const int64_t *)trace;
}

static HOT void read_entry(struct log_file *log, const struct wire_field *entry)
{
    struct tf_graph *tf = log->tf;
    struct wire_field name = tf_field(tf, entry, F_LoggedOp_name);
    tf_defer(tf, find_node, field_span(&name), 0);
    log->entries++;
    field_each(field, *entry, FIELD_ANY, &tf->damaged) {
        if (field.number == F_LoggedOp_float_ops && field.value)
            tf_defer(tf, set_flops, span_of(""), (int64_t)field.value);
        else if (field.number == F_LoggedOp_types)
            tf_defer(tf, add_type, field_span(&field), 0);
        else if (field.number == F_LoggedOp_code_def)
            tf_defer(tf, set_trace, span_of(""), traces_number(&log->traces, &field));
    }
}

static enum wire_result visit_log(void *context, struct input *in, struct wire_field *field)
{
    struct log_file *log = context;
    enum wire_result result = wire_stream_hold(in, field);
    if (result != WIRE_FIELD)
        return result;
    if (field->number == F_OpLog_log_entries)
        read_entry(log, field);
    else if (field->number == F_OpLog_id_to_string)
        traces_add_string(log->tf, &log->traces, field);
    return tf_verdict(log->tf);
}

static bool read_log(struct load *load, struct input *in, struct error *error)
{
    struct tf_graph *tf = tf_graph(load);
    struct log_file log = {tf, .traces.earlier = tf->traces.n};
    tf->logged = 0;
    bool ok = walk_file(in, visit_log, &log, error);
    relay_settle(tf->relay);
    if (log.entries && !tf->logged)
        builder_warn(&load->builder,
                     "%s: the op log names no node of the graph; give the graph that it was "
                     "written for",
                     in->path);
    return traces_close(tf, &log.traces, in->path, ok, error);
}

static int score_log(const struct head *head)
{
    return schema_fits(head, &tf__op_log__descriptor) ? SCORE_LIKELY : SCORE_NO;
}

const struct reader reader_op_log = {"op_log", STAGE_OP_LOG, score_log, read_log};
