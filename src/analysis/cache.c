#include "analysis/cache.h"

#include <pthread.h>

struct cached_analysis {
    struct cached_analysis *next;
    const struct analysis *analysis;
    uint64_t key;
    pthread_mutex_t computing;
    void *result;
};

static void release_all(struct cached_analysis *entry)
{
    for (struct cached_analysis *next; entry; entry = next) {
        next = entry->next;
        entry->analysis->release(entry->result);
        pthread_mutex_destroy(&entry->computing);
        free(entry);
    }
}

static struct cached_analysis *find_entry(struct profile *p, const struct analysis *analysis,
                                          uint64_t key)
{
    static pthread_mutex_t lists = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lists);
    struct cached_analysis *entry = p->analyses;
    while (entry && (entry->analysis != analysis || entry->key != key))
        entry = entry->next;
    if (!entry) {
        entry = xmalloc(1, sizeof *entry);
        *entry = (struct cached_analysis){.next = p->analyses, .analysis = analysis, .key = key};
        pthread_mutex_init(&entry->computing, NULL);
        p->analyses = entry;
        p->release_analyses = release_all;
    }
    pthread_mutex_unlock(&lists);
    return entry;
}

const void *analysis_get(const struct profile *profile, const struct analysis *analysis,
                         uint64_t key)
{
    struct cached_analysis *entry = find_entry((struct profile *)profile, analysis, key);
    pthread_mutex_lock(&entry->computing);
    if (!entry->result)
        entry->result = analysis->compute(profile, key);
    pthread_mutex_unlock(&entry->computing);
    return entry->result;
}
