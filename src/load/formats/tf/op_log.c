/* Reads tfprof's op log: flops, further types and Python stacks, for nodes that are known. */
#include "load/formats/tf/nodes.h"
#include "proto/tf_profile.fields.h"
#include "proto/tf_profile.pb-c.h"

struct log_file {
    struct tf_graph *tf;
    struct trace_file traces;
    size_t entries, matched;
};

static HOT void read_entry(struct log_file *log, const struct wire_field *entry)
{
    struct tf_graph *tf = log->tf;
    struct wire_field field = tf_field(tf, entry, F_LoggedOp_name);
    struct tf_node *node = tf_find_node(tf, tf_string(tf, &field));
    log->entries++;
    log->matched += node != NULL;
    for (struct wire_field rest = *entry;
         node && field_next(&rest, FIELD_ANY, &field, &tf->damaged);) {
        if (field.number == F_LoggedOp_float_ops && field.value)
            node->flops = (int64_t)field.value;
        else if (field.number == F_LoggedOp_types)
            tf_add_type(tf, node, tf_string(tf, &field));
        else if (field.number == F_LoggedOp_code_def)
            traces_add(tf, &log->traces, node, &field);
    }
}

static enum wire_result visit_log(void *context, struct input *in, struct wire_field *field)
{
    struct log_file *log = context;
    enum wire_result result = wire_stream_hold(in, field);
    if (result != WIRE_FIELD)
        return result;
    tf_prefetch_name(log->tf, in);
    if (field->number == F_OpLog_log_entries)
        read_entry(log, field);
    else if (field->number == F_OpLog_id_to_string)
        traces_add_string(log->tf, &log->traces, field);
    return tf_verdict(log->tf);
}

static bool read_log(struct load *load, struct input *in, struct error *error)
{
    struct log_file log = {.tf = tf_graph(load)};
    bool ok = walk_file(in, visit_log, &log, error);
    if (log.entries && !log.matched)
        builder_warn(&load->builder,
                     "%s: the op log names no node of the graph; give the graph that it was "
                     "written for",
                     in->path);
    return traces_close(log.tf, &log.traces, in->path, ok, error);
}

static int score_log(const struct head *head)
{
    return schema_fits(head, &tf__op_log__descriptor) ? SCORE_LIKELY : SCORE_NO;
}

const struct reader reader_op_log = {"op_log", STAGE_OP_LOG, score_log, read_log};
