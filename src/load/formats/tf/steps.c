#include "load/formats/tf/steps.h"

#include "proto/tf_run_meta.fields.h"

struct extent {
    int64_t start_micros, end_micros; /* 0 until something has happened */
};

/* A node's persistent bytes: their sum in the step being read, and the largest such sum. */
struct kept {
    uint32_t step;
    int64_t sum, most;
};

struct tf_steps {
    int64_t next_number, origin_micros;
    VEC(struct extent) extents; /* for each step */
    struct map kept_of_site;    /* its entries are in the order of `kept` */
    VEC(struct kept) kept;
    struct pool *pool; /* the last one used */
};

static struct tf_steps *steps_of(struct tf_graph *tf)
{
    if (!tf->steps)
        tf->steps = xcalloc(1, sizeof *tf->steps);
    return tf->steps;
}

uint32_t steps_numbered(struct tf_graph *tf, int64_t number)
{
    struct tf_steps *steps = steps_of(tf);
    uint32_t step = builder_step(tf->builder, number);
    steps->next_number = MAX(steps->next_number, sat_add(number, 1));
    steps->pool = NULL; /* another reader may have moved the pools */
    vec_extend(&steps->extents, (size_t)step + 1);
    tf->profile->has_markers = true;
    return step;
}

uint32_t steps_next(struct tf_graph *tf)
{
    return steps_numbered(tf, steps_of(tf)->next_number);
}

picos steps_time(struct tf_graph *tf, int64_t micros)
{
    int64_t *origin = &tf->steps->origin_micros;
    if (!*origin && micros > 0) {
        struct rank *rank = &tf->profile->ranks.v[tf->rank];
        *origin = rank->origin_micros = rank->origin_micros ? rank->origin_micros : micros;
    }
    return sat_mul(sat_sub(micros, *origin), PICOS_PER_MICRO);
}

static void cover(int64_t *start, int64_t *end, int64_t more_start, int64_t more_end)
{
    *start = *start ? MIN(*start, more_start) : more_start;
    *end = MAX(*end, more_end);
}

void steps_appear(struct tf_graph *tf, struct tf_node *node, uint32_t step, int64_t start_micros,
                  int64_t end_micros)
{
    const struct step *steps = tf->profile->steps.v;
    if (!node->step || steps[step].number > steps[node->step].number) {
        node->step = step;
        node->start_micros = node->end_micros = 0;
    }
    if (start_micros <= 0)
        return;
    struct extent *extent = &tf->steps->extents.v[step];
    cover(&extent->start_micros, &extent->end_micros, start_micros, end_micros);
    if (node->step == step)
        cover(&node->start_micros, &node->end_micros, start_micros, end_micros);
}

void steps_add_span(struct tf_graph *tf, struct lane *lane, struct event event,
                    int64_t start_micros, int64_t micros)
{
    if (micros < 0)
        builder_warn(tf->builder, "some ops end before they start; they count as taking no time");
    event.start = steps_time(tf, start_micros);
    event.length = sat_mul(MAX(micros, 0), PICOS_PER_MICRO);
    vec_push(&lane->events, event);
    if (event.site)
        builder_add(tf->builder, event.site, event.step,
                    event.kind == EVENT_OP ? METRIC_CPU_MICROS : METRIC_ACCELERATOR_MICROS,
                    event.length);
}

static void add_to_pool(struct tf_graph *tf, uint32_t device, struct allocation allocation)
{
    struct tf_steps *steps = tf->steps;
    if (!steps->pool || steps->pool->device != device)
        steps->pool = builder_pool(tf->builder, device);
    steps->pool->restarts = true;
    vec_push(&steps->pool->allocations, allocation);
}

static void keep(struct tf_steps *steps, uint32_t site, uint32_t step, int64_t bytes)
{
    uint32_t *found = map_at(&steps->kept_of_site, site);
    if (!*found) {
        vec_push(&steps->kept, (struct kept){0});
        *found = steps->kept.n;
    }
    struct kept *kept = &steps->kept.v[*found - 1];
    kept->sum = sat_add(kept->step == step ? kept->sum : 0, bytes);
    kept->most = MAX(kept->most, kept->sum);
    kept->step = step;
}

void steps_add_memory(struct tf_graph *tf, const struct tf_node *node, uint32_t step,
                      const struct run_memory *memory)
{
    builder_add(tf->builder, node->site, step, METRIC_BYTES, memory->requested);
    builder_add(tf->builder, node->site, step, METRIC_PEAK_BYTES, memory->peak);
    builder_add(tf->builder, node->site, step, METRIC_RESIDUAL_BYTES, memory->residual);
    builder_add(tf->builder, node->site, step, METRIC_OUTPUT_BYTES, memory->output);
    if (memory->persistent)
        keep(tf->steps, node->site, step, memory->persistent);
    /* tfprof's timeline samples a GPU's memory after every run, with or without a reading. */
    uint32_t device = tf_site(tf, node)->device;
    if (device && (memory->in_use > 0 || tf->profile->devices.v[device].kind == DEVICE_GPU))
        add_to_pool(tf, device,
                    (struct allocation){steps_time(tf, memory->end_micros), 0,
                                        memory->in_use > 0 ? memory->in_use : -1, node->site,
                                        step});
}

void steps_add_allocation(struct tf_graph *tf, const struct tf_node *node, uint32_t step,
                          const struct wire_field *record)
{
    int64_t micros = (int64_t)tf_field(tf, record, F_AllocationRecord_alloc_micros).value;
    int64_t bytes = (int64_t)tf_field(tf, record, F_AllocationRecord_alloc_bytes).value;
    uint32_t device = tf_site(tf, node)->device;
    if (bytes && device)
        add_to_pool(tf, device,
                    (struct allocation){steps_time(tf, micros), bytes, -1, node->site, step});
}

static void add_windows(struct tf_graph *tf)
{
    for (uint32_t step = 1; step < tf->steps->extents.n; step++) {
        const struct extent *extent = &tf->steps->extents.v[step];
        if (extent->start_micros)
            vec_push(&tf->profile->windows,
                     (struct window){step, tf->rank, steps_time(tf, extent->start_micros),
                                     steps_time(tf, extent->end_micros)});
    }
}

static void measure_last_step(struct tf_graph *tf)
{
    struct profile *p = tf->profile;
    struct extent *extents = xcalloc(p->devices.n, sizeof *extents);
    vec_each(node, &tf->nodes) {
        if (!node->start_micros || p->steps.v[node->step].number != tf->steps->next_number - 1)
            continue;
        struct extent *extent = &extents[tf_site(tf, node)->device];
        cover(&extent->start_micros, &extent->end_micros, node->start_micros, node->end_micros);
    }
    for (uint32_t device = 1; device < p->devices.n; device++)
        p->devices.v[device].last_step_span =
            sat_mul(extents[device].end_micros - extents[device].start_micros, PICOS_PER_MICRO);
    free(extents);
}

void steps_finish(struct tf_graph *tf)
{
    struct tf_steps *steps = steps_of(tf);
    add_windows(tf);
    measure_last_step(tf);
    vec_each(entry, &steps->kept_of_site.entries)
        vec_push(&tf->profile->holdings,
                 (struct holding){entry->key, steps->kept.v[entry->value - 1].most});
    vec_free(&steps->extents);
    vec_free(&steps->kept);
    map_free(&steps->kept_of_site);
    free(steps);
    tf->steps = NULL;
}
