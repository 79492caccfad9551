#include "explore/panes/advisor.h"

#include "analysis/critical.h"
#include "explore/actions.h"
#include "explore/jobs.h"
#include "explore/navigate.h"
#include "explore/panes/memory.h"

/* Asks for advice when a result is about other steps or ranks than the last. */
static void update(struct explorer *x, struct pane *pane)
{
    struct advisor_panel *panel = pane->state;
    if (!explorer_tree(x) || explorer_awaits(x, JOB_QUERY))
        return;
    if (x->query.what_if[0] && panel->advice)
        return; /* the advice stays that of the recording */
    const struct slice *slices = tree_pane_result(explorer_tree(x))->slices;
    if (slice_equal(&slices[SIDE_MAIN], &panel->slices[SIDE_MAIN]) &&
        slice_equal(&slices[SIDE_BASE], &panel->slices[SIDE_BASE]))
        return;
    const struct profile *base = slices[SIDE_BASE].profile;
    if (base && base != x->profile && base != panel->slices[SIDE_BASE].profile &&
        base != panel->slices[SIDE_MAIN].profile)
        vec_each(warning, &base->warnings)
            explorer_warn(x, "%s", profile_text(base, *warning));
    memcpy(panel->slices, slices, sizeof panel->slices);
    panel->curing = NULL;
    explorer_want(x, JOB_PANE + pane->id);
}

/* A job makes advice or, if it is given scales, the prediction that its text names. */
struct advice_work {
    struct advice *advice;
    float *scales;
};

/* The engine keeps a prediction by its label, and a finding differs from step to step. */
static char *label_cure(const struct finding *finding)
{
    return xasprintf("curing %s (%s)", finding->checker, units_time(finding->stake).text);
}

static void prepare_advice(struct explorer *x, struct job *job)
{
    const struct advisor_panel *panel = job->pane->state;
    struct advice_work *work = job->made = xcalloc(1, sizeof *work);
    if (!panel->curing)
        return;
    job->text = label_cure(panel->curing);
    work->scales = finding_scales(panel->curing, x->profile);
}

static bool run_advice(struct job *job)
{
    struct advice_work *work = job->made;
    if (work->scales) {
        engine_predict(job->engine, job->text, work->scales);
        return true;
    }
    job->query.swap = false; /* findings must point into the profile that was opened */
    work->advice = advise(job->engine, &job->query, &job->progress.cancel, &job->error);
    return work->advice;
}

static void count_items(struct pane *pane)
{
    const struct advisor_panel *panel = pane->state;
    pane->list.count = (panel->advice ? panel->advice->findings.n : 0) +
                       (panel->shows_reasons ? panel->lines.n : MIN(panel->lines.n, 1));
    pane->list.cursor = MIN(pane->list.cursor, MAX(pane->list.count, 1) - 1);
}

static void describe_advice(struct advisor_panel *panel)
{
    const struct advice *advice = panel->advice;
    free(panel->heading);
    text_vec_free(&panel->lines);
    panel->heading = advice ? advice_heading(advice) : NULL;
    if (!advice || !advice->skipped.n)
        return;
    vec_push(&panel->lines, advice_skipped_line(advice));
    vec_each(skipped, &advice->skipped) {
        struct buf reason = {0};
        advice_describe_skipped(advice, skipped, &reason);
        if (reason.n)
            vec_push(&panel->lines, buf_take(&reason));
    }
}

static void finish_advice(struct explorer *x, struct job *job)
{
    struct advisor_panel *panel = job->pane->state;
    struct advice_work *work = job->made;
    panel->curing = NULL;
    if (work->scales) {
        snprintf(x->query.what_if, sizeof x->query.what_if, "%s", job->text);
        x->query.order_by = ORDER_AUTO;
        x->query.swap = false;
        explorer_show_tab(x, x->query.view);
        return;
    }
    advice_free(panel->advice);
    panel->advice = work->advice;
    work->advice = NULL;
    describe_advice(panel);
    job->pane->list = (struct list){0};
    count_items(job->pane);
    if (!job->ok)
        explorer_warn(x, "the advisor failed: %s", job->error.text);
}

static void discard_advice(void *made)
{
    struct advice_work *work = made;
    if (!work)
        return;
    advice_free(work->advice);
    free(work->scales);
    free(work);
}

static const struct job_type advice_job = {
    QUEUE_ENGINE,      .interruptible = true,   .prepare = prepare_advice,
    .run = run_advice, .finish = finish_advice, .discard = discard_advice};

static const struct finding *current_finding(const struct pane *pane)
{
    const struct advice *advice = ((const struct advisor_panel *)pane->state)->advice;
    return advice && pane->list.cursor < advice->findings.n ? &advice->findings.v[pane->list.cursor]
                                                            : NULL;
}

static void go_to_finding(struct explorer *x, const struct finding *finding)
{
    if (finding->target == TARGET_NONE && !finding->pool) {
        explorer_say(x, "this finding has no place to go to");
        return;
    }
    x->focus = PANE_MAIN;
    x->query.time_range = (struct interval){0}; /* findings are about whole steps */
    if (finding->pool) {
        if (finding->target == TARGET_ROW)
            navigate_to(x, finding->view,
                        (struct destination){finding->site, finding->place, .whole_type = true});
        memory_show_finding(x, finding);
        return;
    }
    if (finding->target == TARGET_MOMENT) {
        if (finding->track < x->profile->tracks.n)
            navigate_to(x, PANE_TIMELINE,
                        (struct destination){.track = &x->profile->tracks.v[finding->track],
                                             .moment = {finding->start, finding->end}});
        return;
    }
    if (finding->step >= 0) {
        x->query.step = finding->step;
        explorer_follow_step(x);
    }
    if (finding->versus_median) {
        compare_clear(&x->query);
        x->query.base_step = STEP_MEDIAN;
    }
    if (finding->target == TARGET_ROW) {
        navigate_to(x, finding->view,
                    (struct destination){finding->site, finding->place, .whole_type = true});
        return;
    }
    explorer_want(x, JOB_QUERY);
    explorer_show_tab(x, finding->versus_median ? (int)x->query.view : PANE_STEPS);
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    struct advisor_panel *panel = pane->state;
    if (motion == MOTION_ENTER && current_finding(pane))
        go_to_finding(x, current_finding(pane));
    if (current_finding(pane))
        return;
    bool showed = panel->shows_reasons;
    if (motion == MOTION_ENTER || motion == MOTION_TOGGLE)
        panel->shows_reasons = !panel->shows_reasons;
    else if (motion == MOTION_LEFT || motion == MOTION_RIGHT)
        panel->shows_reasons = motion == MOTION_RIGHT;
    if (panel->shows_reasons && !showed)
        pane->list.cursor = SIZE_MAX; /* to the last reason, so that they come into sight */
    count_items(pane);
}

/* Shows the step as it would be with the finding cured, or the recording again. */
static void what_if(struct explorer *x, struct pane *pane)
{
    struct advisor_panel *panel = pane->state;
    const struct finding *finding = current_finding(pane);
    char *label = finding && finding->cure.n ? label_cure(finding) : NULL;
    bool replays = true;
    for (uint32_t rank = 0; rank < x->profile->ranks.n; rank++)
        replays = replays && critical_can_replay(x->profile, rank);
    if (x->query.what_if[0] && (!label || !strcmp(label, x->query.what_if))) {
        x->query.what_if[0] = '\0';
        explorer_want(x, JOB_QUERY);
    } else if (!finding || finding->stake <= 0) {
        explorer_say(x, "only a finding with time at stake has a predicted step");
    } else if (!label || !replays) {
        explorer_say(x, "with that cured, the step would take %s instead of %s",
                     units_time(MAX(panel->advice->step_time - finding->stake, 0)).text,
                     units_time(panel->advice->step_time).text);
    } else if (!explorer_awaits(x, JOB_PANE + pane->id)) {
        panel->curing = finding;
        explorer_want(x, JOB_PANE + pane->id);
    }
    free(label);
}

static struct item item(struct explorer *x, struct pane *pane)
{
    (void)x;
    return (struct item){pane->list.cursor,
                         .name = current_finding(pane) ? current_finding(pane)->message : NULL};
}

static void release(struct pane *pane)
{
    struct advisor_panel *panel = pane->state;
    advice_free(panel->advice);
    free(panel->heading);
    text_vec_free(&panel->lines);
}

const struct pane_type advisor_pane_type = {.size = sizeof(struct advisor_panel),
                                            .release = release,
                                            .job = &advice_job,
                                            .update = update,
                                            .move = move,
                                            .what_if = what_if,
                                            .item = item};
