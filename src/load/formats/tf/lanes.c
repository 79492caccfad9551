#include "load/formats/tf/lanes.h"

#include "base/text.h"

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

struct lane *lanes_find(struct tf_graph *tf, const struct wire_field *device)
{
    struct buf lower = {0};
    buf_add(&lower, device->data, device->size);
    vec_each(c, &lower)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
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

void lanes_finish(struct tf_graph *tf)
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
