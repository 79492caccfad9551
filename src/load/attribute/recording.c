#include "load/attribute/recording.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

#include "model/events.h"

static void free_threads(struct recording *r)
{
    vec_each(thread, &r->threads) {
        vec_free(&thread->events);
        vec_free(&thread->edges);
        vec_free(&thread->allocations);
        vec_free(&thread->flows);
    }
    vec_free(&r->threads);
}

void recording_next_rank(struct recording *r)
{
    char name[32];
    snprintf(name, sizeof name, "file%zu", r->b->profile->ranks.n);
    free_threads(r);
    r->rank = builder_rank(r->b, name);
    r->cpu = builder_device(r->b, r->rank, "cpu", DEVICE_CPU);
    r->first_window = r->b->profile->windows.n;
    r->host_runs = r->device_runs = r->host_sites.n = 0;
    r->has_markers = r->has_code = false;
}

void recording_init(struct recording *r, struct builder *b, const char *path)
{
    *r = (struct recording){.b = b, .path = path};
    recording_next_rank(r);
}

void recording_number_rank(struct recording *r, int64_t number)
{
    char name[32];
    snprintf(name, sizeof name, "rank%" PRId64, number);
    str_id id = builder_text(r->b, name);
    r->b->profile->ranks.v[r->rank].name = id;
    r->b->profile->ranks.v[r->rank].number = number;
}

void recording_free(struct recording *r)
{
    free_threads(r);
    vec_free(&r->meanings);
    vec_free(&r->frames);
    vec_free(&r->memory);
    vec_free(&r->collectives);
    vec_free(&r->host_sites);
}

uint32_t recording_device(struct recording *r, enum device_kind kind, int64_t number)
{
    char name[32];
    snprintf(name, sizeof name, "%s:%" PRId64, device_kind_names[kind], number);
    return builder_device(r->b, r->rank, name, kind);
}

uint32_t recording_scope(struct recording *r, uint32_t parent, struct text_span path)
{
    const char *part = path.text, *end = part + path.size;
    int64_t depth = 0;
    for (const char *at = part; at <= end; at++) {
        if (at == end || (*at == '/' && depth <= 0)) {
            if (at > part)
                parent = builder_scope(r->b, parent, recording_text(r, span_between(part, at)));
            part = at + 1;
        } else {
            depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        }
    }
    return parent;
}

uint32_t recording_stack(struct recording *r, uint32_t parent, const struct frame *frame)
{
    bool has_line = frame->file || frame->line;
    return builder_stack(r->b, parent,
                         has_line ? builder_frame_label(r->b, frame) : frame->function, frame);
}

uint32_t recording_gradients(struct recording *r, uint32_t line)
{
    if (!line)
        return 0;
    struct frame frame = r->b->profile->frames.v[line];
    frame.gradient = true;
    return builder_stack(r->b, line, builder_text(r->b, "(gradients)"), &frame);
}

_Static_assert(sizeof(struct raw_event) == sizeof(struct event) &&
                   offsetof(struct raw_event, length) == offsetof(struct event, length),
               "raw events are sorted as events are, and converted where they lie");

void recording_sort(raw_vec *list)
{
    event_vec events = {(struct event *)list->v, list->n, list->capacity};
    events_sort(&events);
    *list = (raw_vec){(struct raw_event *)events.v, events.n, events.capacity};
}

bool recording_is_empty(const struct recording *r, struct error *error)
{
    return error_set(error, "%s: nothing was recorded: it holds no ops or other timed events",
                     r->path);
}
