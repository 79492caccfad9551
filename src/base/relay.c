#include "base/relay.h"

#include <pthread.h>

#include "base/parallel.h"

enum { BATCHES = 8, BATCH_BYTES = 64 << 10, BATCH_TASKS = 2048, ALIGNMENT = 8, LOOKAHEAD = 8 };
enum { WRITE_AHEAD = 1024 };

struct task {
    relay_action *action;
    uint32_t hash, data, name, name_size; /* `data` and `name` are offsets in the batch's bytes */
};

struct batch {
    VEC(struct task) tasks;
    struct buf bytes;
};

struct relay {
    struct batch filling;
    struct batch ring[BATCHES];
    size_t passed, done; /* counts of batches */
    bool has_thread, ends;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    struct strtab *strings;
    void *context;
};

struct relay *relay_new(struct strtab *strings, void *context)
{
    struct relay *r = xcalloc_apart(sizeof *r);
    *r = (struct relay){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .moved = PTHREAD_COND_INITIALIZER,
                        .strings = strings,
                        .context = context};
    return r;
}

/* Looking a name up mostly waits for memory, so later names are asked for meanwhile. */
static void run(const struct relay *r, struct batch *batch)
{
    struct strtab *strings = r->strings;
    void *context = r->context;
    const char *bytes = batch->bytes.v;
    const struct task *tasks = batch->tasks.v;
    for (size_t i = 0, count = batch->tasks.n; i < count; i++) {
#pragma GCC unroll 3
        for (size_t depth = 0; depth < STRTAB_DEPTHS; depth++) {
            size_t later = i + (STRTAB_DEPTHS - depth) * LOOKAHEAD;
            if (later < count && tasks[later].name_size)
                strtab_prefetch(strings, tasks[later].hash, depth);
        }
        const struct task *t = &tasks[i];
        str_id name =
            t->name_size ? strtab_add_hashed(strings, bytes + t->name, t->name_size, t->hash) : 0;
        t->action(context, name, bytes + t->data);
    }
    batch->tasks.n = batch->bytes.n = 0;
}

static void *serve(void *relay)
{
    struct relay *r = relay;
    pthread_mutex_lock(&r->lock);
    while (!r->ends) {
        if (r->done == r->passed) {
            pthread_cond_wait(&r->moved, &r->lock);
            continue;
        }
        pthread_mutex_unlock(&r->lock);
        run(r, &r->ring[r->done % BATCHES]);
        pthread_mutex_lock(&r->lock);
        if (r->passed - ++r->done <= BATCHES / 2)
            pthread_cond_signal(&r->moved);
    }
    pthread_mutex_unlock(&r->lock);
    return NULL;
}

static void pass(struct relay *r)
{
    if (!r->has_thread && parallel_threads() > 1)
        r->has_thread = !pthread_create(&r->thread, NULL, serve, r);
    if (!r->has_thread) {
        run(r, &r->filling);
        return;
    }
    pthread_mutex_lock(&r->lock);
    while (r->passed - r->done == BATCHES)
        pthread_cond_wait(&r->moved, &r->lock);
    struct batch *slot = &r->ring[r->passed++ % BATCHES], spent = *slot;
    *slot = r->filling;
    r->filling = spent;
    pthread_mutex_unlock(&r->lock);
    pthread_cond_signal(&r->moved);
}

void relay_defer(struct relay *r, relay_action *action, struct text_span name, const void *data,
                 size_t size)
{
    struct batch *batch = &r->filling;
    size_t start = batch->bytes.n;
    batch->bytes.n += (size + name.size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    vec_reserve(&batch->bytes, batch->bytes.n);
    /* The other thread was the last to read this memory, and must give it up. */
    __builtin_prefetch(batch->bytes.v + MIN(start + WRITE_AHEAD, batch->bytes.capacity), 1);
    if (size)
        memcpy(batch->bytes.v + start, data, size);
    if (name.size)
        memcpy(batch->bytes.v + start + size, name.text, name.size);
    vec_push(&batch->tasks, (struct task){action, name.size ? strtab_hash(name.text, name.size) : 0,
                                          start, start + size, name.size});
    if (batch->bytes.n >= BATCH_BYTES || batch->tasks.n >= BATCH_TASKS)
        pass(r);
}

void relay_settle(struct relay *r)
{
    pthread_mutex_lock(&r->lock);
    while (r->done != r->passed)
        pthread_cond_wait(&r->moved, &r->lock);
    pthread_mutex_unlock(&r->lock);
    run(r, &r->filling);
}

void relay_free(struct relay *r)
{
    pthread_mutex_lock(&r->lock);
    r->ends = true;
    pthread_cond_signal(&r->moved);
    pthread_mutex_unlock(&r->lock);
    if (r->has_thread)
        pthread_join(r->thread, NULL);
    for (size_t i = 0; i <= BATCHES; i++) {
        struct batch *batch = i < BATCHES ? &r->ring[i] : &r->filling;
        vec_free(&batch->tasks);
        buf_free(&batch->bytes);
    }
    free(r);
}
