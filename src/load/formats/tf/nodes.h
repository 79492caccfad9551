/* The nodes that tfprof's inputs describe between them, until tf_finish completes their sites. */
#pragma once

#include "base/relay.h"
#include "load/formats/tf/walk.h"
#include "load/reader.h"
#include "model/shapes.h"

/* For a function that reads every record: left alone, compilers make a call for each field. */
#define HOT __attribute__((flatten))

struct tf_node {
    uint32_t site;
    uint32_t trace;                   /* in tf_graph.traces, from 1 */
    uint32_t outputs;                 /* where its list starts in tf_graph.output_shapes */
    uint32_t step;                    /* the latest that it appears in, or 0 */
    int64_t flops;                    /* of one run */
    int64_t start_micros, end_micros; /* in that step; 0 without a start */
};

struct tf_input {
    uint32_t consumer; /* an index into tf_graph.nodes */
    str_id source;     /* which need not be a node */
    int32_t slot;      /* -1 for a control input */
};

struct tf_trace {
    size_t first_frame, frame_count;
};

/* What one attribute gives a node. */
struct tf_attr {
    str_id text;
    uint32_t shape, outputs;
};

/* A reader decodes on its own thread, and defers to the relay whatever changes the nodes or the
 * profile. To do that itself, it settles the relay first. */
struct tf_graph {
    struct relay *relay;
    bool damaged; /* some part of a record was not a message; see tf_verdict */
    struct memo attr_entries;
    struct buf spare;
    char apart[CACHE_LINE]; /* the rest is the relay's */

    struct builder *builder;
    struct profile *profile;
    uint32_t rank;
    struct tf_node *node; /* that the record at hand is about, or NULL if it is to be ignored */
    struct lane *lane;    /* of the device at hand */
    uint32_t step;        /* of the RunMetadata at hand */
    size_t logged;        /* how many entries of the op log at hand name a node */

    VEC(struct tf_node) nodes;
    id_vec node_of_name;         /* for each str_id: 1 + the node's index, or 0 */
    VEC(struct tf_input) inputs; /* those of one consumer lie together, in order */
    id_vec output_shapes;        /* lists, each a count and then that many shapes */
    VEC(struct tf_attr) attrs;   /* for each of attr_entries */
    VEC(struct tf_trace) traces;
    VEC(struct frame) frames;
    VEC(struct lane) lanes;
    struct map lane_of_name; /* 1 + the lane's index */
    struct tf_steps *steps;
};

/* The load's nodes, which the first reader to ask for them sets up. */
struct tf_graph *tf_graph(struct load *load);

/* A node stays where it is until the next is added. */
struct tf_node *tf_add_node(struct tf_graph *tf, str_id name, str_id op);
void tf_add_type(struct tf_graph *tf, const struct tf_node *node, str_id type);

static inline struct tf_node *tf_find_node(const struct tf_graph *tf, str_id name)
{
    uint32_t found = name < tf->node_of_name.n ? tf->node_of_name.v[name] : 0;
    return found ? &tf->nodes.v[found - 1] : NULL;
}

static inline struct site *tf_site(const struct tf_graph *tf, const struct tf_node *node)
{
    return &tf->profile->sites.v[node->site];
}

static inline str_id tf_string(struct tf_graph *tf, const struct wire_field *field)
{
    return builder_bytes(tf->builder, field->data, field->size);
}

static inline enum wire_result tf_verdict(struct tf_graph *tf)
{
    bool damaged = tf->damaged;
    tf->damaged = false;
    return damaged ? WIRE_DAMAGED : WIRE_FIELD;
}

static inline void tf_defer(struct tf_graph *tf, relay_action *action, struct text_span name,
                            int64_t value)
{
    relay_defer(tf->relay, action, name, &value, sizeof value);
}

/* The length of a name without the ":slot" or ":op" that may follow it. */
static inline size_t tf_name_length(const struct wire_field *name)
{
    const uint8_t *colon = memchr(name->data, ':', name->size);
    return colon ? (size_t)(colon - name->data) : name->size;
}

static inline struct wire_field tf_field(struct tf_graph *tf, const struct wire_field *outer,
                                         uint32_t number)
{
    return field_find(*outer, number, &tf->damaged);
}

/* attrs.c */

/* The number of an AttrEntry, or 0 if it is of no use. A new one settles the relay. */
uint32_t attrs_number(struct tf_graph *tf, const struct wire_field *entry);
/* Gives the node what the entry holds: a short "key=value", its shape or its output shapes. */
void attrs_add(struct tf_graph *tf, struct tf_node *node, uint32_t number);

/* The list of one shape, or 0 if there are no sizes. */
uint32_t attrs_shape(struct tf_graph *tf, const int64_t *sizes, size_t count);

/* traces.c */

/* One file's stacks. They name strings by ids, which the file may define only at its end. */
struct trace_file {
    size_t earlier; /* how many stacks the files before it had */
    struct memo stacks;
    struct map strings;
};

/* The number that a CodeDef will have in tf_graph.traces, or 0 if it is empty. */
uint32_t traces_number(struct trace_file *file, const struct wire_field *code);
void traces_add_string(struct tf_graph *tf, struct trace_file *file,
                       const struct wire_field *entry);
/* Turns the file's stacks into frames, and frees `file`. `ok` is whether the file was read well,
 * and so is the result. */
bool traces_close(struct tf_graph *tf, struct trace_file *file, const char *path, bool ok,
                  struct error *error);

/* Gives each node that has a stack its place in the code view. */
void traces_place_nodes(struct tf_graph *tf);

/* steps.c */

/* What RunMetadata calls a device: a real one, or one of a GPU's streams. */
enum lane_kind {
    LANE_DEVICE, /* a canonical device: its records are runs, and their time is the host's */
    LANE_STREAM, /* the sum of a GPU's streams: accelerator time */
    LANE_COPIES, /* a GPU's memory copies */
    LANE_OTHER,  /* repeats what the others hold */
};

struct lane {
    str_id name; /* in lower case */
    enum lane_kind kind;
    uint32_t device; /* of a LANE_DEVICE */
    VEC(struct event) events;
};

/* Finds or adds the lane, which stays where it is until the next is added. */
struct lane *lanes_find(struct tf_graph *tf, const struct wire_field *device);

/* Whether lanes_find would give a CPU's lane. */
bool lanes_is_cpu(const struct wire_field *device);

/* The memory of one run. */
struct run_memory {
    int64_t requested, peak, residual, output, persistent;
    int64_t in_use; /* the allocator's level afterwards, or 0 if it was not recorded */
    int64_t end_micros;
};

/* The step with this number, and the step after all that there are. */
uint32_t steps_numbered(struct tf_graph *tf, int64_t number);
uint32_t steps_next(struct tf_graph *tf);

/* A file's time on the profile's clock. */
picos steps_time(struct tf_graph *tf, int64_t micros);

/* The node appears in the step, and covers this time unless start_micros is 0 or less. */
void steps_appear(struct tf_graph *tf, struct tf_node *node, uint32_t step, int64_t start_micros,
                  int64_t end_micros);
/* Adds the event, with these times, to the lane. It counts as its site's time, if it has one. */
void steps_add_span(struct tf_graph *tf, struct lane *lane, struct event event,
                    int64_t start_micros, int64_t micros);
void steps_add_memory(struct tf_graph *tf, const struct tf_node *node, uint32_t step,
                      const struct run_memory *memory);

struct run_allocation {
    int64_t micros, bytes;
};

/* Decodes an AllocationRecord. */
struct run_allocation steps_read_allocation(struct tf_graph *tf, const struct wire_field *record);
/* Adds it to the pool of the node's device. */
void steps_add_allocation(struct tf_graph *tf, const struct tf_node *node, uint32_t step,
                          struct run_allocation allocation);

/* Makes the tracks, windows and holdings, and frees tf->steps. */
void steps_finish(struct tf_graph *tf);
