/* A recording's allocations in order of time: their blocks and levels, and what each op held. */
#include "base/sort.h"
#include "load/attribute/pass.h"

/* One run of an outermost op, on the device in hand. */
struct run {
    uint32_t device;
    uint32_t peak_moment;
    int64_t held, peak;
};

struct replay {
    struct pass *p;
    struct pool *pool;
    struct pairing pairing;
    id_vec notes;          /* that made each block */
    struct run *runs;      /* for each of the pass's */
    struct map allocators; /* an index in `levels`, plus 1 */
    VEC(int64_t) levels;
    int64_t level; /* their sum, from those that have been seen */
};

static const struct memory_note *note_of(const struct replay *y, const struct block *block)
{
    return &y->p->r->memory.v[y->notes.v[block - y->pool->blocks.v]];
}

static void count_in_run(struct replay *y, const struct block *block, int64_t bytes, picos time)
{
    uint32_t id = note_of(y, block)->run;
    if (!id || time >= y->p->run_ends.v[id - 1])
        return;
    struct run *run = &y->runs[id - 1];
    if (run->device != y->pool->device)
        *run = (struct run){.device = y->pool->device};
    run->held = sat_add(run->held, bytes);
    if (run->held > run->peak) {
        run->peak = run->held;
        run->peak_moment = y->pool->allocations.n + 1;
    }
}

/* Returns the change in bytes. Without addresses, blocks go by their sizes. */
static int64_t pair(struct replay *y, const struct memory_note *note)
{
    struct pool *pool = y->pool;
    uint32_t moment = pool->allocations.n + 1;
    uint64_t key = note->address ? note->address : ~(uint64_t)note->size;
    const struct block *gone = NULL;
    /* An address that is handed out again was released, even if the profiler missed that. */
    if (note->is_release || (note->address && note->size))
        gone = pairing_release(&y->pairing, pool, key, moment);
    if (gone)
        count_in_run(y, gone, -gone->bytes, note->time);
    if (note->is_release) {
        if (!gone && note->level < 0)
            pool->start_level = sat_add(pool->start_level, note->size);
        return note->size || !gone ? -note->size : -gone->bytes;
    }
    if (note->size) {
        pairing_allocate(&y->pairing, pool, key,
                         (struct block){note->size, note->site, note->about, .from = moment});
        vec_push(&y->notes, note - y->p->r->memory.v);
        count_in_run(y, &vec_last(&pool->blocks), note->size, note->time);
    }
    return note->size;
}

/* A device's level is the sum of its allocators'. Each starts at its first level less that event's
 * bytes, which is known only then: so this returns the change since the start. */
static int64_t follow_level(struct replay *y, const struct memory_note *note, int64_t bytes)
{
    if (note->level < 0)
        return y->level = sat_add(y->level, bytes);
    uint32_t *known = map_at(&y->allocators, note->allocator);
    if (!*known) {
        vec_push(&y->levels, MAX(sat_sub(note->level, bytes), 0));
        y->pool->start_level = sat_add(y->pool->start_level, vec_last(&y->levels));
        *known = y->levels.n;
    }
    y->level = sat_add(y->level, note->level - y->levels.v[*known - 1]);
    y->levels.v[*known - 1] = note->level;
    return y->level;
}

static void take_note(struct replay *y, const struct memory_note *note)
{
    struct pool *pool = y->pool;
    if (!pool->allocations.n) {
        pool->start_reserved = note->reserved;
        pool->reserves_scratch = note->reserves_scratch;
    }
    pool->capacity = note->capacity ? note->capacity : pool->capacity;
    if (note->is_refusal) {
        vec_push(&pool->refusals, (struct refusal){note->size, note->level, note->reserved,
                                                   note->site, pool->allocations.n});
        return;
    }
    int64_t bytes = pair(y, note), level = follow_level(y, note, bytes);
    vec_push(&pool->allocations,
             (struct allocation){note->time, bytes, level, note->site, note->step, note->reserved});
}

static void charge_runs(const struct replay *y)
{
    vec_each(block, &y->pool->blocks) {
        const struct memory_note *note = note_of(y, block);
        if (!note->run)
            continue;
        uint32_t peak = y->runs[note->run - 1].peak_moment;
        if (block->from <= peak && peak < block->until)
            builder_add(y->p->b, note->site, note->op_step, METRIC_PEAK_BYTES, block->bytes);
        if (block->until == MOMENT_NEVER ||
            y->pool->allocations.v[block->until - 1].time >= y->p->run_ends.v[note->run - 1])
            builder_add(y->p->b, note->site, note->op_step, METRIC_OUTPUT_BYTES, block->bytes);
    }
}

static void replay_device(struct pass *p, const uint32_t *order, size_t count, struct run *runs)
{
    const struct memory_note *notes = p->r->memory.v;
    struct pool *pool = builder_pool(p->b, notes[*order].device);
    struct replay y = {.p = p, .pool = pool, .runs = runs};
    pool->is_partial = p->r->counts_releases && pool->device == p->r->cpu;
    vec_reserve(&pool->allocations, count);
    for (size_t i = 0; i < count; i++)
        take_note(&y, &notes[order[i]]);
    if (!pool->allocations.n)
        pool->start_level = MAX(pool->refusals.v->level, 0);
    vec_each(allocation, &pool->allocations)
        allocation->level = MAX(sat_add(allocation->level, pool->start_level), 0);
    if (p->r->counts_releases)
        charge_runs(&y);
    pairing_free(&y.pairing);
    vec_free(&y.notes);
    map_free(&y.allocators);
    vec_free(&y.levels);
}

static int by_time(const void *context, uint32_t a, uint32_t b)
{
    const struct memory_note *notes = context;
    return COMPARE(notes[a].time, notes[b].time);
}

void memory_attribute(struct pass *p)
{
    struct memory_note *notes = p->r->memory.v;
    size_t devices = p->b->profile->devices.n;
    if (!p->r->memory.n)
        return;
    struct groups groups = groups_make(&notes->device, sizeof *notes, p->r->memory.n, devices);
    struct run *runs = xcalloc(p->run_ends.n, sizeof *runs);
    for (uint32_t device = 1; device < devices; device++) {
        uint32_t *order = groups_items(&groups, device), count = groups_size(&groups, device);
        sort_ids(order, count, by_time, notes);
        if (count)
            replay_device(p, order, count, runs);
        for (size_t i = 0; i < count; i++) /* a file of several ranks has a pass for each */
            notes[order[i]].device = 0;
    }
    free(runs);
    groups_free(&groups);
}
