/* Loads a profile as a query needs it: with its step marker, and with critical time. */
#include <pthread.h>

#include "analysis/critical.h"
#include "query/engine.h"
#include "query/pattern.h"

/* Recordings load side by side, and share this. */
struct opening {
    const struct query *query;
    struct pattern *marker;
    pthread_mutex_t lock;
};

static bool is_step_marker(void *context, const char *name)
{
    struct opening *o = context;
    pthread_mutex_lock(&o->lock);
    pattern_watch(o->marker, NULL);
    bool matches = pattern_matches(o->marker, name, strlen(name));
    pthread_mutex_unlock(&o->lock);
    return matches;
}

static bool prepare(struct builder *b, void *context, struct error *error)
{
    (void)error;
    const struct opening *o = context;
    if (!o->query->skips_critical)
        critical_add(b, NULL);
    return true;
}

struct profile *engine_load(struct load_request request, const struct query *query,
                            struct error *error)
{
    struct opening o = {query, NULL, PTHREAD_MUTEX_INITIALIZER};
    const char *marker = query->step_marker;
    if (*marker && !(o.marker = pattern_compile_one(marker, error)))
        return NULL;
    request.prepare = prepare;
    request.is_step_marker = *marker ? is_step_marker : NULL;
    request.context = &o;
    struct profile *p = load_profile(&request, error);
    if (p && *marker) {
        p->step_marker = strtab_add(&p->strings, marker, strlen(marker));
        bool ok = pattern_check(o.marker, error) &&
                  (p->counts_steps ||
                   error_usage(error, "step_marker: '%s' matches no annotation, op or module of %s",
                               marker, profile_text(p, p->title)));
        if (!ok) {
            profile_free(p);
            p = NULL;
        }
    }
    pattern_free(o.marker);
    return p;
}
