/* Finds the one profile in a folder, as the frameworks leave them. */
#include <dirent.h>

#include "base/text.h"
#include "load/plan.h"

#pragma weak reader_profile
#pragma weak reader_graph
#pragma weak reader_graph_text
#pragma weak reader_meta_graph
#pragma weak reader_checkpoint
#pragma weak reader_run_meta
#pragma weak reader_run_meta_text
#pragma weak reader_trace_json
#pragma weak reader_xspace
#pragma weak reader_tpu_response
#pragma weak reader_tpu_trace
#pragma weak reader_op_profile_json
enum { DEEPEST_SEARCH = 5, MOST_FOLDERS = 2000 };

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
};

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static char *join_path(const char *folder, const char *name)
{
    return xasprintf("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

static bool is_named_as_profile(const char *name)
{
    return text_ends(name, ".xplane.pb") || strstr(name, ".trace.json");
}

struct listing {
    plan_vec files;
    text_vec folders;
    struct error unreadable; /* of a file that is named as a profile; its status is 0 if none */
};

static void list_entry(struct listing *listing, const char *folder, const char *name)
{
    char *path = join_path(folder, name);
    struct stat info;
    struct planned file;
    struct error error;
    int score;
    if (stat(path, &info) || strstr(name, ".data-0")) {
        /* a dangling link, or a checkpoint's shard */
    } else if (S_ISDIR(info.st_mode)) {
        vec_push(&listing->folders, xstrdup(path));
    } else if (S_ISREG(info.st_mode) && plan_probe(&file, path, NULL, ANY_STAGE, &score, &error)) {
        if (score >= SCORE_LIKELY || is_named_as_profile(name))
            vec_push(&listing->files, file);
        else
            free(file.path);
    } else if (S_ISREG(info.st_mode) && is_named_as_profile(name)) {
        listing->unreadable = error;
    }
    free(path);
}

/* In natural order of name. */
static bool list_folder(struct listing *listing, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    for (int i = 0; i < count; i++) {
        list_entry(listing, folder, entries[i]->d_name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count >= 0;
}

static void listing_free(struct listing *listing)
{
    plan_free(&listing->files);
    text_vec_free(&listing->folders);
}

/* The length of a path without .gz and one more extension. */
static size_t stem_length(const char *path)
{
    size_t length = strlen(path) - (text_ends(path, ".gz") ? 3 : 0);
    const char *name = text_basename(path), *dot = memrchr(name, '.', path + length - name);
    return dot ? (size_t)(dot - path) : length;
}

static bool have_same_stem(const char *a, const char *b)
{
    return stem_length(a) == stem_length(b) && !strncmp(a, b, stem_length(a));
}

static bool outranks(const struct planned *a, const struct planned *b)
{
    size_t length = strlen(a->path);
    if (!strncmp(a->path, b->path, length) && !strcmp(b->path + length, ".gz"))
        return true;
    for (size_t i = 0; i < COUNT_OF(preferences); i++)
        if (a->reader == preferences[i].preferred && b->reader == preferences[i].other &&
            (!preferences[i].same_stem || have_same_stem(a->path, b->path)))
            return true;
    return false;
}

static size_t count_stage(const plan_vec *files, enum stage stage)
{
    size_t count = 0;
    vec_each(file, files)
        count += file->reader->stage == stage;
    return count;
}

static void drop_marked(plan_vec *files, const bool *dropped)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->n; i++) {
        if (dropped[i])
            free(files->v[i].path);
        else
            files->v[kept++] = files->v[i];
    }
    files->n = kept;
}

static void drop_other_forms(plan_vec *files)
{
    bool *dropped = xcalloc(files->n, sizeof *dropped);
    for (size_t i = 0; i < files->n; i++)
        for (size_t j = 0; j < files->n && !dropped[i]; j++)
            dropped[i] = outranks(&files->v[j], &files->v[i]);
    drop_marked(files, dropped);
    free(dropped);
}

/* A profile holds its graph and log, and a recording has no use for them or for a checkpoint. A
 * training folder keeps many checkpoints, each with its MetaGraph: the last is the one. */
static void drop_bystanders(plan_vec *files)
{
    bool *dropped = xcalloc(files->n, sizeof *dropped), later[2] = {false, false};
    bool recording = count_stage(files, STAGE_TRACE), whole = count_stage(files, STAGE_PROFILE);
    for (size_t i = files->n; i--;) {
        const struct reader *reader = files->v[i].reader;
        bool loose = reader->stage == STAGE_GRAPH || reader->stage == STAGE_OP_LOG;
        dropped[i] = recording ? reader->stage != STAGE_TRACE : whole && loose;
        if (reader == &reader_checkpoint || reader == &reader_meta_graph) {
            dropped[i] |= later[reader == &reader_checkpoint];
            later[reader == &reader_checkpoint] = true;
        }
    }
    drop_marked(files, dropped);
    free(dropped);
}

static bool check_unambiguous(const plan_vec *files, const char *folder, struct error *error)
{
    static const char *const plurals[] = {"profiles", "graphs", "op logs"};
    for (enum stage stage = STAGE_PROFILE; stage <= STAGE_OP_LOG; stage++) {
        if (count_stage(files, stage) < 2)
            continue;
        struct buf names = {0};
        vec_each(file, files)
            if (file->reader->stage == stage)
                buf_join(&names, ", ", text_basename(file->path));
        error_set(error, "%s: holds several %s (%s); name the files to open", folder,
                  plurals[stage], buf_text(&names));
        buf_free(&names);
        return false;
    }
    return true;
}

/* What a folder offers, to choose between runs: timings over none, and then the newest. */
struct offer {
    char *folder;
    bool timed;
    struct timespec changed;
};

static struct offer offer_of(const struct listing *listing)
{
    struct offer offer = {0};
    vec_each(file, &listing->files) {
        offer.timed |= file->reader->stage >= STAGE_STEP || file->reader->stage == STAGE_PROFILE;
        if (file->info.st_mtim.tv_sec >= offer.changed.tv_sec)
            offer.changed = file->info.st_mtim;
    }
    return offer;
}

/* TensorBoard's runs are named by their time, which survives copying as a file's date does not. */
static bool is_better(const struct offer *a, const char *folder, const struct offer *b)
{
    const char *name = text_basename(folder);
    if (!b->folder || a->timed != b->timed)
        return !b->folder || a->timed;
    if (text_starts(name, "20") && text_starts(text_basename(b->folder), "20"))
        return strverscmp(name, text_basename(b->folder)) > 0;
    return a->changed.tv_sec >= b->changed.tv_sec;
}

/* Looks for runs below a folder. Returns how many there are, and the best in *best. */
static int search(const text_vec *folders, int depth, int *budget, struct offer *best)
{
    int runs = 0;
    for (size_t i = 0; i < folders->n && depth < DEEPEST_SEARCH && (*budget)-- > 0; i++) {
        struct listing listing = {0};
        list_folder(&listing, folders->v[i]);
        struct offer offer = offer_of(&listing);
        if (listing.files.n && is_better(&offer, folders->v[i], best)) {
            free(best->folder);
            *best = offer;
            best->folder = xstrdup(folders->v[i]);
        }
        runs += offer.timed ? 1 : search(&listing.folders, depth + 1, budget, best);
        listing_free(&listing);
    }
    return runs;
}

static bool take_files(plan_vec *plan, struct listing *listing, const char *folder,
                       struct builder *builder, struct error *error)
{
    if (!listing->files.n && listing->unreadable.status)
        return error_set(error, "%s", listing->unreadable.text);
    if (!listing->files.n)
        return error_set(error, "%s: no profile in this folder or below it", folder);
    if (listing->unreadable.status)
        builder_warn(builder, "passed over %s", listing->unreadable.text);
    drop_other_forms(&listing->files);
    drop_bystanders(&listing->files);
    if (!check_unambiguous(&listing->files, folder, error))
        return false;
    vec_each(file, &listing->files)
        vec_push(plan, *file);
    listing->files.n = 0;
    return true;
}

bool plan_folder(plan_vec *plan, const char *folder, struct builder *builder, struct error *error)
{
    struct listing listing = {0};
    if (!list_folder(&listing, folder))
        return error_system(error, folder);
    struct offer best = {0};
    int budget = MOST_FOLDERS, runs = 0;
    if (!offer_of(&listing).timed)
        runs = search(&listing.folders, 0, &budget, &best);
    if (runs > 1)
        builder_warn(builder, "%s holds %d runs; opened the newest, %s", folder, runs, best.folder);
    bool ok = best.folder && (best.timed || !listing.files.n)
                  ? plan_folder(plan, best.folder, builder, error)
                  : take_files(plan, &listing, folder, builder, error);
    free(best.folder);
    listing_free(&listing);
    return ok;
}
