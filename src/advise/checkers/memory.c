/* A device's memory: why it ran out, what leaks, and who holds its peak. */
#include "analysis/memory.h"
#include "advise/checkers.h"

static const double NEARLY_FULL = 0.9, WORTH_LISTING = 0.01, MOSTLY = 0.5;
static const double LEAST_LEAK = 64e3, CACHED_SHARE = 0.25, LEAST_CACHED = 256e6;
enum { LEAST_STEP_ENDS = 3 };

#define EXPANDABLE "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"

/* Whether the pool is of the ranks under review, and of the device if one was chosen. */
static bool has_pool(const struct advisor *a, const struct pool *pool)
{
    const struct slice *slice = &a->slices[SIDE_MAIN];
    const struct device *devices = a->profile->devices.v;
    return slice_has_rank(slice, devices[pool->device].rank) && !advisor_cancelled(a) &&
           (!slice->device || slice->device == devices[pool->device].name);
}

/* The pool with the highest score, or NULL if none is above 0. */
static const struct pool *worst_pool(const struct advisor *a, double (*score)(const struct gauge *))
{
    const struct pool *worst = NULL;
    double most = 0;
    vec_each(pool, &a->profile->pools) {
        double own = has_pool(a, pool) ? score(gauge_of(a->profile, pool)) : 0;
        worst = own > most ? pool : worst;
        most = MAX(most, own);
    }
    return worst;
}

static const char *size_text(struct advisor *a, double bytes)
{
    return advisor_text(a, "%s", units_bytes(bytes).text);
}

/* The caller frees the array. */
static int64_t *held_at(const struct advisor *a, const struct pool *pool, uint32_t moment)
{
    int64_t *held = xcalloc(a->profile->sites.n, sizeof *held);
    memory_holders(a->profile, pool, moment, held);
    return held;
}

/* By the type of the op that the user called, or by line where there are no ops. */
static struct tally *find_holders(struct advisor *a, const int64_t *held, uint32_t left_out)
{
    const struct profile *p = a->profile;
    struct tally *holders = advisor_tally(a);
    for (uint32_t site = 1; site < p->sites.n; site++) {
        uint32_t op = held[site] > 0 && site != left_out ? advisor_called_op(a, site) : 0;
        uint32_t line = op && !(p->sites.v[op].flags & SITE_OP)
                            ? advisor_user_place(a, p->sites.v[op].place[VIEW_CODE])
                            : 0;
        if (op)
            tally_add(holders,
                      map_pair(p->stacks.nodes.n ? p->stacks.nodes.v[line].label : 0,
                               p->sites.v[op].type),
                      op, (double)held[site]);
    }
    tally_rank(holders, LISTED);
    return holders;
}

/* The first `placed` holders say where most of their bytes were allocated. */
static const char *describe_holders(struct advisor *a, const struct tally *holders, double level,
                                    int placed)
{
    const char *list = "";
    vec_each(holder, &holders->entries) {
        bool is_op = a->profile->sites.v[holder->site].flags & SITE_OP;
        const char *where = placed-- > 0 || !is_op ? advisor_where(a, holder->site) : "";
        const char *type = advisor_type(a, holder->site), *size = size_text(a, holder->sum);
        if (holder->sum > WORTH_LISTING * level)
            list = advisor_join(
                a, list,
                is_op ? advisor_text(a, "%s (%s%s%s)", type, size, *where ? ", most" : "", where)
                      : advisor_text(a, "%s%s (%s)", type, where, size));
    }
    return advisor_sentence(a, "Held by", list);
}

static void point_at_moment(struct finding *finding, const struct pool *pool, uint32_t moment)
{
    finding->pool = pool;
    finding->moment = finding->base_moment = moment;
}

/* At the user's own line, if the site has one. */
static void point_at_holder(struct advisor *a, struct finding *finding, uint32_t site)
{
    advisor_point_at_site(a, finding, site);
    advisor_point_at_line(a, finding, site,
                          advisor_user_place(a, a->profile->sites.v[site].place[VIEW_CODE]));
}

static double last_request(const struct gauge *gauge)
{
    return gauge->pool->refusals.n ? 1 + (double)vec_last(&gauge->pool->refusals).bytes : 0;
}

static const char *cure_for_refusal(const struct pool *pool, bool cache_would_do)
{
    if (!cache_would_do)
        return "Use a smaller batch, checkpoint activations, or use 16-bit types.";
    return pool->expands_segments
               ? "The cause is fragmentation: enough was cached, but in pieces. Make the large "
                 "tensors earlier, or keep their sizes the same."
               : "The cause is fragmentation: enough was cached, but in pieces. Try " EXPANDABLE
                 ".";
}

void check_out_of_memory(struct advisor *a)
{
    const struct pool *pool = worst_pool(a, last_request);
    if (!pool)
        return;
    const struct gauge *gauge = gauge_of(a->profile, pool);
    const struct refusal *last = &vec_last(&pool->refusals);
    int64_t level = last->level >= 0 ? last->level : gauge_level(gauge, last->moment);
    int64_t *held = held_at(a, pool, last->moment);
    struct tally *holders = find_holders(a, held, 0);
    uint32_t op = last->site ? advisor_called_op(a, last->site) : 0;
    const char *asker = a->profile->sites.v[op].flags & SITE_OP ? advisor_type(a, op) : "(no op)";
    struct finding *finding = advisor_add(
        a, SEVERITY_HIGH, 0, "Memory on %s ran out%s: %s%s asked for %s, with %s in use%s. %s%s",
        advisor_device(a, pool->device),
        pool->refusals.n > 1 ? advisor_text(a, " %zu times, and last", pool->refusals.n) : "",
        strcmp(asker, "(no op)") ? asker : "the program", op ? advisor_where(a, op) : "",
        size_text(a, (double)last->bytes), size_text(a, (double)level),
        last->reserved ? advisor_text(a, " and %s reserved", size_text(a, (double)last->reserved))
                       : "",
        cure_for_refusal(pool, last->reserved && last->reserved - level >= last->bytes),
        describe_holders(a, holders, (double)level, LISTED));
    finding->precedence = PRECEDENCE_FAILURE;
    if (gauge_step(gauge, last->moment) && a->profile->has_markers)
        advisor_point_at_step(a, finding, gauge_step(gauge, last->moment));
    point_at_holder(a, finding, op ? op : pool->before_site);
    point_at_moment(finding, pool, last->moment);
    free(held);
}

static int by_size(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* The median rise from one step's end to the next, or 0 if that is no leak. */
static double leak_rate(const struct gauge *gauge)
{
    const id_vec *ends = &gauge->step_ends;
    if (ends->n < LEAST_STEP_ENDS || gauge->pool->restarts)
        return 0;
    size_t count = ends->n - 1, below = (count - 1) / 2, above = count / 2;
    int64_t *rises = xmalloc(count, sizeof *rises);
    for (size_t i = 0; i < count; i++)
        rises[i] = gauge_level(gauge, ends->v[i + 1]) - gauge_level(gauge, ends->v[i]);
    qsort(rises, count, sizeof *rises, by_size);
    double median = rises[0] > 0 ? ((double)rises[below] + (double)rises[above]) / 2 : 0;
    free(rises);
    return median >= LEAST_LEAK ? median : 0;
}

struct culprit {
    uint32_t place, site;
};

/* The deepest scope, or frame of the user's, that holds over half of the growth. A frame counts as
 * one by whichever calls it was reached. */
static struct culprit find_culprit(struct advisor *a, const int64_t *grown, double growth,
                                   enum view view)
{
    const struct profile *p = a->profile;
    const struct trie *trie = view == VIEW_CODE ? &p->stacks : &p->scopes;
    struct suspect {
        double sum;
        struct culprit most;
        uint32_t last_site;
    };
    VEC(struct suspect) suspects = {0};
    struct map index = {0};
    vec_reserve(&suspects, 1);
    for (uint32_t site = 1; site < p->sites.n; site++) {
        for (uint32_t place = grown[site] ? p->sites.v[site].place[view] : 0; place;
             place = trie->nodes.v[place].parent) {
            if (view == VIEW_CODE && advisor_user_place(a, place) != place)
                continue;
            uint32_t *known =
                map_at(&index, view == VIEW_CODE ? trie->nodes.v[place].label : place);
            if (!*known) {
                vec_push(&suspects, (struct suspect){0});
                *known = suspects.n;
            }
            struct suspect *suspect = &suspects.v[*known - 1];
            suspect->sum += suspect->last_site == site ? 0 : (double)grown[site];
            suspect->last_site = site;
            if (!suspect->most.site || grown[site] > grown[suspect->most.site])
                suspect->most = (struct culprit){place, site};
        }
    }
    struct culprit culprit = {0};
    size_t deepest = 0;
    vec_each(suspect, &suspects) {
        size_t depth = 0;
        for (uint32_t at = suspect->sum > MOSTLY * growth ? suspect->most.place : 0; at;
             at = trie->nodes.v[at].parent)
            depth++;
        culprit = depth > deepest ? suspect->most : culprit;
        deepest = MAX(deepest, depth);
    }
    vec_free(&suspects);
    map_free(&index);
    return culprit;
}

static const char *steps_until_full(struct advisor *a, const struct gauge *gauge, double rate)
{
    int64_t steps = sat_round((double)(gauge->capacity - gauge_highest(gauge)) / rate);
    if (gauge->capacity <= 0 || gauge->pool->refusals.n)
        return "";
    return advisor_text(a, ", and will be full in about %s step%s",
                        units_grouped(MAX(steps, 1)).text, steps > 1 ? "s" : "");
}

void check_memory_leak(struct advisor *a)
{
    const struct pool *pool = worst_pool(a, leak_rate);
    if (!pool)
        return;
    const struct gauge *gauge = gauge_of(a->profile, pool);
    uint32_t first = gauge->step_ends.v[0], last = vec_last(&gauge->step_ends);
    int64_t *grown = held_at(a, pool, last), *before = held_at(a, pool, first);
    for (size_t site = 1; site < a->profile->sites.n; site++)
        grown[site] = sat_sub(grown[site], before[site]);
    double growth = (double)(gauge_level(gauge, last) - gauge_level(gauge, first));
    struct culprit line = find_culprit(a, grown, growth, VIEW_CODE);
    struct culprit scope = find_culprit(a, grown, growth, VIEW_SCOPE);
    const char *where = line.place ? advisor_text(a, " at %s", advisor_line(a, line.place)) : "";
    bool has_name = a->profile->sites.v[scope.site].name; /* a graph's node says more than a line */
    if (scope.place && (!line.place || has_name))
        where = advisor_text(a, " in %s%s", advisor_scope_path(a, scope.place), where);
    struct finding *finding = advisor_add(
        a, SEVERITY_HIGH, 0, "Memory on %s grows by %s a step (limit %s)%s%s%s.%s Look for a %s.",
        advisor_device(a, pool->device), size_text(a, leak_rate(gauge)), size_text(a, LEAST_LEAK),
        *where ? ", most of it allocated" : "", where, steps_until_full(a, gauge, leak_rate(gauge)),
        *where ? " Something later keeps it." : "",
        a->profile->conventions.framework == FRAMEWORK_TORCH
            ? "stored tensor that needs .item() or .detach(), or a cache"
            : "stored tensor that should be a plain number, or a cache");
    finding->precedence = PRECEDENCE_LEAK;
    if (line.place) {
        advisor_point_at_line(a, finding, line.site, line.place);
    } else if (scope.place) {
        advisor_point_at_site(a, finding, scope.site);
        finding->place = scope.place;
        finding->row = advisor_scope_path(a, scope.place);
    }
    point_at_moment(finding, pool, last);
    finding->base_moment = first;
    free(grown);
    free(before);
}

/* The highest of each are compared, since at the end the activations are gone. */
static double cached_too_much(const struct gauge *gauge)
{
    double cached = (double)(gauge->most_reserved - gauge_highest(gauge));
    bool too_much = cached > CACHED_SHARE * (double)gauge->most_reserved && cached > LEAST_CACHED;
    return gauge->moments > 1 && too_much ? cached : 0;
}

void check_memory_fragmentation(struct advisor *a)
{
    const struct pool *pool = worst_pool(a, cached_too_much);
    if (!pool)
        return;
    const struct gauge *gauge = gauge_of(a->profile, pool);
    uint32_t peak = gauge_seek(gauge, AT_PEAK, 0);
    int64_t *held = held_at(a, pool, peak);
    struct tally *holders = find_holders(a, held, pool->before_site);
    struct finding *finding = advisor_add(
        a, SEVERITY_MODERATE, 0,
        "The allocator reserves %s on %s, but at most %s is in use: %s is only cached (limit "
        "%g%%). "
        "%s date from a higher peak before the recording.%s",
        size_text(a, (double)gauge->most_reserved), advisor_device(a, pool->device),
        size_text(a, (double)gauge_highest(gauge)),
        advisor_percent(a, cached_too_much(gauge) / (double)gauge->most_reserved),
        100 * CACHED_SHARE,
        pool->expands_segments ? "The cache may" : "Try " EXPANDABLE ". The cache may also",
        describe_holders(a, holders, (double)gauge_highest(gauge), 1));
    point_at_holder(a, finding, holders->entries.n ? holders->entries.v->site : pool->before_site);
    point_at_moment(finding, pool, peak);
    free(held);
}

struct peak {
    const struct pool *pool;
    uint32_t moment;
    double bytes, share; /* of the capacity, or 0 if that is unknown */
};

/* The same that live_bytes shows. */
static struct peak find_peak(const struct advisor *a)
{
    struct slice slice = a->slices[SIDE_MAIN];
    struct error unused;
    char *device = slice.device ? memory_device_name(a->profile, slice.pool) : xstrdup("");
    slice_choose_memory(&slice, device, AT_PEAK, &unused);
    free(device);
    if (!slice.pool)
        return (struct peak){0};
    const struct gauge *gauge = gauge_of(a->profile, slice.pool);
    double bytes = (double)gauge_level(gauge, slice.moment);
    return (struct peak){slice.pool, slice.moment, bytes, ratio(bytes, (double)gauge->capacity)};
}

static const char *describe_older(struct advisor *a, const struct peak *peak, double older)
{
    if (older <= MOSTLY * peak->bytes || peak->pool->restarts)
        return "";
    return advisor_text(a, " Of the peak, %s is in the row (before recording)%s.",
                        size_text(a, older),
                        memory_can_have_history(a->profile, peak->pool)
                            ? "; for its stacks, call torch.cuda.memory._record_memory_history() "
                              "before building the model"
                            : "");
}

static void report_peak(struct advisor *a, const struct peak *peak, enum severity severity,
                        const char *limit, const char *advice)
{
    const struct pool *pool = peak->pool;
    int64_t *held = held_at(a, pool, peak->moment);
    struct tally *holders = find_holders(a, held, pool->before_site);
    const char *share = peak->share > 0 ? advisor_text(a, ", %s of its capacity%s",
                                                       advisor_percent(a, peak->share), limit)
                                        : "";
    struct finding *finding = advisor_add(
        a, severity, 0, "Memory on %s peaks at %s%s.%s%s%s", advisor_device(a, pool->device),
        size_text(a, peak->bytes), share, describe_holders(a, holders, peak->bytes, 1),
        describe_older(a, peak, (double)held[pool->before_site]), advice);
    uint32_t step = gauge_step(gauge_of(a->profile, pool), peak->moment);
    if (step && a->profile->has_markers)
        advisor_point_at_step(a, finding, step);
    advisor_point_at_site(a, finding,
                          holders->entries.n ? holders->entries.v->site : pool->before_site);
    point_at_moment(finding, pool, peak->moment);
    free(held);
}

void check_memory_full(struct advisor *a)
{
    struct peak peak = find_peak(a);
    if (peak.bytes > 0 && peak.share <= 0)
        advisor_lack(
            a, "No device capacity: it is in PyTorch traces and XSpaces with GPU allocations.");
    if (peak.pool && peak.share > NEARLY_FULL)
        report_peak(a, &peak, SEVERITY_MODERATE,
                    advisor_text(a, " (limit %g%%)", 100 * NEARLY_FULL),
                    " Checkpoint activations, or use mixed precision.");
}

void check_peak_memory(struct advisor *a)
{
    struct peak peak = find_peak(a);
    if (peak.pool && peak.bytes > 0 && !advisor_alarm(a, "memory_full"))
        report_peak(a, &peak, SEVERITY_INFO, "", "");
}
