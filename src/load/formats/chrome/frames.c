#include "load/formats/chrome/frames.h"

#include <ctype.h>

/* Finds the first line number that stands between `before` and `after`, and splits the name there.
 */
static bool split(struct recording *r, struct text_span name, char before, const char *after,
                  struct frame *frame)
{
    const char *end = name.text + name.size;
    size_t after_size = strlen(after);
    for (const char *mark = name.text; (mark = memchr(mark, before, end - mark)); mark++) {
        const char *at = mark + 1;
        int64_t line = 0;
        for (; at < end && isdigit((uint8_t)*at); at++)
            line = MIN(line * 10 + (*at - '0'), INT32_MAX);
        if (at == mark + 1 || (size_t)(end - at) < after_size || memcmp(at, after, after_size) != 0)
            continue;
        frame->file = recording_text(r, span_between(name.text, mark));
        frame->function = recording_text(r, span_between(at + after_size, end));
        frame->line = frame->function_line = (int32_t)line;
        return true;
    }
    return false;
}

/* An object's address would split one function into many rows. */
static str_id without_addresses(struct recording *r, struct text_span name)
{
    struct buf label = {0};
    const char *at = name.text, *end = at + name.size;
    for (const char *address; (address = span_find(span_between(at, end), " at 0x"));) {
        buf_add(&label, at, address - at);
        for (at = address + strlen(" at 0x"); at < end && isxdigit((uint8_t)*at);)
            at++;
    }
    buf_add(&label, at, end - at);
    str_id id = builder_bytes(r->b, label.v, label.n);
    buf_free(&label);
    return id;
}

uint32_t frames_place(struct recording *r, uint32_t parent, struct text_span name)
{
    struct frame frame = {0};
    bool of_xspace = name.size && *name.text == '$';
    name = (struct text_span){name.text + of_xspace, name.size - of_xspace};
    if (of_xspace ? split(r, name, ':', " ", &frame) : split(r, name, '(', "): ", &frame))
        return builder_stack(r->b, parent, builder_frame_label(r->b, &frame), &frame);
    return builder_stack(r->b, parent, without_addresses(r, name), NULL);
}

uint32_t frames_no_stack(struct recording *r)
{
    return builder_stack(r->b, 0, builder_text(r->b, "(no stack)"), NULL);
}

struct frame_walk frames_walk(struct recording *r, struct map *sites, event_vec *events)
{
    return (struct frame_walk){r, sites, events, 0, nest_make(r->b, METRIC_CPU_MICROS)};
}

static uint32_t frame_site(struct recording *r, uint32_t parent, str_id name)
{
    struct site site = {.type = builder_text(r->b, "python_function"), .device = r->cpu};
    site.place[VIEW_CODE] = frames_place(r, parent, span_of(profile_text(r->b->profile, name)));
    return builder_site(r->b, &site);
}

static void open_frame(struct frame_walk *walk, struct event *event)
{
    struct recording *r = walk->r;
    uint32_t parent = nest_around(&walk->nest, event->start, event->length)->stack;
    uint32_t *site = map_at(walk->sites, map_pair(parent, event->name));
    if (!*site)
        *site = frame_site(r, parent, event->name);
    event->site = *site;
    event->step = steps_at(r, event->start);
    event->link = 0;
    builder_add_in(r->b, BIT(VIEW_CODE), event->site, event->step, METRIC_RUN_COUNT, 1);
    nest_open(&walk->nest, event, BIT(VIEW_CODE))->stack =
        r->b->profile->sites.v[event->site].place[VIEW_CODE];
}

static void advance(struct frame_walk *walk, picos time)
{
    for (; walk->next < walk->events->n && walk->events->v[walk->next].start <= time; walk->next++)
        if (walk->events->v[walk->next].kind == EVENT_FRAME)
            open_frame(walk, &walk->events->v[walk->next]);
}

const struct nested *frames_at(struct frame_walk *walk, picos time)
{
    advance(walk, time);
    return nest_around(&walk->nest, time, 0);
}

void frames_finish(struct frame_walk *walk)
{
    advance(walk, INT64_MAX);
    nest_finish(&walk->nest);
}
