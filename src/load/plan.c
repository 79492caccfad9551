#include "load/plan.h"

#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"

#pragma weak reader_checkpoint

static bool choose_reader(struct planned *file, unsigned stages, int *score, struct error *error)
{
    struct input *in = &file->input;
    struct head head = head_of(in);
    if (!head.size && input_fault(in))
        return error_set(error, "%s: %s", in->path, input_fault(in));
    /* An empty protobuf is a valid one, so a flag that names its kind may bring one. */
    if (!head.size && stages == ANY_STAGE)
        return error_set(error,
                         "%s: the file is empty; a capture beyond protobuf's 2 GB limit "
                         "leaves such a file, so try recording for less time",
                         in->path);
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
                         "nor one of tfprof's or the TPU profiler's files",
                         in->path);
    return other_score < SCORE_LIKELY ||
           error_set(error,
                     "%s: holds a %s, which is not what that flag takes; name the file "
                     "without a flag",
                     in->path, other->name);
}

static void planned_free(struct planned *file)
{
    input_close(&file->input);
    free(file->path);
    *file = (struct planned){0};
}

bool plan_probe(struct planned *file, const char *path, const struct reader *reader,
                unsigned stages, int *score, struct error *error)
{
    *file = (struct planned){.path = xstrdup(path), .reader = reader};
    *score = SCORE_SURE;
    bool reopens =
        strcmp(path, "-") != 0 && !stat(path, &file->info) && S_ISREG(file->info.st_mode);
    if (!input_open(&file->input, file->path, NULL, error) ||
        !choose_reader(file, stages, score, error)) {
        planned_free(file);
        *score = SCORE_NO;
        return false;
    }
    if (reopens)
        input_close(&file->input);
    return true;
}

static bool add_file(plan_vec *plan, const char *path, const struct reader *reader, unsigned stages,
                     struct error *error)
{
    struct planned file;
    int score;
    if (!plan_probe(&file, path, reader, stages, &score, error))
        return false;
    vec_push(plan, file);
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

static bool add_path(plan_vec *plan, const char *path, const struct reader *reader,
                     struct builder *builder, struct error *error)
{
    struct stat info;
    if (!stat(path, &info) && S_ISDIR(info.st_mode))
        return plan_folder(plan, path, builder, error);
    char *index = checkpoint_index(path);
    bool ok =
        add_file(plan, index ? index : path, index ? &reader_checkpoint : reader, ANY_STAGE, error);
    free(index);
    return ok;
}

static bool add_flag(plan_vec *plan, enum load_flag flag, const char *value, struct error *error)
{
    char *copy = flag == LOAD_CHECKPOINT && !text_ends(value, ".index")
                     ? xasprintf("%s.index", value)
                     : xstrdup(value);
    char *rest = copy;
    bool ok = true;
    /* The flags are in the order of the stages that they name. */
    for (char *path; ok && (path = strsep(&rest, flag == LOAD_RUN_META ? "," : ""));)
        ok = !*path || add_file(plan, path, NULL, BIT(flag), error);
    free(copy);
    return ok;
}

static bool add_memory(plan_vec *plan, const struct embedded *memory, const struct reader *reader,
                       struct error *error)
{
    vec_push(plan, (struct planned){.path = xstrdup(memory->name), .reader = reader});
    input_open_memory(&vec_last(plan).input, memory->name, memory->data, memory->size);
    int score = SCORE_SURE;
    return choose_reader(&vec_last(plan), ANY_STAGE, &score, error);
}

/* Drops a file that is named twice, as by a folder and by itself. */
static void drop_repeats(plan_vec *plan, size_t from)
{
    struct map seen = {0};
    size_t kept = from;
    for (size_t i = from; i < plan->n; i++) {
        const struct stat *info = &plan->v[i].info;
        if (info->st_ino && (*map_at(&seen, hash_mix(info->st_dev, 0) ^ info->st_ino))++)
            planned_free(&plan->v[i]);
        else
            plan->v[kept++] = plan->v[i];
    }
    plan->n = kept;
    map_free(&seen);
}

static int by_stage(const void *context, uint32_t a, uint32_t b)
{
    const struct planned *files = context;
    return COMPARE(files[a].reader->stage, files[b].reader->stage);
}

static void sort_by_stage(plan_vec *plan)
{
    id_vec order = {0};
    plan_vec sorted = {0};
    for (size_t i = 0; i < plan->n; i++)
        vec_push(&order, i);
    sort_ids(order.v, order.n, by_stage, plan->v);
    vec_each(i, &order)
        vec_push(&sorted, plan->v[*i]);
    vec_free(&order);
    vec_free(plan);
    *plan = sorted;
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
    const struct reader *reader = NULL;
    if (request->format && !(reader = readers_find(request->format, error)))
        return false;
    for (int flag = 0; flag < LOAD_FLAGS; flag++)
        if (request->flags[flag] && *request->flags[flag] &&
            !add_flag(plan, flag, request->flags[flag], error))
            return false;
    size_t flagged = plan->n;
    for (size_t i = 0; i < request->path_count; i++)
        if (!add_path(plan, request->paths[i], reader, builder, error))
            return false;
    if (request->memory && !add_memory(plan, request->memory, reader, error))
        return false;
    if (!plan->n)
        return error_usage(error, "no input; name a file or folder, or try --demo");
    drop_repeats(plan, flagged);
    sort_by_stage(plan);
    return check_mixture(plan, error);
}

void plan_free(plan_vec *plan)
{
    vec_each(file, plan)
        planned_free(file);
    vec_free(plan);
}
