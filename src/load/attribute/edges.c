/* Beginnings and ends become events. */
#include "base/heap.h"
#include "load/attribute/pass.h"

/* An end closes the thread's latest beginning, or on an asynchronous one the latest of its group. A
 * beginning that stays open has the length -1. Returns how many ends closed nothing. */
static size_t pair_up(struct recording *r, struct thread *thread, meaning_join *join, void *context)
{
    struct map tops = {0}; /* 1 + the index of each group's latest open beginning, */
    uint32_t *below = xcalloc(thread->edges.n, sizeof *below); /* and of the one before each */
    size_t lone = 0;
    recording_sort(&thread->edges);
    vec_each(edge, &thread->edges) {
        uint32_t *top = map_at(&tops, thread->is_async ? edge->group : 0);
        if (!edge->is_end) {
            edge->length = -1;
            below[edge - thread->edges.v] = *top;
            *top = edge - thread->edges.v + 1;
        } else if (*top) {
            struct raw_event *begin = &thread->edges.v[*top - 1];
            *top = below[*top - 1];
            begin->length = edge->start - begin->start;
            begin->correlation = edge->correlation ? edge->correlation : begin->correlation;
            begin->meaning = join ? join(context, begin->meaning, edge->meaning) : begin->meaning;
            r->b->profile->event_count++;
        } else {
            lone++;
        }
    }
    free(below);
    map_free(&tops);
    return lone;
}

static picos latest_end(const struct recording *r)
{
    picos end = 0;
    vec_each(thread, &r->threads) {
        vec_each(event, &thread->events)
            end = MAX(end, event->start + event->length);
        vec_each(edge, &thread->edges)
            end = MAX(end, edge->start);
    }
    return end;
}

/* Asynchronous spans may overlap without nesting, so each goes to a thread that is free. */
static void spread_out(struct recording *r, size_t index)
{
    struct thread model = r->threads.v[index];
    raw_vec events = model.events;
    r->threads.v[index].events = model.events = (raw_vec){0};
    heap ends = {0};
    vec_each(event, &events) {
        picos end = event->start + MAX(event->length, 1);
        bool is_free = ends.n && ends.v->key <= event->start;
        size_t lane = is_free ? ends.v->cursor : r->threads.n;
        if (is_free) {
            heap_advance(&ends, end);
        } else {
            heap_add(&ends, end, lane);
            char *tid = xasprintf("async %zu", ends.n);
            model.tid = builder_text(r->b, tid);
            vec_push(&r->threads, model);
            free(tid);
        }
        event->group = 0;
        vec_push(&r->threads.v[lane].events, *event);
    }
    vec_free(&ends);
    vec_free(&events);
}

struct lone_edges edges_pair(struct recording *r, meaning_join *join, void *context)
{
    struct lone_edges lone = {0};
    vec_reserve(&r->threads, 1);
    vec_each(thread, &r->threads) {
        lone.ends += pair_up(r, thread, join, context);
        vec_each(edge, &thread->edges)
            lone.beginnings += !edge->is_end && edge->length < 0;
    }
    picos end = lone.beginnings ? latest_end(r) : 0;
    for (size_t i = 0, count = r->threads.n; i < count; i++) {
        struct thread *thread = &r->threads.v[i];
        vec_each(edge, &thread->edges) {
            edge->length = edge->length < 0 ? end - edge->start : edge->length;
            if (!edge->is_end)
                vec_push(&thread->events, *edge);
        }
        vec_free(&thread->edges);
        if (thread->is_async)
            spread_out(r, i);
    }
    return lone;
}
