/* Joins the profiles of several recordings into one.
 *
 * Names, places and sites are shared; ranks, and whatever belongs to one, are appended. To merge a
 * further table, put each of its ids through the array of that kind below, and append its rows. */
#include "model/collectives.h"
#include "model/shapes.h"

/* Each array gives, for an id of `from`, the id of the same thing in `to`. */
struct merge {
    struct builder *b;
    struct profile *to, *from;
    uint32_t *texts, *scopes, *stacks, *lists, *nodes, *steps, *ranks, *devices, *sites;
    uint32_t *site_devices; /* the first device of the same name and model */
    uint32_t events_before;
};

static uint32_t *new_ids(size_t count)
{
    return xcalloc(count, sizeof(uint32_t));
}

static void merge_notes(struct merge *m)
{
    struct profile *to = m->to, *from = m->from;
    m->texts = new_ids(strtab_count(&from->strings));
    for (str_id id = 1; id < strtab_count(&from->strings); id++)
        m->texts[id] =
            builder_bytes(m->b, profile_text(from, id), strtab_length(&from->strings, id));
    vec_each(warning, &from->warnings)
        builder_warn(m->b, "%s", profile_text(from, *warning));
    vec_each(lack, &from->lacks)
        builder_lacks(m->b, profile_text(from, *lack));
    for (int view = 0; view < VIEW_COUNT; view++)
        if (from->view_hints[view])
            to->view_hints[view] = m->texts[from->view_hints[view]];
    if (from->sites.n > 1) {
        to->format = profile_text(to, builder_text(m->b, from->format));
        to->conventions = from->conventions;
    }
    to->marker_hint = to->marker_hint ? to->marker_hint : m->texts[from->marker_hint];
    to->event_count += from->event_count;
    to->metrics |= from->metrics;
    to->views |= from->views;
    to->has_exact_lines |= from->has_exact_lines;
    vec_each(source, &from->sources)
        builder_source(m->b, m->texts[source->file], source->text, strlen(source->text));
    to->counts_steps |= from->counts_steps;
    to->has_markers |= from->has_markers;
}

static uint32_t *merge_trie(const struct merge *m, struct trie *to, const struct trie *from)
{
    uint32_t *ids = new_ids(trie_count(from));
    for (size_t id = 1; id < trie_count(from); id++)
        ids[id] = trie_child(to, ids[from->nodes.v[id].parent], m->texts[from->nodes.v[id].label]);
    return ids;
}

/* A place keeps its first frame. An edge that several recordings have counts once. */
static void merge_places(struct merge *m)
{
    struct profile *to = m->to, *from = m->from;
    m->scopes = merge_trie(m, &to->scopes, &from->scopes);
    m->lists = merge_trie(m, &to->lists, &from->lists);
    m->stacks = merge_trie(m, &to->stacks, &from->stacks);
    vec_each(frame, &from->frames) {
        frame->file = m->texts[frame->file];
        frame->function = m->texts[frame->function];
        if (m->stacks[frame - from->frames.v] == to->frames.n)
            vec_push(&to->frames, *frame);
    }
    m->nodes = new_ids(from->nodes.n);
    for (size_t id = 1; id < from->nodes.n; id++)
        m->nodes[id] = builder_node(m->b, m->texts[from->nodes.v[id]]);
    size_t known = to->edges.n;
    vec_each(edge, &from->edges) {
        *edge = (struct edge){m->nodes[edge->consumer], m->nodes[edge->source], edge->slot};
        uint32_t *last = map_at(&m->b->edges, map_pair(edge->consumer, edge->source));
        if (!*last || *last > known) {
            vec_push(&to->edges, *edge);
            *last = to->edges.n;
        }
    }
}

static void merge_ranks(struct merge *m)
{
    struct profile *to = m->to, *from = m->from;
    m->ranks = new_ids(from->ranks.n);
    vec_each(rank, &from->ranks) {
        uint32_t id = m->ranks[rank - from->ranks.v] = builder_rank(m->b, "");
        rank->name = m->texts[rank->name];
        rank->number = rank->is_numbered ? rank->number : id;
        to->ranks.v[id] = *rank;
    }
    m->devices = new_ids(from->devices.n);
    m->site_devices = new_ids(from->devices.n);
    for (size_t id = 1; id < from->devices.n; id++) {
        struct device *device = &from->devices.v[id];
        device->name = m->texts[device->name];
        device->model = m->texts[device->model];
        device->rank = m->ranks[device->rank];
        uint32_t *first = map_at(&m->b->device_models, map_pair(device->name, device->model));
        m->devices[id] = to->devices.n;
        m->site_devices[id] = *first = *first ? *first : to->devices.n;
        vec_push(&to->devices, *device);
    }
}

static uint32_t *merge_shapes(const struct merge *m)
{
    uint32_t *ids = new_ids(memo_count(&m->from->shapes) + 1);
    for (size_t id = 1; id <= memo_count(&m->from->shapes); id++) {
        for (const struct operand *o = NULL; (o = shapes_next(m->from, id, o));)
            shapes_add_copy(m->b, o)->type = m->texts[o->type];
        ids[id] = shapes_finish(m->b);
    }
    return ids;
}

static void merge_sites(struct merge *m)
{
    uint32_t *shapes = merge_shapes(m);
    m->sites = new_ids(m->from->sites.n);
    for (size_t id = 1; id < m->from->sites.n; id++) {
        struct site *site = &m->from->sites.v[id];
        site->name = m->texts[site->name];
        site->type = m->texts[site->type];
        site->tags = m->lists[site->tags];
        site->attrs = m->lists[site->attrs];
        site->shape = shapes[site->shape];
        site->inputs = shapes[site->inputs];
        site->kernel = m->texts[site->kernel];
        site->device = m->site_devices[site->device];
        site->parent = m->sites[site->parent];
        site->place[VIEW_SCOPE] = m->scopes[site->place[VIEW_SCOPE]];
        site->place[VIEW_CODE] = m->stacks[site->place[VIEW_CODE]];
        site->place[VIEW_GRAPH] = m->nodes[site->place[VIEW_GRAPH]];
        m->sites[id] = builder_site(m->b, site);
    }
    free(shapes);
}

static void merge_steps(struct merge *m)
{
    struct profile *to = m->to, *from = m->from;
    m->steps = new_ids(from->steps.n);
    /* All that a front end did is no step of the ranks that it serves. */
    if (to->has_markers && to->ranks.v->is_numbered && !from->has_markers &&
        !from->ranks.v->is_numbered)
        from->steps.n = from->windows.n = 0;
    for (size_t id = 1; id < from->steps.n; id++) {
        m->steps[id] = builder_step(m->b, from->steps.v[id].number);
        struct step *step = &to->steps.v[m->steps[id]];
        step->wall = MAX(step->wall, from->steps.v[id].wall);
    }
    vec_each(rated, &from->rated) {
        rated->site = m->sites[rated->site];
        rated->device = m->devices[rated->device];
        rated->step = m->steps[rated->step];
        vec_push(&to->rated, *rated);
    }
    vec_each(window, &from->windows) {
        window->step = m->steps[window->step];
        window->rank = m->ranks[window->rank];
        vec_push(&to->windows, *window);
    }
    vec_each(set, &from->sample_sets) {
        set->step = set->step == STEP_FIXED ? STEP_FIXED : m->steps[set->step];
        set->rank = m->ranks[set->rank];
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            vec_each(sample, &set->samples[metric])
                sample->site = m->sites[sample->site];
            vec_shrink(&set->samples[metric]);
        }
        vec_push(&to->sample_sets, *set);
        *map_at(&m->b->sample_sets, map_pair(set->rank, set->step)) = to->sample_sets.n;
    }
    m->b->last_set = NULL;
    from->sample_sets.n = 0; /* their samples have moved */
}

static void merge_events(struct merge *m)
{
    vec_each(track, &m->from->tracks) {
        vec_each(event, &track->events) {
            event->name = m->texts[event->name];
            event->site = m->sites[event->site];
            event->step = m->steps[event->step];
            event->link += event->link ? m->events_before : 0;
        }
        builder_track(m->b, m->ranks[track->rank], m->devices[track->device],
                      m->texts[track->name]);
        if (m->b->over_limit)
            break;
        vec_last(&m->to->tracks).events = track->events;
        track->events = (event_vec){0};
    }
    for (size_t i = 0; m->from->tracks.n && i < m->from->awaits.n; i++)
        vec_push(&m->to->awaits, (struct await){m->from->awaits.v[i].call + m->events_before,
                                                m->from->awaits.v[i].work + m->events_before});
    builder_seal_tracks(m->b);
}

static void merge_memory(struct merge *m)
{
    vec_each(pool, &m->from->pools) {
        pool->device = m->devices[pool->device];
        vec_each(allocation, &pool->allocations) {
            allocation->site = m->sites[allocation->site];
            allocation->step = m->steps[allocation->step];
        }
        vec_each(block, &pool->blocks) {
            block->site = m->sites[block->site];
            block->about = m->texts[block->about];
        }
        vec_each(refusal, &pool->refusals)
            refusal->site = m->sites[refusal->site];
        pool->before_site = m->sites[pool->before_site];
        pool->scratch_site = m->sites[pool->scratch_site];
        vec_push(&m->to->pools, *pool);
    }
    m->from->pools.n = 0;
}

static void merge_collectives(struct merge *m)
{
    uint32_t *exchanges = new_ids(m->from->exchanges.n);
    vec_each(exchange, &m->from->exchanges) {
        exchange->group = m->texts[exchange->group];
        exchange->purpose = m->texts[exchange->purpose];
        exchanges[exchange - m->from->exchanges.v] = collectives_exchange(m->b, exchange);
    }
    vec_each(member, &m->from->members) {
        member->rank = m->ranks[member->rank];
        member->channel = m->texts[member->channel];
        vec_each(call, &member->calls) {
            call->site = m->sites[call->site];
            call->step = m->steps[call->step];
            call->exchange = exchanges[call->exchange];
        }
        vec_shrink(&member->calls);
        vec_push(&m->to->members, *member);
    }
    m->from->members.n = 0;
    free(exchanges);
}

/* The origin takes over two of the arrays. */
static void merge_digest(struct merge *m, size_t step_count)
{
    struct profile *to = m->to, *from = m->from;
    vec_each(kept, &from->kept_steps) {
        kept->step = m->steps[kept->step];
        kept->rank = m->ranks[kept->rank];
        vec_push(&to->kept_steps, *kept);
    }
    vec_each(kept, &from->kept_advice) {
        str_id *texts[] = {&kept->kind,       &kept->checker, &kept->message, &kept->grade,
                           &kept->precedence, &kept->target,  &kept->view,    &kept->row};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = m->texts[*texts[i]];
        kept->rank = m->ranks[0];
        kept->site = m->sites[kept->site];
        kept->scope = m->scopes[kept->scope];
        kept->stack = m->stacks[kept->stack];
        kept->step = m->steps[kept->step];
        kept->device = m->devices[kept->device];
        vec_push(&to->kept_advice, *kept);
    }
    vec_push(&to->origins,
             (struct provenance){.first_rank = m->ranks[0],
                                 .rank_count = from->ranks.n,
                                 .first_device = to->devices.n - (from->devices.n - 1),
                                 .sites = {m->sites, from->sites.n, from->sites.n},
                                 .steps = {m->steps, step_count, step_count}});
    m->sites = m->steps = NULL;
}

void profile_merge(struct builder *b, struct profile *from)
{
    struct merge m = {b, b->profile, from, .events_before = b->sealed_events};
    size_t step_count = from->steps.n;
    b->is_measured = true;
    merge_notes(&m);
    merge_places(&m);
    merge_ranks(&m);
    merge_sites(&m);
    merge_steps(&m);
    merge_events(&m);
    merge_memory(&m);
    merge_collectives(&m);
    merge_digest(&m, step_count);
    void *ids[] = {m.texts, m.scopes, m.stacks,  m.lists, m.nodes,
                   m.steps, m.ranks,  m.devices, m.sites, m.site_devices};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        free(ids[i]);
    profile_free(from);
}
