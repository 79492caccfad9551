#include "explore/jobs.h"

static const struct job_type *const types[JOB_COUNT] = {
    [JOB_LOAD] = &load_job,       [JOB_QUERY] = &query_job,     [JOB_EXPORT] = &export_job,
    [JOB_SEARCH] = &search_job,   [JOB_LANES] = &lanes_job,     [JOB_STEPS] = &steps_job,
    [JOB_CAPTURE] = &capture_job, [JOB_DETAILS] = &details_job, [JOB_ADVICE] = &advice_job,
};

/* JOB_COUNT if the queue has nothing to do. A load replaces the profile, so it runs alone. */
static enum job_kind most_urgent(const struct explorer *x, enum queue queue)
{
    if (explorer_awaits(x, JOB_LOAD))
        return queue == load_job.queue ? JOB_LOAD : JOB_COUNT;
    for (int kind = 0; x->profile && kind < JOB_COUNT; kind++) {
        bool needs_result = kind == JOB_EXPORT || kind == JOB_SEARCH || kind == JOB_DETAILS;
        if (types[kind]->queue == queue && explorer_awaits(x, kind) &&
            !(needs_result && explorer_awaits(x, JOB_QUERY)))
            return kind;
    }
    return JOB_COUNT;
}

struct job *job_next(struct explorer *x, enum queue queue, struct job *const running[QUEUE_COUNT])
{
    enum job_kind kind = most_urgent(x, queue);
    if (kind == JOB_COUNT || (kind == JOB_LOAD && running[QUEUE_OTHER]))
        return NULL;
    struct job *job = xcalloc(1, sizeof *job);
    job->kind = kind;
    job->serial = x->wanted[kind];
    job->started = progress_seconds();
    job->setup = &x->setup;
    job->profile = x->profile;
    job->engine = x->engine;
    job->query = x->query;
    if (types[kind]->prepare)
        types[kind]->prepare(x, job);
    return job;
}

bool job_is_loading_base(const struct job *job)
{
    return job->kind == JOB_QUERY && job->progress.total && progress_share(&job->progress) < 1;
}

void job_review(const struct explorer *x, struct job *job)
{
    const struct job_type *type = types[job->kind];
    if (job_is_loading_base(job) && !strcmp(job->query.base, x->query.base))
        return; /* the next query would only start the load again */
    if (type->interruptible &&
        (x->wanted[job->kind] != job->serial || most_urgent(x, type->queue) != job->kind))
        job->progress.cancel = true;
}

void job_run(struct job *job)
{
    job->ok = types[job->kind]->run(job);
}

void job_finish(struct explorer *x, struct job *job)
{
    const struct job_type *type = types[job->kind];
    job_review(x, job);
    if (!job->progress.cancel) {
        x->done[job->kind] = job->serial;
        type->finish(x, job);
    }
    shown_release(job->shown);
    free(job->text);
    free(job->open);
    result_free(job->result);
    if (job->advice)
        advice_free(job->advice);
    lanes_free(job->lanes);
    vec_free(&job->steps);
    page_free(&job->page);
    capture_result_free(&job->captured);
    profile_free(job->loaded);
    free(job);
}
