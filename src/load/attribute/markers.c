/* Which events mark steps, and which step each marks. */
#include "base/sort.h"
#include "load/attribute/pass.h"

void markers_note(struct pass *p, const struct walker *w, const struct raw_event *raw)
{
    const struct meaning *m = &p->r->meanings.v[raw->meaning];
    bool is_iteration = m->is_iteration;
    marker_vec *list = is_iteration ? &p->iterations : &p->markers;
    const struct marker *last = list->n && vec_last(list).walker == w ? &vec_last(list) : NULL;
    if (is_iteration && last && raw->start < last->end)
        return;
    uint32_t place = last ? last->place + 1 : 0;
    vec_push(list, (struct marker){w, raw->start, raw->start + raw->length,
                                   m->step_number < 0 ? place : m->step_number, place, raw->group,
                                   .is_device_step = m->is_device_step});
}

static int by_start(const void *context, uint32_t a, uint32_t b)
{
    const struct marker *markers = context;
    return COMPARE(markers[a].start, markers[b].start);
}

/* The markers that a number has had so far, on one track or on any. */
struct turn {
    picos end;
    uint32_t count;
};

struct turns {
    struct map indexes;
    VEC(struct turn) turns;
};

static struct turn *turn_of(struct turns *t, uint64_t key)
{
    uint32_t *index = map_at(&t->indexes, key);
    *index = *index ? *index : t->indexes.entries.n;
    vec_extend(&t->turns, *index);
    return &t->turns.v[*index - 1];
}

/* A number that comes again on a track, as when it restarts with each epoch, is another step: the
 * numbers go round again above the highest. Markers that overlap are one step. */
static void number_repeats(marker_vec *markers)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    vec_each(marker, markers) {
        least = MIN(least, marker->number);
        most = MAX(most, marker->number);
    }
    struct turns own = {0}, all = {0};
    vec_each(marker, markers) {
        struct turn *any = turn_of(&all, marker->number);
        struct turn *turn =
            turn_of(&own, map_pair(marker->walker->track->first_id, any - all.turns.v));
        turn->count += !turn->count || marker->start >= turn->end;
        turn->end = MAX(turn->end, marker->end);
        if (!marker->is_device_step) { /* a device may lag by whole steps */
            turn->count = MAX(turn->count, any->count);
            any->count = turn->count;
        }
        marker->number =
            sat_add(marker->number, sat_mul(turn->count - 1, sat_add(sat_sub(most, least), 1)));
    }
    map_free(&own.indexes);
    map_free(&all.indexes);
    vec_free(&own.turns);
    vec_free(&all.turns);
}

void markers_make_steps(struct pass *p)
{
    struct profile *profile = p->b->profile;
    if (!p->markers.n && p->iterations.n >= MAX(p->r->least_iterations, 1)) {
        vec_sort_stable(&p->iterations, by_start);
        vec_each(iteration, &p->iterations) {
            /* Runs side by side, as of a module's replicas on their threads, are one step. */
            if (p->b->is_step_marker && p->markers.n &&
                iteration->start < vec_last(&p->markers).end)
                continue;
            iteration->number = (int64_t)p->markers.n;
            iteration->group = 0;
            vec_push(&p->markers, *iteration);
        }
        profile->counts_steps = true;
    }
    if (p->b->is_step_marker && !p->markers.n)
        builder_warn(p->b, "%s: step_marker matches nothing here, so all of it counts in step 0",
                     p->r->path);
    vec_free(&p->iterations);
    vec_sort_stable(&p->markers, by_start);
    number_repeats(&p->markers);
    vec_each(marker, &p->markers) {
        if (marker->is_device_step)
            continue;
        uint32_t step = builder_step(p->b, marker->number);
        vec_push(&profile->windows,
                 (struct window){
                     .step = step, .rank = p->r->rank, .start = marker->start, .end = marker->end});
        profile->has_markers = p->r->has_markers = true;
        if (marker->group)
            *map_at(&p->group_steps, marker->group) = step;
    }
}

/* False unless each step was handed over in a step of its own, or before the first. */
static bool tie_by_programs(const struct pass *p, uint32_t device, window_vec *windows)
{
    id_vec steps = {0};
    bool is_tied = true;
    vec_each(window, windows) {
        uint32_t step = awaits_step_of_program(p, device, window->start, window->end);
        uint32_t last = steps.n ? vec_last(&steps) : 0;
        is_tied &= step ? step != last : !last;
        vec_push(&steps, step);
    }
    is_tied = is_tied && steps.n && vec_last(&steps);
    for (size_t i = 0; is_tied && i < windows->n; i++)
        windows->v[i].step = steps.v[i];
    vec_free(&steps);
    return is_tied;
}

/* The device knows nothing of the user's steps, so each program is in the one that handed it over.
 * A helper thread may do that steps later, so as many programs as steps take them in order. */
static bool follow_programs(const struct pass *p, uint32_t device, window_vec *windows)
{
    const struct window *hosts = p->b->profile->windows.v + p->r->first_window;
    size_t tied = 0, steps = p->b->profile->windows.n - p->r->first_window;
    bool is_in_order = true;
    vec_each(program, &p->programs) {
        if (program->device != device)
            continue;
        uint32_t step = awaits_step_of_program(p, device, program->start, program->start + 1);
        if (windows->n)
            vec_last(windows).end = program->start;
        vec_push(windows, (struct window){.step = step, .start = program->start, .end = INT64_MAX});
        if (step)
            is_in_order &= tied < steps && hosts[tied].start <= program->start;
        tied += step != 0;
    }
    for (size_t i = 0, next = 0; is_in_order && tied == steps && i < windows->n; i++)
        if (windows->v[i].step)
            windows->v[i].step = hosts[next++].step;
    return tied;
}

/* A device that shares no number with the host, but has as many steps, still takes the same steps
 * in order. */
bool markers_of_device(const struct pass *p, uint32_t device, window_vec *windows)
{
    if (p->b->is_step_marker)
        return follow_programs(p, device, windows);
    const struct profile *profile = p->b->profile;
    const struct window *hosts = profile->windows.v + p->r->first_window;
    size_t known = 0;
    vec_each(marker, &p->markers) {
        if (!marker->is_device_step || marker->walker->device != device)
            continue;
        uint32_t step = map_get(&p->b->steps, marker->number);
        vec_push(windows,
                 (struct window){.step = step, .start = marker->start, .end = marker->end});
        known += step != 0;
    }
    if (tie_by_programs(p, device, windows))
        return true;
    if (known || windows->n != profile->windows.n - p->r->first_window)
        return known;
    for (size_t i = 0; i < windows->n; i++)
        windows->v[i].step = hosts[i].step;
    return true;
}

static bool holds_work(const struct pass *p, const struct window *window)
{
    vec_each(track, &p->b->profile->tracks) {
        for (size_t i = track->events.n;
             track->rank == p->r->rank && i-- && track->events.v[i].start >= window->start;) {
            const struct event *event = &track->events.v[i];
            if (event->step == window->step && (event->kind == EVENT_OP || event_on_device(event)))
                return true;
        }
    }
    return false;
}

/* A marker from late in the loop, such as the optimizer, leaves the last step only the loop's end.
 * Its length does not tell, where the host runs ahead and waits for the device after the loop. */
static bool last_lacks_ops(const struct pass *p)
{
    const struct profile *profile = p->b->profile;
    size_t *ops = xcalloc(profile->steps.n, sizeof *ops), fewest = SIZE_MAX;
    vec_each(track, &profile->tracks)
        for (size_t i = 0; track->rank == p->r->rank && i < track->events.n; i++)
            ops[track->events.v[i].step] +=
                track->events.v[i].kind == EVENT_OP || event_on_device(&track->events.v[i]);
    for (size_t i = p->r->first_window; i + 1 < profile->windows.n; i++)
        fewest = MIN(fewest, ops[profile->windows.v[i].step]);
    bool lacks = ops[vec_last(&profile->windows).step] * 4 < fewest * 3;
    free(ops);
    return lacks;
}

void markers_find_stub(const struct pass *p)
{
    struct profile *profile = p->b->profile;
    if (profile->windows.n < p->r->first_window + 2)
        return;
    struct window *last = &vec_last(&profile->windows);
    if (p->b->is_step_marker)
        last->is_stub |= last_lacks_ops(p);
    else if (p->r->may_end_in_stub && !profile->counts_steps)
        last->is_stub = !holds_work(p, last) && holds_work(p, last - 1);
}
