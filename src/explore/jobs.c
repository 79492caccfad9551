#include "explore/jobs.h"

#include "load/excerpt.h"

static const struct job_type *type_of(const struct explorer *x, int kind)
{
    static const struct job_type *const shared[JOB_PANE] = {
        &load_job, &query_job, &export_job, &search_job, &capture_job, &matches_job};
    return kind < JOB_PANE ? shared[kind] : x->panes[kind - JOB_PANE].type->job;
}

/* JOB_COUNT if the queue has nothing to do. A load replaces the profile, so it runs alone. */
static int most_urgent(const struct explorer *x, enum queue queue)
{
    if (explorer_awaits(x, JOB_LOAD))
        return queue == load_job.queue ? JOB_LOAD : JOB_COUNT;
    for (int kind = 0; x->profile && kind < JOB_COUNT; kind++)
        if (explorer_awaits(x, kind) && type_of(x, kind)->queue == queue &&
            !(type_of(x, kind)->needs_result && explorer_awaits(x, JOB_QUERY)))
            return kind;
    return JOB_COUNT;
}

struct job *job_next(struct explorer *x, enum queue queue, struct job *const running[QUEUE_COUNT])
{
    int kind = most_urgent(x, queue);
    if (kind == JOB_COUNT ||
        (kind == JOB_LOAD && (running[QUEUE_OTHER] || running[QUEUE_BACKGROUND])))
        return NULL;
    struct job *job = xcalloc(1, sizeof *job);
    job->kind = kind;
    job->type = type_of(x, kind);
    job->pane = kind < JOB_PANE ? NULL : &x->panes[kind - JOB_PANE];
    job->serial = x->wanted[kind];
    job->started = progress_seconds();
    job->setup = &x->setup;
    job->profile = x->profile;
    job->engine = x->engine;
    job->query = x->query;
    if (job->type->prepare)
        job->type->prepare(x, job);
    if (job->item.excerpt) {
        job->item.excerpt->references++;
        job->profile = &job->item.excerpt->profile;
    }
    return job;
}

bool job_is_loading_base(const struct job *job)
{
    return job->kind == JOB_QUERY && job->progress.total && progress_share(&job->progress) < 1;
}

void job_review(const struct explorer *x, struct job *job)
{
    if (job_is_loading_base(job) && !strcmp(job->query.base, x->query.base))
        return; /* the next query would only start the load again */
    if (job->type->interruptible &&
        (x->wanted[job->kind] != job->serial || most_urgent(x, job->type->queue) != job->kind))
        job->progress.cancel = true;
}

void job_run(struct job *job)
{
    job->ok = job->type->run(job);
}

void job_finish(struct explorer *x, struct job *job)
{
    job_review(x, job);
    if (!job->progress.cancel) {
        x->done[job->kind] = job->serial;
        job->type->finish(x, job);
    }
    shown_release(job->shown);
    excerpt_release(job->item.excerpt);
    free(job->text);
    free(job->open);
    vec_free(&job->crowds);
    page_free(&job->page);
    capture_result_free(&job->captured);
    if (job->made && job->type->discard)
        job->type->discard(job->made);
    free(job);
}
