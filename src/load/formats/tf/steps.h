/* What the nodes did in each step: their samples, events and memory. */
#pragma once

#include "load/formats/tf/nodes.h"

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
/* Adds an AllocationRecord to the pool of the node's device. */
void steps_add_allocation(struct tf_graph *tf, const struct tf_node *node, uint32_t step,
                          const struct wire_field *record);

/* Makes the tracks, windows and holdings, and frees tf->steps. */
void steps_finish(struct tf_graph *tf);
