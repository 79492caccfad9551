/* The profilers that write Chrome trace JSON, each of which says what its events are. */
#pragma once

#include "load/formats/args.h"

/* Whether only Kineto writes this category. */
bool kineto_owns(const char *category);
/* Whether events of this category run in the profiled process. */
bool kineto_is_host(struct text_span category);
/* What events with these arguments are, for a format that has the same roles. A NUL must follow
 * the name and the category. */
void kineto_describe(struct recording *r, const struct args *args, struct meaning *m);
/* With `all_ops`, every event is an op, whatever its category. It frees the details. */
bool kineto_apply(struct recording *r, struct details *details, bool all_ops, struct error *error);
/* kineto_shapes.c: fills in what follows from an op's inputs. */
void kineto_read_shapes(struct recording *r, const struct args *args, struct meaning *op);

/* The bytes of each node's outputs. */
struct tensor_sizes {
    struct map nodes; /* 1 + an index in `bytes`, for each name */
    VEC(int64_t) bytes;
};

/* What a trace holds besides its threads. */
struct chrome_trace {
    struct details details;
    struct map process_names; /* of each pid */
    struct tensor_sizes tensor_sizes;
    raw_vec async_edges;
    int64_t base_micros; /* from which its times count */
    bool has_schema;
};

/* Sets the recording's clock, and attributes it by the rules of the profiler that wrote it. */
bool profilers_apply(struct recording *r, struct chrome_trace *t, struct error *error);

void tf_timeline_note_tensor(struct recording *r, struct tensor_sizes *sizes,
                             const struct args *args);
bool tf_timeline_apply(struct recording *r, const struct details *details,
                       const struct tensor_sizes *sizes, struct error *error);
/* Adds an edge from an input as a GraphDef spells it: "NODE", "NODE:1" or "^NODE". */
void tf_timeline_add_input(struct recording *r, uint32_t node, struct text_span tensor);

/* Whether only ONNX Runtime writes such an event. */
bool onnx_owns(const struct args *args);
bool onnx_apply(struct recording *r, const struct details *details, struct error *error);

/* Whether a process of this name holds an Ascend NPU's tasks. */
bool ascend_owns(const char *process);
/* Makes those tasks Kineto's kernels. */
void ascend_find_tasks(struct recording *r, struct details *details);

/* Calls `attribute` for each rank of a merged trace, with the recording's threads and rank set to
 * its own, or else once. Returns whether any call succeeded. */
bool merged_each_rank(struct recording *r, bool (*attribute)(void *, struct error *), void *context,
                      struct error *error);
