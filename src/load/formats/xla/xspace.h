/* The rules of an XSpace, whichever form it came in. A thread's `process` is its plane's name. */
#pragma once

#include "load/formats/args.h"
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

struct xspace {
    struct recording *r;
    struct details details;
    struct hlo hlo;
    bool is_json;
    /* The Cloud TPU profiler's trace, whose lines have other names and whose ops may be named in
     * GraphDefs. With an op profile, it is for the timeline alone. */
    bool is_tpu_trace, has_op_profile;
    struct map graph_nodes; /* for each name */
    struct map op_stacks;   /* from `opscope run`: for each op's name, its number in `stacks` */
    struct memo stacks;
    struct map programs; /* "MODULE(ID)" for each ID */
};

void xspace_init(struct xspace *x, struct recording *r);
void xspace_free(struct xspace *x);
/* The recording's clock must be set. */
bool xspace_apply(struct xspace *x, struct error *error);

void xspace_warn_of_drops(struct xspace *x);

enum line_role xspace_line_role(const char *plane, const char *line);
/* The device that a plane stands for, or 0. */
uint32_t xspace_device(struct recording *r, const char *plane);

/* xspace_ops.c. `program` is that of a TPU op with no program_id. */
struct meaning xspace_describe(struct xspace *x, const struct args *args, enum line_role role,
                               str_id program);
/* Makes it an op that counts. */
void xspace_count(struct xspace *x, struct meaning *op);

/* xplane.c: reads an XSpace that ends at offset `end`, and applies the rules. */
bool xplane_read(struct load *load, struct input *in, uint64_t end, struct error *error);
int xplane_score(struct text_span head);
