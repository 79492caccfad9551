/* What events say of each other, beyond where they lie: flows, and frames' callers. Each is turned
 * into the keys and lengths that the walk goes by. */
#include "load/attribute/pass.h"

enum { MOST_LOOKED_BACK = 64 };

/* A flow whose two ends were found. */
struct arrow {
    enum flow_kind kind;
    struct thread *from;
    picos start;
    struct raw_event *to;
};

typedef VEC(struct arrow) arrow_vec;

static uint64_t flow_key(const struct raw_event *flow)
{
    return hash_mix(map_pair(flow->group, flow->correlation), 0) + flow->flow;
}

/* The innermost event that holds the flow's end, of those that such a flow can lead to. */
static struct raw_event *flow_target(const struct recording *r, const struct thread *thread,
                                     const struct raw_event *end)
{
    size_t low;
    BISECT(low, thread->events.n, thread->events.v[low].start <= end->start);
    for (size_t i = low; i-- && low - i <= MOST_LOOKED_BACK;) {
        struct raw_event *raw = &thread->events.v[i];
        const struct meaning *m = &r->meanings.v[raw->meaning];
        bool fits = end->flow == FLOW_BACKWARD ? m->is_backward
                                               : m->kind == EVENT_KERNEL && !raw->correlation;
        if (fits && end->start - raw->start < MAX(raw->length, 1))
            return raw;
    }
    return NULL;
}

static arrow_vec find_arrows(struct recording *r, enum flow_kind kind)
{
    arrow_vec starts = {0}, arrows = {0};
    vec_reserve(&starts, 1);
    struct map ids = {0}; /* 1 + an index in `starts` */
    vec_each(thread, &r->threads) {
        vec_each(flow, &thread->flows) {
            if (flow->flow != kind || flow->is_end || thread->device != r->cpu)
                continue;
            vec_push(&starts, (struct arrow){kind, thread, .start = flow->start});
            *map_at(&ids, flow_key(flow)) = starts.n;
        }
    }
    vec_each(thread, &r->threads) {
        if (thread->flows.n)
            recording_sort(&thread->events);
        vec_each(flow, &thread->flows) {
            uint32_t start = flow->is_end ? map_get(&ids, flow_key(flow)) : 0;
            struct raw_event *to = start ? flow_target(r, thread, flow) : NULL;
            if (to) {
                vec_push(&arrows, starts.v[start - 1]);
                vec_last(&arrows).to = to;
            }
        }
    }
    vec_free(&starts);
    map_free(&ids);
    return arrows;
}

static size_t count_sources(const struct recording *r, enum flow_kind kind)
{
    size_t count = 0;
    vec_each(thread, &r->threads) {
        bool found = false;
        for (size_t i = 0; i < thread->flows.n && !found; i++)
            found = thread->flows.v[i].flow == kind && !thread->flows.v[i].is_end;
        count += found;
    }
    return count;
}

/* Each thread counts its sequence numbers alone. The flows say which thread a backward op's
 * forward_thread stands for, and that thread then becomes part of the number on both sides. */
static void separate_sequences(struct recording *r)
{
    arrow_vec arrows = find_arrows(r, FLOW_BACKWARD);
    struct map sources = {0}; /* 1 + the index of each forward_thread's thread */
    bool *is_source = xcalloc(r->threads.n, sizeof *is_source);
    vec_each(arrow, &arrows) {
        size_t thread = arrow->from - r->threads.v;
        *map_at(&sources, r->meanings.v[arrow->to->meaning].forward_thread) = thread + 1;
        is_source[thread] = true;
    }
    for (size_t i = 0; i < r->threads.n; i++) {
        vec_each(raw, &r->threads.v[i].events) {
            const struct meaning *m = &r->meanings.v[raw->meaning];
            if (m->kind != EVENT_OP || !raw->sequence)
                continue;
            uint32_t source =
                m->is_backward ? map_get(&sources, m->forward_thread) : is_source[i] * (i + 1);
            raw->sequence = recording_key((int64_t)map_pair(source, raw->sequence - 1));
        }
    }
    free(is_source);
    map_free(&sources);
    vec_free(&arrows);
}

/* A flow from an op to a device's work stands for a launch that takes no time. */
static void add_launches(struct recording *r)
{
    arrow_vec arrows = find_arrows(r, FLOW_LAUNCH);
    const uint32_t first = UINT32_C(1) << 31; /* above any correlation that the file counted to */
    vec_each(arrow, &arrows)
        arrow->to->correlation = first + (arrow - arrows.v);
    vec_each(arrow, &arrows)
        vec_push(&arrow->from->events,
                 (struct raw_event){arrow->start, .meaning = r->meanings.n,
                                    .correlation = first + (arrow - arrows.v)});
    vec_push(&r->meanings, (struct meaning){.name = builder_text(r->b, "launch"),
                                            .kind = EVENT_CALL,
                                            .is_flow = true});
    vec_free(&arrows);
}

typedef VEC(struct raw_event *) frame_vec;

static void end_with_caller(const frame_vec *open, struct raw_event *frame)
{
    for (size_t i = open->n; frame->caller_id && i-- && open->n - i <= MOST_LOOKED_BACK;) {
        picos room = open->v[i]->start + open->v[i]->length - frame->start;
        if (open->v[i]->frame_id == frame->caller_id && room > 0) {
            frame->length = MIN(frame->length, room);
            return;
        }
    }
}

/* A frame whose return was missed lasts until the profiler stops, but no call outlasts its caller.
 */
static void end_frames(const struct recording *r, struct thread *thread)
{
    frame_vec open = {0};
    recording_sort(&thread->events);
    vec_each(raw, &thread->events) {
        if (r->meanings.v[raw->meaning].kind != EVENT_FRAME)
            continue;
        while (open.n && vec_last(&open)->start + vec_last(&open)->length <= raw->start)
            open.n--;
        /* Of frames that start together the longer came first, though its caller has a lower id. */
        size_t at = open.n, count = open.n;
        vec_push(&open, raw);
        for (; at && count - at < MOST_LOOKED_BACK && open.v[at - 1]->start == raw->start &&
               open.v[at - 1]->frame_id > raw->frame_id;
             at--) {
            open.v[at] = open.v[at - 1];
            open.v[at - 1] = raw;
        }
        for (open.n = at; open.n <= count; open.n++)
            end_with_caller(&open, open.v[open.n]);
    }
    vec_free(&open);
}

void links_follow(struct recording *r)
{
    if (count_sources(r, FLOW_BACKWARD) > 1)
        separate_sequences(r);
    if (count_sources(r, FLOW_LAUNCH))
        add_launches(r);
    vec_each(thread, &r->threads) {
        vec_free(&thread->flows);
        if (r->frames_name_callers && thread->device == r->cpu)
            end_frames(r, thread);
    }
}
