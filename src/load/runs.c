/* Finds the newest run in a folder or below it. */
#include <dirent.h>

#include "base/text.h"
#include "load/plan.h"

/* Below the folder that was named, so many files that are no profile mark a folder of data. */
enum { DEEPEST_SEARCH = 5, MOST_FOLDERS = 2000, MOST_STRANGERS = 300 };

struct listing {
    plan_vec files;
    text_vec folders;
    size_t strangers;        /* files that are no profile */
    struct error unreadable; /* of a file that is named as a profile; its status is 0 if none */
};

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool is_named_as_profile(const char *name)
{
    return text_ends(name, ".xplane.pb") || strstr(name, ".trace.json");
}

static void list_file(struct listing *listing, const char *path)
{
    struct planned file;
    struct error error;
    bool named = is_named_as_profile(text_basename(path));
    if (plan_peek(&file, path, named ? SCORE_MAYBE : SCORE_LIKELY, &error)) {
        vec_push(&listing->files, file);
        return;
    }
    listing->strangers++;
    if (named)
        listing->unreadable = error;
}

static void list_entry(struct listing *listing, const char *folder, const char *name, bool thorough)
{
    char *path = xasprintf("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
    struct stat info;
    bool exists = !stat(path, &info), is_shard = strstr(name, ".data-0");
    bool hopeful = thorough || listing->strangers < MOST_STRANGERS || is_named_as_profile(name);
    if (exists && S_ISDIR(info.st_mode))
        vec_push(&listing->folders, xstrdup(path));
    else if (exists && S_ISREG(info.st_mode) && !is_shard && hopeful)
        list_file(listing, path);
    free(path);
}

/* In natural order of name. */
static bool list_folder(struct listing *listing, const char *folder, bool thorough)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    for (int i = 0; i < count; i++) {
        list_entry(listing, folder, entries[i]->d_name, thorough);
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

/* What a folder offers, to choose between runs: timings over none, and then the newest. */
struct offer {
    char *folder;
    bool timed;
    time_t changed;
};

static struct offer offer_of(const struct listing *listing)
{
    struct offer offer = {0};
    vec_each(file, &listing->files) {
        enum stage stage = file->reader->stage;
        offer.timed |= !file->is_export && (stage >= STAGE_STEP || stage == STAGE_PROFILE);
        offer.changed = MAX(offer.changed, file->info.st_mtime);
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
    return a->changed >= b->changed;
}

/* Looks for runs below a folder. Returns how many there are, and the best in *best. A run with
 * no readable file leaves the reason in *unreadable. */
static int search(const text_vec *folders, int depth, int *budget, struct offer *best,
                  struct error *unreadable)
{
    int runs = 0;
    for (size_t i = 0; i < folders->n && depth < DEEPEST_SEARCH && (*budget)-- > 0; i++) {
        struct listing listing = {0};
        list_folder(&listing, folders->v[i], false);
        struct offer offer = offer_of(&listing);
        if (listing.files.n && is_better(&offer, folders->v[i], best)) {
            free(best->folder);
            *best = offer;
            best->folder = xstrdup(folders->v[i]);
        }
        if (!listing.files.n && listing.unreadable.status)
            *unreadable = listing.unreadable;
        runs += offer.timed ? 1 : search(&listing.folders, depth + 1, budget, best, unreadable);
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
    if (!plan_choose(&listing->files, folder, builder, error))
        return false;
    vec_each(file, &listing->files)
        vec_push(plan, *file);
    listing->files.n = 0;
    return true;
}

bool plan_folder(plan_vec *plan, const char *folder, struct builder *builder, struct error *error)
{
    struct listing listing = {0};
    if (!list_folder(&listing, folder, true))
        return error_system(error, folder);
    struct offer best = {0};
    int budget = MOST_FOLDERS, runs = 0;
    if (!offer_of(&listing).timed)
        runs = search(&listing.folders, 0, &budget, &best, &listing.unreadable);
    if (runs > 1)
        builder_warn(builder, "%s holds %d runs; opened the newest, %s", folder, runs, best.folder);
    bool below = best.folder && (best.timed || !listing.files.n);
    if (listing.unreadable.status && (below || listing.files.n))
        builder_warn(builder, "passed over %s", listing.unreadable.text);
    bool ok = below ? plan_folder(plan, best.folder, builder, error)
                    : take_files(plan, &listing, folder, builder, error);
    free(best.folder);
    listing_free(&listing);
    return ok;
}
