/* sglang's merged trace holds every rank, each of whose pids starts with a label: "[TP01-PP00] ".
 */
#include "load/claim.h"
#include "load/formats/chrome/profilers.h"

struct label {
    int64_t replica, stage, shard; /* its DP, PP and TP */
    str_id text;
    thread_vec threads;
};

typedef VEC(struct label) label_vec;

static int64_t part_of(const char *label, const char *name)
{
    const char *part = strstr(label, name);
    return part ? MIN(strtoll(part + strlen(name), NULL, 10), LIMIT_RANKS) : 0;
}

static int by_place(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    int order = COMPARE(a->replica, b->replica);
    order = order ? order : COMPARE(a->stage, b->stage);
    order = order ? order : COMPARE(a->shard, b->shard);
    return order ? order : COMPARE(a->text, b->text);
}

/* Moves the threads to their labels, and those with none to the first. */
static label_vec split_threads(struct recording *r)
{
    label_vec labels = {0};
    struct map indexes = {0};
    vec_reserve(&labels, 1);
    size_t kept = 0;
    vec_each(thread, &r->threads) {
        struct text_span pid = span_of(profile_text(r->b->profile, thread->pid));
        pid.size = claim_label_length(pid);
        if (!pid.size) {
            r->threads.v[kept++] = *thread;
            continue;
        }
        str_id id = recording_text(r, pid);
        const char *text = profile_text(r->b->profile, id);
        uint32_t *index = map_at(&indexes, id);
        if (!*index)
            vec_push(&labels, (struct label){part_of(text, "DP"), part_of(text, "PP"),
                                             part_of(text, "TP"), .text = id});
        *index = *index ? *index : labels.n;
        vec_push(&labels.v[*index - 1].threads, *thread);
    }
    r->threads.n = kept;
    vec_sort(&labels, by_place);
    map_free(&indexes);
    return labels;
}

/* A rank's number is its stage and shard, unless replicas repeat those. */
static int64_t *number_ranks(const label_vec *labels, bool *by_order)
{
    int64_t shards = 0, *numbers = xcalloc(labels->n, sizeof *numbers);
    vec_each(label, labels)
        shards = MAX(shards, label->shard + 1);
    struct map seen = {0};
    for (size_t i = 0; i < labels->n; i++)
        map_at(&seen, numbers[i] = labels->v[i].stage * shards + labels->v[i].shard);
    *by_order = seen.entries.n < labels->n;
    for (size_t i = 0; i < labels->n && *by_order; i++)
        numbers[i] = (int64_t)i;
    map_free(&seen);
    return numbers;
}

/* The head of the file describes the first rank's machine, and the others are taken to be like it.
 */
static void start_rank(struct recording *r, struct rank first, size_t devices)
{
    struct profile *p = r->b->profile;
    recording_next_rank(r);
    p->ranks.v[r->rank] = first;
    for (size_t id = 1; id < devices; id++) {
        struct device like = p->devices.v[id];
        like.rank = r->rank;
        uint32_t own = builder_device(r->b, r->rank, profile_text(p, like.name), like.kind);
        p->devices.v[own] = like;
    }
}

/* Gives the recording a label's threads, which it then owns. */
static void take_threads(struct recording *r, struct label *label)
{
    vec_each(thread, &label->threads)
        vec_push(&r->threads, *thread);
    vec_free(&label->threads);
}

bool merged_each_rank(struct recording *r, bool (*attribute)(void *, struct error *), void *context,
                      struct error *error)
{
    struct profile *p = r->b->profile;
    label_vec labels = split_threads(r);
    if (!labels.n) {
        vec_free(&labels);
        return attribute(context, error);
    }
    if (labels.n > LIMIT_RANKS) {
        vec_each(label, &labels)
            take_threads(r, label);
        vec_free(&labels);
        return error_set(error, "%s: over the limit of 65,535 ranks", r->path);
    }
    bool by_order, any = false;
    int64_t *numbers = number_ranks(&labels, &by_order);
    struct rank first = p->ranks.v[r->rank];
    first.world_size = by_order ? 0 : first.world_size;
    size_t devices = p->devices.n;
    for (size_t i = 0; i < labels.n; i++) {
        if (i)
            start_rank(r, first, devices);
        recording_number_rank(r, numbers[i]);
        p->ranks.v[r->rank].world_size = first.world_size;
        take_threads(r, &labels.v[i]);
        any |= attribute(context, error);
    }
    free(numbers);
    vec_free(&labels);
    return any;
}
