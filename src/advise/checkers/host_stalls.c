/* Work on the host that has a name and a known cure, and time that is not the user's doing. */
#include "advise/checkers.h"
#include "analysis/critical.h"

static const struct rule STALL = {.limit = 0.05, .high = 0.2};
static const double WORTH_A_WORD = 0.03;

/* Such time is taken off the path before any rule can blame the user for it. */
static void excuse(struct advisor *a, const struct cause *c, const char *subject,
                   const char *advice)
{
    if (advisor_share(a, c->time) <= WORTH_A_WORD)
        return;
    struct finding *finding =
        advisor_add(a, SEVERITY_INFO, 0, "%s takes %s, %s. %s", subject, units_time(c->time).text,
                    advisor_portion(a, c->time), advice);
    finding->time = c->time;
    advisor_point_at_stint(a, finding, &c->longest);
}

/* An XSpace runs from when its profiler starts, which may be long before the job's first op. */
static void excuse_margins(struct advisor *a, uint32_t rank)
{
    interval_vec work = coverage_intervals(
        a->coverage, CLASS(COMPUTE) | CLASS(ON_DEVICE) | CLASS(COMPILE) | CLASS(INPUT), rank);
    struct cause c = cause_new(a, LIMIT_EXCUSED);
    if (work.n && a->profile->conventions.framework == FRAMEWORK_ANY) {
        cause_take_between(a, &c, rank, (struct interval){INT64_MIN, work.v->start}, CLASS(NO_OP));
        cause_take_between(a, &c, rank, (struct interval){vec_last(&work).end, INT64_MAX},
                           CLASS(NO_OP));
    }
    vec_free(&work);
}

void check_profiler_overhead(struct advisor *a)
{
    struct cause c = cause_new(a, LIMIT_EXCUSED);
    cause_take_during(a, &c, CLASS(PROFILER), CLASSES_HOST);
    excuse(a, &c, "The profiler's own work", "That time is gone when nothing is recorded.");
    for (uint32_t rank = 0; !a->profile->has_markers && rank < a->profile->ranks.n; rank++)
        excuse_margins(a, rank);
}

/* The first launch of a kernel may load or compile its module, and the first call of any kind may
 * start the runtime. */
static void take_first_calls(struct advisor *a, struct cause *c, const struct track *track,
                             struct map *seen)
{
    const picos slow_launch = PICOS_PER_MILLI, slow_call = 20 * PICOS_PER_MILLI;
    vec_each(call, &track->events) {
        if (call->kind != EVENT_CALL)
            continue;
        const struct event *work = call->link ? profile_event(a->profile, call->link, NULL) : NULL;
        bool launches = work && work->kind == EVENT_KERNEL;
        if (work ? !launches : op_class_of_text(a->classes, call->name) & CLASS(SYNC))
            continue;
        uint32_t *calls = map_at(seen, map_pair(track->rank, launches ? work->name : call->name));
        if (!(*calls)++ && call->length > (launches ? slow_launch : slow_call))
            cause_take_between(a, c, track->rank, (struct interval){call->start, event_end(call)},
                               CLASSES_HOST);
    }
}

void check_start_up(struct advisor *a)
{
    struct cause c = cause_new(a, LIMIT_EXCUSED);
    struct map seen = {0};
    cause_take_during(a, &c, CLASS(START_UP), CLASSES_HOST);
    vec_each(track, &a->profile->tracks)
        if (!(a->classes->tracks[track - a->profile->tracks.v] & CLASS(ON_DEVICE)))
            take_first_calls(a, &c, track, &seen);
    map_free(&seen);
    const char *ops = cause_ops(a, &c);
    excuse(a, &c,
           advisor_text(a, "The device's start-up%s%s", *ops ? ", in " : "",
                        *ops ? advisor_text(a, "%s,", ops) : ""),
           "A first launch or call is one-off warm-up: run a few steps before you record.");
}

static double judge_unrecorded(const struct advisor *a, uint32_t site, const void *context)
{
    (void)context;
    return a->site_classes[site] & CLASS(DEVICE_GAP) &&
           advisor_is_type(a, site, stand_in_names[STAND_IN_UNRECORDED]);
}

void check_unrecorded_work(struct advisor *a)
{
    struct cause c = cause_new(a, LIMIT_EXCUSED);
    if (!a->accelerators.n && a->classes->any & CLASS(LAUNCH) &&
        !(a->classes->any & CLASS(ON_DEVICE)) && a->profile->tracks.n) {
        cause_take_class(a, &c, CLASSES_HOST | CLASS(DEVICE_GAP));
        a->advice->verdict = advisor_text(a,
                                          "The recording cannot say what limits %s: kernels were "
                                          "launched, but none was recorded.",
                                          a->period);
        return;
    }
    cause_take_sites(a, &c, judge_unrecorded, NULL);
    if (a->accelerators.n) /* the host waits for the device, yet the path does not go there */
        cause_take_during(a, &c, CLASS(EXECUTING), CLASS(NO_OP));
    const struct stint *next = NULL;
    vec_each(stint, &a->path)
        if (stint->start == c.longest.end && a->site_classes[stint->site] & CLASS(ON_DEVICE))
            next = stint;
    excuse(a, &c, "Device work that the file lacks",
           advisor_text(a,
                        "Kernels%s start over 100 us late on a silent device: it has a backlog or "
                        "another user, or the profiler lost events.",
                        next ? advisor_text(a, " such as %s's", advisor_type(a, next->site)) : ""));
}

static const char *input_cure(const struct advisor *a)
{
    if (a->classes->any & CLASS(SERIAL_LOADER))
        return "The DataLoader runs in the training process: set num_workers.";
    if (a->profile->conventions.framework == FRAMEWORK_TORCH)
        return "Raise the DataLoader's num_workers and prefetch_factor, or cache the samples.";
    return "Map in parallel, prefetch, or cache the dataset.";
}

void check_input_wait(struct advisor *a)
{
    struct cause c = cause_of_class(a, LIMIT_INPUT, CLASS(INPUT));
    cause_take_during(a, &c, CLASS(INPUT), CLASS(BACKGROUND));
    struct finding *finding =
        cause_report(a, &c, &STALL, "Waiting for input takes", "", input_cure(a));
    if (finding)
        advisor_point_at_type(a, finding, advisor_costliest(a, CLASS(INPUT)));
}

/* Loading in the training process, where it does not yet hold the step up. */
void check_serial_loader(struct advisor *a)
{
    double time = advisor_time(a, CLASS(SERIAL_LOADER));
    if (advisor_share(a, time) <= 0.01 || advisor_finding(a, "input_wait"))
        return;
    struct finding *finding = advisor_add(
        a, SEVERITY_INFO, 0,
        "The DataLoader runs in the training process: %s, %s. Set num_workers to load ahead.",
        units_time(time).text, advisor_portion(a, time));
    advisor_point_at_type(a, finding, advisor_costliest(a, CLASS(SERIAL_LOADER)));
}

static const char *recompile_cure(const struct advisor *a)
{
    if (a->profile->conventions.framework == FRAMEWORK_TORCH)
        return "Keep input shapes and Python arguments the same, or compile with dynamic=True; "
               "TORCH_LOGS=recompiles says what changed.";
    return "Keep input shapes and Python arguments the same, and make the jitted function or "
           "tf.function once, outside the loop.";
}

/* Between tracing a function and running its first op, the runtime optimizes and loads it. */
static void take_first_run(struct advisor *a, struct cause *c, uint32_t rank)
{
    interval_vec compiles = coverage_intervals(a->coverage, CLASS(COMPILE), rank);
    struct stint *stint = advisor_stint_at(a, rank, INT64_MIN),
                 *end = advisor_stint_at(a, rank, INT64_MAX);
    vec_each(compile, &compiles) {
        struct stint *first = advisor_stint_at(a, rank, compile->end);
        for (stint = MAX(stint, first); stint < end && stint->step == first->step &&
                                        a->site_classes[stint->site] & (CLASS(NO_OP) | CLASS(TINY));
             stint++)
            cause_take_stint(a, c, stint, 1);
    }
    vec_free(&compiles);
}

/* Compiling in the job's first step is warm-up. Any later, the job is compiling again. */
void check_compilation(struct advisor *a)
{
    const struct rule rule = {.limit = 0.01, .high = 0.2};
    struct cause c = cause_of_class(a, LIMIT_HOST, CLASS(COMPILE));
    for (uint32_t rank = 0; c.time > 0 && !a->accelerators.n && rank < a->profile->ranks.n; rank++)
        take_first_run(a, &c, rank);
    size_t steps = 0;
    bool recurs = false;
    vec_each(step, &c.steps->entries) {
        steps += step->sum > c.time / 1000;
        /* PyTorch counts the steps that ran before the recording. */
        bool ran_before = step->site > 1 ||
                          (a->profile->conventions.framework == FRAMEWORK_TORCH &&
                           a->profile->has_markers && a->profile->steps.v[step->site].number > 0);
        recurs |= ran_before && step->sum > c.time / 1000;
    }
    const char *where = cause_where(a, &c);
    struct finding *finding =
        recurs
            ? cause_report(a, &c, &rule, "Recompiling takes",
                           steps > 1 ? advisor_text(a, "%s: it recurs in %zu steps", where, steps)
                                     : where,
                           recompile_cure(a))
            : cause_report(
                  a, &c, &rule, "Compiling takes", where,
                  a->profile->has_markers
                      ? "That is warm-up: run a few steps before you record."
                      : "If the job had run before, it is recompiling: look for changing shapes.");
    if (!finding || *where)
        return;
    finding->target = TARGET_NONE;
    finding->row = NULL;
    advisor_point_at_longest(a, finding, CLASS(COMPILE));
}

void check_garbage_collection(struct advisor *a)
{
    struct cause c = cause_of_class(a, LIMIT_HOST, CLASS(GARBAGE));
    cause_report(a, &c, &STALL, "Python's garbage collection takes", cause_where(a, &c),
                 "Call gc.collect() less often, and gc.freeze() once the model is built.");
}

void check_debug_output(struct advisor *a)
{
    struct cause c = cause_of_class(a, LIMIT_HOST, CLASS(DEBUG));
    cause_report(a, &c, &STALL, "Debug output takes", cause_where(a, &c),
                 "Take printing out of the compiled step.");
}

/* Markers that close as soon as their ops are dispatched leave those to run after the last step. */
void check_unblocked_steps(struct advisor *a)
{
    const struct profile *p = a->profile;
    if (!p->has_markers || a->accelerators.n || p->ranks.n > 1)
        return;
    picos first = p->windows.v->start, last = vec_last(&p->windows).end;
    double total = 0, after = 0;
    bool runs_on = false;
    vec_each(track, &p->tracks) {
        vec_each(op, &track->events) {
            if (op->kind != EVENT_OP || op->start < first)
                continue;
            total += (double)op->length;
            after += (double)CLAMP(sat_sub(event_end(op), last), 0, op->length);
            runs_on |= op->start < sat_add(last, PICOS_PER_MILLI) && event_end(op) > last &&
                       !(a->classes->sites[op->site] & CLASS(BACKGROUND));
        }
    }
    if (p->conventions.framework != FRAMEWORK_ANY || !runs_on || after <= total / 2)
        return;
    struct cause c = cause_new(a, LIMIT_EXCUSED);
    cause_take_class(a, &c, CLASSES_HOST);
    a->advice->limit = LIMIT_COMPUTE;
    a->advice->verdict =
        "The recording cannot say what limits the step: its markers close before the work is done.";
    struct finding *finding = advisor_add(
        a, SEVERITY_HIGH, 0,
        "The steps time only the dispatch: ops run asynchronously, and %s of their time comes "
        "after the last "
        "step. Call block_until_ready on the result inside each step, or look at --step=all.",
        advisor_percent(a, after / total));
    finding->precedence = PRECEDENCE_RECORDING;
    advisor_point_at_step(a, finding, vec_last(&p->windows).step);
}
