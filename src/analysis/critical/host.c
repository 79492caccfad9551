/* The host as one timeline. Each moment is shared equally among the ops that run then. If none
 * does, it goes to what a driving thread is in: an annotation, a module, a span or a Python frame.
 */
#include "analysis/critical/path.h"

enum { MOST_IDLERS = 16 /* driving threads that are asked what they do in no op */ };

/* The threads of the highest level that has any share a moment. */
enum level { LEVEL_WAITING, LEVEL_WORKING, LEVEL_COUNT, LEVEL_NONE = LEVEL_COUNT };

/* A thread's events nest in three ways, which cross one another. */
enum nest { NEST_OPS, NEST_SCOPES, NEST_FRAMES, NEST_COUNT };

struct open_event {
    const struct event *event;
    picos end;
    enum level level;       /* by the innermost op or call */
    const struct event *op; /* the innermost that is not a marker */
};

struct cursor {
    const struct event *next, *end;
    bool drives;
    VEC(struct open_event) nests[NEST_COUNT];
    enum level level;
    /* While it has a level: */
    uint32_t site;
    const struct event *event;
    picos share_before;
};

struct sharers {
    size_t count;
    picos share, odd; /* what each has been given in all, and what would not divide */
    double scales;
};

/* What tells one site of time outside ops from another. */
struct context {
    uint32_t parent, type, scope, stack;
};

struct host {
    const struct schedule *s;
    struct charges *c;
    stretch_vec *stretches;
    struct cursor *cursors;
    struct sharers levels[LEVEL_COUNT];
    uint32_t step;
    picos now;
    picos off_path_until; /* what ends by then is charged nothing */
    struct memo contexts;
    id_vec context_sites;
};

static struct context context_of(const struct site *site)
{
    return (struct context){site->parent, site->type, site->place[VIEW_SCOPE],
                            site->place[VIEW_CODE]};
}

static uint32_t *context_site(struct host *h, struct context context)
{
    uint32_t id = memo_add(&h->contexts, &context, sizeof context);
    vec_extend(&h->context_sites, (size_t)id + 1);
    return &h->context_sites.v[id];
}

static inline const struct open_event *top_of(const struct cursor *t, enum nest nest)
{
    return &vec_last(&t->nests[nest]);
}

/* Of two open events, either of which may be NULL, the one inside the other. */
static inline const struct event *inner(const struct event *a, const struct event *b)
{
    return a > b ? a : b;
}

/* Time in a frame, a module or a span has the op view's row of the annotation or op around it, the
 * scope view's of the innermost scope, and the code view's of the frame. */
static uint32_t site_outside_ops(struct host *h, const struct cursor *t)
{
    const struct site *sites = h->s->profile->sites.v;
    const struct event *op = top_of(t, NEST_OPS)->op, *scope = top_of(t, NEST_SCOPES)->event;
    const struct event *frame = top_of(t, NEST_FRAMES)->event, *marker = top_of(t, NEST_OPS)->event;
    uint32_t plain = op ? op->site : h->s->stand_ins[STAND_IN_OVERHEAD];
    if (!scope && !frame)
        return plain;
    struct site site = sites[plain];
    site.flags = SITE_OP | SITE_PART | SITE_CRITICAL_ONLY;
    site.parent = marker ? marker->site : 0;
    if (scope && inner(op, scope) == scope && (!op || scope->kind == EVENT_FRAME)) {
        site.place[VIEW_SCOPE] = sites[scope->site].place[VIEW_SCOPE];
        site.type = scope->kind == EVENT_FRAME ? site.type : sites[scope->site].type;
    }
    if (frame)
        site.place[VIEW_CODE] = sites[frame->site].place[VIEW_CODE];
    uint32_t *known = context_site(h, context_of(&site));
    if (!*known && h->c->builder)
        *known = builder_site(h->c->builder, &site);
    return *known ? *known : plain;
}

/* Sets *event to the innermost one that the thread is in, or NULL. */
static inline uint32_t site_of(struct host *h, const struct cursor *t, const struct event **event)
{
    const struct event *op = top_of(t, NEST_OPS)->op, *scope = top_of(t, NEST_SCOPES)->event;
    *event = inner(op, top_of(t, NEST_FRAMES)->event);
    if (op && op == *event && (!scope || scope < op || scope->kind != EVENT_FRAME))
        return op->site;
    *event = inner(*event, scope);
    return site_outside_ops(h, t);
}

static void leave_level(struct host *h, struct cursor *t)
{
    struct sharers *level = &h->levels[t->level];
    picos time = level->share - t->share_before + level->odd;
    level->odd = 0;
    level->count--;
    level->scales = level->count ? level->scales - scale_of(h->c, t->site) : 0;
    if (!time)
        return;
    /* What a synchronization waits beyond all recorded work is not its own overhead. */
    if (t->level == LEVEL_WAITING && time > LONGEST_LAG && t->event->kind == EVENT_CALL &&
        !t->event->link) {
        charge(h->c, h->s->stand_ins[STAND_IN_UNRECORDED], h->step, time - JUST_AFTER,
               h->now - JUST_AFTER, NULL);
        time = JUST_AFTER;
    }
    charge(h->c, t->site, h->step, scaled(h->c, t->site, time), h->now, t->event);
}

static void enter_level(struct host *h, struct cursor *t)
{
    struct sharers *level = &h->levels[t->level];
    t->share_before = level->share;
    level->count++;
    level->scales += scale_of(h->c, t->site);
}

static inline void open_in(struct cursor *t, enum nest nest, struct open_event open)
{
    while (top_of(t, nest)->end < open.end)
        t->nests[nest].n--;
    vec_push(&t->nests[nest], open);
}

static void open_op(struct host *h, struct cursor *t, const struct event *event)
{
    const struct schedule *s = h->s;
    while (top_of(t, NEST_OPS)->end < event_end(event))
        t->nests[NEST_OPS].n--;
    struct open_event open = *top_of(t, NEST_OPS);
    open.event = event;
    open.end = event_end(event);
    open.op = event->kind == EVENT_STEP ? open.op : event;
    if (event->kind == EVENT_CALL) {
        open.level = schedule_class(s, event->name) & CLASS(SYNC) ? LEVEL_WAITING : LEVEL_WORKING;
    } else if (event->kind == EVENT_OP) {
        /* Alone, a thread has nobody to wait for. */
        class_set classes =
            s->threads.n > 1 ? schedule_class(s, s->profile->sites.v[event->site].type) : 0;
        open.level =
            classes & (CLASS(CONTAINER) | CLASS(BACKGROUND)) ? LEVEL_WAITING : LEVEL_WORKING;
    }
    vec_push(&t->nests[NEST_OPS], open);
}

static void open_event(struct host *h, struct cursor *t, const struct event *event)
{
    const struct site *site = &h->s->profile->sites.v[event->site];
    struct open_event open = {event, event_end(event), LEVEL_NONE, NULL};
    if (!event->site || !event->length || (!t->drives && event->kind != EVENT_OP))
        return;
    if (event->kind == EVENT_FRAME)
        open_in(t, NEST_FRAMES, open);
    if (event->kind == EVENT_FRAME ? site->place[VIEW_SCOPE] : site->flags & SITE_HOST_SPAN)
        open_in(t, NEST_SCOPES, open);
    /* A call that is no row of its own has the site of the op or frame around it. */
    else if (event->kind != EVENT_FRAME && (event->kind != EVENT_CALL || site->type == event->name))
        open_op(h, t, event);
}

/* Brings a thread up to a time, and returns when it next changes. */
static picos advance(struct host *h, struct cursor *t, picos time)
{
    for (; t->next < t->end && t->next->start <= time; t->next++)
        open_event(h, t, t->next);
    /* Off the path, only the sites of time outside ops are wanted, and only as they are made. */
    while (t->next < t->end && t->next->start + t->next->length <= h->off_path_until &&
           (t->next->kind <= EVENT_CALL || !h->c->builder))
        t->next++;
    picos next = t->next < t->end ? t->next->start : INT64_MAX;
    for (enum nest nest = 0; nest < NEST_COUNT; nest++) {
        while (top_of(t, nest)->end <= time)
            t->nests[nest].n--;
        next = MIN(next, top_of(t, nest)->end);
    }
    if (t->level != LEVEL_NONE)
        leave_level(h, t);
    t->level = top_of(t, NEST_OPS)->level;
    if (t->level != LEVEL_NONE) {
        t->site = site_of(h, t, &t->event);
        enter_level(h, t);
    }
    return next;
}

/* An annotation wins over the rest, and otherwise what began last. */
static uint32_t idle_site(struct host *h, const struct event **event)
{
    const struct cursor *best = NULL;
    picos latest = INT64_MIN;
    bool is_annotated = false;
    for (size_t i = 0; i < MIN(h->s->threads.n, MOST_IDLERS) && h->cursors[i].drives; i++) {
        const struct cursor *t = &h->cursors[i];
        const struct event *op = top_of(t, NEST_OPS)->op;
        const struct event *in =
            inner(inner(op, top_of(t, NEST_SCOPES)->event), top_of(t, NEST_FRAMES)->event);
        if (in && (!op != !is_annotated ? op != NULL : in->start > latest)) {
            best = t;
            latest = in->start;
            is_annotated = op;
        }
    }
    *event = NULL;
    return best              ? site_of(h, best, event)
           : h->s->threads.n ? h->s->stand_ins[STAND_IN_OVERHEAD]
                             : h->s->stand_ins[STAND_IN_NO_HOST];
}

static void note_stretch(stretch_vec *stretches, struct interval time, double scale)
{
    struct stretch *last = stretches->n ? &vec_last(stretches) : NULL;
    if (last && last->end == time.start && last->scale == scale) {
        last->end = time.end;
    } else if (scale != 1) {
        picos gained = last ? sat_add(last->gained, sat_round((double)(last->end - last->start) *
                                                              (1 - last->scale)))
                            : 0;
        vec_push(stretches, (struct stretch){time.start, time.end, scale, gained});
    }
}

/* Nothing changes on any thread during this time. */
static void pass(struct host *h, struct interval time, bool is_on_path)
{
    struct sharers *level =
        &h->levels[h->levels[LEVEL_WORKING].count ? LEVEL_WORKING : LEVEL_WAITING];
    picos length = time.end - time.start;
    h->now = time.end;
    if (level->count && h->stretches) {
        note_stretch(h->stretches, time, level->scales / (double)level->count);
    } else if (level->count && is_on_path) {
        picos each = level->count == 1 ? length : length / (picos)level->count;
        level->share += each;
        level->odd += length - each * (picos)level->count;
    } else if (!level->count) {
        /* Its site is made even off the path, for a replay may bring the path here. */
        const struct event *event;
        uint32_t site = idle_site(h, &event);
        if (h->stretches) {
            note_stretch(h->stretches, time, scale_of(h->c, site));
        } else if (is_on_path) {
            charge(h->c, site, h->step, scaled(h->c, site, length), time.end, event);
        }
    }
}

static void change_step(struct host *h, const heap *due, uint32_t step)
{
    for (size_t i = 0; i < due->n && h->levels[0].count + h->levels[1].count; i++) {
        struct cursor *t = &h->cursors[due->v[i].cursor];
        if (t->level != LEVEL_NONE) {
            leave_level(h, t);
            enter_level(h, t);
        }
    }
    h->step = step;
}

static void walk(struct host *h, heap *due)
{
    const struct charges *c = h->c;
    const struct step_end *step = c->steps.v;
    size_t ahead = h->stretches ? 0 : c->on_host.n; /* how many of the path's stretches */
    for (picos now = h->s->extent.start, next; now < h->s->extent.end; now = next) {
        while (step->end <= now)
            step++;
        if (step->step != h->step)
            change_step(h, due, step->step);
        while (ahead && c->on_host.v[ahead - 1].end <= now)
            ahead--;
        const struct interval *path = ahead ? &c->on_host.v[ahead - 1] : NULL;
        bool is_on_path = path && path->start <= now;
        h->off_path_until = h->stretches || is_on_path ? INT64_MIN : path ? path->start : INT64_MAX;
        while (due->n && due->v->key <= now)
            heap_advance(due, advance(h, &h->cursors[due->v->cursor], now));
        next = MIN(step->end, due->n ? due->v->key : h->s->extent.end);
        next = !path ? next : MIN(next, is_on_path ? path->end : path->start);
        pass(h, (struct interval){now, next}, is_on_path);
    }
    change_step(h, due, 0);
}

void host_walk(const struct schedule *s, struct charges *c, stretch_vec *stretches)
{
    struct host h = {s, c, stretches, .cursors = xcalloc(s->threads.n, sizeof *h.cursors)};
    vec_each(site, &s->profile->sites)
        if (site->flags & SITE_CRITICAL_ONLY)
            *context_site(&h, context_of(site)) = site - s->profile->sites.v;
    heap due = {0};
    for (size_t i = 0; i < s->threads.n; i++) {
        const event_vec *events = &s->threads.v[i].track->events;
        struct cursor *t = &h.cursors[i];
        *t = (struct cursor){events->v, events->v + events->n, s->threads.v[i].drives,
                             .level = LEVEL_NONE};
        for (enum nest nest = 0; nest < NEST_COUNT; nest++)
            vec_push(&t->nests[nest], (struct open_event){.end = INT64_MAX, .level = LEVEL_NONE});
        heap_add(&due, events->v->start, i);
    }
    walk(&h, &due);
    for (size_t i = 0; i < s->threads.n; i++)
        for (enum nest nest = 0; nest < NEST_COUNT; nest++)
            vec_free(&h.cursors[i].nests[nest]);
    free(h.cursors);
    vec_free(&due);
    memo_free(&h.contexts);
    vec_free(&h.context_sites);
}
