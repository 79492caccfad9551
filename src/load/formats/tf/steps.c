/* What the nodes did in each step: their samples, events and memory. */
#include "load/formats/tf/nodes.h"

#include "base/sort.h"
#include "base/text.h"
#include "proto/tf_run_meta.fields.h"

/* Lanes */

/* The "cpu:N" or "gpu:N" that ends a name after "/" or "/device:", or NULL. */
static const char *canonical_ending(const char *name)
{
    const char *last = strrchr(name, '/');
    if (!last)
        return NULL;
    last += text_starts(last, "/device:") ? strlen("/device:") : 1;
    if (!text_starts(last, "cpu:") && !text_starts(last, "gpu:"))
        return NULL;
    const char *number = last + strlen("cpu:");
    return *number && !number[strspn(number, "0123456789")] ? last : NULL;
}

static struct lane make_lane(struct tf_graph *tf, str_id id)
{
    const char *name = profile_text(tf->profile, id), *ending = canonical_ending(name);
    struct lane lane = {.name = id, .kind = LANE_OTHER};
    if (ending) {
        lane.kind = LANE_DEVICE;
        lane.device =
            builder_device(tf->builder, tf->rank, name, *ending == 'g' ? DEVICE_GPU : DEVICE_CPU);
    } else if (strstr(name, "stream:all")) {
        lane.kind = LANE_STREAM;
    } else if (text_ends(name, "/memcpy")) {
        lane.kind = LANE_COPIES;
    } else if (text_starts(name, "/job:") && text_starts(text_basename(name), "device:")) {
        builder_warn(tf->builder,
                     "time on %s is left out: RunMetadata counts only on CPUs and GPUs", name);
    }
    return lane;
}

static struct buf in_lower_case(const struct wire_field *device)
{
    struct buf lower = {0};
    buf_add(&lower, device->data, device->size);
    vec_each(c, &lower)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    return lower;
}

bool lanes_is_cpu(const struct wire_field *device)
{
    struct buf lower = in_lower_case(device);
    const char *ending = canonical_ending(buf_text(&lower));
    bool is_cpu = ending && *ending == 'c';
    buf_free(&lower);
    return is_cpu;
}

struct lane *lanes_find(struct tf_graph *tf, const struct wire_field *device)
{
    struct buf lower = in_lower_case(device);
    str_id name = builder_bytes(tf->builder, lower.v, lower.n);
    buf_free(&lower);
    uint32_t *found = map_at(&tf->lane_of_name, name);
    if (!*found) {
        vec_push(&tf->lanes, make_lane(tf, name));
        *found = tf->lanes.n;
    }
    return &tf->lanes.v[*found - 1];
}

/* A stream is named such as "/device:gpu:0/stream:all", often without its task. So its GPU is that
 * of the first node on it that ran on a GPU of this number, or failing that any such GPU. */
static uint32_t stream_device(struct tf_graph *tf, const struct lane *lane, struct map *gpus)
{
    const struct profile *p = tf->profile;
    const char *name = profile_text(p, lane->name), *slash = strrchr(name, '/');
    char *owner = xstrndup(name, slash && slash > name ? (size_t)(slash - name) : strlen(name));
    const char *ending = canonical_ending(owner);
    uint32_t device = 0;
    for (size_t i = 0; ending && !device && i < lane->events.n; i++) {
        uint32_t candidate = p->sites.v[lane->events.v[i].site].device;
        if (text_ends(profile_text(p, p->devices.v[candidate].name), ending))
            device = candidate;
    }
    if (!device && ending)
        device = map_get(gpus, builder_text(tf->builder, ending));
    if (!device)
        device = builder_device(tf->builder, tf->rank, owner, DEVICE_GPU);
    free(owner);
    return device;
}

static void assign_streams(struct tf_graph *tf)
{
    struct map gpus = {0}; /* by their names' endings */
    bool has_kernels = false;
    vec_each(lane, &tf->lanes) {
        const char *ending = canonical_ending(profile_text(tf->profile, lane->name));
        if (ending && *ending == 'g' && lane->events.n)
            *map_at(&gpus, builder_text(tf->builder, ending)) = lane->device;
        has_kernels |= lane->kind == LANE_STREAM;
    }
    if (gpus.entries.n && !has_kernels)
        builder_warn(tf->builder,
                     "ops ran on a GPU, but its kernels were not recorded (there is no "
                     "stream:all device), so accelerator time is missing; put CUPTI "
                     "on LD_LIBRARY_PATH and record again");
    vec_each(lane, &tf->lanes)
        if (!lane->device && lane->events.n)
            lane->device = stream_device(tf, lane, &gpus);
    map_free(&gpus);
}

/* A kernel belongs to the latest run of its node that had begun by then. `latest` holds, for each
 * site, that run's id. */
static void link_kernels(struct track *kernels, struct track *ops, uint32_t *latest)
{
    size_t begun = 0;
    vec_each(kernel, &kernels->events) {
        for (; begun < ops->events.n && ops->events.v[begun].start <= kernel->start; begun++)
            latest[ops->events.v[begun].site] = ops->first_id + begun;
        uint32_t id = latest[kernel->site], index = id - ops->first_id;
        if (index >= begun || ops->events.v[index].step != kernel->step)
            continue;
        kernel->link = id;
        if (!ops->events.v[index].link)
            ops->events.v[index].link = kernels->first_id + (kernel - kernels->events.v);
    }
}

static void link_tracks(struct profile *p, size_t first)
{
    uint32_t *latest = xcalloc(p->sites.n, sizeof *latest);
    struct map op_tracks = {0};
    for (size_t i = first; i < p->tracks.n; i++) {
        struct track *track = &p->tracks.v[i];
        uint32_t *ops = map_at(&op_tracks, track->device);
        if (track->name == p->devices.v[track->device].name)
            *ops = i + 1;
        else if (*ops)
            link_kernels(track, &p->tracks.v[*ops - 1], latest);
    }
    map_free(&op_tracks);
    free(latest);
}

static void make_track(struct tf_graph *tf, struct lane *lane)
{
    uint32_t index = builder_track(tf->builder, tf->rank, lane->device, lane->name);
    struct track *track = &tf->profile->tracks.v[index];
    free(track->events.v); /* past the limit on tracks, they share the last */
    track->events.v = lane->events.v;
    track->events.n = lane->events.n;
    track->events.capacity = lane->events.capacity;
}

/* Turns the lanes into tracks, with each kernel linked to its op, and frees them. */
static void lanes_finish(struct tf_graph *tf)
{
    assign_streams(tf);
    size_t first = tf->profile->tracks.n;
    for (enum lane_kind kind = LANE_DEVICE; kind <= LANE_OTHER; kind++)
        vec_each(lane, &tf->lanes)
            if (lane->kind == kind && lane->events.n)
                make_track(tf, lane);
    builder_seal_tracks(tf->builder);
    link_tracks(tf->profile, first);
    vec_free(&tf->lanes);
    map_free(&tf->lane_of_name);
}

/* Steps */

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
        tf->steps = xcalloc_apart(sizeof *tf->steps);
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
    if (!(tf->builder->unwanted & BIT(METRIC_LIVE_BYTES)))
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
    builder_offer(tf->builder, node->site, step, METRIC_BYTES, memory->requested);
    builder_offer(tf->builder, node->site, step, METRIC_PEAK_BYTES, memory->peak);
    builder_offer(tf->builder, node->site, step, METRIC_RESIDUAL_BYTES, memory->residual);
    builder_offer(tf->builder, node->site, step, METRIC_OUTPUT_BYTES, memory->output);
    if (memory->persistent)
        keep(tf->steps, node->site, step, memory->persistent);
    /* tfprof's timeline samples a GPU's memory after every run, with or without a reading. */
    uint32_t device = tf_site(tf, node)->device;
    if (device && (memory->in_use > 0 || tf->profile->devices.v[device].kind == DEVICE_GPU))
        add_to_pool(tf, device,
                    (struct allocation){steps_time(tf, memory->end_micros), 0,
                                        memory->in_use > 0 ? memory->in_use : -1, node->site,
                                        .step = step});
}

struct run_allocation steps_read_allocation(struct tf_graph *tf, const struct wire_field *record)
{
    struct wire_field f[F_AllocationRecord_alloc_bytes + 1];
    field_find_all(*record, f, COUNT_OF(f), &tf->damaged);
    return (struct run_allocation){(int64_t)f[F_AllocationRecord_alloc_micros].value,
                                   (int64_t)f[F_AllocationRecord_alloc_bytes].value};
}

void steps_add_allocation(struct tf_graph *tf, const struct tf_node *node, uint32_t step,
                          struct run_allocation allocation)
{
    uint32_t device = tf_site(tf, node)->device;
    if (allocation.bytes && device)
        add_to_pool(tf, device,
                    (struct allocation){steps_time(tf, allocation.micros), allocation.bytes, -1,
                                        node->site, .step = step});
}

static void add_windows(struct tf_graph *tf)
{
    for (uint32_t step = 1; step < tf->steps->extents.n; step++) {
        const struct extent *extent = &tf->steps->extents.v[step];
        if (extent->start_micros)
            vec_push(&tf->profile->windows,
                     (struct window){step, tf->rank, .start = steps_time(tf, extent->start_micros),
                                     .end = steps_time(tf, extent->end_micros)});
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

static int by_time(const void *context, uint32_t a, uint32_t b)
{
    const struct allocation *allocations = context;
    return COMPARE(allocations[a].time, allocations[b].time);
}

/* A node's records hold no addresses, so a release ends its latest block of that size. What a step
 * leaves behind ends with it. */
static void find_blocks(struct pool *pool)
{
    struct pairing pairing = {0};
    size_t first_of_step = 0;
    vec_sort_stable(&pool->allocations, by_time);
    vec_each(record, &pool->allocations) {
        uint32_t moment = record - pool->allocations.v + 1;
        for (; moment > 1 && record->step != record[-1].step && first_of_step < pool->blocks.n;
             first_of_step++)
            pool->blocks.v[first_of_step].until = MIN(pool->blocks.v[first_of_step].until, moment);
        uint64_t key = hash_mix(hash_mix(map_pair(record->site, record->step), 0),
                                MAX(record->bytes, sat_sub(0, record->bytes)));
        if (record->bytes > 0)
            pairing_allocate(&pairing, pool, key,
                             (struct block){record->bytes, record->site, .from = moment});
        else if (record->bytes)
            pairing_release(&pairing, pool, key, moment);
    }
    pairing_free(&pairing);
}

void steps_finish(struct tf_graph *tf)
{
    struct tf_steps *steps = steps_of(tf);
    add_windows(tf);
    lanes_finish(tf);
    measure_last_step(tf);
    vec_each(pool, &tf->profile->pools)
        find_blocks(pool);
    vec_each(entry, &steps->kept_of_site.entries)
        vec_push(&tf->profile->holdings,
                 (struct holding){entry->key, steps->kept.v[entry->value - 1].most});
    vec_free(&steps->extents);
    vec_free(&steps->kept);
    map_free(&steps->kept_of_site);
    free(steps);
    tf->steps = NULL;
}
