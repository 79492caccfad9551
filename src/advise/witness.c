#include "advise/witness.h"

enum { STACK_DEPTH = 3 };

static picos overlap(const struct gap *gap, const struct event *event)
{
    return sat_sub(MIN(event_end(event), gap->end), MAX(event->start, gap->start));
}

static void testify(struct witness *witness, const struct gap *gap, const struct event *event)
{
    const struct event **best = event->kind == EVENT_FRAME  ? &witness->frame
                                : event->kind == EVENT_SPAN ? &witness->span
                                                            : &witness->op;
    picos shared = overlap(gap, event);
    if (shared >= gap_length(gap) / 2 && (!*best || event->length <= (*best)->length))
        *best = event;
    if (event->kind == EVENT_OP && (!witness->longest || shared > overlap(gap, witness->longest)))
        witness->longest = event;
}

static void question_track(const struct review *r, const struct track *track, const gap_vec *gaps,
                           struct witness *witnesses)
{
    size_t first = 0;
    vec_each(event, &track->events) {
        while (first < gaps->n && gaps->v[first].end <= event->start)
            first++;
        if (first == gaps->n || review_cancelled(r))
            return;
        if (event->kind == EVENT_STEP)
            continue;
        for (size_t i = first; i < gaps->n && gaps->v[i].start < event_end(event); i++)
            testify(&witnesses[i], &gaps->v[i], event);
    }
}

/* TensorFlow 1 files the host's side of an op under its GPU, so the device does not tell. */
static bool is_host_thread(const struct review *r, uint32_t index)
{
    const struct profile *p = r->profile;
    if (index >= p->tracks.n || r->ledger.track_roles[index] & ROLE_ON_DEVICE)
        return false;
    return p->is_static_graph || p->devices.v[p->tracks.v[index].device].kind == DEVICE_CPU;
}

struct witness *witness_find(const struct review *r, uint32_t rank, const gap_vec *gaps)
{
    const struct groups *tracks = &r->ledger.rank_tracks;
    struct witness *witnesses = xcalloc(gaps->n, sizeof *witnesses);
    for (uint32_t i = 0; i < groups_size(tracks, rank); i++)
        if (is_host_thread(r, groups_items(tracks, rank)[i]))
            question_track(r, &r->profile->tracks.v[groups_items(tracks, rank)[i]], gaps,
                           witnesses);
    return witnesses;
}

const struct event *witness_event(const struct witness *w)
{
    /* A frame inside an annotation says more than the annotation. */
    if (w->frame &&
        (!w->op || (w->op->kind == EVENT_ANNOTATION && w->frame->length < w->op->length)))
        return w->frame;
    return w->op ? w->op : w->span;
}

static uint32_t place_of(const struct review *r, const struct event *event)
{
    return event ? r->profile->sites.v[event->site].place[VIEW_CODE] : 0;
}

static const char *describe_stack(struct review *r, const struct event *event, uint32_t place)
{
    const char *stack = "";
    place = review_user_place(r, place);
    for (int depth = 0; place && depth < STACK_DEPTH; depth++) {
        stack = review_text(r, "%s%s %s", stack, depth ? " <" : ". Stack:", review_line(r, place));
        place = review_user_place(r, r->profile->stacks.nodes.v[place].parent);
    }
    bool has_own_path = event->name == r->profile->sites.v[event->site].name;
    return *stack || has_own_path || event->kind == EVENT_SPAN ? stack
                                                               : review_where(r, event->site);
}

const char *witness_describe(struct review *r, const struct witness *w)
{
    const struct event *event = witness_event(w) ? witness_event(w) : w->longest;
    if (!event)
        return "the host records no op";
    uint32_t place = place_of(r, event) ? place_of(r, event) : place_of(r, w->frame);
    const char *name = profile_text(r->profile, event->name);
    name = event->kind == EVENT_FRAME && place ? review_line(r, place)
                                               : review_name(r, name + (*name == '$'));
    return review_text(r, "the host %s %s%s", witness_event(w) ? "is in" : "runs short ops such as",
                       name, describe_stack(r, event, place));
}
