#include "load/excerpt.h"

#include <unistd.h>

#include "load/summary/summary.h"
#include "model/collectives.h"

/* Copies one rank's tracks, whose events have consecutive ids, and moves them in time. */
static void copy_tracks(struct excerpt *x, const struct profile *from, uint32_t rank, picos offset)
{
    struct profile *p = &x->profile;
    uint32_t next = p->tracks.n ? vec_last(&p->tracks).first_id + vec_last(&p->tracks).events.n : 1;
    uint32_t first = 0, end = 0;
    vec_each(track, &from->tracks) {
        first = first || track->rank != rank ? first : track->first_id;
        end = track->rank == rank ? track->first_id + track->events.n : end;
    }
    uint32_t shift = next - first;
    vec_each(track, &from->tracks) {
        if (track->rank != rank)
            continue;
        struct track copy = {track->name, track->device, rank, .first_id = track->first_id + shift};
        vec_reserve(&copy.events, track->events.n);
        vec_each(event, &track->events) {
            vec_push(&copy.events, *event);
            vec_last(&copy.events).start = sat_add(event->start, offset);
            vec_last(&copy.events).link =
                event->link >= first && event->link < end ? event->link + shift : 0;
        }
        vec_push(&p->tracks, copy);
    }
}

static str_id same_text(const struct profile *p, const struct profile *own, str_id text)
{
    return strtab_find(&p->strings, profile_text(own, text), strtab_length(&own->strings, text));
}

/* A file always loads alike, so its ids are those that were merged, unless it has changed. */
static bool fits(const struct profile *p, const struct provenance *origin,
                 const struct profile *own)
{
    size_t devices = origin == &vec_last(&p->origins) ? p->devices.n : origin[1].first_device;
    bool same = own->ranks.n == origin->rank_count && own->steps.n == origin->steps.n &&
                own->devices.n - 1 == devices - origin->first_device &&
                own->sites.n == origin->sites.n;
    for (size_t id = 1; same && id < own->sites.n; id++)
        same = same_text(p, own, own->sites.v[id].type) == p->sites.v[origin->sites.v[id]].type;
    return same;
}

static void take_ids(const struct profile *p, const struct provenance *origin, struct profile *own)
{
    str_id *texts = xcalloc(strtab_count(&own->strings), sizeof *texts);
    for (str_id id = 1; id < strtab_count(&own->strings); id++)
        texts[id] = same_text(p, own, id);
    vec_each(track, &own->tracks) {
        track->name = texts[track->name];
        track->rank += origin->first_rank;
        track->device += track->device ? origin->first_device - 1 : 0;
        vec_each(event, &track->events) {
            event->name = texts[event->name];
            event->site = origin->sites.v[event->site];
            event->step = origin->steps.v[event->step];
        }
    }
    free(texts);
}

/* Looks at the recording before load_profile treats it as a whole job. */
struct rereading {
    const struct load_request *request;
    uint64_t identity;
};

static bool note_identity(struct builder *b, void *context, struct error *error)
{
    struct rereading *r = context;
    r->identity = summary_identity(b->profile);
    return !r->request->prepare || r->request->prepare(b, r->request->context, error);
}

static bool is_step_marker(void *context, const char *name)
{
    const struct load_request *request = ((struct rereading *)context)->request;
    return request->is_step_marker(request->context, name);
}

static bool read_again(struct excerpt *x, const struct profile *p, uint32_t rank,
                       const struct load_request *how, struct error *error)
{
    const struct provenance *origin = &vec_last(&p->origins);
    while (origin->first_rank > rank)
        origin--;
    const char *paths[] = {profile_text(p, origin->files[0]), profile_text(p, origin->files[1])};
    const char *name = profile_text(p, p->ranks.v[rank].name);
    if (!*paths[0])
        return error_set(error, "%s came from a pipe, so its events cannot be read again", name);
    if (access(paths[0], R_OK))
        return error_set(error, "the events of %s are in %s, which cannot be read here", name,
                         paths[0]);
    struct rereading rereading = {how, 0};
    struct load_request request = *how;
    request.paths = paths;
    request.path_count = *paths[1] ? 2 : 1;
    request.memory = NULL;
    request.only_place = p->ranks.v[rank].place;
    request.prepare = note_identity;
    request.is_step_marker = how->is_step_marker ? is_step_marker : NULL;
    request.context = &rereading;
    struct profile *own = load_profile(&request, error);
    bool ok =
        own && ((rereading.identity == origin->identity && fits(p, origin, own)) ||
                error_set(error, "%s: has changed, or was read with other options", paths[0]));
    if (ok) {
        take_ids(p, origin, own);
        copy_tracks(x, own, rank, x->offsets[rank]);
    }
    profile_free(own);
    return ok;
}

static void align(struct excerpt *x, const struct profile *p)
{
    bool *known = xcalloc(p->ranks.n, sizeof *known);
    uint32_t first = x->ranks.v[0];
    x->offsets = x->ranks.n > 1 ? collectives_clock_offsets(p, first, known)
                                : xcalloc(p->ranks.n, sizeof *x->offsets);
    x->is_aligned = true;
    vec_each(rank, &x->ranks) {
        if (*rank != first && !known[*rank]) {
            x->offsets[*rank] = sat_sub(p->ranks.v[first].start, p->ranks.v[*rank].start);
            x->is_aligned = false;
        }
    }
    free(known);
    vec_each(rank, &p->ranks) {
        vec_push(&x->profile.ranks, *rank);
        vec_last(&x->profile.ranks).start = sat_add(rank->start, x->offsets[rank - p->ranks.v]);
        vec_last(&x->profile.ranks).end = sat_add(rank->end, x->offsets[rank - p->ranks.v]);
    }
    vec_each(window, &p->windows) {
        vec_push(&x->profile.windows, *window);
        vec_last(&x->profile.windows).start = sat_add(window->start, x->offsets[window->rank]);
        vec_last(&x->profile.windows).onset = sat_add(window->onset, x->offsets[window->rank]);
        vec_last(&x->profile.windows).end = sat_add(window->end, x->offsets[window->rank]);
    }
}

/* Those of the first rank, whose clock has not moved. */
static void borrow_pools(struct excerpt *x, const struct profile *p, uint32_t rank)
{
    x->profile.pools.n = 0;
    vec_each(pool, &p->pools) {
        if (p->devices.v[pool->device].rank != rank)
            continue;
        x->profile.pools.v = x->profile.pools.n ? x->profile.pools.v : pool;
        x->profile.pools.n = pool - x->profile.pools.v + 1;
    }
}

struct excerpt *excerpt_make(const struct profile *p, const id_vec *ranks,
                             const struct load_request *request, struct error *error)
{
    struct excerpt *x = xcalloc(1, sizeof *x);
    memcpy(&x->profile, p, offsetof(struct profile, analyses));
    memset(&x->profile.tracks, 0, sizeof p->tracks);
    memset(&x->profile.awaits, 0, sizeof p->awaits); /* its events have other ids */
    memset(&x->profile.ranks, 0, sizeof p->ranks);
    memset(&x->profile.windows, 0, sizeof p->windows);
    x->profile.lacks_events = false;
    x->profile.awaits.n = 0; /* they name events by the whole profile's ids */
    x->references = 1;
    borrow_pools(x, p, ranks->v[0]);
    vec_each(rank, ranks)
        vec_push(&x->ranks, *rank);
    align(x, p);
    bool ok = true;
    vec_each(rank, ranks) {
        if (p->lacks_events)
            ok = ok && read_again(x, p, *rank, request, error);
        else
            copy_tracks(x, p, *rank, x->offsets[*rank]);
    }
    if (ok)
        return x;
    excerpt_release(x);
    return NULL;
}

void excerpt_release(struct excerpt *x)
{
    if (!x || --x->references)
        return;
    if (x->profile.analyses)
        x->profile.release_analyses(x->profile.analyses);
    profile_drop_events(&x->profile);
    vec_free(&x->profile.ranks);
    vec_free(&x->profile.windows);
    vec_free(&x->ranks);
    free(x->offsets);
    free(x);
}
