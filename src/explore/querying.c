/* The jobs that fill the panes: the query, the advice, the steps and the timeline's lanes. */
#include "explore/jobs.h"
#include "explore/sidebar.h"
#include "explore/travel.h"
#include "query/matcher.h"

/* Folds that show each topmost match of a live filter: only the rows above matches are open. */
static bool *folds_for_filter(const struct result *result, const atomic_bool *cancel)
{
    struct matcher matcher = {0};
    struct error unused;
    bool *open = xcalloc(result->tree->count, sizeof *open);
    if (matcher_prepare(&matcher, result->query.patterns[PATTERN_SHOW], result->tree, &unused)) {
        for (uint32_t row = 1; row < result->tree->count && !*cancel;) {
            uint32_t line = result->line_of[row];
            bool shown = line != NO_LINE;
            open[row] = shown && line_has_children(result, line) && !matcher_matches(&matcher, row);
            row = shown && !open[row] ? result->tree->end[row] : row + 1;
        }
    }
    matcher_free(&matcher);
    return open;
}

static void prepare_query(struct explorer *x, struct job *job)
{
    job->shown = shown_hold(x->trees[x->query.view].shown);
}

static bool run_query(struct job *job)
{
    if (!engine_load_base(job->engine, &job->query, &job->progress, &job->error) ||
        !(job->result = engine_run(job->engine, &job->query, &job->progress.cancel, &job->error)))
        return false;
    const struct result *old = job->shown ? job->shown->result : NULL;
    const char *show = job->query.patterns[PATTERN_SHOW];
    if (*show == PATTERN_ANYWHERE && (!old || old->tree != job->result->tree ||
                                      strcmp(old->query.patterns[PATTERN_SHOW], show) != 0))
        job->open = folds_for_filter(job->result, &job->progress.cancel);
    struct buf caveat = {0};
    if (query_metric(&job->query) <= METRIC_FLOAT_OPS)
        result_caveats(job->result, &caveat);
    job->text = caveat.n ? buf_take(&caveat) : NULL;
    return true;
}

/* Goes back to the last options that worked, so that one bad value does not spoil later queries. */
static void fall_back(struct explorer *x, const struct job *job)
{
    const struct error *error = &job->error;
    x->good_query.view = x->query.view;
    if (!x->results) { /* the options came from the command line */
        x->failure = *error;
        x->state = LEFT;
    } else if (!sidebar_report(x, error->text)) {
        explorer_complain(x, "%s", error->text);
    }
    if (job->serial != x->fallback) {
        x->query = x->good_query;
        explorer_want(x, JOB_QUERY);
        x->fallback = x->wanted[JOB_QUERY];
    }
}

static void review_advice(struct explorer *x, const struct slice *slices)
{
    if (slice_equal(&slices[SIDE_MAIN], &x->advisor.slices[SIDE_MAIN]) &&
        slice_equal(&slices[SIDE_BASE], &x->advisor.slices[SIDE_BASE]))
        return;
    const struct profile *base = slices[SIDE_BASE].profile;
    if (base && base != x->profile && base != x->advisor.slices[SIDE_BASE].profile &&
        base != x->advisor.slices[SIDE_MAIN].profile)
        vec_each(warning, &base->warnings)
            explorer_warn(x, "%s", profile_text(base, *warning));
    memcpy(x->advisor.slices, slices, sizeof x->advisor.slices);
    explorer_want(x, JOB_ADVICE);
}

static void finish_query(struct explorer *x, struct job *job)
{
    if (!job->ok) {
        fall_back(x, job);
        return;
    }
    x->results++;
    x->search.unfolded.n = 0;
    x->good_query = job->query;
    review_advice(x, job->result->slices);
    tree_pane_adopt(&x->trees[job->query.view], job->result, job->open);
    x->trees[job->query.view].shown->caveat = job->text;
    job->text = NULL;
    job->result = NULL;
    job->open = NULL;
    travel_arrive(x);
}

const struct job_type query_job = {QUEUE_ENGINE, true, prepare_query, run_query, finish_query};

static bool run_advice(struct job *job)
{
    job->query.swap = false; /* findings must point into the profile that was opened */
    job->advice = advise(job->engine, &job->query, &job->progress.cancel, &job->error);
    return job->advice;
}

static void finish_advice(struct explorer *x, struct job *job)
{
    struct advice *old = x->advisor.advice;
    x->advisor.advice = job->advice;
    job->advice = old;
    x->advisor.cursor = x->advisor.scroll = 0;
    if (!job->ok)
        explorer_warn(x, "the advisor failed: %s", job->error.text);
}

const struct job_type advice_job = {QUEUE_ENGINE, true, NULL, run_advice, finish_advice};

static bool run_steps(struct job *job)
{
    job->steps = breakdown_steps(job->profile);
    vec_reserve(&job->steps, 1); /* not NULL, to show that it has been made */
    return true;
}

static void finish_steps(struct explorer *x, struct job *job)
{
    breakdown_vec old = x->steps.rows;
    x->steps.rows = job->steps;
    job->steps = old;
    vec_each(row, &x->steps.rows) {
        if (row->wall > x->steps.longest && (row->outlier || row->straggler))
            x->steps.cursor = row - x->steps.rows.v;
        x->steps.longest = MAX(x->steps.longest, row->wall);
    }
    travel_in_steps(x);
}

const struct job_type steps_job = {QUEUE_OTHER, false, NULL, run_steps, finish_steps};

static bool run_lanes(struct job *job)
{
    job->lanes = lanes_build(job->profile, &job->progress.cancel);
    return true;
}

static void finish_lanes(struct explorer *x, struct job *job)
{
    timeline_free(&x->timeline);
    timeline_start(&x->timeline, x->profile, job->lanes);
    job->lanes = NULL;
    travel_arrive(x);
}

const struct job_type lanes_job = {QUEUE_OTHER, false, NULL, run_lanes, finish_lanes};
