/* Loads a profile as a query needs it: with its step marker, and with critical time. */
#include <pthread.h>

#include "analysis/critical.h"
#include "load/excerpt.h"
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
        critical_add(b);
    return true;
}

/* The caller frees o->marker. */
static bool start(struct opening *o, struct load_request *request, const struct query *query,
                  struct error *error)
{
    *o = (struct opening){query, NULL, PTHREAD_MUTEX_INITIALIZER};
    const char *marker = query->step_marker;
    request->prepare = prepare;
    request->is_step_marker = *marker ? is_step_marker : NULL;
    request->context = o;
    if (query->what_if[0] || query->time_range.end)
        request->events = EVENTS_ALL;
    return !*marker || (o->marker = pattern_compile_one(marker, error));
}

bool engine_summarize(struct load_request request, const struct query *query, struct buf *out,
                      text_vec *warnings, struct error *error)
{
    struct opening o;
    bool ok = start(&o, &request, query, error) && load_summarize(&request, out, warnings, error);
    pattern_free(o.marker);
    return ok;
}

struct excerpt *engine_excerpt(const struct profile *profile, const id_vec *ranks,
                               struct load_request request, const struct query *query,
                               struct error *error)
{
    struct opening o;
    struct excerpt *excerpt =
        start(&o, &request, query, error) ? excerpt_make(profile, ranks, &request, error) : NULL;
    pattern_free(o.marker);
    return excerpt;
}

struct profile *engine_load(struct load_request request, const struct query *query,
                            struct error *error)
{
    struct opening o;
    const char *marker = query->step_marker;
    if (!start(&o, &request, query, error))
        return NULL;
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
