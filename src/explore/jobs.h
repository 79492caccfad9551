/* Slow work, cut out so that it can run on another thread while keys are still answered.
 *
 * The explorer asks for a job by kind (explorer_want), and the latest request wins. A job copies
 * what it needs when it starts, touches nothing shared while it runs, and hands over what it made
 * when it is finished. Only job_run may be called off the main thread. */
#pragma once

#include "explore/explorer.h"

/* Jobs of one queue run one after another. The engine belongs to the first. */
enum queue { QUEUE_ENGINE, QUEUE_OTHER, QUEUE_BACKGROUND, QUEUE_CAPTURE, QUEUE_COUNT };

struct job {
    int kind;
    const struct job_type *type;
    unsigned serial;
    double started;
    struct progress progress; /* holds the cancel flag */
    bool ok;
    struct error error;

    /* Given to every job. The setup does not change while jobs run. */
    const struct explorer_setup *setup;
    const struct profile *profile;
    struct engine *engine;
    struct query query;
    struct pane *pane; /* whose job it is, if any; not for `run` to touch */
    /* Given or made, as the kind needs. What is left here is freed with the job. */
    struct shown *shown;
    struct item item;
    char *text;
    int direction;
    uint32_t line, found;
    bool *open;
    block_vec crowds;
    bool (*write)(struct job *job, FILE *out);
    struct page page;
    struct capture_result captured;
    void *made; /* freed by the type's `discard` */
};

struct job_type {
    enum queue queue;
    bool interruptible; /* by a newer or more urgent request */
    bool needs_result;  /* it waits for the query */
    const char *doing;  /* for the status line if it is slow; may be NULL */
    void (*prepare)(struct explorer *x, struct job *job); /* may be NULL */
    bool (*run)(struct job *job);
    void (*finish)(struct explorer *x, struct job *job); /* unless it was cancelled */
    void (*discard)(void *made);
};

extern const struct job_type load_job, query_job, export_job, search_job, capture_job, matches_job;

/* For `finish`: takes over what the job made, and leaves `old` to be discarded. */
static inline void *job_take(struct job *job, void *old)
{
    void *made = job->made;
    job->made = old;
    return made;
}

/* The next job for a queue, or NULL. `running` holds each queue's job, NULL for this one. */
struct job *job_next(struct explorer *x, enum queue queue, struct job *const running[QUEUE_COUNT]);
bool job_is_loading_base(const struct job *job);
/* Cancels the job if it is no longer the one that its queue should be running. */
void job_review(const struct explorer *x, struct job *job);
void job_run(struct job *job);
/* Takes in what the job made, and frees it. */
void job_finish(struct explorer *x, struct job *job);
