#include "advise/ledger.h"

#include "base/sort.h"

enum { EVENT_TRANSFER = EVENT_SPAN + 1, NAME_KNOWN = BIT(30) };

unsigned ledger_name_roles(const struct ledger *l, str_id name)
{
    if (!l->name_roles[name])
        l->name_roles[name] = NAME_KNOWN | roles_of_name(profile_text(l->profile, name));
    return l->name_roles[name] & ~NAME_KNOWN;
}

static unsigned named_roles(const struct ledger *l, const struct event *event)
{
    if (!event->site || event->kind == EVENT_CALL || event->kind >= EVENT_FRAME)
        return ledger_name_roles(l, event->name);
    unsigned roles = l->site_roles[event->site];
    /* A graph node's name is the user's choice, and tells nothing. */
    if (event_on_device(event) && event->name != l->profile->sites.v[event->site].name)
        roles |= ledger_name_roles(l, event->name);
    return roles;
}

static unsigned as_work(unsigned roles)
{
    const unsigned other =
        ROLES_COMMUNICATION | ROLE_INPUT | ROLE_BACKGROUND | ROLE_CONTAINER | ROLE_COMPILE;
    return roles | (roles & other ? 0 : ROLE_COMPUTE);
}

unsigned ledger_event_roles(const struct ledger *l, const struct event *event, uint32_t rank)
{
    if (event->kind == EVENT_TRANSFER)
        return ROLE_TRANSFER;
    unsigned roles = named_roles(l, event);
    if (event_on_device(event))
        return as_work(roles) | ROLE_ON_DEVICE;
    roles &= ~(ROLE_LAYOUT | ROLES_HOST_COPY);
    if (event->kind == EVENT_CALL && event->link && !(roles & ROLE_SYNC) &&
        profile_event(l->profile, event->link, NULL)->kind == EVENT_KERNEL)
        roles |= ROLE_LAUNCH;
    if (!l->accelerated[rank] && event->kind == EVENT_OP)
        return as_work(roles);
    /* Beside an accelerator, the host's side of an op merely asks for the work. */
    bool asks = l->accelerated[rank] && !(roles & ROLE_HOST_COLLECTIVE);
    return roles & ~(ROLE_SHUFFLE | (asks ? ROLE_COLLECTIVE : 0));
}

static int by_step_and_rank(const void *left, const void *right)
{
    const struct breakdown *a = left, *b = right;
    return a->step != b->step   ? COMPARE(a->step, b->step)
           : a->rank != b->rank ? COMPARE(a->rank, b->rank)
           : a->wall != b->wall ? COMPARE(b->wall, a->wall)
                                : COMPARE(a->start, b->start);
}

/* A step with several windows on one rank is known by the longest. */
static breakdown_vec make_rows(const struct profile *p)
{
    breakdown_vec rows = {0};
    vec_reserve(&rows, 1);
    vec_each(window, &p->windows)
        if (window->step)
            vec_push(&rows,
                     (struct breakdown){.step = window->step,
                                        .rank = window->rank,
                                        .start = window->start,
                                        .wall = MAX(sat_sub(window->end, window->start), 0)});
    vec_sort(&rows, by_step_and_rank);
    size_t kept = 0;
    vec_each(row, &rows)
        if (!kept || row->step != rows.v[kept - 1].step || row->rank != rows.v[kept - 1].rank)
            rows.v[kept++] = *row;
    rows.n = kept;
    return rows;
}

static void make_lanes(struct ledger *l)
{
    const struct profile *p = l->profile;
    vec_each(track, &p->tracks)
        vec_push(&l->lanes.tracks, *track);
    struct track sent = {0};
    vec_each(transfer, &p->transfers)
        vec_push(&sent.events, (struct event){.start = transfer->start,
                                              .length = transfer->length,
                                              .kind = EVENT_TRANSFER});
    events_sort(&sent.events);
    vec_push(&l->lanes.tracks, sent);
    const struct track *tracks = l->lanes.tracks.v;
    l->rank_tracks = groups_make(&tracks->rank, sizeof *tracks, p->tracks.n + 1, p->ranks.n);
    l->device_tracks = groups_make(&tracks->device, sizeof *tracks, p->tracks.n, p->devices.n);
}

static bool has_device_work(const struct profile *p, const struct track *track)
{
    if (p->devices.v[track->device].kind == DEVICE_CPU)
        return false;
    vec_each(event, &track->events)
        if (event_on_device(event))
            return true;
    return false;
}

static void classify_sites(struct ledger *l)
{
    const struct profile *p = l->profile;
    for (size_t id = 1; id < p->sites.n && !ledger_cancelled(l); id++) {
        const struct site *site = &p->sites.v[id];
        l->site_roles[id] = ledger_name_roles(l, site->type) | ledger_name_roles(l, site->kernel) |
                            (l->site_roles[site->parent] & ROLES_INHERITED);
    }
}

static void survey_track(struct ledger *l, size_t index)
{
    const struct track *track = &l->lanes.tracks.v[index];
    unsigned roles = 0;
    for (size_t i = 0; i < track->events.n && !ledger_cancelled(l); i++) {
        const struct event *event = &track->events.v[i];
        roles |= ledger_event_roles(l, event, track->rank);
        l->site_kinds[event->site] |= BIT(event->kind);
    }
    l->roles |= l->track_roles[index] = roles;
}

void ledger_open(struct ledger *l, const struct profile *p, const atomic_bool *cancel)
{
    *l = (struct ledger){.profile = p, .cancel = cancel, .rows = make_rows(p)};
    l->rank_rows = groups_make(&l->rows.v->rank, sizeof *l->rows.v, l->rows.n, p->ranks.n);
    l->name_roles = xcalloc(strtab_count(&p->strings), sizeof *l->name_roles);
    l->site_roles = xcalloc(p->sites.n, sizeof *l->site_roles);
    l->site_kinds = xcalloc(p->sites.n, sizeof *l->site_kinds);
    l->track_roles = xcalloc(p->tracks.n + 1, sizeof *l->track_roles);
    l->accelerated = xcalloc(p->ranks.n, sizeof *l->accelerated);
    vec_each(track, &p->tracks)
        l->accelerated[track->rank] = l->accelerated[track->rank] || has_device_work(p, track);
    make_lanes(l);
    classify_sites(l);
    for (size_t track = 0; track < l->lanes.tracks.n; track++)
        survey_track(l, track);
    for (size_t site = 1; !p->tracks.n && site < p->sites.n; site++)
        l->roles |= as_work(l->site_roles[site]);
}

void ledger_close(struct ledger *l)
{
    vec_each(cover, &l->covers)
        free(cover->times);
    vec_free(&vec_last(&l->lanes.tracks).events);
    void *tables[] = {l->rows.v,      l->site_roles, l->site_kinds,     l->track_roles,
                      l->accelerated, l->name_roles, l->lanes.tracks.v, l->covers.v};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]);
    groups_free(&l->rank_tracks);
    groups_free(&l->device_tracks);
    groups_free(&l->rank_rows);
}

/* A row has two edges: twice its index for its start, and one more for its end. */
static picos edge_time(const struct ledger *l, uint32_t edge)
{
    const struct breakdown *row = &l->rows.v[edge / 2];
    return edge % 2 ? sat_add(row->start, row->wall) : row->start;
}

static int by_edge_time(const void *context, uint32_t a, uint32_t b)
{
    picos left = edge_time(context, a), right = edge_time(context, b);
    return COMPARE(left, right);
}

/* Reads the running sum of covered time at each edge, so rows that overlap cost nothing more. */
static void measure(const struct ledger *l, struct sweep *sweep, uint32_t rank, picos *times)
{
    size_t count = 2 * (size_t)groups_size(&l->rank_rows, rank);
    uint32_t *edges = xmalloc(count, sizeof *edges);
    for (size_t i = 0; i < count; i++)
        edges[i] = 2 * groups_items(&l->rank_rows, rank)[i / 2] + i % 2;
    sort_ids(edges, count, by_edge_time, l);
    struct interval next = {0};
    bool more = sweep_next(sweep, &next);
    picos sum = 0;
    for (size_t i = 0; i < count; i++) {
        picos time = edge_time(l, edges[i]), *out = &times[edges[i] / 2];
        for (; more && next.end <= time && !ledger_cancelled(l); more = sweep_next(sweep, &next))
            sum = sat_add(sum, sat_sub(next.end, next.start));
        picos reading = more && next.start < time ? sat_add(sum, sat_sub(time, next.start)) : sum;
        *out = edges[i] % 2 ? sat_sub(reading, *out) : reading;
    }
    vec_free(&sweep->heap);
    free(edges);
}

struct wish {
    const struct ledger *ledger;
    unsigned roles;
    uint32_t rank;
};

static bool has_role(const struct event *event, const void *context)
{
    const struct wish *wish = context;
    return ledger_event_roles(wish->ledger, event, wish->rank) & wish->roles;
}

static void cover_rank(const struct ledger *l, unsigned roles, uint32_t rank, picos *times)
{
    id_vec tracks = {0};
    for (uint32_t i = 0; i < groups_size(&l->rank_tracks, rank); i++)
        if (l->track_roles[groups_items(&l->rank_tracks, rank)[i]] & roles)
            vec_push(&tracks, groups_items(&l->rank_tracks, rank)[i]);
    struct wish wish = {l, roles, rank};
    struct sweep sweep;
    sweep_start(&sweep, &l->lanes, tracks.v, tracks.n, has_role, &wish);
    measure(l, &sweep, rank, times);
    vec_free(&tracks);
}

/* A TPU's op profile has totals and no events. Its ops ran one at a time, so their times add. */
static void cover_by_totals(const struct ledger *l, unsigned roles, picos *times)
{
    const struct profile *p = l->profile;
    vec_each(row, &l->rows) {
        picos sum = 0;
        vec_each(sample, &p->steps.v[row->step].samples[METRIC_ACCELERATOR_MICROS])
            if (sample->views & BIT(VIEW_OP) && p->sites.v[sample->site].rank == row->rank &&
                as_work(l->site_roles[sample->site]) & roles)
                sum = sat_add(sum, sample->value);
        times[row - l->rows.v] = MIN(sum, row->wall);
    }
}

const picos *ledger_cover(struct ledger *l, unsigned roles)
{
    roles &= l->roles;
    vec_each(cover, &l->covers)
        if (cover->roles == roles)
            return cover->times;
    picos *times = xcalloc(l->rows.n, sizeof *times);
    for (uint32_t rank = 0; roles && rank < l->profile->ranks.n && !ledger_cancelled(l); rank++)
        cover_rank(l, roles, rank, times);
    if (!l->profile->tracks.n)
        cover_by_totals(l, roles, times);
    vec_push(&l->covers, (struct cover){roles, times});
    return times;
}

static bool is_device_work(const struct event *event, const void *context)
{
    (void)context;
    return event_on_device(event);
}

void ledger_sweep_device(const struct ledger *l, uint32_t device, struct sweep *sweep)
{
    sweep_start(sweep, l->profile, groups_items(&l->device_tracks, device),
                groups_size(&l->device_tracks, device), is_device_work, NULL);
}

void ledger_busy(const struct ledger *l, uint32_t device, picos *times)
{
    struct sweep sweep;
    ledger_sweep_device(l, device, &sweep);
    measure(l, &sweep, l->profile->devices.v[device].rank, times);
}
