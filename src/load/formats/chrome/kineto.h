/* The rules of PyTorch's traces, which also serve any Chrome trace of no known profiler. */
#pragma once

#include "load/attribute/launches.h"
#include "load/attribute/recording.h"

/* Whether only Kineto writes this category. */
bool kineto_owns(const char *category);
/* With `all_ops`, every event is an op, whatever its category. */
bool kineto_apply(struct recording *r, bool all_ops, struct error *error);

/* The rest is shared by kineto.c, kineto_host.c and kineto_shapes.c. */

/* What a detail means. */
struct torch_event {
    str_id name, type, inputs;
    uint32_t attrs;
    uint32_t stack; /* from its "Call stack" */
    uint8_t kind;
    bool backward, flops_unknown, on_gpu, left_out;
    int64_t gpu; /* or -1 if its process is the GPU */
    int64_t step_number, float_ops, bytes;
};

/* A runtime call, and where the work that it launches belongs. */
struct torch_launch {
    struct event *call;
    uint32_t id;
    uint32_t caller; /* the innermost op, annotation or marker around it */
    uint32_t scope;
    bool in_op;
};

struct kineto {
    struct recording *r;
    struct torch_event *meanings; /* of each detail */
    bool has_frames, has_call_stacks;
    uint32_t no_stack;  /* 0 if the code view is empty */
    unsigned run_views; /* where an op's runs count */
    VEC(struct torch_launch) calls;
    struct launches launches; /* 1 + an index in `calls` */
    uint32_t first_correlation;
};

/* Gives every event of the host its site and step, and gathers the calls. */
void kineto_walk_host(struct kineto *k);
/* Fills in what follows from an op's inputs. */
void kineto_read_shapes(struct recording *r, const struct args *args, struct torch_event *op);
