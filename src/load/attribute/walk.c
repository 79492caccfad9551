/* One track's events in order: their nesting and own time, and the joining of work to launches. */
#include "load/attribute/dataflow.h"
#include "load/attribute/pass.h"
#include "model/events.h"

/* Meanings outgrow the processor's cache, so each is asked for so many events early. */
enum { LOOKAHEAD = 8 };

static inline void nest_close(struct pass *p, struct nest *nest)
{
    const struct nested *top = &vec_pop(&nest->open);
    if (top->self > 0 && top->views)
        builder_add_in(p->b, top->views, top->site, top->step, nest->metric, top->self);
}

/* Closes what does not hold all of a stretch of time, and returns the innermost event that does.
 * Stretches must come in order of start. The result is valid until the next nest_open. */
static inline const struct nested *nest_around(struct pass *p, struct nest *nest, picos start,
                                               picos length)
{
    picos last = start + MAX(length, 1);
    while (vec_last(&nest->open).end < last)
        nest_close(p, nest);
    return &vec_last(&nest->open);
}

/* Opens an event that has its site and step, after nest_around, as a copy of its parent. */
static inline struct nested *nest_open(struct nest *nest, const struct event *event, unsigned views)
{
    vec_reserve(&nest->open, nest->open.n + 1);
    struct nested *parent = &vec_last(&nest->open), *child = parent + 1;
    nest->open.n++;
    parent->self = sat_sub(parent->self, event->length);
    *child = *parent;
    child->end = event->start + event->length;
    child->self = event->length;
    child->site = event->site;
    child->step = event->step;
    child->views = views;
    return child;
}

static uint32_t frame_site(struct pass *p, uint32_t stack)
{
    struct site site = {.type = builder_text(p->b, "python_function"), .device = p->r->cpu};
    site.place[VIEW_CODE] = stack;
    return builder_site(p->b, &site);
}

static void open_frame(struct pass *p, struct walker *w, const struct raw_event *raw)
{
    struct builder *b = p->b;
    const struct meaning *m = &p->r->meanings.v[raw->meaning];
    uint32_t parent = nest_around(p, &w->frames, raw->start, raw->length)->stack;
    /* Among exact lines a module is no row: its time is that of the line which called it. */
    bool is_row = !(b->profile->has_exact_lines && m->site.name && parent);
    uint32_t *known = map_at(&p->frame_sites, map_pair(parent, raw->meaning));
    if (!*known)
        *known = frame_site(p, is_row ? recording_stack(p->r, parent, &p->r->frames.v[m->frame])
                                      : parent);
    struct event event = {raw->start, raw->length, .site = *known, .step = steps_at(p, raw->start)};
    builder_add_in(b, BIT(VIEW_CODE), event.site, event.step, METRIC_RUN_COUNT, is_row);
    nest_open(&w->frames, &event, BIT(VIEW_CODE))->stack =
        b->profile->sites.v[event.site].place[VIEW_CODE];
    vec_push(&w->frame_sites, event.site);
}

/* An op that belongs to another line than the running one is that line's frame while it lasts. */
static uint32_t open_line_of(struct pass *p, struct walker *w, struct event op, uint32_t stack)
{
    uint32_t *known = map_at(&p->frame_sites, map_pair(stack, UINT32_MAX));
    op.site = *known = *known ? *known : frame_site(p, stack);
    nest_around(p, &w->frames, op.start, op.length);
    builder_add_in(p->b, BIT(VIEW_CODE), op.site, op.step, METRIC_RUN_COUNT, 1);
    return nest_open(&w->frames, &op, BIT(VIEW_CODE))->stack = stack;
}

/* The innermost frame at the start of the walker's next event. Its `stack` is 0 if there is none.
 */
static inline const struct nested *frame_at(struct pass *p, struct walker *w, picos time)
{
    if (!p->by_frames)
        return w->frames.open.v;
    for (w->next_frame = MAX(w->next_frame, w->next);
         w->next_frame < w->track->events.n && walker_raw(w, w->next_frame)->start <= time;
         w->next_frame++) {
        const struct raw_event *raw = walker_raw(w, w->next_frame);
        if (p->r->meanings.v[raw->meaning].kind == EVENT_FRAME)
            open_frame(p, w, raw);
    }
    return nest_around(p, &w->frames, time, 0);
}

/* A module or a span: a row of the scope view alone. */
static struct nested *open_scope(struct pass *p, struct walker *w, struct event *event,
                                 struct site site, str_id label)
{
    const struct nested *parent = nest_around(p, &w->scopes, event->start, event->length);
    bool is_ops_time = parent->in_op && site.flags & SITE_HOST_SPAN;
    site.device = w->device;
    site.place[VIEW_SCOPE] = builder_scope(p->b, parent->scope, label);
    event->site = builder_site(p->b, &site);
    builder_add_in(p->b, BIT(VIEW_SCOPE), event->site, event->step, METRIC_RUN_COUNT, 1);
    struct nested *scope = nest_open(&w->scopes, event, is_ops_time ? 0 : BIT(VIEW_SCOPE));
    scope->scope = site.place[VIEW_SCOPE];
    return scope;
}

static void take_frame(struct pass *p, struct walker *w, const struct meaning *m,
                       struct event *event)
{
    frame_at(p, w, event->start);
    event->step = steps_at(p, event->start);
    event->site = w->frame_sites.v[w->frames_taken++];
    if (w->frames_taken == w->frame_sites.n)
        w->frames_taken = w->frame_sites.n = 0;
    if (!m->site.name)
        return;
    struct site site = m->site;
    site.place[VIEW_CODE] = p->b->profile->sites.v[event->site].place[VIEW_CODE];
    struct nested *scope = open_scope(p, w, event, site, site.name);
    scope->layer = scope->caller = scope->scope;
}

/* Where an event lies. */
struct context {
    uint32_t parent, scope;
    uint32_t frame;    /* the Python frame at its start */
    uint32_t fallback; /* its place in the code view if there is no frame */
    bool in_backward;
    uint32_t node; /* its place in the graph view, where a file beside the trace gives that */
};

static inline uint32_t site_in(struct pass *p, struct meaning *m, uint32_t device, struct context c)
{
    uint32_t stack = c.frame ? c.frame : c.fallback ? c.fallback : p->no_stack;
    uint32_t scope = m->site.place[VIEW_SCOPE] ? 0 : c.scope;
    if (m->last.site && m->last.device == device && m->last.parent == c.parent &&
        m->last.scope == scope && m->last.stack == stack && m->last.node == c.node)
        return m->last.site;
    struct site site = m->site;
    site.device = m->last.device = device;
    site.parent = m->last.parent = c.parent;
    site.place[VIEW_CODE] = m->last.stack = stack;
    m->last.scope = scope;
    if ((m->last.node = c.node))
        site.place[VIEW_GRAPH] = c.node;
    if (!site.place[VIEW_SCOPE])
        site.place[VIEW_SCOPE] = builder_scope(p->b, scope, site.type);
    return m->last.site = builder_site(p->b, &site);
}

static inline void charge_work(struct pass *p, const struct walker *w, const struct meaning *m,
                               const struct event *event)
{
    if (m->bytes > 0)
        builder_add(p->b, event->site, event->step, METRIC_ACCESSED_BYTES, m->bytes);
    if (m->float_ops <= 0)
        return;
    double peak = p->b->profile->devices.v[w->device].peak_flops;
    builder_add(p->b, event->site, event->step, METRIC_FLOAT_OPS, m->float_ops);
    builder_add(p->b, event->site, event->step, METRIC_UTILIZATION,
                sat_round(ratio((double)m->float_ops, peak) * PICOS_PER_SECOND));
}

/* The scope `onto` extended by the whole of `path`. */
static uint32_t graft(struct pass *p, uint32_t onto, uint32_t path)
{
    const struct trie *scopes = &p->b->profile->scopes;
    id_vec rest = {0};
    uint32_t scope = 0;
    for (; path && !(scope = map_get(&p->grafts, map_pair(onto, path)));
         path = scopes->nodes.v[path].parent)
        vec_push(&rest, path);
    for (scope = path ? scope : onto; rest.n;) {
        path = vec_pop(&rest);
        scope = builder_scope(p->b, scope, scopes->nodes.v[path].label);
        *map_at(&p->grafts, map_pair(onto, path)) = scope;
    }
    vec_free(&rest);
    return scope;
}

static void note_forward(struct pass *p, uint32_t sequence, struct forward forward)
{
    uint32_t *index = map_at(&p->sequences, sequence);
    if (!*index)
        *index = p->sequences.entries.n;
    vec_extend(&p->forwards, *index);
    p->forwards.v[*index - 1] = forward;
}

/* A backward op goes under the module and the line of its forward op. */
static void follow_forward(struct pass *p, uint32_t sequence, struct context *c)
{
    uint32_t index = map_get(&p->sequences, sequence);
    if (!index)
        return;
    struct forward forward = p->forwards.v[index - 1];
    str_id gradients = builder_text(p->b, "(gradients)");
    c->scope = graft(p, builder_scope(p->b, c->scope, gradients), forward.layer);
    c->in_backward = true;
    if (p->by_frames && (!c->frame || p->b->profile->has_exact_lines))
        c->fallback = recording_gradients(p->r, forward.stack);
}

/* A runtime's clock is not quite the framework's, so a call belongs to the op that holds its start,
 * and nests as if it ended no later. */
static picos nesting_length(struct pass *p, struct walker *w, const struct event *event)
{
    if (event->kind != EVENT_CALL)
        return event->length;
    const struct nested *around = nest_around(p, &w->ops, event->start, 0);
    while (around->site != around->caller && around->end < event->start + event->length)
        around--; /* calls that cross are siblings */
    return MIN(event->length, sat_sub(around->end, event->start));
}

static bool is_control_flow(const char *kind)
{
    return kind &&
           (!strcmp(kind, "while") || !strcmp(kind, "conditional") || !strcmp(kind, "call"));
}

/* What a device states of a loop or a call covers its body, whose ops state their own. Other
 * ops may overlap too, but are no part of each other. */
static bool has_body(const struct pass *p, const struct walker *w, const struct event *event)
{
    if (w->on == DEVICE_CPU || p->r->is_flat || w->next + 1 >= w->track->events.n)
        return false;
    const struct raw_event *next = walker_raw(w, w->next + 1);
    if (next->start + MAX(next->length, 1) > event->start + event->length)
        return false;
    const struct profile *profile = p->b->profile;
    const struct site *site = &profile->sites.v[event->site];
    return is_control_flow(profile_text(profile, site->type)) ||
           is_control_flow(profile_attr(profile, site, "hlo_category"));
}

/* An op, an annotation, a marker or a call that counts, on the host or on a TPU. */
static void open_op(struct pass *p, struct walker *w, const struct raw_event *raw,
                    struct event *event)
{
    struct recording *r = p->r;
    struct meaning *m = &r->meanings.v[raw->meaning];
    picos nesting = nesting_length(p, w, event);
    picos length = r->is_flat ? INT64_MAX - 1 - event->start : nesting;
    const struct nested *outer = nest_around(p, &w->ops, event->start, length);
    if (raw->is_repeat) {
        event->site = outer->site;
        if (m->category && outer->worker) /* the inner has the real types and shapes */
            p->workers.v[outer->worker].meaning = raw->meaning;
        return;
    }
    /* An op that names its own scope takes none from those around it, and hands none down. */
    bool is_placed = m->site.place[VIEW_SCOPE], has_scopes = !is_placed || p->has_spans;
    const struct nested *around =
        has_scopes ? nest_around(p, &w->scopes, event->start, nesting) : outer;
    struct context c = {outer->site, around->scope, frame_at(p, w, event->start)->stack,
                        m->site.place[VIEW_CODE], .in_backward = outer->in_backward};
    c.fallback = c.fallback || is_placed ? c.fallback : outer->stack;
    if (p->has_sequences && m->kind == EVENT_OP && raw->sequence && !raw->is_handoff &&
        !c.in_backward) {
        if (m->is_backward)
            follow_forward(p, raw->sequence, &c);
        else
            note_forward(p, raw->sequence, (struct forward){around->layer, c.frame});
    }
    if (p->b->profile->has_exact_lines && p->by_frames && c.fallback &&
        c.fallback != outer->stack && w->on == DEVICE_CPU)
        c.frame = open_line_of(p, w, *event, c.fallback);
    struct flow_run run = {0};
    if (r->dataflow && !(c.node = p->b->profile->sites.v[c.parent].place[VIEW_GRAPH]) &&
        m->kind == EVENT_OP)
        c.node = (run = dataflow_node(r, raw, c.scope, c.frame, event->step)).node;
    bool is_marker = m->kind == EVENT_STEP; /* it stays out of its children's paths */
    c.scope = is_marker ? 0 : c.scope;
    event->site = site_in(p, m, w->device, c);
    if (m->is_timed_apart)
        return;
    builder_add_in(p->b, p->run_views, event->site, event->step, METRIC_RUN_COUNT, 1);
    if (!m->category && !has_body(p, w, event))
        charge_work(p, w, m, event);
    run.site = event->site;
    if (run.node)
        vec_push(&r->dataflow->placed, run);

    /* A frame's own time already holds that of its ops, and a module's is not its op's. */
    unsigned by_module = p->has_modules ? BIT(VIEW_SCOPE) : 0;
    struct nested *op =
        nest_open(&w->ops, event, ALL_VIEWS & ~by_module & ~(c.frame ? BIT(VIEW_CODE) : 0));
    op->end = event->start + nesting;
    op->stack = c.fallback;
    op->worker = m->category ? work_open(p, op->worker, raw->meaning, event) : op->worker;
    op->in_backward = c.in_backward;
    if (r->memory.n && m->kind == EVENT_OP && !op->in_op) {
        vec_push(&p->run_ends, op->end);
        op->run = p->run_ends.n;
    }
    op->in_op |= m->kind == EVENT_OP;
    op->caller = m->kind == EVENT_CALL ? op->caller : event->site;
    if (m->site.name && w->on == DEVICE_CPU) {
        vec_extend(&r->host_sites, (size_t)m->site.name + 1);
        r->host_sites.v[m->site.name] = event->site;
    }
    if (!has_scopes)
        return;
    struct nested *scope = nest_open(&w->scopes, event, by_module);
    scope->end = op->end;
    scope->in_op = true;
    if (!is_marker && !is_placed)
        scope->scope = p->b->profile->sites.v[event->site].place[VIEW_SCOPE];
    scope->layer = m->kind == EVENT_ANNOTATION ? scope->scope : scope->layer;
    scope->caller = m->kind == EVENT_CALL ? scope->caller : scope->scope;
}

/* Where the id of a correlation's call is kept, until the next use. It is 0 at first. */
static uint32_t *call_of(struct pass *p, uint32_t correlation)
{
    enum { PAGE = 32 };
    if (!p->page || p->page_key != correlation / PAGE) {
        p->page_key = correlation / PAGE;
        uint32_t *page = map_at(&p->call_pages, p->page_key);
        if (!*page) {
            *page = p->call_pages.entries.n;
            vec_extend(&p->calls, (size_t)*page * PAGE);
        }
        p->page = *page;
    }
    return &p->calls.v[(size_t)(p->page - 1) * PAGE + correlation % PAGE];
}

/* A call that does not count takes the site of the op around it, or else of the frame. */
static void note_call(struct pass *p, struct walker *w, const struct raw_event *raw,
                      struct event *call)
{
    if (p->r->meanings.v[raw->meaning].is_flow) {
        call->site = nest_around(p, &w->ops, call->start, 0)->site;
        nest_around(p, &w->scopes, call->start, 0);
    }
    if (call->site) {
        const struct nested *op = &vec_last(&w->ops.open);
        vec_extend(&p->launchers, (size_t)call->site + 1);
        p->launchers.v[call->site] =
            (struct launcher){op->caller, vec_last(&w->scopes.open).caller, op->in_op};
    } else {
        call->site = nest_around(p, &w->ops, call->start, 0)->site;
        call->site = call->site ? call->site : frame_at(p, w, call->start)->site;
    }
    /* A host whose only work is to launch is no device of the profile. */
    if (!p->r->host_runs)
        w->track->device = 0;
    uint32_t *known = call_of(p, raw->correlation);
    if (!*known && vec_last(&w->ops.open).worker) {
        vec_extend(&p->call_workers, p->calls.n);
        p->call_workers.v[known - p->calls.v] = vec_last(&w->ops.open).worker;
    }
    *known = *known ? *known : w->track->first_id + w->next;
    if (!p->first_correlation || raw->correlation < p->first_correlation)
        p->first_correlation = raw->correlation;
}

/* Links a GPU's work and its call, whose step it takes. Returns the call's site, or 0. */
static uint32_t join_call(struct pass *p, struct walker *w, const struct raw_event *raw,
                          struct event *work)
{
    work->link = raw->correlation ? *call_of(p, raw->correlation) : 0;
    p->unclaimed_work += !raw->correlation;
    if (!work->link) {
        if (p->r->correlations_rise && p->r->has_markers && raw->correlation &&
            raw->correlation < p->first_correlation)
            work->step = 0;
        return 0;
    }
    struct event *call = (struct event *)events_find(p->b->profile, work->link, &p->call_track);
    call->link = call->link ? call->link : w->track->first_id + w->next;
    work->step = p->by_group ? work->step : call->step;
    return call->site;
}

static void take_gpu_work(struct pass *p, struct walker *w, const struct raw_event *raw,
                          struct event *work)
{
    struct recording *r = p->r;
    struct meaning *m = &r->meanings.v[raw->meaning];
    uint32_t call = join_call(p, w, raw, work), owner = 0;
    const struct site *caller = &p->b->profile->sites.v[call];
    struct launcher launcher = {0};
    if (m->owner == OWNER_LAUNCHER && call < p->launchers.n)
        launcher = p->launchers.v[call];
    if (launcher.in_op)
        owner = launcher.site;
    else if (m->owner == OWNER_NODE && m->site.name < r->host_sites.n)
        owner = caller->name == m->site.name ? call : r->host_sites.v[m->site.name];
    bool is_part = owner || m->owner >= OWNER_SITE;
    if (!owner) {
        struct context c = {launcher.site, launcher.scope, .fallback = m->site.place[VIEW_CODE]};
        c.frame = p->by_frames || m->owner == OWNER_LAUNCHER ? caller->place[VIEW_CODE] : 0;
        c.frame = c.fallback && p->b->profile->has_exact_lines ? 0 : c.frame;
        owner = site_in(p, m, w->device, c);
        builder_add_in(p->b, p->run_views, owner, work->step, METRIC_RUN_COUNT, !m->is_no_run);
    }
    if (is_part && (m->last.owner != owner || m->last.part_device != w->device)) {
        struct site part = p->b->profile->sites.v[owner];
        part.flags = SITE_OP | SITE_PART;
        part.parent = m->last.owner = owner;
        part.kernel = m->kernel;
        part.device = m->last.part_device = w->device;
        m->last.part = builder_site(p->b, &part);
    }
    work->site = is_part ? m->last.part : owner;
    builder_add(p->b, work->site, work->step, METRIC_ACCELERATOR_MICROS, work->length);
    (work->length ? builder_offer : builder_add)(p->b, work->site, work->step, METRIC_KERNEL_COUNT,
                                                 1);
    size_t index = work->link && p->call_workers.n
                       ? (size_t)(call_of(p, raw->correlation) - p->calls.v)
                       : SIZE_MAX;
    if (index >= p->call_workers.n ||
        !work_launched(p, p->call_workers.v[index], w->track->first_id + w->next))
        charge_work(p, w, m, work);
}

/* A device's program comes from the host, and its wait for a stream or a mark from a call. */
static void link_span(struct pass *p, const struct walker *w, const struct raw_event *raw,
                      struct event *span)
{
    const struct meaning *m = &p->r->meanings.v[raw->meaning];
    span->link =
        raw->is_handoff ? map_get(&p->producers, raw->correlation) : *call_of(p, raw->correlation);
    uint32_t mark = m->is_stream_wait && raw->mark ? *call_of(p, raw->mark) : 0;
    if (span->link && mark)
        vec_push(&p->stream_waits,
                 (struct stream_wait){span->link, mark, w->device, m->awaited_stream});
}

static void take_event(struct pass *p, struct walker *w)
{
    const struct raw_event *raw = walker_raw(w, w->next);
    const struct meaning *m = &p->r->meanings.v[raw->meaning];
    bool counts = m->site.flags & SITE_OP;
    if (w->next + LOOKAHEAD < w->track->events.n) {
        const struct meaning *later = &p->r->meanings.v[raw[LOOKAHEAD].meaning];
        __builtin_prefetch(later);
        __builtin_prefetch(&later->last);
    }
    struct event event = {raw->start, raw->length, m->name, .kind = m->kind,
                          .step = steps_of(p, raw, counts)};
    if (counts && w->on == DEVICE_GPU)
        take_gpu_work(p, w, raw, &event);
    else if (counts)
        open_op(p, w, raw, &event);
    else if (m->kind == EVENT_FRAME && p->by_frames)
        take_frame(p, w, m, &event);
    else if (m->site.flags & SITE_HOST_SPAN && event.length)
        open_scope(p, w, &event, m->site, m->name);
    if (!counts && w->on != DEVICE_CPU && raw->correlation)
        link_span(p, w, raw, &event);
    if (m->kind == EVENT_CALL && raw->correlation)
        note_call(p, w, raw, &event);
    w->track->events.v[w->next++] = event;
}

static void take_allocation(struct pass *p, struct walker *w, const struct raw_event *raw)
{
    struct recording *r = p->r;
    struct memory_note *note = &r->memory.v[raw->note];
    const struct nested *op = nest_around(p, &w->ops, raw->start, 0);
    note->device =
        note->kind == DEVICE_CPU ? r->cpu : recording_device(r, note->kind, note->accelerator);
    note->time = raw->start;
    note->step = steps_at(p, raw->start);
    note->site = op->site;
    note->op_step = op->step;
    note->run = op->run;
    if (note->is_refusal && !op->site)
        note->site = frame_at(p, w, raw->start)->site;
    if (note->is_refusal || !op->site)
        return;
    if (r->counts_releases)
        builder_add(p->b, op->site, op->step, METRIC_RESIDUAL_BYTES,
                    note->is_release ? -note->size : note->size);
    builder_add(p->b, op->site, op->step, METRIC_BYTES, note->is_release ? 0 : note->requested);
}

picos walk_until(struct pass *p, struct walker *w, picos limit)
{
    struct nest *nests[] = {&w->ops, &w->scopes, &w->frames};
    for (size_t i = 0; i < COUNT_OF(nests) && !nests[i]->open.n; i++) {
        nests[i]->metric = w->on == DEVICE_CPU ? METRIC_CPU_MICROS : METRIC_ACCELERATOR_MICROS;
        vec_push(&nests[i]->open, (struct nested){.end = INT64_MAX});
    }
    for (const raw_vec *allocations = w->allocations;;) {
        picos event = w->next < w->track->events.n ? walker_raw(w, w->next)->start : INT64_MAX;
        picos allocation = w->next_allocation < allocations->n
                               ? allocations->v[w->next_allocation].start
                               : INT64_MAX;
        picos time = MIN(event, allocation);
        if (time > limit || time == INT64_MAX)
            return time;
        if (event <= allocation)
            take_event(p, w);
        else
            take_allocation(p, w, &allocations->v[w->next_allocation++]);
    }
}

void walk_finish(struct pass *p, struct walker *w)
{
    if (w->on == DEVICE_TPU)
        steps_follow_device(p, w->device);
    walk_until(p, w, INT64_MAX);
    struct nest *nests[] = {&w->ops, &w->scopes, &w->frames};
    for (size_t i = 0; i < COUNT_OF(nests); i++) {
        while (nests[i]->open.n > 1)
            nest_close(p, nests[i]);
        vec_free(&nests[i]->open);
    }
    vec_free(&w->frame_sites);
}
