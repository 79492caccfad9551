/* Dependencies that a profiler records besides launches: what a call waited for on a device, and
 * which host event handed a device its program. */
#include "load/attribute/pass.h"
#include "model/events.h"

enum { MOST_PASSED = 256 };

void awaits_note_handoff(struct pass *p, const struct walker *w, const struct raw_event *raw,
                         uint32_t id)
{
    if (w->on == DEVICE_CPU)
        *map_at(&p->producers, raw->correlation) = id;
    else
        vec_push(&p->programs, (struct program){raw->start, w->device, raw->correlation});
}

uint32_t awaits_step_of_program(const struct pass *p, uint32_t device, picos start, picos end)
{
    const struct profile *profile = p->b->profile;
    const struct program *programs = p->programs.v;
    size_t i;
    BISECT(i, p->programs.n,
           programs[i].device < device ||
               (programs[i].device == device && programs[i].start < start));
    uint32_t producer = i < p->programs.n && programs[i].device == device && programs[i].start < end
                            ? map_get(&p->producers, programs[i].key)
                            : 0;
    if (!producer)
        return 0;
    /* A program is handed over in its step's marker or soon after it. */
    const struct window *hosts = profile->windows.v + p->r->first_window;
    picos time = profile_event(profile, producer, NULL)->start;
    BISECT(i, profile->windows.n - p->r->first_window, hosts[i].start <= time);
    return i ? hosts[i - 1].step : 0;
}

/* The last work on a track that was launched before a mark. */
static uint32_t marked_work(const struct profile *profile, const struct track *track, picos mark)
{
    const struct track *calls = NULL;
    size_t low = 0, found = 0;
    /* Launches are in the order of their work, so the search passes over whatever has none. */
    for (size_t high = track->events.n; low < high;) {
        size_t middle = (low + high) / 2, at = middle;
        while (at < MIN(high, middle + MOST_PASSED) &&
               !(event_on_device(&track->events.v[at]) && track->events.v[at].link))
            at++;
        bool is_work =
            at < high && event_on_device(&track->events.v[at]) && track->events.v[at].link;
        if (is_work && events_find(profile, track->events.v[at].link, &calls)->start <= mark)
            found = low = at + 1;
        else
            high = middle;
    }
    return found ? track->first_id + found - 1 : 0;
}

void awaits_resolve(struct pass *p, const struct walker *walkers, size_t count)
{
    struct profile *profile = p->b->profile;
    struct map streams = {0};
    for (size_t i = 0; p->stream_waits.n && i < count; i++)
        if (walkers[i].on == DEVICE_GPU)
            *map_at(&streams, map_pair(walkers[i].device, walkers[i].tid)) = i + 1;
    vec_each(wait, &p->stream_waits) {
        uint32_t stream = map_get(&streams, map_pair(wait->device, wait->stream));
        uint32_t work = stream ? marked_work(profile, walkers[stream - 1].track,
                                             profile_event(profile, wait->mark, NULL)->start)
                               : 0;
        if (work)
            vec_push(&profile->awaits, (struct await){wait->call, work});
    }
    map_free(&streams);
    vec_free(&p->stream_waits);
    vec_free(&p->programs);
    map_free(&p->producers);
}
