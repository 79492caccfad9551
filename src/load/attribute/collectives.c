/* Finds a recording's collectives. A collective is a kernel, or with gloo and MPI a range on the
 * host; what it exchanged is said by itself or by the ops around its launch. */
#include "model/collectives.h"

#include "base/sort.h"
#include "base/text.h"
#include "load/attribute/pass.h"
#include "model/events.h"
#include "model/shapes.h"

enum { MOST_AROUND = 4, ENDS_KEPT = 16 };

static bool starts_with_any(const char *name, const char *const *starts)
{
    while (*starts && !text_starts(name, *starts))
        starts++;
    return *starts;
}

/* The largest argument is the whole buffer. A list of tensors is one argument. */
static int64_t largest_argument(const struct profile *p, uint32_t inputs)
{
    int64_t largest = 0, sum = 0;
    uint32_t slot = 0;
    for (const struct operand *o = NULL; (o = shapes_next(p, inputs, o)); slot = o->slot) {
        int64_t bytes =
            sat_mul(MAX(operand_count(o), 0), element_bits(profile_text(p, o->type))) / 8;
        sum = sat_add(o->slot == slot ? sum : 0, bytes);
        largest = MAX(largest, sum);
    }
    return largest;
}

/* Gives a note to each meaning whose name tells of a collective, or completes the reader's. */
static bool describe(struct recording *r, struct meaning *m)
{
    static const char *const kernels[] = {"nccl", "rccl", "msccl", NULL};
    static const char *const on_host[] = {"gloo:", "mpi:", "barrier-cores", NULL};
    static const char *const around[] = {"nccl:", "rccl:", "c10d::", NULL};
    const struct profile *p = r->b->profile;
    const char *name = profile_text(p, m->name);
    name += text_starts(name, "void ") ? strlen("void ") : 0;
    bool is_work = m->kind == EVENT_KERNEL
                       ? m->collective || starts_with_any(name, kernels) ||
                             strstr(name, "allreduce") || strstr(name, "all_reduce") ||
                             strstr(name, "cross_device_reduce")
                       : starts_with_any(name, on_host);
    if (!(m->site.flags & (SITE_OP | SITE_HOST_SPAN)) ||
        !(is_work || m->collective || starts_with_any(name, around))) {
        m->collective = 0;
        return false;
    }
    struct collective_note *note = recording_collective(r, m);
    struct exchange *x = &note->exchange;
    note->is_work = is_work;
    note->named_kind = collective_kind_of(name);
    if (!x->bytes && m->kind != EVENT_KERNEL) {
        /* Only c10d's op has an all-gather's output. */
        bool is_shard = note->named_kind == COLLECTIVE_ALL_GATHER && !text_starts(name, "c10d::");
        int64_t shards = !is_shard ? 1 : is_work ? p->ranks.v[r->rank].world_size : 0;
        x->bytes = sat_mul(largest_argument(p, m->site.inputs), MAX(shards, 0));
    }
    return true;
}

void collectives_mark(struct pass *p, const struct walker *walkers, size_t count)
{
    bool any = false;
    vec_each(m, &p->r->meanings)
        any |= describe(p->r, m);
    for (size_t thread = 0; any && thread < count; thread++) {
        const struct walker *w = &walkers[thread];
        for (size_t i = 0; i < w->track->events.n; i++) {
            uint32_t note = p->r->meanings.v[walker_raw(w, i)->meaning].collective;
            if (note)
                vec_push(&p->marks, (struct collective_mark){w->track, &w->track->events.v[i],
                                                             w->track->first_id + i, note - 1});
        }
    }
}

static void fill_in(struct collective_note *note, const struct collective_note *outer)
{
    struct exchange *x = &note->exchange;
    const struct exchange *from = &outer->exchange;
    x->kind = x->kind ? x->kind : from->kind;
    x->group = x->group ? x->group : from->group;
    x->purpose = x->purpose ? x->purpose : from->purpose;
    x->members = x->members ? x->members : from->members;
    x->bytes = x->bytes ? x->bytes : from->bytes;
    note->sequence = note->sequence ? note->sequence : outer->sequence;
    /* An op's name says more than its kernel's: an all-to-all runs as sends and receives. */
    note->named_kind = outer->named_kind ? outer->named_kind : note->named_kind;
}

static struct collective_note full_note(const struct pass *p, const struct collective_mark *mark)
{
    struct collective_note note = p->r->collectives.v[mark->note];
    uint32_t launch = event_on_device(mark->event) ? mark->event->link : 0;
    if (launch) {
        const struct track *track;
        const struct event *call = profile_event(p->b->profile, launch, &track);
        size_t after;
        BISECT(after, p->marks.n, p->marks.v[after].id <= launch);
        for (size_t i = after; i-- && after - i <= MOST_AROUND;)
            if (p->marks.v[i].track == track && event_holds(p->marks.v[i].event, call))
                fill_in(&note, &p->r->collectives.v[p->marks.v[i].note]);
    }
    note.exchange.kind = note.exchange.kind ? note.exchange.kind : note.named_kind;
    return note;
}

/* Calls with no group's name are taken to be of all ranks, and those of each kind to be in one
 * order. Who receives what a rank sends is not recorded. */
static str_id channel_of(struct builder *b, const struct collective_note *note, bool on_host)
{
    const struct exchange *x = &note->exchange;
    if (note->has_unknown_peers || x->kind == COLLECTIVE_SEND_RECV)
        return 0;
    struct buf name = {0};
    if (x->group)
        buf_printf(&name, "group %s", profile_text(b->profile, x->group));
    else
        buf_printf(&name, "%s%s", collective_names[x->kind], on_host ? " on the host" : "");
    if (!x->group && x->kind == COLLECTIVE_ALL_REDUCE && x->bytes)
        buf_printf(&name, " of %s bytes", units_grouped(x->bytes).text);
    str_id channel = builder_bytes(b, name.v, name.n);
    buf_free(&name);
    return channel;
}

struct stretch {
    picos start, end;
    picos before; /* the length of all earlier ones */
};

/* What may hide a collective: the work of its device, or for one on the host, of any. */
struct compute {
    const struct pass *pass;
    enum event_kind kind;
    bool *is_collective; /* for each site */
    VEC(struct stretch) stretches;
};

static bool is_compute(const struct event *event, const void *context)
{
    const struct compute *c = context;
    return event->kind == c->kind && !c->is_collective[event->site];
}

static void find_compute(struct compute *c, uint32_t device)
{
    const struct recording *r = c->pass->r;
    struct sweep sweep = {.wanted = is_compute, .context = c};
    c->kind = r->device_runs ? EVENT_KERNEL : EVENT_OP;
    vec_each(track, &r->b->profile->tracks)
        if (track->rank == r->rank && (track->device == device || device == r->cpu))
            sweep_add(&sweep, track);
    c->stretches.n = 0;
    picos sum = 0;
    for (struct interval next; sweep_next(&sweep, &next); sum = sat_add(sum, next.end - next.start))
        vec_push(&c->stretches, (struct stretch){next.start, next.end, sum});
}

static picos computed_by(const struct compute *c, picos time)
{
    size_t after;
    BISECT(after, c->stretches.n, c->stretches.v[after].start < time);
    const struct stretch *last = after ? &c->stretches.v[after - 1] : NULL;
    return last ? sat_add(last->before, sat_sub(MIN(time, last->end), last->start)) : 0;
}

static int by_device_and_start(const void *context, uint32_t left, uint32_t right)
{
    const struct collective_mark *marks = context, *a = &marks[left], *b = &marks[right];
    return a->track->device != b->track->device ? COMPARE(a->track->device, b->track->device)
                                                : COMPARE(a->event->start, b->event->start);
}

static struct member *member_of(struct pass *p, struct map *members, uint32_t device,
                                str_id channel)
{
    struct profile *profile = p->b->profile;
    uint32_t *known = map_at(members, map_pair(device, channel));
    if (!*known) {
        vec_push(&profile->members, (struct member){.rank = p->r->rank, .channel = channel});
        *known = profile->members.n;
    }
    return &profile->members.v[*known - 1];
}

void collectives_record(struct pass *p)
{
    struct builder *b = p->b;
    if (!p->marks.n)
        return;
    struct compute compute = {p, .is_collective = xcalloc(b->profile->sites.n, sizeof(bool))};
    id_vec work = {0};
    vec_each(mark, &p->marks) {
        compute.is_collective[mark->event->site] = true;
        if (p->r->collectives.v[mark->note].is_work && mark->event->site)
            vec_push(&work, mark - p->marks.v);
    }
    sort_ids(work.v, work.n, by_device_and_start, p->marks.v);
    struct map members = {0}, channels = {0};
    vec_each(index, &work) {
        const struct collective_mark *mark = &p->marks.v[*index];
        const struct event *event = mark->event;
        uint32_t device = mark->track->device;
        if (index == work.v || device != p->marks.v[index[-1]].track->device)
            find_compute(&compute, device);
        struct collective_note note = full_note(p, mark);
        note.exchange.on_host = device == p->r->cpu;
        uint32_t exchange = collectives_exchange(b, &note.exchange);
        str_id *channel = map_at(&channels, map_pair(exchange, note.has_unknown_peers));
        *channel = *channel ? *channel : channel_of(b, &note, note.exchange.on_host);
        struct member *member = member_of(p, &members, device, *channel);
        picos hidden =
            computed_by(&compute, event_end(event)) - computed_by(&compute, event->start);
        double share = ratio((double)hidden, (double)event->length);
        vec_push(&member->calls, (struct collective){event->length, .site = event->site,
                                                     .exchange = exchange, .step = event->step,
                                                     .hidden = sat_round(share * HIDDEN_WHOLLY)});
        if (note.sequence)
            vec_push(&member->sequences, note.sequence);
        if (member->ends.n < ENDS_KEPT)
            vec_push(&member->ends, event_end(event));
    }
    map_free(&members);
    map_free(&channels);
    vec_free(&work);
    vec_free(&compute.stretches);
    free(compute.is_collective);
    vec_free(&p->marks);
}
