/* Finds the newest run in a folder or below it, which may have a subfolder for each host. */
#include <ctype.h>
#include <dirent.h>
#include <time.h>

#include "base/text.h"
#include "load/plan.h"

/* Below the folder that was named, so many files that are no profile mark a folder of data. */
enum { DEEPEST_SEARCH = 5, MOST_FOLDERS = 2000, MOST_STRANGERS = 300 };
enum { MICROS = 1000000, HOSTS_APART = 10 * MICROS };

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

/* A folder that holds a profile, or part of one. */
struct offer {
    char *folder;
    size_t first_file, end_file;      /* in the search's list */
    bool timed;                       /* it holds timings, and not merely a graph or a checkpoint */
    bool is_front_end;                /* all that it holds goes with a server's workers elsewhere */
    int64_t named, changed, recorded; /* by its name, its files' dates and their content; or 0 */
    int64_t time;                     /* the one of those that counts, in microseconds */
};

struct search {
    VEC(struct offer) offers;
    plan_vec files;
    int budget; /* how many more folders may be looked at in vain */
    struct error *unreadable;
};

/* TensorBoard's runs are named by their time, which survives copying as a file's date does not. */
static time_t time_in_name(const char *name)
{
    char digits[] = "00000000000000";
    size_t count = 0;
    for (const char *at = name; *at && strchr("0123456789-_:. T", *at) && digits[count]; at++)
        if (isdigit((uint8_t)*at))
            digits[count++] = *at;
    struct tm time = {.tm_isdst = -1};
    const char *end = strptime(digits, "%Y%m%d%H%M%S", &time);
    return text_starts(name, "20") && end && !*end ? mktime(&time) : 0;
}

/* Takes the listing's files. Returns whether they make a run, which no run lies below. */
static bool add_offer(struct search *s, struct listing *listing, const char *folder)
{
    if (!listing->files.n)
        return false;
    struct offer offer = {xstrdup(folder), s->files.n, s->files.n + listing->files.n,
                          .is_front_end = true,
                          .named = sat_mul(time_in_name(text_basename(folder)), MICROS)};
    vec_each(file, &listing->files) {
        enum stage stage = file->reader->stage;
        offer.timed |= !file->is_export && (stage >= STAGE_STEP || stage == STAGE_PROFILE);
        offer.is_front_end &= file->claim.rank < 0 && strstr(file->path, ".async_llm.");
        offer.changed = MAX(offer.changed, sat_add(sat_mul(file->info.st_mtime, MICROS),
                                                   file->info.st_mtim.tv_nsec / 1000));
        vec_push(&s->files, *file);
    }
    listing->files.n = 0;
    vec_push(&s->offers, offer);
    return offer.timed && !offer.is_front_end;
}

/* The last names come first, in case the search is given up. */
static void search_below(struct search *s, const text_vec *folders, int depth)
{
    for (size_t i = folders->n; i-- && depth < DEEPEST_SEARCH && s->budget-- > 0;) {
        struct listing listing = {0};
        list_folder(&listing, folders->v[i], false);
        if (!listing.files.n && listing.unreadable.status)
            *s->unreadable = listing.unreadable;
        if (add_offer(s, &listing, folders->v[i]))
            s->budget = MOST_FOLDERS;
        else
            search_below(s, &listing.folders, depth + 1);
        listing_free(&listing);
    }
}

static int by_merit(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    int order = COMPARE(b->timed, a->timed);
    order = order ? order : COMPARE(a->is_front_end, b->is_front_end);
    order = order ? order : COMPARE(b->time, a->time);
    order = order ? order : COMPARE(b->named, a->named);
    order = order || a->named ? order : COMPARE(b->changed, a->changed);
    return order ? order : strverscmp(b->folder, a->folder);
}

/* The files' own clocks are used only if every run has one. */
static void date_offers(struct search *s)
{
    bool all_recorded = true;
    plan_complete_claims(&s->files);
    vec_each(offer, &s->offers) {
        for (size_t i = offer->first_file; i < offer->end_file; i++)
            offer->recorded = MAX(offer->recorded, claim_time(&s->files.v[i].claim));
        all_recorded &= offer->recorded || !offer->timed;
    }
    vec_each(offer, &s->offers)
        offer->time = all_recorded && offer->timed ? offer->recorded
                      : offer->named               ? offer->named
                                                   : offer->changed;
}

/* PyTorch's seats are ranks. An XSpace is named after its host, and hosts that record together name
 * their folders by nearly the same time. */
static struct piece piece_of(const struct search *s, const struct offer *offer)
{
    const struct offer *best = s->offers.v;
    bool is_timely = offer->named && llabs(offer->named - best->named) <= HOSTS_APART;
    struct piece piece = {.time = offer->time};
    struct map seats = {0};
    int64_t newest = 0;
    bool is_merged = false; /* then it lacks no rank, and is a run alone */
    for (size_t i = offer->first_file; i < offer->end_file; i++) {
        const struct planned *file = &s->files.v[i];
        const char *name = text_basename(file->path);
        is_merged |= file->claim.is_merged;
        if (file->reader == &reader_xspace && is_timely) {
            map_at(&seats, hash_bytes(name, strlen(name)));
            piece.world_size = -1;
        } else if (file->claim.rank >= 0) {
            map_at(&seats, plan_seat(file));
            piece.world_size =
                claim_time(&file->claim) >= newest ? file->claim.world_size : piece.world_size;
            newest = MAX(newest, claim_time(&file->claim));
        }
    }
    for (size_t i = 0; i < seats.entries.n && !is_merged; i++)
        vec_push(&piece.seats, seats.entries.v[i].key);
    map_free(&seats);
    return piece;
}

/* The first offer's folder, and the others that hold further ranks or hosts of its run. */
static void gather_run(const struct search *s, text_vec *folders)
{
    piece_vec pieces = {0};
    id_vec offers = {0};
    vec_reserve(&offers, s->offers.n);
    vec_each(offer, &s->offers) {
        struct piece piece = piece_of(s, offer);
        if (pieces.n && !(pieces.v->seats.n && (piece.seats.n || offer->is_front_end))) {
            vec_free(&piece.seats);
            continue;
        }
        vec_push(&pieces, piece);
        vec_push(&offers, offer - s->offers.v);
    }
    pieces_take_run(&pieces);
    for (size_t i = 0; i < pieces.n; i++)
        if (pieces.v[i].taken)
            vec_push(folders, xstrdup(s->offers.v[offers.v[i]].folder));
    pieces_free(&pieces);
    vec_free(&offers);
}

static bool lacks_ranks(const struct search *s)
{
    struct piece piece = piece_of(s, s->offers.v);
    bool lacks = piece.seats.n && (int64_t)piece.seats.n < piece.world_size;
    vec_free(&piece.seats);
    return lacks;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void warn_of_other_runs(const struct search *s, const text_vec *run, const char *folder,
                               struct builder *builder)
{
    size_t timed = 0;
    vec_each(offer, &s->offers)
        timed += offer->timed;
    if (timed > 1 && run->n == 1)
        builder_warn(builder, "%s holds %zu runs; opened the newest, %s", folder, timed, *run->v);
    else if (run->n && timed > run->n)
        builder_warn(builder, "%s holds several runs; opened the newest, %s to %s", folder, *run->v,
                     vec_last(run));
    if (s->budget < 0)
        builder_warn(builder, "%s: gave up the search after %d folders that hold no profile",
                     folder, MOST_FOLDERS);
}

/* The folders that make up the best run: `folder` itself if it holds one, or nothing below it is
 * better. The listing's files stay with it only if no other folder is looked at. */
static text_vec find_run(struct listing *top, const char *folder, struct builder *builder)
{
    struct search s = {.budget = MOST_FOLDERS, .unreadable = &top->unreadable};
    bool is_run = add_offer(&s, top, folder), has_own = s.offers.n, any_timed = false;
    if (!is_run || lacks_ranks(&s))
        search_below(&s, &top->folders, 0);
    text_vec run = {0};
    if (has_own && s.offers.n == 1) {
        vec_free(&top->files);
        top->files = s.files;
        s.files = (plan_vec){0};
    } else if (s.offers.n) {
        date_offers(&s);
        vec_each(offer, &s.offers)
            any_timed |= offer->timed;
        size_t fixed = is_run || (has_own && !any_timed);
        qsort(s.offers.v + fixed, s.offers.n - fixed, sizeof *s.offers.v, by_merit);
        gather_run(&s, &run);
        vec_sort(&run, by_name);
    }
    if (!is_run)
        warn_of_other_runs(&s, &run, folder, builder);
    vec_each(offer, &s.offers)
        free(offer->folder);
    vec_free(&s.offers);
    plan_free(&s.files);
    return run;
}

bool plan_folder(plan_vec *plan, const char *folder, struct builder *builder, struct error *error)
{
    struct listing listing = {0};
    if (!list_folder(&listing, folder, true))
        return error_system(error, folder);
    text_vec run = find_run(&listing, folder, builder);
    vec_each(part, &run)
        list_folder(&listing, *part, true);
    if (listing.files.n && listing.unreadable.status)
        builder_warn(builder, "passed over %s", listing.unreadable.text);
    bool ok = false;
    if (listing.files.n)
        ok = plan_choose(&listing.files, run.n == 1 ? *run.v : folder, builder, error);
    else if (listing.unreadable.status)
        error_set(error, "%s", listing.unreadable.text);
    else
        error_set(error, "%s: no profile in this folder or below it", folder);
    vec_each(file, &listing.files)
        vec_push(plan, *file);
    listing.files.n = 0;
    listing_free(&listing);
    text_vec_free(&run);
    return ok;
}
