/* The memory counters of the graph view's timeline: a device's level, and who holds most of it. */
#include "report/tfprof/chrome.h"

enum { LISTED_HOLDERS = 10, LEAST_GAP_MICROS = 100 };

struct counters {
    struct chrome *trace;
    const struct profile *profile;
    uint32_t level_process, holder_process;
    int64_t *held;  /* for each site */
    id_vec holders; /* the sites that hold anything: the most first, then by name */
};

static const char *site_name(const struct counters *c, uint32_t site)
{
    return profile_text(c->profile, c->profile->sites.v[site].name);
}

/* The first place in `holders`, from `low` on, that is not before this holding and name. */
static size_t find_place(const struct counters *c, size_t low, int64_t bytes, const char *name)
{
    for (size_t high = c->holders.n; low < high;) {
        size_t middle = (low + high) / 2;
        uint32_t site = c->holders.v[middle];
        if (c->held[site] > bytes ||
            (c->held[site] == bytes && strcmp(site_name(c, site), name) < 0))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void hold(struct counters *c, uint32_t site, int64_t more)
{
    id_vec *list = &c->holders;
    vec_reserve(list, list->n + 1);
    if (c->held[site] > 0) {
        size_t at = find_place(c, 0, c->held[site], site_name(c, site));
        memmove(list->v + at, list->v + at + 1, (--list->n - at) * sizeof *list->v);
    }
    c->held[site] = sat_add(c->held[site], more);
    if (c->held[site] > 0) {
        size_t at = find_place(c, 0, c->held[site], site_name(c, site));
        memmove(list->v + at + 1, list->v + at, (list->n++ - at) * sizeof *list->v);
        list->v[at] = site;
    }
}

static void add_holders(struct counters *c, int64_t micros, int64_t left)
{
    struct json_writer *w = &c->trace->json;
    chrome_begin(c->trace, "C", "Memory", "Top Allocations", c->holder_process, 0, micros);
    json_open(w, "args", '{');
    char key[32], rest[32];
    for (size_t listed = 0, at = 0; listed < LISTED_HOLDERS; listed++, at++) {
        snprintf(key, sizeof key, "Top Allocation %02zu", listed);
        if ((at = find_place(c, at, left, "")) >= c->holders.n) {
            if (listed)
                json_put_text(w, key, "N/A");
            continue;
        }
        uint32_t site = c->holders.v[at];
        char *text = xasprintf("%g MB from %s", (double)c->held[site] / 1e6, site_name(c, site));
        json_put_text(w, key, text);
        free(text);
        left -= c->held[site];
    }
    snprintf(rest, sizeof rest, "%.2f MB", (double)left / 1e6);
    json_put_text(w, "Not Displayed", rest);
    json_close(w, "}}");
}

static void add_sample(struct counters *c, int64_t micros, int64_t level)
{
    chrome_begin(c->trace, "C", "Memory", "Allocated Bytes", c->level_process, 0, micros);
    json_open(&c->trace->json, "args", '{');
    json_put_integer(&c->trace->json, "Allocator Bytes in Use", level);
    json_close(&c->trace->json, "}}");
    add_holders(c, micros, level);
}

/* Takes the allocations a moment at a time. A moment's reading comes before its records, and is
 * that of the row written last. */
static void add_samples(struct counters *c, const struct pool *pool, const struct slice *slice,
                        const uint32_t *order)
{
    const struct allocation *end = pool->allocations.v + pool->allocations.n;
    int64_t next_micros = INT64_MIN;
    for (const struct allocation *first = pool->allocations.v, *at; first < end; first = at) {
        const struct allocation *reading = NULL;
        for (at = first; at < end && at->time == first->time; at++)
            if (!at->bytes && order[at->site] && slice_has_step(slice, at->step) &&
                (!reading || order[at->site] >= order[reading->site]))
                reading = at;
        int64_t micros = chrome_micros(c->profile, pool->device, first->time);
        if (reading && micros >= next_micros) {
            add_sample(c, micros, MAX(reading->level, 0));
            next_micros = sat_add(micros, LEAST_GAP_MICROS);
        }
        for (const struct allocation *record = first; record < at; record++)
            if (record->bytes && order[record->site] && slice_has_step(slice, record->step))
                hold(c, record->site, record->bytes);
    }
}

void chrome_add_memory(struct chrome *trace, const struct slice *slice, const uint32_t *order,
                       uint32_t device)
{
    const struct profile *p = slice->profile;
    const char *name = profile_text(p, p->devices.v[device].name);
    struct counters c = {trace, p, .held = xcalloc(p->sites.n, sizeof *c.held)};
    c.level_process = chrome_process(trace, "mem usage on:", name, "");
    c.holder_process = chrome_process(trace, "mem usage on:", name, " allocations");
    bool *ran = slice_site_presence(slice, VIEW_GRAPH);
    vec_each(holding, &p->holdings)
        if (order[holding->site] && ran[holding->site] &&
            p->sites.v[holding->site].device == device)
            hold(&c, holding->site, holding->bytes);
    vec_each(pool, &p->pools)
        if (pool->device == device && pool->allocations.n)
            add_samples(&c, pool, slice, order);
    free(ran);
    free(c.held);
    vec_free(&c.holders);
}
