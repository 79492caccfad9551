#include "model/builder.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "model/events.h"

enum { FEWEST_RECENT = 256, MOST_RECENT = 1 << 16, MOST_WARNINGS = 200 };

void builder_init(struct builder *b)
{
    struct profile *p = xcalloc(1, sizeof *p);
    *b = (struct builder){.profile = p};
    p->format = "";
    vec_extend(&p->sites, 1);
    vec_extend(&p->steps, 1);
    vec_extend(&p->devices, 1);
    vec_extend(&p->nodes, 1);
    vec_extend(&p->frames, 1);
}

void builder_discard(struct builder *b)
{
    profile_free(b->profile);
    hash_free(&b->sites);
    struct map *maps[] = {&b->steps, &b->sample_sets, &b->devices, &b->device_models,
                          &b->edges, &b->pools,       &b->notes,   &b->sources};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    memo_free(&b->exchanges);
    vec_free(&b->node_of_name);
    buf_free(&b->operands);
    vec_free(&b->recent);
    *b = (struct builder){0};
}

static bool is_new_note(struct builder *b, str_id text)
{
    return !(*map_at(&b->notes, text))++;
}

void builder_warn(struct builder *b, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bool full = b->profile->warnings.n >= MOST_WARNINGS;
    str_id id = builder_text(b, full ? "further warnings are left out" : text);
    if (is_new_note(b, id))
        vec_push(&b->profile->warnings, id);
}

void builder_lacks(struct builder *b, const char *text)
{
    str_id id = builder_text(b, text);
    if (is_new_note(b, id))
        vec_push(&b->profile->lacks, id);
}

static bool has_room(struct builder *b, uint64_t count, uint64_t limit, const char *what)
{
    if (count >= limit)
        b->over_limit = what;
    return count < limit;
}

uint32_t builder_rank(struct builder *b, const char *name)
{
    struct profile *p = b->profile;
    if (has_room(b, p->ranks.n, LIMIT_RANKS, "65,535 ranks"))
        vec_push(&p->ranks, (struct rank){.name = builder_text(b, name), .number = -1});
    return b->rank = p->ranks.n - 1;
}

uint32_t builder_device(struct builder *b, uint32_t rank, const char *name, enum device_kind kind)
{
    str_id id = builder_text(b, name);
    uint32_t *device = map_at(&b->devices, map_pair(rank, id));
    if (!*device) {
        *device = b->profile->devices.n;
        vec_push(&b->profile->devices, (struct device){.name = id, .kind = kind, .rank = rank});
    }
    return *device;
}

uint32_t builder_step(struct builder *b, int64_t number)
{
    uint32_t *step = map_at(&b->steps, number);
    if (!*step && has_room(b, profile_step_count(b->profile), LIMIT_STEPS, "10 million steps")) {
        *step = b->profile->steps.n;
        vec_push(&b->profile->steps, (struct step){.number = number});
    }
    return *step;
}

uint32_t builder_node(struct builder *b, str_id name)
{
    vec_extend(&b->node_of_name, (size_t)name + 1);
    if (!b->node_of_name.v[name]) {
        b->node_of_name.v[name] = b->profile->nodes.n;
        vec_push(&b->profile->nodes, name);
    }
    return b->node_of_name.v[name];
}

struct pool *builder_pool(struct builder *b, uint32_t device)
{
    uint32_t *pool = map_at(&b->pools, device);
    if (!*pool) {
        vec_push(&b->profile->pools, (struct pool){.device = device});
        *pool = b->profile->pools.n;
    }
    return &b->profile->pools.v[*pool - 1];
}

uint32_t builder_new_site(struct builder *b, const struct site *site)
{
    struct site copy = *site; /* it may point into the table that is about to move */
    if (has_room(b, b->profile->sites.n, LIMIT_SITES, "250 million nodes"))
        vec_push(&b->profile->sites, copy);
    return b->profile->sites.n - 1;
}

uint32_t builder_site(struct builder *b, const struct site *site)
{
    uint32_t hash = hash_bytes(site, sizeof *site), id;
    for (size_t cursor = hash; (id = hash_next(&b->sites, hash, &cursor));)
        if (!memcmp(&b->profile->sites.v[id], site, sizeof *site))
            return id;
    id = builder_new_site(b, site);
    hash_insert(&b->sites, hash, id);
    return id;
}

uint32_t builder_stack(struct builder *b, uint32_t parent, str_id label, const struct frame *frame)
{
    uint32_t place = trie_child(&b->profile->stacks, parent, label);
    if (place == b->profile->frames.n) {
        struct frame copy = frame ? *frame : (struct frame){.function = label};
        vec_push(&b->profile->frames, copy);
    }
    return place;
}

str_id builder_frame_label(struct builder *b, const struct frame *frame)
{
    struct buf label = {0};
    buf_printf(&label, "%s:%d", text_basename(profile_text(b->profile, frame->file)), frame->line);
    if (frame->function)
        buf_join(&label, ":", profile_text(b->profile, frame->function));
    if (frame->gradient)
        buf_puts(&label, " (gradient)");
    str_id id = builder_bytes(b, label.v, label.n);
    buf_free(&label);
    return id;
}

void builder_source(struct builder *b, str_id file, const char *text, size_t size)
{
    if (!(*map_at(&b->sources, file))++)
        vec_push(&b->profile->sources, (struct source){file, xstrndup(size ? text : "", size)});
}

uint32_t builder_attr(struct builder *b, uint32_t list, const char *key, const char *value)
{
    char *text = xasprintf("%s=%s", key, value);
    list = trie_child(&b->profile->lists, list, builder_text(b, text));
    free(text);
    return list;
}

static __attribute__((noinline)) struct sample_set *find_set(struct builder *b, uint32_t step)
{
    struct profile *p = b->profile;
    uint32_t *known = map_at(&b->sample_sets, map_pair(b->rank, step));
    if (!*known)
        vec_push(&p->sample_sets, (struct sample_set){.rank = b->rank, .step = step});
    *known = *known ? *known : p->sample_sets.n;
    return b->last_set = &p->sample_sets.v[*known - 1];
}

sample_vec *builder_samples(struct builder *b, uint32_t step, enum metric metric)
{
    struct sample_set *set = b->last_set;
    if (!set || set->step != step || set->rank != b->rank)
        set = find_set(b, step);
    return &set->samples[metric];
}

/* Grows the samples, and with them the table of recent ones if the sites have outgrown it. */
static __attribute__((noinline)) void make_room(struct builder *b, sample_vec *samples)
{
    vec_reserve(samples, samples->n + 1);
    while (b->recent.n < CLAMP(b->profile->sites.n * 2 * METRIC_COUNT, 1, MOST_RECENT))
        vec_extend(&b->recent, b->recent.n ? 4 * b->recent.n : FEWEST_RECENT);
}

__attribute__((flatten)) void builder_add_in(struct builder *b, unsigned views, uint32_t site,
                                             uint32_t step, enum metric metric, int64_t value)
{
    if (!value)
        return;
    sample_vec *samples = builder_samples(b, step, metric);
    uint32_t key = site * METRIC_COUNT + metric;
    if (samples->n >= samples->capacity || (key >= b->recent.n / 2 && b->recent.n < MOST_RECENT))
        make_room(b, samples);
    uint32_t *recent = &b->recent.v[(key + views * 4099) & (b->recent.n - 1)];
    struct sample *same = &samples->v[*recent < samples->n ? *recent : 0];
    if (samples->n && same->site == site && same->views == views) {
        same->value = sat_add(same->value, value);
        return;
    }
    *recent = samples->n;
    samples->v[samples->n++] = (struct sample){site, views, value};
    b->profile->metrics |= BIT(metric);
}

uint32_t builder_track(struct builder *b, uint32_t rank, uint32_t device, str_id name)
{
    struct profile *p = b->profile;
    /* Past the limit a file's further threads share a track, but never with a sealed one. */
    if (has_room(b, p->tracks.n, LIMIT_TRACKS, "a million threads and streams") ||
        p->tracks.n == b->sealed_tracks)
        vec_push(&p->tracks, (struct track){.name = name, .device = device, .rank = rank});
    return p->tracks.n - 1;
}

void builder_seal_tracks(struct builder *b)
{
    for (; b->sealed_tracks < b->profile->tracks.n; b->sealed_tracks++) {
        struct track *track = &b->profile->tracks.v[b->sealed_tracks];
        if (!has_room(b, b->sealed_events + track->events.n, LIMIT_EVENTS, "2 billion events"))
            track->events.n = 0;
        events_sort(&track->events);
        track->first_id = b->sealed_events + 1;
        b->sealed_events += track->events.n;
    }
}
