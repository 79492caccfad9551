#include "load/attribute/recording.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

void recording_init(struct recording *r, struct builder *b, const char *path)
{
    char name[32];
    snprintf(name, sizeof name, "file%zu", b->profile->ranks.n);
    *r = (struct recording){.b = b, .path = path, .rank = builder_rank(b, name)};
    r->cpu = builder_device(b, r->rank, "cpu", DEVICE_CPU);
    r->first_track = b->profile->tracks.n;
    r->first_window = b->profile->windows.n;
}

static void free_thread(struct thread *thread)
{
    vec_free(&thread->events);
    vec_free(&thread->edges);
    vec_free(&thread->instants);
}

void recording_free(struct recording *r)
{
    vec_each(thread, &r->threads)
        free_thread(thread);
    vec_free(&r->threads);
    details_free(&r->details);
    vec_free(&r->grouped);
    map_free(&r->groups);
    vec_free(&r->memory);
    map_free(&r->holders);
    vec_free(&r->steps);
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

uint32_t recording_grouped(struct recording *r, uint32_t detail, int64_t group_id)
{
    uint32_t *group = map_at(&r->groups, group_id);
    if (!*group)
        *group = r->groups.entries.n;
    vec_push(&r->grouped, (struct grouped_detail){detail, *group});
    return RECORDING_GROUPED | (r->grouped.n - 1);
}

void recording_add_args(struct recording *r, event_vec *list, struct moment start, picos length,
                        const struct args *args)
{
    struct event *event = recording_add(list, start, length);
    event->site = details_save(&r->details, args);
    if (args_has(args, ARG_GROUP_ID))
        event->site = recording_grouped(r, event->site, args_number(args, ARG_GROUP_ID, 0));
    enum arg link = args_has(args, ARG_SEQUENCE) ? ARG_SEQUENCE : ARG_CORRELATION;
    int64_t number = args_number(args, link, -1);
    event->link = number < 0 ? 0 : recording_link(number);
}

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

void recording_publish(struct recording *r)
{
    struct profile *p = r->b->profile;
    size_t kept = 0;
    vec_each(thread, &r->threads) {
        if (thread->device && (thread->events.n || thread->instants.n))
            builder_track(r->b, r->rank, thread->device, track_name(r, thread));
        if (p->tracks.n == r->first_track + kept) {
            free_thread(thread);
            continue;
        }
        vec_last(&p->tracks).events = thread->events;
        thread->events = (event_vec){0};
        r->threads.v[kept++] = *thread;
    }
    r->threads.n = kept;
    builder_seal_tracks(r->b);
}

bool recording_is_empty(const struct recording *r, struct error *error)
{
    return error_set(error, "%s: nothing was recorded: it holds no ops or other timed events",
                     r->path);
}
