/* What RunMetadata calls a device: a real one, or one of a GPU's streams. */
#pragma once

#include "load/formats/tf/nodes.h"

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
/* Turns the lanes into tracks, with each kernel linked to its op, and frees them. */
void lanes_finish(struct tf_graph *tf);
