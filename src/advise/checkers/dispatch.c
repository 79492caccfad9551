/* The host's overhead for each op or launch, which is small each time and adds up. */
#include "advise/checkers.h"

static const struct rule IDLE = {.limit = 0.1, .high = 0.25};

/* More than this for each graph that is called is no overhead of calling it. */
static const double MOST_GLUE = 500 * PICOS_PER_MICRO;

/* The context says whether the time between ops counts too. */
static double judge_glue(const struct advisor *a, uint32_t site, const void *with_python)
{
    const struct site *s = &a->profile->sites.v[site];
    class_set classes = a->site_classes[site];
    if (!(classes & (CLASS(COMPILED_REGION) | CLASS(COMPILED_BACKWARD))))
        return 0;
    bool is_wrapper = strstr(profile_text(a->profile, s->type), "CompiledFunction") &&
                      a->host_time[site] < MOST_GLUE * a->runs[site];
    return is_wrapper || classes & (CLASS(SCALAR_READ) | CLASS(TINY)) ||
           (classes & CLASS(NO_OP) && *(const bool *)with_python);
}

static bool is_region(const struct advisor *a, uint32_t site)
{
    str_id type = a->profile->sites.v[site].type;
    return op_class_of_text(a->classes, type) & CLASS(COMPILED_REGION);
}

/* After a break, the rest of the function is compiled apart, and runs inside the first region. */
void check_graph_breaks(struct advisor *a)
{
    static const struct rule rule = {.limit = 0.05, .high = 0.2};
    double calls = 0, resumed = 0, graphs = 0, python = 0;
    uint32_t scalar_read = 0;
    for (uint32_t site = 1; site < a->profile->sites.n; site++) {
        class_set classes = a->site_classes[site];
        if (!(classes & CLASS(COMPILED_REGION)) || classes & CLASS(COMPILE))
            continue;
        if (is_region(a, site))
            *(a->site_classes[a->profile->sites.v[site].parent] & CLASS(COMPILED_REGION)
                  ? &resumed
                  : &calls) += a->runs[site];
        graphs += a->classes->sites[site] & CLASS(COMPILED_GRAPH) ? a->runs[site] : 0;
        python += classes & CLASS(NO_OP) ? a->unclaimed[site] : 0;
        scalar_read = classes & CLASS(SCALAR_READ) && a->runs[site] ? site : scalar_read;
    }
    if (!resumed)
        return;
    struct cause c = cause_new(a, LIMIT_HOST);
    cause_take_sites(a, &c, judge_glue, &(bool){python < MOST_GLUE * (calls + resumed)});
    uint32_t line = advisor_user_place(a, a->profile->sites.v[scalar_read].place[VIEW_CODE]);
    const char *detail =
        advisor_text(a, "%s: each compiled call runs in %.0f pieces%s",
                     line ? advisor_where(a, scalar_read) : cause_where(a, &c),
                     ratio(graphs ? graphs : calls + resumed, calls),
                     scalar_read ? ", and reads a tensor's value between them" : "");
    struct finding *finding =
        cause_report(a, &c, &rule, "Graph breaks cost", detail,
                     "Compile with fullgraph=True, or set TORCH_LOGS=graph_breaks, to find each.");
    if (finding)
        advisor_point_at_line(a, finding, scalar_read, line);
}

/* With no accelerator: ops too small to be worth their dispatch, and all Python that is left. */
void check_tiny_ops(struct advisor *a)
{
    const double many = 500, dispatch = 50 * PICOS_PER_MICRO;
    static const struct rule rule = {0.2, 0.35, 0.75, "the cure saves three quarters", false};
    if (a->accelerators.n || a->profile->conventions.flat_ops)
        return;
    double count = 0;
    for (uint32_t site = 1; site < a->profile->sites.n; site++)
        if (a->site_classes[site] & ~a->site_classes[a->profile->sites.v[site].parent] &
                CLASS(TINY) &&
            a->unclaimed[site] > 0)
            count += a->runs[site];
    struct cause c = cause_new(a, LIMIT_HOST);
    cause_take_class(a, &c, CLASS(TINY) | CLASS(NO_OP));
    const char *compile = a->profile->conventions.framework == FRAMEWORK_TORCH
                              ? "torch.compile"
                              : "jax.jit or tf.function";
    const char *where = cause_where(a, &c);
    if (count >= many && c.time < count * dispatch) {
        const char *ops = advisor_count(a, count, "op", "ops");
        cause_report(a, &c, &rule, advisor_text(a, "Tiny ops%s take", where),
                     advisor_text(a, ", with the Python between them: %s, such as %s", ops,
                                  cause_ops(a, &c)),
                     advisor_text(a, "Vectorize the loop, or compile it with %s.", compile));
        return;
    }
    /* Tracing every Python call makes each about twice as slow. */
    struct rule diffuse = rule;
    diffuse.limit = a->profile->views & BIT(VIEW_CODE) ? 0.35 : rule.limit;
    a->checker = "python_time";
    cause_report(
        a, &c, &diffuse, "Python and framework overhead takes",
        advisor_text(a, ", in short gaps between ops%s", where),
        advisor_text(a, "Give each call more work, or compile the whole step with %s.", compile));
}

/* A call that is slow behind a queue of work only waits, and is not on the path. */
void check_slow_launch(struct advisor *a)
{
    const picos slow_call = 50 * PICOS_PER_MICRO;
    static const struct rule rule = {.limit = 0.03, .high = 0.15};
    if (!(a->classes->any & CLASS(LAUNCH))) {
        advisor_lack(a,
                     "No launch calls: they are in GPU traces of PyTorch, TensorFlow 2 and JAX.");
        return;
    }
    struct cause c = cause_new(a, LIMIT_HOST);
    vec_each(track, &a->profile->tracks) {
        if (!advisor_has_track(a, track, CLASS(LAUNCH)))
            continue;
        vec_each(call, &track->events)
            if (call->kind == EVENT_CALL && call->length > slow_call &&
                op_class_of_event(a->classes, call, track->rank) & CLASS(LAUNCH) &&
                !strstr(profile_text(a->profile, call->name), "Graph"))
                cause_take_between(a, &c, track->rank,
                                   (struct interval){call->start, event_end(call)}, CLASSES_HOST);
    }
    cause_report(a, &c, &rule, "Launch calls of over 50 us take",
                 advisor_text(a, ", in %s%s", cause_ops(a, &c), cause_where(a, &c)),
                 "Look for other users of the device, too few CPU cores, or CUDA_LAUNCH_BLOCKING.");
}

static double count_kernels(const struct advisor *a, uint32_t device)
{
    double count = 0;
    groups_each(track, &a->coverage->device_tracks, device)
        vec_each(event, &a->profile->tracks.v[*track].events)
            count += event_on_device(event) && advisor_has_event(a, event);
    return count / (double)a->slices[SIDE_MAIN].steps;
}

static const char *launch_cure(const struct advisor *a)
{
    if (a->profile->conventions.framework != FRAMEWORK_TORCH)
        return "Compile the whole step with XLA, or use a larger batch.";
    if (a->classes->any & CLASS(COMPILED_REGION))
        return "It is compiled already, so capture it as a CUDA graph: mode=\"reduce-overhead\".";
    return "Capture the step as a CUDA graph, as torch.compile(mode=\"reduce-overhead\") does, or "
           "use a larger batch.";
}

/* All host time that is left beside a device that gets many kernels goes into launching them. */
void check_launch_overhead(struct advisor *a)
{
    const double many = 20;
    static const struct rule rule = {0.1, 0.25, 1, "a graph launches them at no cost", false};
    const struct accelerator *device = &vec_last(&a->accelerators);
    double kernels = count_kernels(a, device->device);
    if (!(a->classes->any & CLASS(LAUNCH)) || kernels < many)
        return;
    struct cause c = cause_new(a, LIMIT_HOST);
    cause_take_class(a, &c, CLASSES_HOST);
    cause_report(a, &c, &rule, "Host overhead between launches takes",
                 advisor_text(a, "%s: the host cannot keep up with %s, of %s on average",
                              cause_where(a, &c), advisor_count(a, kernels, "kernel", "kernels"),
                              units_time(device->busy / kernels).text),
                 launch_cure(a));
}

static void report_idle(struct advisor *a, const char *cure)
{
    struct cause c = cause_new(a, LIMIT_HOST);
    cause_take_class(a, &c, CLASSES_HOST | CLASS(DEVICE_GAP));
    bool is_gap = a->site_classes[cause_site(&c)] & CLASS(DEVICE_GAP);
    const char *device = advisor_device(a, a->accelerators.v->device);
    cause_report(a, &c, &IDLE,
                 is_gap ? advisor_text(a, "%s idles between ops for", device)
                        : advisor_text(a, "The host's work between %s's ops takes", device),
                 cause_where(a, &c), cure);
}

void check_idle_between_ops(struct advisor *a)
{
    if (a->profile->devices.v[a->accelerators.v->device].kind == DEVICE_TPU)
        report_idle(a, "Run fewer, larger programs, and keep the next one queued.");
}

/* The idleness that no cause explains, and a device that has less to do than its fellows. */
void check_low_utilization(struct advisor *a)
{
    const double low = 0.5;
    const struct accelerator *least = a->accelerators.v, *most = &vec_last(&a->accelerators);
    report_idle(a, "See what the host does in the gaps, or use a larger batch.");
    if (advisor_finding(a, "low_utilization") || most->busy < low * most->wall ||
        least->busy >= low * most->busy)
        return;
    struct finding *finding =
        advisor_add(a, SEVERITY_INFO, 0,
                    "%s is busy for only %s, and %s for %s. Balance the work between them.",
                    advisor_device(a, least->device), advisor_portion(a, least->busy),
                    advisor_device(a, most->device), advisor_percent(a, most->busy / most->wall));
    finding->time = most->busy - least->busy;
    advisor_point_at_longest(a, finding, CLASS(ON_DEVICE));
}
