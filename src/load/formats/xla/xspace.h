/* The rules of an XSpace, whichever form it came in. A thread's `process` is its plane's name. */
#pragma once

#include "load/formats/xla/hlo.h"

enum line_role {
    LINE_UNUSED, /* it repeats other lines, or is of no known plane */
    LINE_HOST,
    LINE_STREAM,
    LINE_TPU_OPS,
    LINE_MODULES,
    LINE_STEPS,
    LINE_SPANS,
};

/* What a detail means on one kind of line. */
struct xop {
    struct site site; /* of an op, but for its parent and for Python frames */
    str_id name;      /* of its events */
    uint32_t context;
    uint8_t kind;
    bool is_tf_op, is_kernel_only; /* device work: of a node, or of no op at all */
    int64_t step_number;           /* -1 if a marker has none */
    int64_t float_ops, bytes;
    uint32_t last_parent, last_place, last_site; /* what its site was when it last ran */
    uint32_t last_owner, last_part;              /* and that of its kernel, inside which op */
};

struct xspace {
    struct recording *r;
    struct hlo hlo;
    /* The Cloud TPU profiler's trace, whose lines have other names and whose ops may be named in
     * GraphDefs. With an op profile, it is for the timeline alone. */
    bool is_tpu_trace, has_op_profile;
    struct map graph_nodes; /* for each name */

    VEC(struct xop) ops;
    struct map programs;           /* "MODULE(ID)" for each ID */
    id_vec group_steps;            /* the step of each group's marker */
    size_t host_runs, device_runs; /* how many events are ops */
    bool has_frames, has_stacks, by_group;
};

void xspace_init(struct xspace *x, struct recording *r);
void xspace_free(struct xspace *x);
/* The recording must be settled. */
bool xspace_apply(struct xspace *x, struct error *error);

enum line_role xspace_line_role(const char *plane, const char *line);
/* The device that a plane stands for, or 0. */
uint32_t xspace_device(struct recording *r, const char *plane);

/* xspace_ops.c. `program` is that of a TPU op with no program_id. */
struct xop xspace_interpret(struct xspace *x, const struct args *args, enum line_role role,
                            uint32_t device, str_id program);
/* xspace_walk.c: gives the published events their sites and steps. Until then an event's `site` is
 * an index in x->ops, and its `step` is its group. */
void xspace_walk(struct xspace *x);

/* xplane.c: reads an XSpace that ends at offset `end`, and applies the rules. */
bool xplane_read(struct load *load, struct input *in, uint64_t end, struct error *error);
int xplane_score(struct text_span head);
