/* Nests an XSpace's events, joins kernels to their launches, and charges the ops. */
#include "load/attribute/launches.h"
#include "load/formats/chrome/frames.h"
#include "load/formats/xla/xspace.h"

struct walk {
    struct xspace *x;
    struct builder *b;
    bool by_frames;           /* whether Python frames make the code view, as no op has a stack */
    uint32_t no_stack;        /* 0 if the code view is empty */
    struct launches launches; /* the id of each correlation's call */
    struct map frame_sites;
    id_vec host_sites; /* where the node of each name ran on the host */
};

/* One thread or stream. */
struct line {
    struct track *track;
    struct nest ops;
    struct nest spans; /* with the ops among them, whose time they must not count again */
    struct frame_walk frames;
};

static inline uint32_t step_of(const struct walk *w, const struct event *event, bool is_op)
{
    if (w->x->by_group && (is_op || event->step))
        return w->x->group_steps.v[event->step];
    return steps_at(w->x->r, event->start);
}

static uint32_t frame_at(struct walk *w, struct line *line, picos time)
{
    return w->by_frames ? frames_at(&line->frames, time)->stack : 0;
}

/* The op's site inside `parent`. `frame` is the Python frame around it, if they are used. */
static uint32_t op_site(struct walk *w, struct xop *op, uint32_t parent, uint32_t frame)
{
    if (op->last_site && op->last_parent == parent && op->last_place == frame)
        return op->last_site;
    struct site site = op->site;
    site.parent = parent;
    if (!site.place[VIEW_CODE])
        site.place[VIEW_CODE] = frame ? frame : w->no_stack;
    if (!site.place[VIEW_SCOPE]) {
        uint32_t scope = w->b->profile->sites.v[parent].place[VIEW_SCOPE];
        site.place[VIEW_SCOPE] = builder_scope(w->b, scope, site.type);
    }
    op->last_parent = parent;
    op->last_place = frame;
    return op->last_site = builder_site(w->b, &site);
}

/* In a code view of frames, a run is a frame's call. */
static void count_run(struct walk *w, uint32_t site, uint32_t step)
{
    unsigned views = w->by_frames ? ALL_VIEWS & ~BIT(VIEW_CODE) : ALL_VIEWS;
    builder_add_in(w->b, views, site, step, METRIC_RUN_COUNT, 1);
}

static inline void charge_work(struct walk *w, const struct xop *op, const struct event *event)
{
    if (op->bytes)
        builder_add(w->b, event->site, event->step, METRIC_ACCESSED_BYTES, op->bytes);
    if (!op->float_ops)
        return;
    double peak = w->b->profile->devices.v[op->site.device].peak_flops;
    builder_add(w->b, event->site, event->step, METRIC_FLOAT_OPS, op->float_ops);
    builder_add(w->b, event->site, event->step, METRIC_UTILIZATION,
                sat_round(ratio((double)op->float_ops, peak) * PICOS_PER_SECOND));
}

/* An op on the host or on a TPU. */
static void open_op(struct walk *w, struct line *line, struct event *event)
{
    struct xop *op = &w->x->ops.v[event->site];
    uint32_t parent = nest_around(&line->ops, event->start, event->length)->site;
    uint32_t frame = frame_at(w, line, event->start);
    event->step = step_of(w, event, true);
    event->site = op_site(w, op, parent, frame);
    event->link = 0;
    if (event->kind != EVENT_OP && w->x->has_op_profile)
        return;
    count_run(w, event->site, event->step);
    charge_work(w, op, event);
    nest_open(&line->ops, event, frame ? ALL_VIEWS & ~BIT(VIEW_CODE) : ALL_VIEWS);
    if (event->kind != EVENT_OP)
        return;
    nest_around(&line->spans, event->start, event->length);
    nest_open(&line->spans, event, 0)->in_op = true;
    vec_extend(&w->host_sites, (size_t)op->site.name + 1);
    w->host_sites.v[op->site.name] = event->site;
}

static void open_span(struct walk *w, struct line *line, struct event *event)
{
    const struct nested *parent = nest_around(&line->spans, event->start, event->length);
    struct site site = {.type = event->name, .device = w->x->r->cpu, .flags = SITE_HOST_SPAN};
    site.place[VIEW_SCOPE] = builder_scope(w->b, parent->scope, event->name);
    event->site = builder_site(w->b, &site);
    builder_add_in(w->b, BIT(VIEW_SCOPE), event->site, event->step, METRIC_RUN_COUNT, 1);
    /* Inside an op, its time is the op's. */
    nest_open(&line->spans, event, parent->in_op ? 0 : BIT(VIEW_SCOPE))->scope =
        site.place[VIEW_SCOPE];
}

/* A call's site is the op around it, or else the frame. */
static void note_call(struct walk *w, struct line *line, struct event *call)
{
    uint32_t *known = launches_at(&w->launches, call->link);
    if (!*known)
        *known = line->track->first_id + (call - line->track->events.v);
    call->link = 0;
    call->site = nest_around(&line->ops, call->start, 0)->site;
    if (!call->site && w->by_frames)
        call->site = frames_at(&line->frames, call->start)->site;
    /* A host whose only work is to launch is no device of the profile. */
    if (!w->x->host_runs)
        line->track->device = 0;
}

/* Returns the launch of a GPU's work, or NULL, and sets the work's step. */
static const struct event *find_launch(struct walk *w, struct line *line, struct event *work)
{
    uint32_t id = work->link ? *launches_at(&w->launches, work->link) : 0;
    uint32_t own_step = step_of(w, work, true);
    struct event *call = id ? (struct event *)profile_event(w->b->profile, id, NULL) : NULL;
    work->link = 0;
    if (call)
        launches_join(work, line->track->first_id + (work - line->track->events.v), call, id);
    if (!call || w->x->by_group)
        work->step = own_step;
    return call;
}

static void charge_kernel(struct walk *w, struct line *line, struct event *work)
{
    struct xop *op = &w->x->ops.v[work->site];
    const struct event *call = find_launch(w, line, work);
    const struct site *caller = &w->b->profile->sites.v[call ? call->site : 0];
    uint32_t owner = 0;
    if (op->is_tf_op && op->site.name < w->host_sites.n)
        owner = call && caller->name == op->site.name ? call->site : w->host_sites.v[op->site.name];
    if (!owner) {
        owner = op_site(w, op, 0, w->by_frames ? caller->place[VIEW_CODE] : 0);
        count_run(w, owner, work->step);
    }
    if (op->last_owner != owner) {
        op->last_owner = owner;
        op->last_part =
            op->is_kernel_only ? owner : launches_part(w->b, owner, work->name, op->site.device);
    }
    work->site = op->last_part;
    builder_add(w->b, work->site, work->step, METRIC_ACCELERATOR_MICROS, work->length);
    charge_work(w, op, work);
}

static void take_event(struct walk *w, struct line *line, struct event *event, enum device_kind on)
{
    if (event->kind == EVENT_FRAME && w->by_frames)
        return;
    if (event_on_device(event) && on == DEVICE_GPU) {
        charge_kernel(w, line, event);
        return;
    }
    if (event->kind == EVENT_OP || event_on_device(event)) {
        open_op(w, line, event);
        return;
    }
    event->step = step_of(w, event, false);
    event->site = 0;
    if (event->kind == EVENT_CALL)
        note_call(w, line, event);
    else if (event->kind == EVENT_SPAN && on == DEVICE_CPU && event->length)
        open_span(w, line, event);
    event->link = 0;
}

static void take_instant(struct walk *w, struct line *line, const struct event *instant)
{
    const struct nested *op = nest_around(&line->ops, instant->start, 0);
    int64_t bytes = memory_account(w->x->r, instant, op->site);
    if (op->site && bytes > 0)
        builder_add(w->b, op->site, op->step, METRIC_BYTES, bytes);
}

static void walk_line(struct walk *w, size_t thread, enum device_kind on)
{
    struct recording *r = w->x->r;
    struct track *track = &w->b->profile->tracks.v[r->first_track + thread];
    struct line line = {
        .track = track,
        .ops = nest_make(w->b, on == DEVICE_CPU ? METRIC_CPU_MICROS : METRIC_ACCELERATOR_MICROS),
        .spans = nest_make(w->b, METRIC_CPU_MICROS),
        .frames = frames_walk(r, &w->frame_sites, &track->events)};
    const event_vec *instants = &r->threads.v[thread].instants;
    size_t next = 0;
    vec_each(event, &track->events) {
        for (; next < instants->n && instants->v[next].start < event->start; next++)
            take_instant(w, &line, &instants->v[next]);
        take_event(w, &line, event, on);
    }
    for (; next < instants->n; next++)
        take_instant(w, &line, &instants->v[next]);
    if (w->by_frames)
        frames_finish(&line.frames);
    else
        nest_finish(&line.frames.nest);
    nest_finish(&line.ops);
    nest_finish(&line.spans);
}

/* Steps are filled side by side, a thread at a time, and growing them so would riddle the heap. */
static void reserve_samples(struct xspace *x, enum metric metric, size_t runs)
{
    struct profile *p = x->r->b->profile;
    size_t first = x->r->first_window;
    for (size_t i = first; runs && i < p->windows.n; i++) {
        sample_vec *samples = &p->steps.v[p->windows.v[i].step].samples[metric];
        size_t expected = MIN(runs / (p->windows.n - first), x->ops.n);
        vec_reserve(samples, samples->n + expected + expected / 32);
    }
}

void xspace_walk(struct xspace *x)
{
    struct recording *r = x->r;
    struct walk w = {.x = x, .b = r->b, .by_frames = x->has_frames && !x->has_stacks};
    if (x->has_frames || x->has_stacks)
        w.no_stack = frames_no_stack(r);
    reserve_samples(x, METRIC_CPU_MICROS, x->host_runs);
    reserve_samples(x, METRIC_RUN_COUNT, x->host_runs);
    reserve_samples(x, METRIC_ACCELERATOR_MICROS, x->device_runs);
    /* The host comes first, for its launches. */
    for (enum device_kind on = DEVICE_CPU; on <= DEVICE_TPU; on++)
        for (size_t thread = 0; thread < r->threads.n; thread++)
            if (r->b->profile->devices.v[r->threads.v[thread].device].kind == on)
                walk_line(&w, thread, on);
    launches_free(&w.launches);
    map_free(&w.frame_sites);
    vec_free(&w.host_sites);
}
