#include "load/load.h"

#include "base/parallel.h"
#include "base/text.h"
#include "load/job.h"
#include "load/plan.h"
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

/* What became of one recording. */
struct part {
    struct profile *profile; /* NULL if the load must stop */
    bool is_read;
    struct error *error;
};

struct loading {
    const struct load_request *request;
    plan_vec plan;
    struct load whole;
    struct part *parts;
    bool any_read, failed;
    struct error *error;
};

static bool is_cancelled(const struct loading *l)
{
    return l->request->progress && l->request->progress->cancel;
}

static bool open_file(const struct loading *l, struct planned *file, struct error *error)
{
    return file->input.source || input_open(&file->input, file->path, l->request->progress, error);
}

static bool read_file(const struct loading *l, struct load *load, struct planned *file,
                      struct error *error)
{
    struct planned *flow = file->execution_trace;
    if (!open_file(l, file, error) || (flow && !open_file(l, flow, error)))
        return false;
    load->execution_trace = flow ? &flow->input : NULL;
    load->builder.is_step_marker = l->request->is_step_marker;
    load->builder.marker_context = l->request->context;
    bool ok = file->reader->read(load, &file->input, error);
    input_close(&file->input);
    if (flow)
        input_close(&flow->input);
    return is_cancelled(l) ? error_set(error, "cancelled") : ok;
}

static bool prepare(const struct loading *l, struct builder *b, struct error *error)
{
    const struct load_request *request = l->request;
    return builder_complete(b, error) &&
           (!request->prepare || request->prepare(b, request->context, error));
}

/* One recording, or tfprof's inputs, go straight into the profile. */
static bool read_as_one(struct loading *l)
{
    bool ok = true;
    vec_each(file, &l->plan)
        ok = ok && read_file(l, &l->whole, file, l->error);
    tf_finish(&l->whole);
    return ok && prepare(l, &l->whole.builder, l->error);
}

/* A folder's recording that adds nothing, such as an idle host's, does not spoil the others. */
static void read_part(void *context, size_t index)
{
    struct loading *l = context;
    struct planned *file = &l->plan.v[index];
    struct part *part = &l->parts[index];
    struct load load = {0};
    struct builder *b = &load.builder;
    builder_init(b);
    b->profile->title = builder_text(b, file->path);
    part->error = xmalloc(1, sizeof *part->error);
    part->is_read = read_file(l, &load, file, part->error);
    bool is_idle = !part->is_read && file->found && b->profile->sites.n == 1 &&
                   !b->profile->windows.n && !is_cancelled(l);
    if (is_idle)
        builder_warn(b, "passed over %s", part->error->text);
    if (is_idle || (part->is_read && prepare(l, b, part->error)))
        part->profile = builder_finish(b, part->error);
    builder_discard(b);
}

static bool take_part(void *context, size_t index)
{
    struct loading *l = context;
    struct part *part = &l->parts[index];
    if (!l->failed && !(part->profile && part->is_read))
        *l->error = *part->error;
    l->failed |= !part->profile;
    l->any_read |= part->is_read;
    if (l->failed) {
        profile_free(part->profile);
    } else {
        job_follow_on(&l->whole.builder, part->profile);
        profile_merge(&l->whole.builder, part->profile);
    }
    free(part->error);
    return !l->failed;
}

static bool read_side_by_side(struct loading *l)
{
    l->parts = xcalloc(l->plan.n, sizeof *l->parts);
    parallel_run(&(struct parallel_job){l->plan.n, read_part, take_part, l});
    free(l->parts);
    return l->any_read && !l->failed;
}

struct profile *load_profile(const struct load_request *request, struct error *error)
{
    struct loading l = {request, .error = error};
    struct builder *b = &l.whole.builder;
    builder_init(b);
    bool ok = plan_make(&l.plan, request, b, error);
    if (ok) {
        b->profile->title = make_title(b, request, &l.plan);
        for (size_t i = 0; request->progress && i < l.plan.n; i++)
            request->progress->total +=
                l.plan.v[i].info.st_size +
                (l.plan.v[i].execution_trace ? l.plan.v[i].execution_trace->info.st_size : 0);
        bool several = l.plan.n > 1 && l.plan.v->reader->stage == STAGE_TRACE;
        ok = several ? read_side_by_side(&l) : read_as_one(&l);
    }
    bool is_job = ok && (l.plan.n > 1 || l.plan.v->found || l.plan.v->claim.is_merged);
    plan_free(&l.plan);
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
