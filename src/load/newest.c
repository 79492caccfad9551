/* Tells the newest run of a job from earlier ones, by what the files say rather than their names.
 */
#include "base/sort.h"
#include "base/text.h"
#include "load/plan.h"

void pieces_free(piece_vec *pieces)
{
    vec_each(piece, pieces)
        vec_free(&piece->seats);
    vec_free(pieces);
}

/* The piece that has one of this one's seats, or NULL. */
static const struct piece *holder_of(const piece_vec *pieces, const struct map *holders,
                                     const struct piece *piece)
{
    vec_each(seat, &piece->seats)
        if (map_get(holders, *seat))
            return &pieces->v[map_get(holders, *seat) - 1];
    return NULL;
}

/* Where the newest run lacks a rank, an earlier run's must not stand in for it. Hosts' clocks may
 * differ, so time decides only about a seat that was filled less often than another. */
static void leave_stand_ins(piece_vec *pieces, int64_t boundary)
{
    struct map fillings = {0};
    uint32_t most = 0;
    vec_each(piece, pieces) {
        vec_each(seat, &piece->seats) {
            uint32_t count = ++*map_at(&fillings, *seat);
            most = MAX(most, count);
        }
    }
    vec_each(piece, pieces)
        if (piece > pieces->v && piece->time && piece->time < boundary &&
            (!piece->seats.n || map_get(&fillings, *piece->seats.v) < most))
            piece->taken = false;
    map_free(&fillings);
}

void pieces_take_run(piece_vec *pieces)
{
    struct map holders = {0};
    int64_t boundary = 0; /* halfway back to the run before */
    vec_each(piece, pieces) {
        bool other_job = piece->seats.n && piece->world_size != pieces->v->world_size;
        const struct piece *later = other_job ? pieces->v : holder_of(pieces, &holders, piece);
        piece->taken = !later;
        if (later && !boundary)
            boundary = piece->time / 2 + later->time / 2;
        for (size_t i = 0; !later && i < piece->seats.n; i++)
            *map_at(&holders, piece->seats.v[i]) = piece - pieces->v + 1;
    }
    leave_stand_ins(pieces, boundary);
    map_free(&holders);
}

/* Each replica of an sglang server counts its ranks from 0, and names its files "ID-TP-N-DP-N". */
uint32_t plan_seat(const struct planned *file)
{
    const char *replica = strstr(text_basename(file->path), "-DP-");
    return file->claim.rank ^ (replica ? strtoul(replica + strlen("-DP-"), NULL, 10) << 20 : 0);
}

static bool repeats_a_rank(const plan_vec *files)
{
    struct map seats = {0};
    bool repeats = false;
    vec_each(file, files)
        repeats |= file->claim.rank >= 0 && (*map_at(&seats, plan_seat(file)))++;
    map_free(&seats);
    return repeats;
}

void plan_complete_claims(plan_vec *files)
{
    enum { MOST_BYTES = 64 << 20 }; /* beyond which reading them through takes seconds */
    if (!repeats_a_rank(files))
        return;
    int64_t bytes = 0;
    vec_each(file, files)
        bytes += file->claim.rank >= 0 && claim_is_partial(&file->claim) ? file->info.st_size : 0;
    vec_each(file, files) {
        struct input in;
        struct error unused; /* loading the file reports it */
        if (bytes <= MOST_BYTES && file->claim.rank >= 0 && claim_is_partial(&file->claim) &&
            input_open(&in, file->path, NULL, &unused)) {
            file->claim = claim_read(&in, true);
            input_close(&in);
        }
    }
}

/* PyTorch's tensorboard_trace_handler writes WORKER.TIME.pt.trace.json. Returns the worker, which
 * is empty for any other name. */
static struct text_span worker_of(const struct planned *file)
{
    enum { LEAST_TIME_DIGITS = 10 };
    const char *name = text_basename(file->path), *end = strstr(name, ".pt.trace.json");
    const char *dot = end ? memrchr(name, '.', end - name) : NULL;
    size_t digits = dot ? strspn(dot + 1, "0123456789") : 0;
    return span_between(name, digits >= LEAST_TIME_DIGITS && dot + 1 + digits == end ? dot : name);
}

/* Containers repeat their pids, but the usual worker, HOST_PID, still tells them apart. */
static uint64_t process_key(const struct planned *file)
{
    struct text_span worker = worker_of(file);
    const char *pid = memrchr(worker.text, '_', worker.size);
    bool is_usual = pid && pid + 1 + strspn(pid + 1, "0123456789") == worker.text + worker.size;
    uint64_t key = file->claim.process + plan_seat(file);
    return is_usual || !file->claim.process ? key * 31 + hash_bytes(worker.text, worker.size) : key;
}

static int64_t time_in_name(const struct planned *file)
{
    struct text_span worker = worker_of(file);
    return worker.size ? strtoll(worker.text + worker.size + 1, NULL, 10) : 0;
}

/* Files that name a rank come first. */
static int by_recency(const void *context, uint32_t left, uint32_t right)
{
    const struct planned *files = context, *a = &files[left], *b = &files[right];
    int order = COMPARE(b->claim.rank >= 0, a->claim.rank >= 0);
    order = order ? order : COMPARE(claim_time(&b->claim), claim_time(&a->claim));
    order = order ? order : COMPARE(time_in_name(b), time_in_name(a));
    return order ? order : COMPARE(right, left);
}

enum kind { RANKS, WORKERS_OF_NO_RANK, MERGED };

static bool is_of_kind(const struct planned *file, enum kind kind)
{
    if (file->dropped || file->reader != &reader_trace_json ||
        file->claim.is_merged != (kind == MERGED))
        return false;
    return kind != WORKERS_OF_NO_RANK || (file->claim.rank < 0 && worker_of(file).size);
}

/* Marks the files of earlier processes as dropped. Among ranks, a process of no rank has no seat.
 */
static void drop_earlier(plan_vec *files, enum kind kind)
{
    id_vec order = {0};
    vec_each(file, files)
        if (is_of_kind(file, kind))
            vec_push(&order, file - files->v);
    sort_ids(order.v, order.n, by_recency, files->v);
    piece_vec pieces = {0};
    vec_reserve(&pieces, order.n);
    struct map processes = {0}; /* 1 + the index of each one's piece */
    vec_each(index, &order) {
        const struct planned *file = &files->v[*index];
        uint32_t *piece = map_at(&processes, process_key(file));
        if (*piece)
            continue;
        vec_push(&pieces, (struct piece){.time = claim_time(&file->claim),
                                         .world_size = file->claim.world_size});
        if (kind != RANKS || file->claim.rank >= 0)
            vec_push(&vec_last(&pieces).seats, kind == MERGED ? 0 : plan_seat(file));
        *piece = pieces.n;
    }
    pieces_take_run(&pieces);
    vec_each(index, &order) {
        struct planned *file = &files->v[*index];
        file->dropped = !pieces.v[map_get(&processes, process_key(file)) - 1].taken;
    }
    pieces_free(&pieces);
    map_free(&processes);
    vec_free(&order);
}

/* sglang makes merged-ID.trace.json.gz from the files ID-TP-N... */
static bool is_part_of(const struct planned *part, const struct planned *merged)
{
    const char *name = text_basename(merged->path), *id = name + strcspn(name, "-");
    const char *own = text_basename(part->path), *end = strstr(own, "-TP-");
    return (part->claim.process && part->claim.process == merged->claim.process) ||
           (end && *id && !strncmp(id + 1, own, end - own) && id[1 + (end - own)] == '.');
}

/* Of one run, the ranks' own files are the better form if none is missing, for they load side by
 * side. Returns how many files it drops for being of an earlier run. */
static size_t choose_merged_or_parts(plan_vec *files)
{
    const struct planned *merged = NULL;
    vec_each(file, files)
        merged = file->claim.is_merged ? file : merged;
    if (!merged)
        return 0;
    struct map ranks = {0};
    bool same_run = false, parts_are_newer = false, has_replicas = false;
    vec_each(file, files) {
        if (!is_of_kind(file, RANKS) || (file->claim.rank < 0 && !is_part_of(file, merged)))
            continue;
        file->dropped = true;
        same_run |= is_part_of(file, merged);
        parts_are_newer |= claim_time(&file->claim) > claim_time(&merged->claim);
        has_replicas |= plan_seat(file) != file->claim.rank;
        map_at(&ranks, file->claim.rank);
    }
    bool whole = !has_replicas && (int64_t)ranks.entries.n == merged->claim.world_size;
    if (same_run ? whole : parts_are_newer)
        vec_each(file, files)
            file->dropped = file->claim.is_merged;
    map_free(&ranks);
    size_t count = plan_sweep(files);
    return same_run ? 0 : count;
}

void plan_drop_earlier_runs(plan_vec *files, const char *folder, struct builder *builder)
{
    plan_complete_claims(files);
    for (enum kind kind = RANKS; kind <= MERGED; kind++)
        drop_earlier(files, kind);
    size_t count = plan_sweep(files);
    count += choose_merged_or_parts(files);
    if (count)
        builder_warn(builder, "%s: opened the newest run, and passed over %zu earlier trace%s",
                     folder, count, count == 1 ? "" : "s");
}
