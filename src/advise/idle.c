#include "advise/idle.h"

#include "base/sort.h"

const struct accelerator *idle_underused(const struct advisor *a)
{
    const struct accelerator *least = a->accelerators.v;
    return a->accelerators.n && least->busy < IDLE_LOW_BUSY * least->wall ? least : NULL;
}

bool idle_explained_by(const struct accelerator *accelerator, double time)
{
    return 2 * time >= accelerator->wall - accelerator->busy;
}

double idle_unclaimed(const struct advisor *a, const struct accelerator *accelerator)
{
    return accelerator->wall - accelerator->busy - a->idle_claimed;
}

const char *idle_claim(struct advisor *a, double time)
{
    const struct accelerator *idle = idle_underused(a);
    a->idle_claimed += time;
    if (!idle || !idle_explained_by(idle, time))
        return "";
    return advisor_text(a, " It leaves %s idle, busy only %s of the time.",
                        advisor_device(a, idle->device),
                        advisor_percent(a, idle->busy / idle->wall));
}

static int by_start(const void *context, uint32_t a, uint32_t b)
{
    const struct breakdown *rows = context;
    return COMPARE(rows[a].start, rows[b].start);
}

static id_vec rows_in_time(const struct advisor *a, uint32_t rank)
{
    id_vec rows = {0};
    groups_each(row, &a->coverage->rank_rows,
                rank) if (slice_has_step(&a->slices[SIDE_MAIN], a->steps->v[*row].step))
        vec_push(&rows, *row);
    sort_ids(rows.v, rows.n, by_start, a->steps->v);
    return rows;
}

gap_vec idle_gaps(const struct advisor *a, uint32_t device, picos least)
{
    id_vec rows = rows_in_time(a, a->profile->devices.v[device].rank);
    gap_vec gaps = {0};
    struct sweep sweep;
    struct interval busy = {0};
    coverage_sweep_device(a->coverage, device, &sweep);
    bool more = sweep_next(&sweep, &busy);
    picos now = INT64_MIN;
    vec_each(index, &rows) {
        const struct breakdown *row = &a->steps->v[*index];
        picos end = sat_add(row->start, row->wall);
        for (now = MAX(now, row->start); now < end && !advisor_cancelled(a);) {
            picos until = more ? MIN(busy.start, end) : end;
            if (sat_sub(until, now) > least)
                vec_push(&gaps,
                         (struct gap){now, until, row->step, now == row->start || until == end});
            now = until == end ? end : MAX(now, busy.end);
            more = more && (until == end || sweep_next(&sweep, &busy));
        }
    }
    sweep_free(&sweep);
    vec_free(&rows);
    return gaps;
}

uint32_t idle_first_stream(const struct advisor *a, uint32_t device)
{
    const uint32_t *track = groups_items(&a->coverage->device_tracks, device);
    while (!(a->classes->tracks[*track] & CLASS(ON_DEVICE)))
        track++;
    return *track;
}

void idle_point_at_step(struct advisor *a, struct finding *finding, uint32_t device)
{
    id_vec rows = rows_in_time(a, a->profile->devices.v[device].rank);
    if (rows.n) {
        const struct breakdown *row = &a->steps->v[rows.v[rows.n / 2]];
        struct event step = {.start = row->start, .length = row->wall, .step = row->step};
        advisor_point_at_event(a, finding, idle_first_stream(a, device), &step);
    }
    vec_free(&rows);
}

enum { STACK_DEPTH = 3 };

static picos overlap(const struct gap *gap, const struct event *event)
{
    return sat_sub(MIN(event_end(event), gap->end), MAX(event->start, gap->start));
}

static void consider(struct gap_cause *cause, const struct gap *gap, const struct event *event)
{
    const struct event **best = event->kind == EVENT_FRAME  ? &cause->frame
                                : event->kind == EVENT_SPAN ? &cause->span
                                                            : &cause->op;
    picos shared = overlap(gap, event);
    if (shared >= gap_length(gap) / 2 && (!*best || event->length <= (*best)->length))
        *best = event;
    if (event->kind == EVENT_OP && (!cause->longest || shared > overlap(gap, cause->longest)))
        cause->longest = event;
}

static void search_track(const struct advisor *a, const struct track *track, const gap_vec *gaps,
                         struct gap_cause *found)
{
    size_t first = 0;
    vec_each(event, &track->events) {
        while (first < gaps->n && gaps->v[first].end <= event->start)
            first++;
        if (first == gaps->n || advisor_cancelled(a))
            return;
        if (event->kind == EVENT_STEP)
            continue;
        for (size_t i = first; i < gaps->n && gaps->v[i].start < event_end(event); i++)
            consider(&found[i], &gaps->v[i], event);
    }
}

/* TensorFlow 1 files the host's side of an op under its GPU, so the device does not tell. */
static bool is_host_thread(const struct advisor *a, uint32_t index)
{
    const struct profile *p = a->profile;
    if (a->classes->tracks[index] & CLASS(ON_DEVICE))
        return false;
    return p->conventions.flat_ops || p->devices.v[p->tracks.v[index].device].kind == DEVICE_CPU;
}

struct gap_cause *gap_cause_find(const struct advisor *a, uint32_t rank, const gap_vec *gaps)
{
    struct gap_cause *found = xcalloc(gaps->n, sizeof *found);
    groups_each(track, &a->coverage->rank_tracks, rank) if (is_host_thread(a, *track))
        search_track(a, &a->profile->tracks.v[*track], gaps, found);
    return found;
}

const struct event *gap_cause_event(const struct gap_cause *cause)
{
    /* A frame inside an annotation says more than the annotation. */
    if (cause->frame && (!cause->op || (cause->op->kind == EVENT_ANNOTATION &&
                                        cause->frame->length < cause->op->length)))
        return cause->frame;
    return cause->op ? cause->op : cause->span;
}

static uint32_t place_of(const struct advisor *a, const struct event *event)
{
    return event ? a->profile->sites.v[event->site].place[VIEW_CODE] : 0;
}

static const char *describe_stack(struct advisor *a, const struct event *event, uint32_t place)
{
    const char *stack = "";
    place = advisor_user_place(a, place);
    for (int depth = 0; place && depth < STACK_DEPTH; depth++) {
        stack =
            advisor_text(a, "%s%s %s", stack, depth ? " <" : ". Stack:", advisor_line(a, place));
        place = advisor_user_place(a, a->profile->stacks.nodes.v[place].parent);
    }
    bool has_own_path = event->name == a->profile->sites.v[event->site].name;
    return *stack || has_own_path || event->kind == EVENT_SPAN ? stack
                                                               : advisor_where(a, event->site);
}

const char *gap_cause_describe(struct advisor *a, const struct gap_cause *cause)
{
    const struct event *event = gap_cause_event(cause) ? gap_cause_event(cause) : cause->longest;
    if (!event)
        return "the host records no op";
    uint32_t place = place_of(a, event) ? place_of(a, event) : place_of(a, cause->frame);
    const char *name = profile_text(a->profile, event->name);
    name = event->kind == EVENT_FRAME && place ? advisor_line(a, place)
                                               : advisor_name(a, name + (*name == '$'));
    return advisor_text(a, "the host %s %s%s",
                        gap_cause_event(cause) ? "is in" : "runs short ops such as", name,
                        describe_stack(a, event, place));
}
