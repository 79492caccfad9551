#include "load/plan.h"

#include <stdio.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/sort.h"
#include "base/text.h"

struct planner {
    plan_vec *plan;
    const struct reader *reader; /* the request's format, or NULL */
    struct progress *progress;
    struct builder *builder;
    struct error *error;
};

static bool choose_reader(struct planned *file, unsigned stages, int *score, struct error *error)
{
    struct input *in = &file->input;
    struct head head = head_of(in);
    if (!head.size && input_fault(in))
        return error_set(error, "%s: %s", in->path, input_fault(in));
    /* An empty protobuf is a valid one, so a flag that names its kind may bring one. */
    if (!head.size && stages == ANY_STAGE)
        return error_set(error, "%s: is empty%s", in->path,
                         text_ends(in->path, ".pb") ? "; a capture beyond protobuf's 2 GB limit "
                                                      "leaves such a file, so record for less time"
                                                    : "");
    const char *pid = strstr((const char *)head.data, "\"pid\":");
    file->pid = pid ? strtoll(pid + strlen("\"pid\":"), NULL, 10) : 0;
    if (file->reader)
        return true;
    file->reader = readers_best(&head, stages, score);
    const char *refusal = *score < SCORE_SURE ? readers_refusal(&head) : NULL;
    if (refusal)
        return error_set(error, "%s: %s", in->path, refusal);
    if (*score > SCORE_NO)
        return true;
    int other_score;
    const struct reader *other = readers_best(&head, ANY_STAGE, &other_score);
    if (stages == ANY_STAGE)
        return error_set(error,
                         "%s: is not a profile: neither a Chrome or PyTorch trace, an XSpace, "
                         "a recording of Nsight Systems, rocprofv3 or Perfetto, nor one of "
                         "tfprof's or the TPU profiler's files",
                         in->path);
    return other_score < SCORE_LIKELY ||
           error_set(error,
                     "%s: holds a %s, which is not what that flag takes; name the file "
                     "without a flag",
                     in->path, other->name);
}

static void planned_free(struct planned *file)
{
    if (file->execution_trace)
        planned_free(file->execution_trace);
    free(file->execution_trace);
    input_close(&file->input);
    free(file->path);
    *file = (struct planned){0};
}

size_t plan_sweep(plan_vec *plan)
{
    size_t count = plan->n;
    plan->n = 0;
    for (size_t i = 0; i < count; i++) {
        if (plan->v[i].dropped)
            planned_free(&plan->v[i]);
        else
            plan->v[plan->n++] = plan->v[i];
    }
    return count - plan->n;
}

static void read_claim(struct planned *file)
{
    file->claim = file->reader == &reader_trace_json ? claim_read(&file->input, false)
                                                     : (struct claim){.rank = -1};
}

/* The start is read aside: opening an input would keep an export from replacing even a file that
 * is no profile. */
bool plan_peek(struct planned *file, const char *path, int least, struct error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return error_system(error, path);
    char *start = xmalloc(HEAD_SIZE, 2); /* enough to inflate to a whole head */
    *file = (struct planned){.path = xstrdup(path), .found = true};
    input_open_memory(&file->input, file->path, start,
                      fread(start, 1, 2 * (size_t)HEAD_SIZE, stream));
    int score;
    bool ok = choose_reader(file, ANY_STAGE, &score, error) &&
              (score >= least || error_set(error, "%s: is not a profile", path)) &&
              (!fstat(fileno(stream), &file->info) || error_system(error, path));
    file->is_export = file->reader == &reader_summary ||
                      text_starts((const char *)file->input.at, LOAD_EXPORT_START);
    read_claim(file);
    if (ok && !file->is_export)
        outfile_protect(fileno(stream));
    input_close(&file->input);
    if (!ok)
        planned_free(file);
    free(start);
    fclose(stream);
    return ok;
}

/* `reader`, if not NULL, is taken whatever the file looks like. */
static bool add_file(struct planner *p, const char *path, const struct reader *reader,
                     unsigned stages)
{
    struct planned file = {.path = xstrdup(path), .reader = reader};
    bool reopens = strcmp(path, "-") != 0 && !stat(path, &file.info) && S_ISREG(file.info.st_mode);
    int score;
    if (!input_open(&file.input, file.path, reopens ? NULL : p->progress, p->error) ||
        !choose_reader(&file, stages, &score, p->error)) {
        planned_free(&file);
        return false;
    }
    read_claim(&file);
    if (reopens)
        input_close(&file.input);
    vec_push(p->plan, file);
    return true;
}

/* A checkpoint is known by a prefix, and by any of its files. NULL if `path` is none of those. */
static char *checkpoint_index(const char *path)
{
    const char *shard = strstr(text_basename(path), ".data-0");
    int length = shard ? (int)(shard - path) : (int)strlen(path);
    char *index = xasprintf("%.*s.index", length, path);
    if (!access(index, F_OK) && (shard || access(path, F_OK)))
        return index;
    free(index);
    return NULL;
}

static bool add_path(struct planner *p, const char *path)
{
    struct stat info;
    if (!stat(path, &info) && S_ISDIR(info.st_mode))
        return plan_folder(p->plan, path, p->builder, p->error);
    char *index = checkpoint_index(path);
    bool ok = add_file(p, index ? index : path, index ? &reader_checkpoint : p->reader, ANY_STAGE);
    free(index);
    return ok;
}

static bool add_flag(struct planner *p, enum load_flag flag, const char *value)
{
    char *copy = flag == LOAD_CHECKPOINT && !text_ends(value, ".index")
                     ? xasprintf("%s.index", value)
                     : xstrdup(value);
    char *rest = copy;
    bool ok = true;
    /* The flags are in the order of the stages that they name. */
    for (char *path; ok && (path = strsep(&rest, flag == LOAD_RUN_META ? "," : ""));)
        ok = !*path || add_file(p, path, NULL, BIT(flag));
    free(copy);
    return ok;
}

static bool add_memory(struct planner *p, const struct embedded *memory)
{
    if (text_ends(memory->name, ".py")) {
        builder_source(p->builder, builder_text(p->builder, memory->name), memory->data,
                       memory->size);
        return true;
    }
    vec_push(p->plan, (struct planned){
                          .path = xstrdup(memory->name), .reader = p->reader, .claim.rank = -1});
    input_open_memory(&vec_last(p->plan).input, memory->name, memory->data, memory->size);
    int score;
    return choose_reader(&vec_last(p->plan), ANY_STAGE, &score, p->error);
}

/* Drops a file that is named twice, as by a folder and by itself. Summaries have their own
 * way, which warns. */
static void drop_repeats(plan_vec *plan, size_t from)
{
    struct map seen = {0};
    for (struct planned *file = plan->v + from; file < plan->v + plan->n; file++)
        file->dropped = file->info.st_ino && file->reader != &reader_summary &&
                        (*map_at(&seen, hash_mix(file->info.st_dev, 0) ^ file->info.st_ino))++;
    plan_sweep(plan);
    map_free(&seen);
}

static int by_stage(const void *context, uint32_t a, uint32_t b)
{
    const struct planned *files = context;
    return COMPARE(files[a].reader->stage, files[b].reader->stage);
}

/* By the process, and among several hosts' processes by the files' names. */
static size_t kinship(const struct planned *trace, const struct planned *flow, bool only_pair)
{
    size_t shared = 0;
    while (trace->path[shared] && trace->path[shared] == flow->path[shared])
        shared++;
    return only_pair || trace->pid == flow->pid ? 1 + shared : 0;
}

/* An execution trace is no recording: it goes with the trace that is nearest of kin. */
static void attach_execution_traces(plan_vec *plan, struct builder *builder)
{
    plan_vec flows = {0}, others = {0};
    vec_each(file, plan)
        if (file->reader == &reader_execution_trace)
            vec_push(&flows, *file);
        else
            vec_push(&others, *file);
    vec_each(flow, &flows) {
        struct planned *best = NULL;
        size_t most = 0;
        vec_each(trace, &others) {
            size_t kin = kinship(trace, flow, plan->n == 2);
            if (trace->reader == &reader_trace_json && !trace->execution_trace && kin > most)
                best = trace, most = kin;
        }
        if (best)
            best->execution_trace = memcpy(xmalloc(1, sizeof *flow), flow, sizeof *flow);
        else if (others.n)
            builder_warn(builder, "passed over %s: no trace here is of its process", flow->path);
        if (!best && others.n)
            planned_free(flow);
    }
    if (others.n) /* or else its reader says what is missing */
        plan->n = 0;
    vec_each(file, &others)
        vec_push(plan, *file);
    vec_free(&flows);
    vec_free(&others);
}

static int by_time(const void *context, uint32_t a, uint32_t b)
{
    const struct planned *files = context;
    return COMPARE(claim_time(&files[a].claim), claim_time(&files[b].claim));
}

static int ranks_first(const void *context, uint32_t a, uint32_t b)
{
    const struct planned *files = context;
    return COMPARE(files[a].claim.rank < 0, files[b].claim.rank < 0);
}

/* The recordings of one process trade places, so that they are read in order of time. */
static void order_recordings(plan_vec *plan)
{
    struct map processes = {0};
    uint32_t *process_of = xcalloc(plan->n, sizeof *process_of);
    vec_each(file, plan) {
        if (file->claim.rank < 0)
            continue;
        uint32_t *known = map_at(&processes, file->claim.process + plan_seat(file));
        process_of[file - plan->v] = *known = *known ? *known : processes.entries.n;
    }
    struct groups files =
        groups_make(process_of, sizeof *process_of, plan->n, processes.entries.n + 1);
    for (uint32_t process = 1; process <= processes.entries.n; process++) {
        const uint32_t *places = groups_items(&files, process);
        plan_vec own = {0};
        for (size_t i = 0; i < groups_size(&files, process); i++)
            vec_push(&own, plan->v[places[i]]);
        vec_sort_stable(&own, by_time);
        for (size_t i = 0; i < own.n; i++)
            plan->v[places[i]] = own.v[i];
        vec_free(&own);
    }
    groups_free(&files);
    free(process_of);
    map_free(&processes);
}

/* Refuses files that cannot be added up. */
static bool check_mixture(const plan_vec *plan, struct error *error)
{
    const struct planned *first[STAGE_TRACE + 1] = {0}, *clash[2] = {0};
    vec_each(file, plan) {
        enum stage stage = file->reader->stage;
        const struct planned *other = NULL;
        if (stage == STAGE_PROFILE || stage == STAGE_CHECKPOINT)
            other = first[stage];
        else if (stage == STAGE_GRAPH || stage == STAGE_STEP)
            other = first[STAGE_PROFILE];
        else if (stage == STAGE_TRACE && plan->v->reader->stage != STAGE_TRACE)
            other = plan->v;
        if (other && !clash[0]) {
            clash[0] = other;
            clash[1] = file;
        }
        first[stage] = first[stage] ? first[stage] : file;
    }
    return !clash[0] ||
           error_usage(error,
                       "%s (%s) and %s (%s) cannot be opened as one profile; open one, or "
                       "compare them with opscope diff",
                       clash[0]->path, clash[0]->reader->name, clash[1]->path,
                       clash[1]->reader->name);
}

bool plan_make(plan_vec *plan, const struct load_request *request, struct builder *builder,
               struct error *error)
{
    struct planner p = {plan, NULL, request->progress, builder, error};
    if (request->format && !(p.reader = readers_find(request->format, error)))
        return false;
    for (int flag = 0; flag < LOAD_FLAGS; flag++)
        if (request->flags[flag] && *request->flags[flag] &&
            !add_flag(&p, flag, request->flags[flag]))
            return false;
    size_t flagged = plan->n;
    for (size_t i = 0; i < request->path_count; i++)
        if (!add_path(&p, request->paths[i]))
            return false;
    for (const struct embedded *file = request->memory; file && file->name; file++)
        if (!add_memory(&p, file))
            return false;
    if (!plan->n)
        return error_usage(error, "no input; name a file or folder, or try --demo");
    if (!request->is_for_summary)
        drop_repeats(plan, flagged);
    plan_drop_twins(plan, flagged, builder);
    vec_sort_stable(plan, ranks_first);
    vec_sort_stable(plan, by_stage);
    attach_execution_traces(plan, builder);
    order_recordings(plan);
    return check_mixture(plan, error);
}

void plan_free(plan_vec *plan)
{
    vec_each(file, plan)
        planned_free(file);
    vec_free(plan);
}
