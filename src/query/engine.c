#include "query/engine.h"

#include <glob.h>
#include <unistd.h>

#include "analysis/critical.h"
#include "base/parallel.h"
#include "query/filter.h"
#include "query/sums.h"
#include "query/what_if.h"

struct base {
    char *path;
    struct profile *profile;
};

struct prediction {
    char *rules;
    struct profile *profile;
};

struct engine {
    const struct profile *profile;
    struct profile *owned; /* the same, if the engine loaded it */
    VEC(struct base) bases;
    VEC(struct prediction) predictions;
    VEC(struct tree *) trees;
    struct figures *figures[VIEW_COUNT]; /* the latest of each view */
    struct matcher matchers[VIEW_COUNT][PATTERN_COUNT];
    struct strtab literals; /* the filters that have been taken literally */
};

struct engine *engine_new(const struct profile *profile)
{
    struct engine *engine = xcalloc(1, sizeof *engine);
    engine->profile = profile;
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    for (int view = 0; view < VIEW_COUNT; view++) {
        figures_release(engine->figures[view]);
        for (int role = 0; role < PATTERN_COUNT; role++)
            matcher_free(&engine->matchers[view][role]);
    }
    vec_each(tree, &engine->trees)
        tree_free(*tree);
    vec_each(base, &engine->bases) {
        free(base->path);
        profile_free(base->profile);
    }
    vec_each(prediction, &engine->predictions) {
        free(prediction->rules);
        critical_free_prediction(prediction->profile);
    }
    vec_free(&engine->predictions);
    profile_free(engine->owned);
    vec_free(&engine->trees);
    strtab_free(&engine->literals);
    vec_free(&engine->bases);
    free(engine);
}

const struct profile *engine_profile(const struct engine *engine)
{
    return engine->profile;
}

const struct profile *engine_base(const struct engine *engine, const char *path)
{
    vec_each(base, &engine->bases)
        if (!strcmp(base->path, path))
            return base->profile;
    return NULL;
}

bool engine_load_base(struct engine *engine, const struct query *query, struct progress *progress,
                      struct error *error)
{
    const char *path = query->base;
    if (!*path || engine_base(engine, path))
        return true;
    /* A shell leaves the wildcards and the ~ of --base=old.* as they are. */
    glob_t found = {0};
    bool expands = access(path, F_OK) && !glob(path, GLOB_TILDE, NULL, &found);
    struct load_request request = {.paths = expands ? (const char *const *)found.gl_pathv : &path,
                                   .path_count = expands ? found.gl_pathc : 1,
                                   .progress = progress,
                                   .events = EVENTS_OF_ONE};
    struct query recorded = *query; /* a base is not replayed, and so may lack its events */
    recorded.what_if[0] = '\0';
    struct profile *base = engine_load(request, &recorded, error);
    globfree(&found);
    if (base)
        vec_push(&engine->bases, (struct base){xstrdup(path), base});
    return base;
}

void engine_predict(struct engine *engine, const char *label, const float *scales)
{
    vec_push(&engine->predictions,
             (struct prediction){xstrdup(label), critical_predict(engine->profile, scales)});
}

static const struct profile *predict(struct engine *engine, const char *rules, struct error *error)
{
    const struct profile *p = engine->profile;
    for (uint32_t rank = 0; rank < p->ranks.n; rank++) {
        if (!critical_can_replay(p, rank)) {
            error_usage(error, p->lacks_events
                                   ? "what_if needs events, which are not kept of many ranks; give "
                                     "--what_if on the command line"
                                   : "what_if needs timed events, and this profile has none");
            return NULL;
        }
    }
    uint64_t matched = 0;
    float *scales = what_if_scales(p, rules, &matched, error);
    bool ok = scales && what_if_all_matched(rules, matched, error);
    if (ok)
        engine_predict(engine, rules, scales);
    free(scales);
    return ok ? vec_last(&engine->predictions).profile : NULL;
}

static const struct profile *find_subject(const struct engine *engine, const struct query *query)
{
    vec_each(prediction, &engine->predictions)
        if (!strcmp(prediction->rules, query->what_if))
            return prediction->profile;
    return engine->profile;
}

const struct profile *engine_subject(struct engine *engine, const struct query *query,
                                     struct error *error)
{
    const struct profile *p = find_subject(engine, query);
    if (strcmp(query->step_marker, profile_text(p, p->step_marker)) != 0) {
        error_usage(error,
                    "step_marker counts only as a profile is opened; give it on the command line");
        return NULL;
    }
    if (query->time_range.end && p->lacks_events) {
        error_usage(error, "time_range needs events, which are not kept of many ranks; give "
                           "--time_range on the command line");
        return NULL;
    }
    return query->what_if[0] && !p->is_prediction ? predict(engine, query->what_if, error) : p;
}

struct opening {
    struct engine *engine;
    const struct load_request *request;
    const struct query *query;
    struct error errors[SIDE_COUNT];
    bool has_base;
};

static void open_side(void *context, size_t side)
{
    struct opening *o = context;
    if (side == SIDE_MAIN)
        o->engine->profile = o->engine->owned =
            engine_load(*o->request, o->query, &o->errors[side]);
    else
        o->has_base = engine_load_base(o->engine, o->query, o->request->progress, &o->errors[side]);
}

struct engine *engine_open(const struct load_request *request, const struct query *query,
                           struct error *error)
{
    struct opening o = {engine_new(NULL), request, query, .has_base = true};
    parallel_run(&(struct parallel_job){query->base[0] ? SIDE_COUNT : 1, open_side, NULL, &o});
    if (o.engine->profile && o.has_base)
        return o.engine;
    *error = o.errors[o.engine->profile ? SIDE_BASE : SIDE_MAIN];
    engine_free(o.engine);
    return NULL;
}

static bool choose_memory(struct slice *slice, const struct query *query, int64_t at,
                          struct error *error)
{
    return (!query->device[0] && !query_uses(query, METRIC_LIVE_BYTES)) ||
           slice_choose_memory(slice, query->device, at == AT_SAME ? query->at : at, error);
}

bool engine_slices(const struct engine *engine, const struct query *query,
                   struct slice slices[SIDE_COUNT], struct error *error)
{
    struct slice *main = &slices[SIDE_MAIN];
    slices[SIDE_BASE] = (struct slice){0};
    if (!slice_make(main, find_subject(engine, query), query->step, query->rank, 0, error) ||
        !choose_memory(main, query, query->at, error))
        return false;
    main->peaks = query->peaks.peaks;
    if (!query_compares(query))
        return true;
    const struct profile *base = query->base[0]          ? engine_base(engine, query->base)
                                 : query_has_base(query) ? main->profile
                                                         : engine->profile;
    if (!base)
        return error_set(error, "%s: the base has not been loaded", query->base);
    bool same_step = query->base_step == STEP_SAME;
    int64_t rank = query->base_rank == RANK_SAME ? query->rank : query->base_rank;
    bool of_others = base == main->profile && rank == query->rank && query->step >= 0;
    if (!slice_make(&slices[SIDE_BASE], base, same_step ? query->step : query->base_step, rank,
                    of_others ? main->first_step : 0, error) ||
        !choose_memory(&slices[SIDE_BASE], query, query->base_at, error))
        return error_usage(error, "in the base, %s", error->text);
    slices[SIDE_BASE].peaks = main->peaks;
    if (query->swap) {
        struct slice swapped = *main;
        *main = slices[SIDE_BASE];
        slices[SIDE_BASE] = swapped;
    }
    return true;
}

static bool is_same_key(const struct tree_key *a, const struct tree_key *b)
{
    return a->profiles[SIDE_MAIN] == b->profiles[SIDE_MAIN] &&
           a->profiles[SIDE_BASE] == b->profiles[SIDE_BASE] && a->view == b->view &&
           a->grouping == b->grouping && a->op_detail == b->op_detail &&
           a->cut_functions == b->cut_functions && a->fold_library == b->fold_library &&
           a->consumers == b->consumers && a->references == b->references &&
           a->merge_repeats == b->merge_repeats && a->invert == b->invert &&
           a->for_people == b->for_people;
}

static const struct tree *find_tree(struct engine *engine, const struct result *result)
{
    const struct query *query = &result->query;
    const struct profile *base = result->slices[SIDE_BASE].profile;
    struct tree_key key = {0};
    key.profiles[SIDE_MAIN] = result->slices[SIDE_MAIN].profile;
    key.profiles[SIDE_BASE] = base != key.profiles[SIDE_MAIN] ? base : NULL;
    key.view = query->view;
    key.grouping = query_grouping(query);
    key.op_detail = key.view == VIEW_OP && !key.grouping ? query->op_detail : DETAIL_NONE;
    key.cut_functions = key.view == VIEW_CODE && query->rules.cut_functions;
    key.fold_library = key.view == VIEW_CODE && query->fold_library;
    key.consumers = key.view == VIEW_GRAPH && query->consumers;
    key.references = key.view == VIEW_GRAPH && query->references;
    key.merge_repeats = key.view != VIEW_GRAPH && !key.grouping && query->merge_repeats;
    key.invert = key.view <= VIEW_CODE && query->invert;
    key.for_people = key.view == VIEW_SCOPE && query->for_people;
    vec_each(tree, &engine->trees)
        if (is_same_key(&(*tree)->key, &key))
            return *tree;
    vec_push(&engine->trees, tree_build(&key));
    return vec_last(&engine->trees);
}

static unsigned needed_metrics(const struct query *query)
{
    unsigned needed = BIT(METRIC_MICROS) | BIT(METRIC_ACCELERATOR_MICROS) | BIT(METRIC_CPU_MICROS);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (query_uses(query, metric) ||
            (query->with_rates && metric >= METRIC_TFLOPS_PER_SECOND && metric <= METRIC_ROOFLINE))
            needed |= BIT(metric) | (columns[metric].per ? BIT(columns[metric].per) : 0);
    return needed & BIT(METRIC_OCCURRENCE) ? needed | BIT(METRIC_RUN_COUNT) : needed;
}

static bool attach_figures(struct engine *engine, struct result *result, const atomic_bool *cancel,
                           struct error *error)
{
    struct figures **cached = &engine->figures[result->query.view];
    if (!figures_suit(*cached, result)) {
        figures_release(*cached);
        if (!(*cached = figures_make(result, cancel, error)))
            return false;
    }
    struct figures *f = result->figures = *cached;
    f->references++;
    result->flags = f->flags;
    if (result->query.with_rates)
        result->roof = rates_roof(&result->slices[SIDE_MAIN]);
    unsigned needed = needed_metrics(&result->query);
    for (int side = 0; side < result->sides; side++) {
        result->accounted[side] = f->accounted[side];
        for (int metric = 0; metric < METRIC_COUNT && !*cancel; metric++) {
            if (!(needed & BIT(metric)))
                continue;
            if (!f->series[side][metric].own)
                f->series[side][metric] = figures_sum(f, side, &f->slices[side], metric);
            result->series[side][metric] = f->series[side][metric];
        }
    }
    enum metric first = query_metric(&result->query);
    if (result->sides > 1 && !f->noise[first] && first != METRIC_LIVE_BYTES)
        f->noise[first] = noise_of_rows(f, first, cancel);
    result->noise = f->noise[first];
    enum split split = columns[first].scale ? SPLIT_NONE : result->query.split_by;
    if (split && !f->portions[split][first].v)
        f->portions[split][first] = figures_split(f, split, first);
    result->portions = f->portions[split][first];
    return true;
}

static bool choose_lines(struct engine *engine, struct result *result, const atomic_bool *cancel,
                         struct error *error)
{
    struct matcher *matchers = engine->matchers[result->query.view];
    for (int role = PATTERN_START; role < PATTERN_COUNT; role++)
        if (!matcher_prepare(&matchers[role], result->query.patterns[role], result->tree,
                             &engine->literals, cancel, error))
            return false;
    filter_lines(result, matchers, cancel);
    bool ok = true;
    for (int role = PATTERN_START; role < PATTERN_COUNT; role++) {
        if (matchers[role].pattern && !pattern_check(matchers[role].pattern, error)) {
            matcher_free(&matchers[role]); /* some of its verdicts are wrong */
            ok = false;
        }
    }
    return ok;
}

/* A base that is another step keeps the whole of it. */
static bool narrow(struct result *result, struct error *error)
{
    const struct query *query = &result->query;
    for (int side = 0; side < result->sides; side++)
        if ((side == (result->sides > 1 && query->swap) || query->base_step == STEP_SAME) &&
            !slice_narrow(&result->slices[side], query->time_range, query->step, error))
            return false;
    for (int side = 0; side < result->sides; side++)
        slice_seek_in_range(&result->slices[side]);
    return true;
}

struct result *engine_run(struct engine *engine, const struct query *query,
                          const atomic_bool *cancel, struct error *error)
{
    static const atomic_bool never;
    cancel = cancel ? cancel : &never;
    struct result *result = xcalloc(1, sizeof *result);
    result->query = *query;
    result->sides = query_compares(query) ? SIDE_COUNT : 1;
    if (engine_subject(engine, query, error) &&
        engine_slices(engine, query, result->slices, error) && narrow(result, error)) {
        result->tree = find_tree(engine, result);
        if (attach_figures(engine, result, cancel, error) && !*cancel &&
            choose_lines(engine, result, cancel, error) && !*cancel)
            return result;
    }
    if (*cancel)
        error_set(error, "cancelled");
    result_free(result);
    return NULL;
}

void result_add_site_times(struct result *result)
{
    for (int side = 0; side < result->sides; side++) {
        int64_t **times = &result->figures->site_times[side];
        if (!*times)
            *times = slice_site_values(&result->slices[side], METRIC_MICROS, VIEW_OP);
        result->site_times[side] = *times;
    }
}

void result_free(struct result *result)
{
    if (!result)
        return;
    for (int side = 0; result->recounted && side < result->sides; side++)
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            free(result->series[side][metric].total);
    figures_release(result->figures);
    vec_free(&result->lines);
    free(result->line_of);
    free(result);
}
