/* Steps for a recording that has no markers of its own: what the user names, and what to suggest.
 */
#include "base/text.h"
#include "load/attribute/pass.h"
#include "model/events.h"

void repeats_choose(struct recording *r)
{
    struct builder *b = r->b;
    if (!b->is_step_marker)
        return;
    r->least_iterations = 1;
    vec_each(m, &r->meanings) {
        bool is_module = m->kind == EVENT_FRAME && m->site.name;
        bool may_mark = m->name && m->kind != EVENT_KERNEL && m->kind != EVENT_COPY &&
                        (m->kind != EVENT_SPAN || m->site.flags & SITE_HOST_SPAN);
        m->is_device_step = false;
        m->is_iteration =
            may_mark && (b->is_step_marker(b->marker_context, profile_text(b->profile, m->name)) ||
                         ((is_module || m->site.type != m->name) && m->kind != EVENT_SPAN &&
                          (is_module || m->site.type) &&
                          b->is_step_marker(
                              b->marker_context,
                              profile_text(b->profile, is_module ? m->site.name : m->site.type))));
    }
}

/* From the least to the most telling sign of an iteration. */
enum sign { SIGN_NONE, SIGN_GRAPH_LAUNCH, SIGN_MODULE, SIGN_OPTIMIZER, SIGN_RANGE, SIGN_COUNT };

struct candidate {
    enum sign sign;
    str_id name;
    size_t runs;
    picos time;
};

struct search {
    const struct profile *p;
    struct map indexes; /* 1 + an index in `candidates`, for each track and name */
    VEC(struct candidate) candidates;
};

static enum sign sign_of(const struct profile *p, const struct event *event)
{
    const struct site *site = &p->sites.v[event->site];
    if (event->kind == EVENT_CALL)
        return event->link && text_ends(profile_text(p, event->name), "GraphLaunch")
                   ? SIGN_GRAPH_LAUNCH
                   : SIGN_NONE;
    if (event->kind == EVENT_FRAME)
        return site->name ? SIGN_MODULE : SIGN_NONE;
    if (event->kind != EVENT_ANNOTATION && !(site->flags & SITE_HOST_SPAN))
        return SIGN_NONE;
    return text_starts(profile_text(p, event->name), "Optimizer.step#") ? SIGN_OPTIMIZER
                                                                        : SIGN_RANGE;
}

/* Only the outermost of each sign counts. */
static void search_track(struct search *s, const struct track *track)
{
    picos busy_until[SIGN_COUNT] = {0};
    vec_each(event, &track->events) {
        enum sign sign = event->kind == EVENT_OP ? SIGN_NONE : sign_of(s->p, event);
        if (!sign || event->start < busy_until[sign])
            continue;
        busy_until[sign] = event_end(event);
        str_id name = sign == SIGN_MODULE ? s->p->sites.v[event->site].name : event->name;
        uint32_t *index = map_at(&s->indexes, map_pair(track->first_id, name));
        if (!*index) {
            vec_push(&s->candidates, (struct candidate){.sign = sign, .name = name});
            *index = s->candidates.n;
        }
        s->candidates.v[*index - 1].runs++;
        s->candidates.v[*index - 1].time += event->length;
    }
}

void repeats_suggest(struct recording *r)
{
    struct profile *p = r->b->profile;
    if (r->has_markers || r->first_window == p->windows.n || p->conventions.totals_only)
        return;
    struct search s = {.p = p};
    vec_each(track, &p->tracks)
        if (track->rank == r->rank && p->devices.v[track->device].kind == DEVICE_CPU)
            search_track(&s, track);
    picos whole = vec_last(&p->windows).end - vec_last(&p->windows).start;
    const struct candidate *best = NULL;
    vec_each(c, &s.candidates) {
        /* A range that fills little of the time may be any part of a step. */
        bool is_likely = c->runs > 1 && (c->sign != SIGN_RANGE || c->time > whole / 2);
        if (is_likely &&
            (!best || c->sign > best->sign || (c->sign == best->sign && c->time > best->time)))
            best = c;
    }
    if (best) {
        struct buf regex = {0};
        text_quote_regex(&regex, profile_text(p, best->name));
        p->marker_hint = builder_bytes(r->b, regex.v, regex.n);
        buf_free(&regex);
    }
    map_free(&s.indexes);
    vec_free(&s.candidates);
}
