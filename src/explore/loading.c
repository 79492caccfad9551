/* The jobs that bring in a profile: from its files, or from a running job. */
#include "advise/advise.h"
#include "explore/actions.h"
#include "explore/jobs.h"
#include "model/shapes.h"
#include "query/options.h"

static void prepare_load(struct explorer *x, struct job *job)
{
    job->text = x->captured ? xstrdup(x->captured) : NULL;
}

static bool run_load(struct job *job)
{
    const char *captured = job->text;
    struct load_request request =
        captured ? (struct load_request){.paths = &captured, .path_count = 1} : job->setup->request;
    request.progress = &job->progress;
    request.digest = advise_digest;
    job->made = engine_load(request, &job->query, &job->error);
    return job->made;
}

/* The scope view says most, unless it is a recording's flat list of kernels. */
static enum view richest_view(const struct profile *p)
{
    if ((p->has_exact_lines || p->conventions.only_memory) && p->views & BIT(VIEW_CODE))
        return VIEW_CODE;
    vec_each(scope, &p->scopes.nodes)
        if ((scope->parent || p->conventions.declared_nodes) && p->views & BIT(VIEW_SCOPE))
            return VIEW_SCOPE;
    return p->views & BIT(VIEW_OP) ? VIEW_OP : p->views & BIT(VIEW_CODE) ? VIEW_CODE : VIEW_SCOPE;
}

static enum op_detail richest_detail(const struct profile *p)
{
    enum op_detail detail = DETAIL_NODES;
    vec_each(site, &p->sites) {
        if (site->flags & SITE_OP && site->name && site->name != site->type)
            return DETAIL_NODES;
        detail = site->kernel                                            ? DETAIL_KERNELS
                 : detail == DETAIL_NODES && shapes_any(p, site->inputs) ? DETAIL_SHAPES
                                                                         : detail;
    }
    return detail;
}

static void finish_load(struct explorer *x, struct job *job)
{
    if (!job->ok && x->profile) {
        explorer_complain(x, "%s", job->error.text);
        x->query = x->good_query;
        return;
    }
    if (!job->ok) {
        x->failure = job->error;
        x->state = LEFT;
        return;
    }
    explorer_unload(x);
    x->profile = job_take(job, NULL);
    x->engine = engine_new(x->profile);
    vec_each(warning, &x->profile->warnings)
        explorer_warn(x, "%s", profile_text(x->profile, *warning));
    if (x->profile->marker_hint && !x->profile->has_markers) {
        const char *key = explorer_key_for(x, "mark-steps");
        explorer_say(x, "no steps are marked; %s makes each %s one", key ? key : ":mark-steps",
                     profile_text(x->profile, x->profile->marker_hint));
    }
    query_select_useful(&job->query, x->profile);
    x->usual = job->query.select;
    x->usual_of_groups = false;
    if (!x->query.select.count)
        x->query.select = x->usual;
    if (x->query.op_detail == DETAIL_NONE)
        x->query.op_detail = richest_detail(x->profile);
    x->good_query = x->query;
    x->good_query.step = STEP_MEAN;
    x->good_query.rank = RANK_ALL;
    compare_clear(&x->good_query);
    explorer_want(x, JOB_QUERY);
    explorer_show_tab(x, x->tab_chosen && explorer_offers(x, x->tab) ? (int)x->tab
                         : x->query.group_by                         ? VIEW_OP
                                             : (int)richest_view(x->profile));
}

static void discard_profile(void *profile)
{
    profile_free(profile);
}

const struct job_type load_job = {QUEUE_ENGINE, .prepare = prepare_load, .run = run_load,
                                  .finish = finish_load, .discard = discard_profile};

void act_capture(struct explorer *x, char *hosts)
{
    if (explorer_awaits(x, JOB_CAPTURE)) {
        explorer_complain(x, "a capture is running; Escape ends it early");
    } else if (!*hosts && !*x->hosts) {
        explorer_complain(x, "name the job's profiler, as in :capture localhost:9012");
    } else {
        if (*hosts) {
            free(x->hosts);
            x->hosts = xstrdup(hosts);
        }
        x->capturing = (struct capture_control){0};
        explorer_want(x, JOB_CAPTURE);
    }
}

static void prepare_capture(struct explorer *x, struct job *job)
{
    job->text = xstrdup(x->hosts);
    job->made = &x->capturing;
}

static bool run_capture(struct job *job)
{
    struct capture_request request = job->setup->capture;
    request.hosts = job->text;
    request.session_id = NULL; /* a new run, beside the last */
    return capture_run(&request, job->made, &job->captured, &job->error);
}

/* Opens the new capture, with what was open before as its base. */
static void finish_capture(struct explorer *x, struct job *job)
{
    const struct capture_result *result = &job->captured;
    vec_each(message, &result->messages)
        explorer_warn(x, "%s", *message);
    if (!job->ok || !result->folder) {
        explorer_complain(
            x, "%s", job->ok ? "the profile stayed on the server; see :messages" : job->error.text);
        return;
    }
    const struct load_request *request = &x->setup.request;
    const char *last = x->captured                ? x->captured
                       : request->path_count == 1 ? request->paths[0]
                                                  : "";
    compare_clear(&x->query);
    snprintf(x->query.base, sizeof x->query.base, "%s", strcmp(last, "-") ? last : "");
    x->query.step = STEP_MEAN;
    x->query.rank = RANK_ALL;
    free(x->captured);
    x->captured = xstrdup(result->folder);
    explorer_say(x, "captured %s", x->captured);
    explorer_want(x, JOB_LOAD);
}

const struct job_type capture_job = {QUEUE_CAPTURE, .doing = "capturing…",
                                     .prepare = prepare_capture, .run = run_capture,
                                     .finish = finish_capture};
