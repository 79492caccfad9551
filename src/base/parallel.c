#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "base/alloc.h"

struct crew {
    const struct parallel_job *job;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t begun, taken, end, most_ahead;
    bool *done;
    bool fills_cores;
};

static _Thread_local bool is_busy;

bool parallel_is_busy(void)
{
    return is_busy;
}

size_t parallel_threads(void)
{
    const char *text = getenv("OPSCOPE_THREADS");
    long wanted = text ? strtol(text, NULL, 10) : 0;
    cpu_set_t cores;
    return wanted > 0 ? wanted : sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

/* Clearing an item's mark keeps other threads from taking it while the lock is let go. */
static void take_ready(struct crew *c)
{
    while (c->taken < c->begun && c->done[c->taken]) {
        size_t index = c->taken;
        c->done[index] = false;
        pthread_mutex_unlock(&c->lock);
        bool more = !c->job->take || c->job->take(c->job->context, index);
        pthread_mutex_lock(&c->lock);
        c->end = more ? c->end : c->begun;
        c->taken++;
        pthread_cond_broadcast(&c->moved);
    }
}

static void *serve(void *argument)
{
    struct crew *c = argument;
    bool was_busy = is_busy;
    is_busy |= c->fills_cores;
    pthread_mutex_lock(&c->lock);
    while (c->begun < c->end) {
        if (c->begun - c->taken >= c->most_ahead) {
            pthread_cond_wait(&c->moved, &c->lock);
            continue;
        }
        size_t index = c->begun++;
        pthread_mutex_unlock(&c->lock);
        c->job->work(c->job->context, index);
        pthread_mutex_lock(&c->lock);
        c->done[index] = true;
        take_ready(c);
    }
    pthread_mutex_unlock(&c->lock);
    is_busy = was_busy;
    return NULL;
}

void parallel_run(const struct parallel_job *job)
{
    size_t wanted = MIN(parallel_threads(), job->count), started = 0;
    struct crew c = {job,
                     PTHREAD_MUTEX_INITIALIZER,
                     PTHREAD_COND_INITIALIZER,
                     .end = job->count,
                     .most_ahead = job->take ? 2 * wanted : job->count,
                     .fills_cores = wanted == parallel_threads(),
                     .done = xcalloc(job->count, sizeof *c.done)};
    pthread_t *threads = xmalloc(wanted, sizeof *threads);
    while (started + 1 < wanted && !pthread_create(&threads[started], NULL, serve, &c))
        started++;
    serve(&c);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
    free(c.done);
}

void parallel_each(size_t count, uint64_t records, void (*work)(void *context, size_t index),
                   void *context)
{
    enum { WORTH_THREADS = 100000 };
    if (records >= WORTH_THREADS && !is_busy)
        parallel_run(&(struct parallel_job){count, work, NULL, context});
    else
        for (size_t i = 0; i < count; i++)
            work(context, i);
}
