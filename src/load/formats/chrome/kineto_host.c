/* The host's side of a PyTorch trace. Each thread's events nest in three ways at once: ops alone
 * for the op view, ops with modules for the scope view, and frames alone for the code view. The
 * threads are walked together in order of time, so that a backward op finds its forward op. */
#include "base/text.h"
#include "load/formats/chrome/frames.h"
#include "load/formats/chrome/kineto.h"
#include "model/events.h"

#define MODULE_PREFIX "nn.Module: "

struct walker {
    struct track *track;
    const event_vec *instants;
    size_t next, next_instant;
    picos time; /* of whichever comes next */
    struct nest ops, scopes;
    struct frame_walk frames;
};

/* Where the last forward op with some sequence number ran. */
struct forward {
    uint32_t layer, stack;
};

struct host {
    struct kineto *k;
    struct builder *b;
    str_id gradients;
    struct map frame_sites, grafts, sequences;
    VEC(struct forward) forwards; /* for each entry of `sequences` */
    id_vec path;
};

static bool is_op_row(const struct event *event)
{
    return event->kind != EVENT_FRAME && event->kind != EVENT_SPAN;
}

/* An only child with its parent's name is the same call seen twice. Sets `step` to 1 in those. */
static void mark_repeats(event_vec *events)
{
    struct parent {
        const struct event *event;
        struct event *first_child;
    };
    VEC(struct parent) open = {0};
    vec_each(event, events) {
        if (!is_op_row(event))
            continue;
        while (open.n && !event_holds(vec_last(&open).event, event))
            open.n--;
        struct parent *parent = open.n ? &vec_last(&open) : NULL;
        if (parent && parent->first_child) {
            parent->first_child->step = 0;
        } else if (parent) {
            parent->first_child = event;
            event->step = event->name == parent->event->name;
        }
        vec_push(&open, (struct parent){.event = event});
    }
    vec_free(&open);
}

/* The scope `onto` extended by the whole of `path`. */
static uint32_t graft(struct host *h, uint32_t onto, uint32_t path)
{
    const struct trie *scopes = &h->b->profile->scopes;
    uint32_t scope = 0;
    for (; path && !(scope = map_get(&h->grafts, map_pair(onto, path)));
         path = scopes->nodes.v[path].parent)
        vec_push(&h->path, path);
    for (scope = path ? scope : onto; h->path.n;) {
        path = vec_pop(&h->path);
        scope = builder_scope(h->b, scope, scopes->nodes.v[path].label);
        *map_at(&h->grafts, map_pair(onto, path)) = scope;
    }
    return scope;
}

static uint32_t gradient_place(struct host *h, uint32_t forward)
{
    if (!forward)
        return 0;
    struct frame frame = h->b->profile->frames.v[forward];
    frame.gradient = true;
    return builder_stack(h->b, forward, h->gradients, &frame);
}

static void note_forward(struct host *h, uint32_t sequence, struct forward forward)
{
    uint32_t *index = map_at(&h->sequences, sequence);
    if (!*index)
        *index = h->sequences.entries.n;
    vec_extend(&h->forwards, *index);
    h->forwards.v[*index - 1] = forward;
}

static void note_call(struct host *h, struct walker *w, struct event *call, uint32_t correlation)
{
    struct kineto *k = h->k;
    uint32_t *known = launches_at(&k->launches, correlation);
    if (*known)
        return;
    const struct nested *op = &vec_last(&w->ops.open), *scope = &vec_last(&w->scopes.open);
    uint32_t id = w->track->first_id + (call - w->track->events.v);
    vec_push(&k->calls, (struct torch_launch){call, id, op->caller, scope->caller, op->in_op});
    *known = k->calls.n;
    if (!k->first_correlation || correlation < k->first_correlation)
        k->first_correlation = correlation;
}

/* What an op takes from the events around it. */
struct context {
    uint32_t parent, scope;
    uint32_t frame;    /* the Python frame at its start */
    uint32_t fallback; /* its place in the code view if there is no frame */
    bool in_backward;
};

static struct context find_context(struct host *h, struct walker *w, const struct event *event,
                                   const struct torch_event *meaning)
{
    const struct nested *op = nest_around(&w->ops, event->start, event->length);
    const struct nested *scope = nest_around(&w->scopes, event->start, event->length);
    struct context c = {op->site, scope->scope, frames_at(&w->frames, event->start)->stack,
                        meaning->stack ? meaning->stack : op->stack, op->in_backward};
    if (event->kind != EVENT_OP || !event->link || c.in_backward)
        return c;
    if (!meaning->backward) {
        note_forward(h, event->link, (struct forward){scope->layer, c.frame});
        return c;
    }
    uint32_t index = map_get(&h->sequences, event->link);
    if (index) {
        struct forward forward = h->forwards.v[index - 1];
        c.scope = graft(h, builder_scope(h->b, c.scope, h->gradients), forward.layer);
        c.in_backward = true;
        if (h->k->has_frames && !c.frame)
            c.fallback = gradient_place(h, forward.stack);
    }
    return c;
}

static void open_op(struct host *h, struct walker *w, struct event *event)
{
    const struct kineto *k = h->k;
    const struct torch_event *meaning = &k->meanings[event->site];
    struct context c = find_context(h, w, event, meaning);
    struct site site = {.type = meaning->type,
                        .attrs = meaning->attrs,
                        .inputs = meaning->inputs,
                        .device = k->r->cpu,
                        .parent = c.parent,
                        .flags = SITE_OP | (meaning->flops_unknown ? SITE_FLOPS_UNKNOWN : 0)};
    bool is_marker = event->kind == EVENT_STEP; /* it stays out of its children's paths */
    site.place[VIEW_SCOPE] = builder_scope(h->b, is_marker ? 0 : c.scope, meaning->type);
    site.place[VIEW_CODE] = c.frame ? c.frame : c.fallback ? c.fallback : k->no_stack;
    event->site = builder_site(h->b, &site);
    builder_add_in(h->b, k->run_views, event->site, event->step, METRIC_RUN_COUNT, 1);
    if (meaning->float_ops)
        builder_add(h->b, event->site, event->step, METRIC_FLOAT_OPS, meaning->float_ops);

    /* A frame's own time already holds that of its ops. */
    struct nested *op = nest_open(&w->ops, event, BIT(VIEW_OP) | (c.frame ? 0 : BIT(VIEW_CODE)));
    struct nested *scope = nest_open(&w->scopes, event, BIT(VIEW_SCOPE));
    op->stack = c.fallback;
    op->in_backward = c.in_backward;
    op->in_op |= event->kind == EVENT_OP;
    scope->scope = is_marker ? c.scope : site.place[VIEW_SCOPE];
    if (event->kind == EVENT_ANNOTATION)
        scope->layer = scope->scope;
    if (event->kind != EVENT_CALL) {
        op->caller = event->site;
        scope->caller = scope->scope;
    }
}

static void open_module(struct host *h, struct walker *w, struct event *event, const char *name)
{
    frames_at(&w->frames, event->start);
    struct site site = h->b->profile->sites.v[event->site];
    uint32_t parent = nest_around(&w->scopes, event->start, event->length)->scope;
    site.name = builder_text(h->b, name);
    site.type = builder_text(h->b, "module");
    site.place[VIEW_SCOPE] = builder_scope(h->b, parent, site.name);
    event->site = builder_site(h->b, &site);
    builder_add_in(h->b, BIT(VIEW_SCOPE), event->site, event->step, METRIC_RUN_COUNT, 1);
    struct nested *scope = nest_open(&w->scopes, event, BIT(VIEW_SCOPE));
    scope->scope = scope->layer = scope->caller = site.place[VIEW_SCOPE];
}

static void take_event(struct host *h, struct walker *w, struct event *event)
{
    if (event->kind == EVENT_FRAME) {
        const char *name = profile_text(h->b->profile, event->name);
        if (text_starts(name, MODULE_PREFIX))
            open_module(h, w, event, name + strlen(MODULE_PREFIX));
        return;
    }
    bool repeats = event->step;
    event->step = steps_at(h->k->r, event->start);
    if (event->kind == EVENT_SPAN)
        event->site = 0;
    else if (repeats)
        event->site = nest_around(&w->ops, event->start, event->length)->site;
    else
        open_op(h, w, event);
    if (event->kind == EVENT_CALL && event->link)
        note_call(h, w, event, event->link);
    event->link = 0;
}

static void take_instant(struct host *h, struct walker *w, const struct event *instant)
{
    const struct nested *op = nest_around(&w->ops, instant->start, 0);
    int64_t bytes = memory_account(h->k->r, instant, op->site);
    if (op->site) {
        builder_add(h->b, op->site, op->step, METRIC_RESIDUAL_BYTES, bytes);
        builder_add(h->b, op->site, op->step, METRIC_BYTES, MAX(bytes, 0));
    }
}

static picos start_of(const event_vec *events, size_t index)
{
    return index < events->n ? events->v[index].start : INT64_MAX;
}

/* Takes the thread's events and instants up to and including a time. */
static void walk_until(struct host *h, struct walker *w, picos limit)
{
    for (;;) {
        picos event = start_of(&w->track->events, w->next);
        picos instant = start_of(w->instants, w->next_instant);
        w->time = MIN(event, instant);
        if (w->time > limit || w->time == INT64_MAX)
            return;
        if (event <= instant)
            take_event(h, w, &w->track->events.v[w->next++]);
        else
            take_instant(h, w, &w->instants->v[w->next_instant++]);
    }
}

/* Restores the heap after its first walker has moved on, and returns when its second is due. */
static picos sift(struct walker **heap, size_t count)
{
    for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->time < heap[child]->time;
        if (heap[at]->time <= heap[child]->time)
            break;
        struct walker *swapped = heap[at];
        heap[at] = heap[child];
        heap[child] = swapped;
    }
    return MIN(count > 1 ? heap[1]->time : INT64_MAX, count > 2 ? heap[2]->time : INT64_MAX);
}

static void walk_together(struct host *h, struct walker *walkers, size_t count)
{
    struct walker **heap = xmalloc(count, sizeof *heap);
    for (size_t i = 0; i < count; i++)
        heap[i] = &walkers[i];
    for (picos limit = sift(heap, count); count && heap[0]->time < INT64_MAX;
         limit = sift(heap, count))
        walk_until(h, heap[0], limit);
    free(heap);
}

void kineto_walk_host(struct kineto *k)
{
    struct recording *r = k->r;
    struct host h = {.k = k, .b = r->b, .gradients = builder_text(r->b, "(gradients)")};
    VEC(struct walker) walkers = {0};
    for (size_t i = 0; i < r->threads.n; i++) {
        struct track *track = &r->b->profile->tracks.v[r->first_track + i];
        if (track->device != r->cpu)
            continue;
        mark_repeats(&track->events);
        vec_push(&walkers,
                 (struct walker){.track = track,
                                 .instants = &r->threads.v[i].instants,
                                 .time = INT64_MIN,
                                 .ops = nest_make(r->b, METRIC_CPU_MICROS),
                                 .scopes = nest_make(r->b, METRIC_CPU_MICROS),
                                 .frames = frames_walk(r, &h.frame_sites, &track->events)});
    }
    walk_together(&h, walkers.v, walkers.n);
    vec_each(w, &walkers) {
        nest_finish(&w->ops);
        nest_finish(&w->scopes);
        frames_finish(&w->frames);
    }
    vec_free(&walkers);
    map_free(&h.frame_sites);
    map_free(&h.grafts);
    map_free(&h.sequences);
    vec_free(&h.forwards);
    vec_free(&h.path);
}
