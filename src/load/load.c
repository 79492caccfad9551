#include "load/load.h"

#include "base/text.h"
#include "load/job.h"
#include "load/parts.h"
#include "model/collectives.h"

static str_id make_title(struct builder *b, const struct load_request *request,
                         const plan_vec *plan)
{
    const char *given = request->path_count ? request->paths[0] : plan->v->path;
    char *path = *given == '.' && !given[strspn(given, "./")] ? realpath(given, NULL) : NULL;
    path = path ? path : xstrdup(given);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    struct buf title = {0};
    buf_puts(&title, !strcmp(path, "-")              ? "standard input"
                     : text_starts(path, "/dev/fd/") ? path
                                                     : text_basename(path));
    if (request->path_count > 1)
        buf_printf(&title, " +%zu", request->path_count - 1);
    str_id id = builder_bytes(b, title.v, title.n);
    buf_free(&title);
    free(path);
    return id;
}

/* Up to this many recordings keep their events, unless the request says otherwise. */
enum { FEW = 8 };

static void slim(void *context, struct part *part)
{
    const struct parts *parts = context;
    struct profile *p = part->profile;
    if (parts->drops_events)
        profile_drop_events(p);
    if (parts->request->unwanted & BIT(METRIC_LIVE_BYTES) && !p->conventions.only_memory) {
        vec_each(pool, &p->pools)
            pool_free(pool);
        vec_free(&p->pools);
    }
}

static void merge(void *context, struct part *part)
{
    struct builder *b = ((struct parts *)context)->whole;
    job_follow_on(b, part->profile);
    profile_merge(b, part->profile);
    struct provenance *origin = &vec_last(&b->profile->origins);
    origin->identity = part->identity;
    for (int i = 0; i < 2; i++)
        origin->files[i] = builder_text(b, part->files[i]);
}

static bool read_side_by_side(struct parts *parts, struct error *error)
{
    enum load_events events = parts->request->events;
    size_t count = MAX(parts->all.n, parts->all.n ? parts->all.v->several.count : 0);
    parts->drops_events = parts->whole->profile->lacks_events =
        parts->blocks.n || (events == EVENTS_OF_FEW ? count > FEW : events != EVENTS_ALL);
    return parts_read(parts, &(struct part_handler){slim, merge, parts}, error);
}

/* One recording, or tfprof's inputs, go straight into the profile. */
static bool read_as_one(struct parts *parts, struct load *whole, struct error *error)
{
    bool ok = true;
    whole->has_all_cores = true;
    vec_each(part, &parts->all)
        ok = ok && parts_read_file(parts->request, whole, part->file, error);
    tf_finish(whole);
    if (ok && whole->several.count) {
        parts->all.v->several = whole->several;
        return read_side_by_side(parts, error);
    }
    ok = ok && parts_prepare(parts->request, &whole->builder, error);
    struct profile *p = whole->builder.profile;
    if (ok && parts->request->events == EVENTS_NONE && p->tracks.n) {
        profile_drop_events(p);
        p->lacks_events = true;
    }
    return ok;
}

struct profile *load_profile(const struct load_request *request, struct error *error)
{
    struct load whole = {0};
    struct builder *b = &whole.builder;
    struct parts parts = {request, .whole = b};
    builder_init(b);
    bool ok = plan_make(&parts.plan, request, b, error);
    if (ok)
        b->profile->title = make_title(b, request, &parts.plan);
    ok = ok && parts_list(&parts, error);
    if (ok &&
        (parts.has_summaries || (parts.all.n > 1 && parts.plan.v->reader->stage == STAGE_TRACE)))
        ok = read_side_by_side(&parts, error);
    else
        ok = ok && read_as_one(&parts, &whole, error);
    b->profile->lacks_other_ranks = parts.is_partial;
    bool is_job = ok && !parts.is_partial &&
                  (parts.all.n > 1 || parts.plan.v->found || parts.plan.v->claim.is_merged);
    parts_free(&parts);
    if (!ok) {
        builder_discard(b);
        return NULL;
    }
    job_number_ranks(b);
    if (is_job)
        job_warn_of_missing(b);
    collectives_match(b);
    return builder_finish(b, error);
}
