/* Which threads drive a rank, which only help, and which tracks are queues of work. */
#include "analysis/critical/path.h"
#include "base/text.h"

class_set schedule_class(const struct schedule *s, str_id name)
{
    const class_set known = CLASS(COUNT);
    class_set classes = __atomic_load_n(&s->classes[name], __ATOMIC_RELAXED);
    if (!classes) {
        classes = known | op_class_of_name(profile_text(s->profile, name));
        __atomic_store_n(&s->classes[name], classes, __ATOMIC_RELAXED);
    }
    return classes;
}

static void add_device_track(struct schedule *s, const struct track *track)
{
    struct stream stream = {.track = track};
    bool nests = s->profile->devices.v[track->device].kind == DEVICE_TPU;
    const struct event *events = track->events.v;
    vec_reserve(&stream.works, track->events.n);
    for (size_t i = 0; i < track->events.n; i++) {
        bool holds = nests && i + 1 < track->events.n && event_holds(&events[i], &events[i + 1]);
        if (event_on_device(&events[i]) && !holds)
            stream.works.v[stream.works.n++] = i;
    }
    if (stream.works.n) {
        vec_push(&s->streams, stream);
        return;
    }
    vec_free(&stream.works);
    if (s->program_tracks.n < MOST_STREAMS)
        vec_push(&s->program_tracks, track - s->profile->tracks.v);
}

/* A thread that carries out the host's collectives is waited for as a device is. */
static bool add_collective_track(struct schedule *s, const struct track *track)
{
    struct stream stream = {.track = track};
    vec_each(event, &track->events)
        if (event->site && event->kind == EVENT_ANNOTATION &&
            schedule_class(s, event->name) & CLASS(HOST_COLLECTIVE))
            vec_push(&stream.works, event - track->events.v);
    if (stream.works.n)
        vec_push(&s->streams, stream);
    return stream.works.n;
}

/* What a host thread holds. */
struct contents {
    const struct track *track;
    size_t markers, frames, ops;
    picos busy;
    bool launches, is_autograd, is_named_main;
    bool has_nodes; /* ops of a graph, which a pool runs on someone else's behalf */
};

static struct contents find_contents(const struct schedule *s, const struct track *track)
{
    const struct profile *p = s->profile;
    struct contents c = {.track = track};
    const char *name = profile_text(p, track->name);
    c.is_named_main = text_starts(name, "main") || text_starts(name, "python");
    picos busy_until = INT64_MIN, covered_until = INT64_MIN;
    vec_each(event, &track->events) {
        if (event->start >= covered_until) {
            c.busy += event->length;
            covered_until = event_end(event);
        }
        c.markers += event->kind == EVENT_STEP;
        c.frames += event->kind == EVENT_FRAME;
        c.launches |= event->kind == EVENT_CALL && event->link;
        if (event->kind != EVENT_OP)
            continue;
        c.has_nodes |= !c.ops++ && p->sites.v[event->site].name;
        if (!c.has_nodes && !c.is_autograd && !c.markers && event->start >= busy_until) {
            c.is_autograd = text_starts(profile_text(p, event->name), "autograd::engine::");
            busy_until = event_end(event);
        }
    }
    return c;
}

static int by_lead(const void *left, const void *right)
{
    const struct contents *a = left, *b = right;
    return a->markers != b->markers               ? COMPARE(b->markers, a->markers)
           : a->frames != b->frames               ? COMPARE(b->frames, a->frames)
           : a->is_named_main != b->is_named_main ? COMPARE(b->is_named_main, a->is_named_main)
           : a->busy != b->busy                   ? COMPARE(b->busy, a->busy)
                                                  : COMPARE(a->track, b->track);
}

/* tf.data's threads prepare later batches, but for the one on which a step asks for its own. */
static bool is_loader(const struct schedule *s, const struct track *track)
{
    const char *name = profile_text(s->profile, track->name);
    return text_starts(name, "tf_data_") && !text_starts(name, "tf_data_iterator_get_next");
}

/* A track of markers alone, beside threads that work for themselves, is no thread that drives. */
static void discount_bare_markers(struct contents *all, size_t count)
{
    bool has_worker = false;
    for (size_t i = 0; i < count; i++)
        has_worker |= all[i].launches || (all[i].ops && !all[i].has_nodes);
    for (size_t i = 0; has_worker && i < count; i++)
        if (all[i].markers == all[i].track->events.n)
            all[i].markers = 0;
}

static void choose_threads(struct schedule *s, struct contents *all, size_t count)
{
    discount_bare_markers(all, count);
    if (count)
        qsort(all, count, sizeof *all, by_lead);
    bool has_sign = false;
    for (size_t i = 0; i < count; i++)
        has_sign |= all[i].markers || all[i].launches || all[i].is_autograd || all[i].frames;
    for (size_t i = 0; i < count; i++) {
        struct contents *c = &all[i];
        bool is_main = !i && (c->frames || !c->has_nodes);
        bool drives = c->markers || c->launches || c->is_autograd || is_main;
        if (!drives && (is_loader(s, c->track) || add_collective_track(s, c->track)))
            c->ops = 0;
        if (drives || (!has_sign && c->ops && !c->has_nodes)) {
            vec_push(&s->threads, (struct host_thread){c->track, true});
            c->ops = 0;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (all[i].ops && all[i].has_nodes)
            vec_push(&s->threads, (struct host_thread){all[i].track, false});
}

static int by_size(const void *left, const void *right)
{
    const struct stream *a = left, *b = right;
    return a->works.n != b->works.n ? COMPARE(b->works.n, a->works.n) : COMPARE(a->track, b->track);
}

/* Work that no call launched, ahead of all that one did, was in the queue when recording began. */
static void find_backlogs(struct schedule *s, bool has_launches)
{
    vec_each(stream, &s->streams) {
        if (!has_launches || !event_on_device(work_event((struct work){stream, 0})))
            continue;
        for (; stream->backlog < stream->works.n; stream->backlog++) {
            const struct event *event = work_event((struct work){stream, stream->backlog});
            if (event->link || event->step)
                break;
        }
    }
}

struct schedule *schedule_make(const struct profile *p, uint32_t rank)
{
    struct schedule *s = xmalloc(1, sizeof *s);
    *s = (struct schedule){.profile = p,
                           .rank = rank,
                           .extent = {p->ranks.v[rank].start, p->ranks.v[rank].end},
                           .classes = xcalloc(strtab_count(&p->strings), sizeof *s->classes)};
    stand_ins_find(p, s->stand_ins);
    VEC(struct contents) threads = {0};
    bool has_launches = false;
    vec_each(track, &p->tracks) {
        if (track->rank != rank || !track->events.n)
            continue;
        if (p->devices.v[track->device].kind != DEVICE_CPU) {
            add_device_track(s, track);
            continue;
        }
        vec_push(&threads, find_contents(s, track));
        has_launches |= vec_last(&threads).launches;
    }
    choose_threads(s, threads.v, threads.n);
    vec_free(&threads);
    vec_sort(&s->streams, by_size);
    find_backlogs(s, has_launches);
    causes_measure_lags(s);
    waits_find(s);
    return s;
}

void schedule_free(void *schedule)
{
    struct schedule *s = schedule;
    vec_each(stream, &s->streams)
        vec_free(&stream->works);
    vec_free(&s->streams);
    vec_free(&s->threads);
    vec_free(&s->program_tracks);
    vec_free(&s->waits);
    map_free(&s->fence_indexes);
    vec_free(&s->fences);
    free(s->classes);
    free(s);
}
