#include "advise/advise.h"

#include <ctype.h>

#include "advise/checkers.h"
#include "advise/job.h"
#include "model/shapes.h"
#include "query/rates.h"

#define CHECKER_ROW(name, needs) {#name, check_##name, needs},

static const struct checker {
    const char *name;
    void (*check)(struct advisor *a);
    unsigned needs;
} checkers[] = {CHECKERS(CHECKER_ROW)};

/* What to record, with any framework and then where it differs. */
static const struct remedy {
    enum need need;
    const char *any, *torch, *tf1, *system;
} remedies[] = {
    {NEED_TIMES, "No times: record a step.",
     .tf1 = "No times: run a step with RunOptions(trace_level=FULL_TRACE), and open its "
            "RunMetadata with the graph."},
    {NEED_ACCELERATOR, "No accelerator work: if the job has a GPU or TPU, turn device tracing on.",
     .torch = "No GPU work: if the job has a GPU, record with ProfilerActivity.CUDA.",
     .system = "No GPU work: record with nsys --trace=cuda,nvtx or rocprofv3 --runtime-trace."},
    {NEED_STEPS,
     "Under 3 steps: record more, each inside a StepTraceAnnotation or a Trace with "
     "step_num.",
     .torch = "Under 3 steps: give the profiler a schedule with active=3 or more, and call its "
              "step().",
     .tf1 = "Under 3 steps: save the RunMetadata of more steps, and open them together.",
     .system = "Under 3 steps: record more, each in a range named 'step N'."},
    {NEED_STACKS, "No Python stacks: record with python_tracer_level=1.",
     .torch = "No Python stacks: record with with_stack=True.",
     .tf1 = "No Python stacks: write an op log, and open it with the graph.",
     .system = "No Python stacks: record with opscope run."},
    {NEED_SHAPES, .any = "No shapes or types: record with record_shapes=True.",
     .system = "No shapes or types: record with opscope run, or emit_nvtx(record_shapes=True)."},
    {NEED_MEMORY,
     "No allocations: TensorFlow records them at host_tracer_level=2, and JAX does not.",
     .torch = "No allocations: record with profile_memory=True.",
     .tf1 = "No allocations: record RunMetadata with RunOptions(trace_level=FULL_TRACE).",
     .system = "No allocations: record with opscope run --memory."},
    {NEED_GRAPH,
     "No dataflow graph: open a GraphDef with its RunMetadata, or the xplane.pb of an "
     "XLA program.",
     .torch = "No dataflow graph: a PyTorch trace cannot hold one.",
     .system = "No dataflow graph: this format cannot hold one."},
    {NEED_PEAKS, "No FLOPs or peaks: a TPU's xplane.pb holds both.",
     .torch = "No FLOPs or peaks: record with record_shapes=True, and name an unknown GPU with "
              "--peaks.",
     .system = "No FLOPs or peaks: they need shapes and types, so record with opscope run."},
};

const char *advise_checker_name(size_t index)
{
    return index < COUNT_OF(checkers) ? checkers[index].name : NULL;
}

static unsigned find_evidence(const struct advisor *a)
{
    const struct profile *p = a->profile;
    unsigned has = (a->slices[SIDE_BASE].profile ? FOR_COMPARISON : 0) |
                   (p->conventions.framework == FRAMEWORK_TORCH ? FOR_TORCH : 0) |
                   (p->conventions.declared_nodes ? FOR_GRAPH_DEF : 0) |
                   (a->wall > 0 ? NEED_TIMES : 0) | (a->accelerators.n ? NEED_ACCELERATOR : 0) |
                   (profile_step_count(p) >= 3 ? NEED_STEPS : 0) | (p->edges.n ? NEED_GRAPH : 0);
    vec_each(frame, &p->frames)
        has |= frame->file ? NEED_STACKS : 0;
    vec_each(site, &p->sites)
        has |= shapes_any(p, site->inputs) ? NEED_SHAPES : 0;
    has |= p->pools.n ? NEED_MEMORY : 0;
    struct roof roof = rates_roof(&a->slices[SIDE_MAIN]);
    has |= roof.device && roof.bandwidth > 0 ? NEED_PEAKS : 0;
    return has;
}

static void skip(struct advisor *a, unsigned missing)
{
    if (missing & (FOR_COMPARISON | FOR_TORCH | FOR_GRAPH_DEF) ||
        a->profile->conventions.only_memory)
        return;
    const struct remedy *remedy = remedies;
    while (!(missing & remedy->need))
        remedy++;
    enum framework framework = a->profile->conventions.framework;
    const char *own = a->profile->conventions.is_system_trace ? remedy->system
                      : framework == FRAMEWORK_TORCH          ? remedy->torch
                      : framework == FRAMEWORK_TF1            ? remedy->tf1
                                                              : NULL;
    advisor_lack(a, own ? own : remedy->any);
}

static bool is_about(const struct advisor *a, const struct finding *finding, uint32_t site)
{
    const struct site *sites = a->profile->sites.v;
    vec_each(item, &finding->cure)
        if (item->site == site && item->scale < 0.5)
            return true;
    return finding->target != TARGET_STEP && sites[finding->site].type == sites[site].type;
}

/* An alarm about the very thing that made a regression, or a straggler, becomes a part of that
 * finding. */
static void fold_into(struct advisor *a, const char *checker)
{
    struct finding *whole = advisor_alarm(a, checker);
    if (!whole || !whole->site)
        return;
    vec_each(finding, &a->advice->findings) {
        if (finding <= whole || finding->stake <= 0 || !is_about(a, finding, whole->site))
            continue;
        advisor_extend(a, whole, finding->message);
        finding->message = NULL;
        vec_free(&finding->cure);
    }
    vec_keep(finding, &a->advice->findings, finding->message);
}

static int by_stake(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->precedence != b->precedence ? COMPARE(b->precedence, a->precedence)
           : a->stake != b->stake         ? COMPARE(b->stake, a->stake)
           : a->severity != b->severity   ? COMPARE(b->severity, a->severity)
           : a->time != b->time           ? COMPARE(b->time, a->time)
                                          : COMPARE(a->order, b->order);
}

/* Advice is about one step, so the whole recording is taken as its mean. */
static bool choose_slices(const struct engine *engine, const struct query *query,
                          struct slice slices[SIDE_COUNT], struct error *error)
{
    struct query *recorded = memcpy(xmalloc(1, sizeof *query), query, sizeof *query);
    recorded->what_if[0] = '\0';
    bool ok = engine_slices(engine, recorded, slices, error);
    free(recorded);
    if (!ok)
        return false;
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (slices[side].profile && !slices[side].first_step) {
            slices[side].first_step = 1;
            slices[side].mean = true;
        }
    }
    return true;
}

struct advice *advise(struct engine *engine, const struct query *query, const atomic_bool *cancel,
                      struct error *error)
{
    struct slice slices[SIDE_COUNT];
    if (!choose_slices(engine, query, slices, error))
        return NULL;
    struct advisor a;
    advisor_open(&a, slices, cancel);
    struct advice *advice = a.advice;
    if (a.accelerators.n) {
        advice->idlest = a.accelerators.v->device;
        advice->busy_share = ratio(a.accelerators.v->busy, a.accelerators.v->wall);
    }
    bool is_job = job_has_advice(&a);
    if (!is_job)
        advisor_read_path(&a);
    advice->step_time = a.wall;
    unsigned evidence = find_evidence(&a);
    for (size_t i = 0; i < COUNT_OF(checkers) && !advisor_cancelled(&a); i++) {
        if (is_job && !(checkers[i].needs & FOR_COMPARISON))
            continue;
        a.checker = checkers[i].name;
        if (checkers[i].needs & ~evidence)
            skip(&a, checkers[i].needs & ~evidence);
        else
            checkers[i].check(&a);
    }
    if (is_job)
        job_advise(&a);
    fold_into(&a, "regression");
    if (!is_job) {
        fold_into(&a, "straggler");
        advisor_give_verdict(&a);
    }
    bool cancelled = advisor_cancelled(&a);
    advisor_close(&a);
    if (cancelled) {
        advice_free(advice);
        error_set(error, "cancelled");
        return NULL;
    }
    vec_sort(&advice->findings, by_stake);
    return advice;
}

void advice_free(struct advice *advice)
{
    if (!advice)
        return;
    vec_each(finding, &advice->findings)
        vec_free(&finding->cure);
    text_vec_free(&advice->texts);
    vec_free(&advice->findings);
    vec_free(&advice->skipped);
    free(advice);
}

float *finding_scales(const struct finding *finding, const struct profile *profile)
{
    float *scales = xmalloc(profile->sites.n, sizeof *scales);
    for (size_t site = 0; site < profile->sites.n; site++)
        scales[site] = 1;
    vec_each(item, &finding->cure)
        scales[item->site] = item->scale;
    return scales;
}

char *advice_heading(const struct advice *advice)
{
    const char *calm = !advice->findings.n                             ? "No findings."
                       : advice->findings.v->severity == SEVERITY_INFO ? "No alarms."
                                                                       : "";
    return xasprintf("%s%s%s", advice->verdict ? advice->verdict : "",
                     advice->verdict && *calm ? " " : "", calm);
}

static bool is_first_of_reason(const struct advice *advice, const struct skipped *skipped)
{
    const struct skipped *first = advice->skipped.v;
    while (strcmp(first->message, skipped->message) != 0)
        first++;
    return first == skipped;
}

/* Each reason begins with what is lacking, and a colon. */
char *advice_skipped_line(const struct advice *advice)
{
    struct buf line = {0};
    vec_each(skipped, &advice->skipped) {
        const char *reason = skipped->message;
        if (*reason && is_first_of_reason(advice, skipped))
            buf_printf(&line, "%s%c%.*s",
                       line.n ? ", " : "Not checked: ", tolower((unsigned char)*reason),
                       (int)strcspn(reason + 1, ":"), reason + 1);
    }
    if (line.n)
        buf_putc(&line, '.');
    return line.n ? buf_take(&line) : NULL;
}

void advice_describe_skipped(const struct advice *advice, const struct skipped *first,
                             struct buf *out)
{
    if (!is_first_of_reason(advice, first))
        return;
    buf_printf(out, "%s (%s", first->message, first->checker);
    vec_each(other, &advice->skipped)
        if (other > first && !strcmp(other->message, first->message))
            buf_printf(out, ", %s", other->checker);
    buf_putc(out, ')');
}
