/* Which of a folder's files make its one profile, as the frameworks leave them. */
#include "base/text.h"
#include "load/plan.h"

enum { MOST_NAMED = 8 };

/* One run in two forms loads once: where a folder has a file of the first reader, those of the
 * second are passed over, or only the one whose name has the same stem. */
static const struct {
    const struct reader *preferred, *other;
    bool same_stem;
} preferences[] = {
    {&reader_graph, &reader_graph_text, true},
    {&reader_run_meta, &reader_run_meta_text, true},
    {&reader_graph, &reader_meta_graph, false},
    {&reader_graph_text, &reader_meta_graph, false},
    {&reader_profile, &reader_meta_graph, false},
    {&reader_run_meta, &reader_profile, false},
    {&reader_run_meta_text, &reader_profile, false},
    {&reader_xspace, &reader_trace_json, false},
    {&reader_xspace, &reader_tpu_response, false},
    {&reader_xspace, &reader_op_profile_json, false},
    {&reader_tpu_response, &reader_trace_json, false},
    {&reader_tpu_response, &reader_tpu_trace, false},
    {&reader_tpu_response, &reader_op_profile_json, false},
    {&reader_tpu_trace, &reader_trace_json, false},
    {&reader_op_profile_json, &reader_tpu_trace, false},
    {&reader_op_profile_json, &reader_trace_json, false},
    {&reader_run_meta, &reader_trace_json, false},
    {&reader_profile, &reader_trace_json, false},
    {&reader_trace_json, &reader_torch_snapshot, false},
    {&reader_trace_json, &reader_jax_memory, false},
    {&reader_xspace, &reader_jax_memory, false},
    {&reader_nsys, &reader_nsys_report, true},
    {&reader_rocpd, &reader_perfetto, true},
    {&reader_rocpd, &reader_trace_json, true},
    {&reader_perfetto, &reader_trace_json, true},
};

/* The length of a path without the endings that differ between the forms of one file. */
static size_t stem_length(const char *path)
{
    static const char *const endings[] = {".gz",     ".pb",    ".pbtxt",  ".json",
                                          ".xplane", ".trace", ".sqlite", ".nsys-rep",
                                          ".qdrep",  ".db",    ".pftrace"};
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (length > ending && !memcmp(path + length - ending, endings[i], ending))
            length -= ending;
    }
    return length;
}

static size_t count_stage(const plan_vec *files, enum stage stage)
{
    size_t count = 0;
    vec_each(file, files)
        count += file->reader->stage == stage;
    return count;
}

/* The key under which a preference's two files meet. */
static uint64_t meeting_key(struct strtab *stems, const char *path, size_t preference,
                            bool in_folder)
{
    bool any_stem = in_folder && !preferences[preference].same_stem;
    return map_pair(preference, any_stem ? 0 : strtab_add(stems, path, stem_length(path)));
}

/* Outside a folder only files of one stem are taken for the same run. `told` may be NULL. */
static void drop_other_forms(plan_vec *files, size_t from, bool in_folder, struct builder *told)
{
    struct strtab paths = {0}, stems = {0};
    struct map preferred = {0};
    for (const struct planned *file = files->v + from; file < files->v + files->n; file++) {
        strtab_add(&paths, file->path, strlen(file->path));
        for (size_t i = 0; i < COUNT_OF(preferences); i++)
            if (file->reader == preferences[i].preferred)
                *map_at(&preferred, meeting_key(&stems, file->path, i, in_folder)) = 1;
    }
    for (size_t at = from; at < files->n; at++) {
        const char *path = files->v[at].path;
        files->v[at].dropped =
            text_ends(path, ".gz") && strtab_find(&paths, path, strlen(path) - 3);
        for (size_t i = 0; i < COUNT_OF(preferences); i++)
            files->v[at].dropped |= files->v[at].reader == preferences[i].other &&
                                    map_get(&preferred, meeting_key(&stems, path, i, in_folder));
        if (files->v[at].dropped && told)
            builder_warn(told, "passed over %s: it is another form of a file that is open", path);
    }
    plan_sweep(files);
    map_free(&preferred);
    strtab_free(&paths);
    strtab_free(&stems);
}

/* A timeline that was exported beside its profile would count its events again. */
static void drop_exports(plan_vec *files)
{
    bool others = false;
    vec_each(file, files)
        others |= !file->is_export;
    vec_each(file, files)
        file->dropped = others && file->is_export;
    plan_sweep(files);
}

/* A profile holds its graph and log, and a recording has no use for them or for a checkpoint. A
 * training folder keeps many checkpoints, each with its MetaGraph: the last is the one. */
static void drop_bystanders(plan_vec *files)
{
    bool later[2] = {false, false};
    bool recording = count_stage(files, STAGE_TRACE), whole = count_stage(files, STAGE_PROFILE);
    for (size_t i = files->n; i--;) {
        const struct reader *reader = files->v[i].reader;
        bool loose = reader->stage == STAGE_GRAPH || reader->stage == STAGE_OP_LOG;
        files->v[i].dropped = recording ? reader->stage != STAGE_TRACE : whole && loose;
        if (reader == &reader_checkpoint || reader == &reader_meta_graph) {
            files->v[i].dropped |= later[reader == &reader_checkpoint];
            later[reader == &reader_checkpoint] = true;
        }
    }
    plan_sweep(files);
}

static bool check_unambiguous(const plan_vec *files, const char *folder, struct error *error)
{
    static const char *const plurals[] = {"profiles", "graphs", "op logs"};
    for (enum stage stage = STAGE_PROFILE; stage <= STAGE_OP_LOG; stage++) {
        if (count_stage(files, stage) < 2)
            continue;
        struct buf names = {0};
        size_t named = 0;
        vec_each(file, files)
            if (file->reader->stage == stage && named++ <= MOST_NAMED)
                buf_join(&names, ", ", named > MOST_NAMED ? "..." : text_basename(file->path));
        error_set(error, "%s: is ambiguous, with several %s (%s); name the files to open", folder,
                  plurals[stage], buf_text(&names));
        buf_free(&names);
        return false;
    }
    return true;
}

/* Exporting a report of Nsight Systems takes minutes, so it is done only if there is nothing else.
 */
static void drop_reports(plan_vec *files, struct builder *builder)
{
    bool others = false;
    vec_each(file, files)
        others |= file->reader != &reader_nsys_report;
    vec_each(file, files) {
        file->dropped = others && file->reader == &reader_nsys_report;
        if (file->dropped && !nsys_report_is_exported(file->path))
            builder_warn(builder,
                         "passed over %s, which has no export as new as itself; name it to open it",
                         file->path);
    }
    plan_sweep(files);
}

bool plan_choose(plan_vec *files, const char *folder, struct builder *builder, struct error *error)
{
    drop_exports(files);
    drop_reports(files, builder);
    drop_other_forms(files, 0, true, NULL);
    drop_bystanders(files);
    plan_drop_earlier_runs(files, folder, builder);
    return check_unambiguous(files, folder, error);
}

void plan_drop_twins(plan_vec *plan, size_t from, struct builder *builder)
{
    drop_other_forms(plan, from, false, builder);
}
