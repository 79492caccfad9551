/* The attribution pass from the outside: it makes the tracks, surveys them, and walks them. */
#include "base/heap.h"
#include "base/text.h"
#include "load/attribute/pass.h"

static str_id track_name(struct recording *r, const struct thread *thread)
{
    const struct profile *p = r->b->profile;
    struct buf name = {0};
    const char *tid = profile_text(p, thread->tid);
    int64_t number;
    if (!thread->name && (!*tid || text_to_int(tid, &number)))
        buf_puts(&name, p->devices.v[thread->device].kind == DEVICE_CPU ? "thread " : "stream ");
    buf_puts(&name, thread->name ? profile_text(p, thread->name) : tid);
    while (name.n && name.v[name.n - 1] == ' ')
        name.n--;
    str_id id = builder_bytes(r->b, name.v, name.n);
    buf_free(&name);
    return id;
}

typedef VEC(struct walker) walker_vec;

/* Each thread's raw events move to a track, where they are sorted and will be converted. */
static walker_vec make_tracks(struct recording *r)
{
    struct profile *p = r->b->profile;
    size_t first = p->tracks.n;
    walker_vec walkers = {0};
    vec_each(thread, &r->threads) {
        if (thread->device && (thread->events.n || thread->allocations.n))
            builder_track(r->b, r->rank, thread->device, track_name(r, thread));
        if (p->tracks.n == first + walkers.n)
            continue;
        raw_vec *raw = &thread->events;
        vec_last(&p->tracks).events = (event_vec){(struct event *)raw->v, raw->n, raw->capacity};
        *raw = (raw_vec){0};
        vec_push(&walkers, (struct walker){.device = thread->device,
                                           .tid = thread->tid,
                                           .on = p->devices.v[thread->device].kind,
                                           .allocations = &thread->allocations});
    }
    builder_seal_tracks(r->b);
    for (size_t i = 0; i < walkers.n; i++)
        walkers.v[i].track = &p->tracks.v[first + i];
    return walkers;
}

struct open_call {
    picos end;
    str_id name;
    struct raw_event *first_child;
};

/* What must be known of all the events before any is attributed. */
struct survey {
    picos start, end; /* of those that count */
    bool has_frames, has_stacks;
    struct map op_groups;
    uint32_t last_group;
    VEC(struct open_call) open;
};

static void mark_repeat(struct survey *s, struct raw_event *raw, const struct meaning *m)
{
    str_id name = m->name;
    picos length = m->kind == EVENT_CALL ? 0 : raw->length;
    while (s->open.n && vec_last(&s->open).end < raw->start + MAX(length, 1))
        s->open.n--;
    struct open_call *parent = s->open.n ? &vec_last(&s->open) : NULL;
    if (parent && parent->first_child) {
        parent->first_child->is_repeat = false;
    } else if (parent) {
        parent->first_child = raw;
        raw->is_repeat = name == parent->name && raw->start + raw->length <= parent->end;
    }
    vec_push(&s->open, (struct open_call){raw->start + raw->length, name, NULL});
}

/* A call that starts with its op and outlasts it by a hair was sorted ahead of it. */
static void put_op_first(const struct recording *r, const struct walker *w, size_t index)
{
    struct raw_event *raw = walker_raw(w, index), call = *raw;
    if (index + 1 < w->track->events.n && raw[1].start == call.start && raw[1].length > 0 &&
        call.length - raw[1].length < PICOS_PER_MICRO &&
        r->meanings.v[raw[1].meaning].kind == EVENT_OP) {
        raw[0] = raw[1];
        raw[1] = call;
    }
}

static void survey_track(struct pass *p, struct survey *s, const struct walker *w)
{
    struct recording *r = p->r;
    s->open.n = 0;
    for (size_t i = 0; i < w->track->events.n; i++) {
        struct raw_event *raw = walker_raw(w, i);
        if (r->meanings.v[raw->meaning].kind == EVENT_CALL && r->repeats_calls)
            put_op_first(r, w, i);
        const struct meaning *m = &r->meanings.v[raw->meaning];
        if (m->is_iteration || m->is_device_step ||
            (m->kind == EVENT_STEP && !p->b->is_step_marker))
            markers_note(p, w, raw);
        if (!(m->site.flags & SITE_OP)) {
            if (raw->is_handoff)
                awaits_note_handoff(p, w, raw, w->track->first_id + i);
            s->has_frames |= m->kind == EVENT_FRAME;
            p->has_modules |= m->kind == EVENT_FRAME && m->site.name;
            p->has_spans |= m->site.flags & SITE_HOST_SPAN;
            continue;
        }
        ++*(w->on == DEVICE_CPU ? &r->host_runs : &r->device_runs);
        s->start = MIN(s->start, raw->start);
        s->end = MAX(s->end, raw->start + raw->length);
        s->has_stacks |= m->site.place[VIEW_CODE] != 0;
        p->has_sequences |= m->is_backward;
        if (raw->group != s->last_group && !r->dataflow)
            map_at(&s->op_groups, s->last_group = raw->group);
        if (r->repeats_calls && w->on == DEVICE_CPU)
            mark_repeat(s, raw, m);
    }
}

static int by_device_and_start(const void *left, const void *right)
{
    const struct program *a = left, *b = right;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->start, b->start);
}

static void survey(struct pass *p, const walker_vec *walkers)
{
    struct survey s = {.start = INT64_MAX, .end = INT64_MIN};
    vec_each(w, walkers)
        survey_track(p, &s, w);
    vec_sort(&p->programs, by_device_and_start);
    markers_make_steps(p);
    steps_index(p, s.start, s.end);
    vec_each(group, &s.op_groups.entries)
        p->by_group |= map_get(&p->group_steps, group->key) != 0;
    p->by_frames = s.has_frames && (!s.has_stacks || p->b->profile->has_exact_lines);
    p->run_views = p->by_frames ? ALL_VIEWS & ~BIT(VIEW_CODE) : ALL_VIEWS;
    p->r->has_code = s.has_frames || s.has_stacks;
    if (p->r->has_code)
        p->no_stack = builder_stack(p->b, 0, builder_text(p->b, "(no stack)"), NULL);
    map_free(&s.op_groups);
    vec_free(&s.open);
}

/* Steps are filled side by side, a thread at a time, and growing them so would riddle the heap. */
static void reserve_samples(struct recording *r, enum metric metric, size_t runs)
{
    struct profile *p = r->b->profile;
    runs = r->b->unwanted & BIT(metric) ? 0 : runs;
    for (size_t i = r->first_window; runs && i < p->windows.n; i++) {
        sample_vec *samples = builder_samples(r->b, p->windows.v[i].step, metric);
        size_t expected = MIN(runs / (p->windows.n - r->first_window), r->meanings.n);
        vec_reserve(samples, samples->n + expected + expected / 32);
    }
}

/* In order of time, so that a backward op finds its forward op. */
static void walk_host_together(struct pass *p, const walker_vec *walkers)
{
    heap next = {0};
    vec_each(w, walkers)
        if (w->on == DEVICE_CPU)
            heap_add(&next, INT64_MIN, w - walkers->v);
    while (next.n)
        heap_advance(&next, walk_until(p, &walkers->v[next.v->cursor], heap_second(&next)));
    vec_free(&next);
}

bool recording_attribute(struct recording *r, struct error *error)
{
    struct pass p = {.r = r, .b = r->b};
    links_follow(r);
    repeats_choose(r);
    walker_vec walkers = make_tracks(r);
    survey(&p, &walkers);
    collectives_mark(&p, walkers.v, walkers.n);
    reserve_samples(r, METRIC_CPU_MICROS, r->host_runs);
    reserve_samples(r, METRIC_RUN_COUNT, r->host_runs);
    reserve_samples(r, METRIC_ACCELERATOR_MICROS, r->device_runs);
    reserve_samples(r, METRIC_KERNEL_COUNT, r->device_runs);
    if (p.has_sequences)
        walk_host_together(&p, &walkers);
    /* The host comes first, for its launches. */
    for (enum device_kind on = DEVICE_CPU; on <= DEVICE_TPU; on++)
        vec_each(w, &walkers)
            if (w->on == on)
                walk_finish(&p, w);
    collectives_record(&p);
    markers_find_stub(&p);
    if (r->records_all_work)
        lost_kernels_warn(&p);
    work_finish(&p);
    awaits_resolve(&p, walkers.v, walkers.n);
    repeats_suggest(r);
    vec_free(&walkers);
    vec_free(&p.markers);
    vec_free(&p.spans);
    map_free(&p.group_steps);
    map_free(&p.call_pages);
    vec_free(&p.calls);
    vec_free(&p.call_workers);
    vec_free(&p.launchers);
    map_free(&p.frame_sites);
    map_free(&p.grafts);
    map_free(&p.sequences);
    vec_free(&p.forwards);
    memory_attribute(&p);
    vec_free(&p.run_ends);
    return r->host_runs || r->device_runs || r->has_code || recording_is_empty(r, error);
}
