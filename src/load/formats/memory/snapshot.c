/* PyTorch's CUDA memory snapshots: the allocator's segments at the end, and a history before. */
#include <inttypes.h>
#include <stdio.h>

#include "base/sort.h"
#include "load/reader.h"
#include "syntax/pickle.h"

/* The keys that are read, each with the type of its value; and then the values that are told apart.
 */
/* clang-format off */
#define WORDS(X) \
    X(segments, LIST) X(device_traces, LIST) X(external_annotations, LIST) \
    X(allocator_settings, DICT) X(expandable_segments, BOOLEAN) \
    X(device, INTEGER) X(address, INTEGER) X(total_size, INTEGER) X(blocks, LIST) \
    X(size, INTEGER) X(requested_size, INTEGER) X(state, STRING) X(frames, LIST) \
    X(history, LIST) X(real_size, INTEGER) \
    X(action, STRING) X(addr, INTEGER) X(time_us, INTEGER) X(device_free, INTEGER) \
    X(filename, STRING) X(line, INTEGER) X(name, STRING) X(stage, STRING) \
    X(active_allocated, NONE) X(alloc, NONE) X(free_requested, NONE) X(free_completed, NONE) \
    X(segment_alloc, NONE) X(segment_free, NONE) X(segment_map, NONE) X(segment_unmap, NONE) \
    X(oom, NONE) X(START, NONE) X(END, NONE)
#define WORD_ID(word, type) W_##word,
#define WORD_ROW(word, type) {#word, PICKLE_##type},
enum word { W_UNKNOWN, WORDS(WORD_ID) W_COUNT, KEY_COUNT = W_active_allocated };
static const struct { const char *text; enum pickle_type type; } words[] = {{0}, WORDS(WORD_ROW)};
/* clang-format on */

#define KEY(word) BIT(W_##word)

enum { MOST_KEYS = 1000, MOST_DEVICES = 65536 };

/* A dict's values by key. One that is absent is None. */
struct record {
    pickle_value at[KEY_COUNT];
};

/* What a frame, or a whole stack of them, says of a block. */
struct origin {
    str_id op;
    bool is_backward;
    str_id label; /* of a Python frame */
    struct frame frame;
    uint32_t place;               /* of a stack */
    uint32_t site, scope, device; /* the stack's last site, and where that was */
};

struct annotation {
    int64_t micros;
    uint32_t device;
    str_id name;
    bool starts;
};

struct live_block {
    uint64_t address;
    int64_t bytes;
    pickle_value frames;
};

/* A device's state at the end. */
struct ending {
    VEC(struct live_block) blocks;
    int64_t level, reserved;
    bool has_segments;
};

struct snapshot {
    struct builder *b;
    const char *path;
    struct error *error;
    struct pickle pickle;
    size_t visits_left; /* shared lists could make a small file stand for countless records */
    bool failed, expands_segments, has_stacks;
    uint32_t rank, step;
    int64_t origin_micros;
    VEC(struct origin) origins;
    struct memo frame_values;
    struct map known_frames, known_stacks; /* indexes in `origins`, plus 1 */
    VEC(struct annotation) annotations;    /* by device, then time */
    VEC(struct ending) endings;            /* by device number */
};

static bool refuse(struct snapshot *s, const char *what, const char *key, const char *problem)
{
    if (!s->failed)
        error_set(s->error, "%s: is no memory snapshot: %s%s%s%s %s", s->path, *key ? "'" : "", key,
                  *key ? "' of " : "", what, problem);
    s->failed = true;
    return false;
}

/* Picks the `wanted` keys of a dict, which must have the `needed` ones. */
static bool read_record(struct snapshot *s, pickle_value dict, const char *what, unsigned wanted,
                        unsigned needed, struct record *record)
{
    static const char *const complaints[] = {[PICKLE_BOOLEAN] = "is not a boolean",
                                             [PICKLE_INTEGER] = "is not an integer",
                                             [PICKLE_STRING] = "is not a string",
                                             [PICKLE_LIST] = "is not a list",
                                             [PICKLE_DICT] = "is not a dict"};
    *record = (struct record){0};
    if (pickle_type_of(dict) != PICKLE_DICT)
        return refuse(s, what, "", complaints[PICKLE_DICT]);
    id_vec items = pickle_items(&s->pickle, dict);
    if (items.n / 2 > MOST_KEYS)
        return refuse(s, what, "", "is over the limit of 1,000 keys");
    if (s->failed || !s->visits_left--)
        return refuse(s, "it", "", "repeats its lists within each other");
    for (size_t i = 0; i < items.n; i += 2) {
        uint32_t key = pickle_type_of(items.v[i]) == PICKLE_STRING ? pickle_index(items.v[i]) : 0;
        pickle_value value = items.v[i + 1];
        if (key >= KEY_COUNT || !((wanted | needed) & BIT(key)) || !value)
            continue;
        if (pickle_type_of(value) != words[key].type)
            return refuse(s, what, words[key].text, complaints[words[key].type]);
        record->at[key] = value;
    }
    for (; needed; needed &= needed - 1)
        if (!record->at[__builtin_ctz(needed)])
            return refuse(s, what, words[__builtin_ctz(needed)].text, "is missing");
    return true;
}

static int64_t number_at(const struct snapshot *s, const struct record *record, enum word key)
{
    return pickle_integer(&s->pickle, record->at[key]);
}

static int64_t size_at(struct snapshot *s, const struct record *record, enum word key)
{
    int64_t size = number_at(s, record, key);
    return size >= 0 ? size : refuse(s, "a record", words[key].text, "is negative");
}

static uint32_t device_at(struct snapshot *s, const struct record *record)
{
    int64_t number = size_at(s, record, W_device);
    return number < MOST_DEVICES ? number
                                 : refuse(s, "a record", "device", "is over the limit of 65,535");
}

static struct origin read_frame(struct snapshot *s, pickle_value dict)
{
    static const char op_start[] = "at::_ops::";
    struct origin origin = {0};
    struct record frame;
    if (!read_record(s, dict, "a frame", KEY(filename) | KEY(line) | KEY(name), 0, &frame))
        return origin;
    const char *file = pickle_string(&s->pickle, frame.at[W_filename]).text;
    const char *name = pickle_string(&s->pickle, frame.at[W_name]).text;
    if (*file == '<' || text_ends(file, ".py")) {
        char *path = xstrdup(file);
        for (char *slash = path; (slash = strchr(slash, '\\'));)
            *slash = '/';
        origin.frame = (struct frame){builder_text(s->b, path), builder_text(s->b, name),
                                      .line = CLAMP(number_at(s, &frame, W_line), 0, INT32_MAX)};
        origin.label = builder_frame_label(s->b, &origin.frame);
        free(path);
    } else if (text_starts(name, op_start)) {
        name += strlen(op_start);
        int length = (int)strcspn(name, ":");
        char *op = xasprintf("aten::%.*s", length, name);
        origin.op = text_starts(name + length, "::call(") ? builder_text(s->b, op) : 0;
        free(op);
    }
    origin.is_backward = strstr(name, "torch::autograd::Engine::");
    return origin;
}

/* Old snapshots spell each frame out again, so equal ones are found by their values. */
static const struct origin *frame_origin(struct snapshot *s, pickle_value dict)
{
    id_vec items = pickle_items(&s->pickle, pickle_type_of(dict) == PICKLE_DICT ? dict : 0);
    uint32_t number = items.n && items.n / 2 <= MOST_KEYS
                          ? memo_add(&s->frame_values, items.v, items.n * sizeof *items.v)
                          : 0;
    uint32_t *known = map_at(&s->known_frames, number);
    if (!*known || !number) {
        struct origin origin = read_frame(s, dict);
        vec_push(&s->origins, origin);
        *known = s->origins.n;
    }
    return &s->origins.v[*known - 1];
}

static struct origin *stack_origin(struct snapshot *s, pickle_value list)
{
    id_vec frames = pickle_items(&s->pickle, list);
    uint64_t key = frames.n ? map_pair(frames.v - s->pickle.items.v, frames.n) : 0;
    uint32_t known = map_get(&s->known_stacks, key);
    if (known)
        return &s->origins.v[known - 1];
    struct origin stack = {0};
    for (size_t i = frames.n; i-- && !s->failed;) {
        const struct origin *frame = frame_origin(s, frames.v[i]);
        stack.op = stack.op ? stack.op : frame->op;
        stack.is_backward |= frame->is_backward;
        if (frame->label)
            stack.place = builder_stack(s->b, stack.place, frame->label, &frame->frame);
    }
    s->has_stacks |= stack.place != 0;
    if (!stack.place)
        stack.place = builder_stack(
            s->b, 0, builder_text(s->b, stack.is_backward ? "(gradients)" : "(no stack)"), NULL);
    stack.op = stack.op ? stack.op : builder_text(s->b, "(no op)");
    vec_push(&s->origins, stack);
    *map_at(&s->known_stacks, key) = s->origins.n;
    return &vec_last(&s->origins);
}

static uint32_t site_of(struct snapshot *s, pickle_value frames, uint32_t scope, uint32_t device)
{
    struct origin *stack = stack_origin(s, frames);
    if (stack->device != device || stack->scope != scope) {
        struct site site = {.type = stack->op, .device = device, .flags = SITE_OP};
        stack->device = device;
        stack->scope = scope;
        if (stack->is_backward)
            scope = builder_scope(s->b, scope, builder_text(s->b, "(gradients)"));
        site.place[VIEW_SCOPE] = builder_scope(s->b, scope, stack->op);
        site.place[VIEW_CODE] = stack->place;
        stack->site = builder_site(s->b, &site);
    }
    return stack->site;
}

/* Up to PyTorch 2.0 a block has no address, and its frames and requested size are in `history`. */
static void read_block(struct snapshot *s, pickle_value dict, uint64_t *address, struct ending *end)
{
    struct record block, old = {0};
    if (!read_record(s, dict, "a block",
                     KEY(requested_size) | KEY(frames) | KEY(address) | KEY(history),
                     KEY(size) | KEY(state), &block))
        return;
    struct live_block live = {
        .address = block.at[W_address] ? (uint64_t)number_at(s, &block, W_address) : *address};
    *address = live.address + size_at(s, &block, W_size);
    if (pickle_index(block.at[W_state]) != W_active_allocated)
        return;
    id_vec history = pickle_items(&s->pickle, block.at[W_history]);
    if (history.n)
        read_record(s, *history.v, "a block's history", KEY(frames) | KEY(real_size), 0, &old);
    live.frames = block.at[W_frames] ? block.at[W_frames] : old.at[W_frames];
    live.bytes = size_at(s, &block, W_requested_size);
    live.bytes = live.bytes ? live.bytes : size_at(s, &old, W_real_size);
    live.bytes = live.bytes ? live.bytes : size_at(s, &block, W_size);
    end->level = sat_add(end->level, live.bytes);
    vec_push(&end->blocks, live);
}

static void read_segments(struct snapshot *s, pickle_value list)
{
    id_vec segments = pickle_items(&s->pickle, list);
    vec_each(dict, &segments) {
        struct record segment;
        if (!read_record(s, *dict, "a segment", KEY(device) | KEY(address),
                         KEY(total_size) | KEY(blocks), &segment))
            return;
        uint32_t device = device_at(s, &segment);
        vec_extend(&s->endings, device + 1);
        struct ending *end = &s->endings.v[device];
        end->has_segments = true;
        end->reserved = sat_add(end->reserved, size_at(s, &segment, W_total_size));
        uint64_t address = number_at(s, &segment, W_address);
        id_vec blocks = pickle_items(&s->pickle, segment.at[W_blocks]);
        for (size_t i = 0; i < blocks.n && !s->failed; i++)
            read_block(s, blocks.v[i], &address, end);
    }
}

static int by_device_and_time(const void *context, uint32_t a, uint32_t b)
{
    const struct annotation *all = context;
    return all[a].device != all[b].device ? COMPARE(all[a].device, all[b].device)
                                          : COMPARE(all[a].micros, all[b].micros);
}

static void read_annotations(struct snapshot *s, pickle_value list)
{
    id_vec annotations = pickle_items(&s->pickle, list);
    vec_each(dict, &annotations) {
        struct record record;
        if (!read_record(s, *dict, "an annotation", KEY(name) | KEY(device) | KEY(time_us),
                         KEY(stage), &record))
            return;
        struct text_span name = pickle_string(&s->pickle, record.at[W_name]);
        enum word stage = pickle_index(record.at[W_stage]);
        int64_t device = number_at(s, &record, W_device);
        if ((stage == W_START || stage == W_END) && device >= 0 && device < MOST_DEVICES)
            vec_push(&s->annotations, (struct annotation){number_at(s, &record, W_time_us), device,
                                                          builder_bytes(s->b, name.text, name.size),
                                                          stage == W_START});
    }
    vec_sort_stable(&s->annotations, by_device_and_time);
}

/* One device's history on its way into a pool. Until it ends, levels count from 0. */
struct replay {
    struct snapshot *s;
    struct pool *pool;
    enum word releases;
    struct pairing pairing;
    id_vec scopes; /* for each block without frames, the annotations around it, plus 1; else 0 */
    int64_t level, reserved;
    const struct annotation *next, *end;
    str_id open[LIMIT_SYNTAX_DEPTH];
    size_t open_count;
    uint32_t scope;
    bool has_begun;
    id_vec optimizer_ends;
};

static void take_annotation(struct replay *y, const struct annotation *annotation)
{
    const char *name = profile_text(y->s->b->profile, annotation->name);
    bool ends = !annotation->starts && y->has_begun;
    if (text_starts(name, "ProfilerStep#")) {
        if (ends)
            vec_push(&y->pool->step_ends, y->pool->allocations.n);
        return;
    }
    if (ends && text_starts(name, "Optimizer.step#"))
        vec_push(&y->optimizer_ends, y->pool->allocations.n);
    if (annotation->starts && y->open_count < COUNT_OF(y->open))
        y->open[y->open_count++] = annotation->name;
    for (size_t i = y->open_count; !annotation->starts && i--;) {
        if (y->open[i] == annotation->name) {
            memmove(&y->open[i], &y->open[i + 1], (--y->open_count - i) * sizeof *y->open);
            break;
        }
    }
    y->scope = 0;
    for (size_t i = 0; i < y->open_count; i++)
        y->scope = builder_scope(y->s->b, y->scope, y->open[i]);
}

/* An annotation holds what happens in its first and in its last microsecond. */
static picos follow_time(struct replay *y, const struct record *entry)
{
    struct snapshot *s = y->s;
    const struct pool *pool = y->pool;
    picos last = pool->allocations.n ? vec_last(&pool->allocations).time : 0;
    if (!y->has_begun)
        y->pool->is_untimed = !entry->at[W_time_us];
    int64_t micros = number_at(s, entry, W_time_us);
    while (y->next < y->end &&
           (y->next->starts ? y->next->micros <= micros : y->next->micros < micros))
        take_annotation(y, y->next++);
    y->has_begun = true;
    if (pool->is_untimed)
        return last + PICOS_PER_MICRO;
    s->origin_micros = s->origin_micros ? s->origin_micros : micros;
    picos time = sat_mul(sat_sub(micros, s->origin_micros), PICOS_PER_MICRO);
    return pool->allocations.n ? MAX(time, last) : time;
}

static void take_entry(struct replay *y, const struct record *entry)
{
    struct snapshot *s = y->s;
    struct pool *pool = y->pool;
    enum word action = pickle_index(entry->at[W_action]);
    uint64_t address = number_at(s, entry, W_addr);
    int64_t size = size_at(s, entry, W_size);
    uint32_t moment = pool->allocations.n + 1;
    struct allocation event = {.time = follow_time(y, entry), .step = s->step};
    if (action == W_alloc || action == W_oom)
        event.site = site_of(s, entry->at[W_frames], y->scope, pool->device);
    if (action == W_oom) { /* until the history ends, `level` holds what the driver had left */
        vec_push(&pool->refusals, (struct refusal){size, size_at(s, entry, W_device_free),
                                                   y->reserved, event.site, moment - 1});
        return;
    }
    if (action == W_alloc) {
        pairing_release(&y->pairing, pool, address, moment);
        pairing_allocate(&y->pairing, pool, address,
                         (struct block){event.bytes = size, event.site, .from = moment});
        vec_push(&y->scopes, pickle_items(&s->pickle, entry->at[W_frames]).n ? 0 : y->scope + 1);
    } else if (action == y->releases) {
        pairing_release(&y->pairing, pool, address, moment);
        event.bytes = -size;
    } else if (action >= W_segment_alloc && action <= W_segment_unmap) {
        bool grows = action == W_segment_alloc || action == W_segment_map;
        y->reserved = sat_add(y->reserved, grows ? size : -size);
    } else {
        return;
    }
    event.level = y->level = sat_add(y->level, event.bytes);
    event.reserved = y->reserved;
    vec_push(&pool->allocations, event);
}

/* A history that never says when a release was asked for still says when it was completed. */
static enum word releasing_action(struct snapshot *s, const id_vec *entries)
{
    struct record entry;
    vec_each(dict, entries)
        if (!read_record(s, *dict, "a history entry", KEY(action), 0, &entry) ||
            pickle_index(entry.at[W_action]) == W_free_requested)
            return W_free_requested;
    return W_free_completed;
}

/* A block that is live at the end was made in the history, or else has been live throughout. */
static void join_survivors(struct replay *y, const struct ending *end)
{
    struct snapshot *s = y->s;
    struct pool *pool = y->pool;
    VEC(struct block) older = {0};
    vec_each(live, &end->blocks) {
        struct block *block = pairing_release(&y->pairing, pool, live->address, MOMENT_NEVER);
        uint32_t scope = block ? y->scopes.v[block - pool->blocks.v] : 1;
        if (!scope || !pickle_items(&s->pickle, live->frames).n)
            continue;
        uint32_t site = site_of(s, live->frames, scope - 1, pool->device);
        if (block)
            block->site = pool->allocations.v[block->from - 1].site = site;
        else
            vec_push(&older, (struct block){live->bytes, site, .until = MOMENT_NEVER});
    }
    vec_each(block, &pool->blocks)
        builder_add(s->b, block->site, s->step, METRIC_BYTES, block->bytes);
    if (older.n) {
        vec_reserve(&pool->blocks, pool->blocks.n + older.n);
        memmove(pool->blocks.v + older.n, pool->blocks.v, pool->blocks.n * sizeof *older.v);
        memcpy(pool->blocks.v, older.v, older.n * sizeof *older.v);
        pool->blocks.n += older.n;
    }
    vec_free(&older);
}

/* The history may be the tail of a longer one, so its figures are worked back from the end. */
static void anchor_levels(const struct replay *y, const struct ending *end)
{
    struct pool *pool = y->pool;
    int64_t level = sat_sub(end->level, y->level), reserved = sat_sub(end->reserved, y->reserved);
    pool->start_level = MAX(level, 0);
    pool->start_reserved = MAX(reserved, 0);
    vec_each(allocation, &pool->allocations) {
        allocation->level = MAX(sat_add(allocation->level, level), 0);
        allocation->reserved = MAX(sat_add(allocation->reserved, reserved), 0);
    }
    vec_each(refusal, &pool->refusals) {
        refusal->reserved = MAX(sat_add(refusal->reserved, reserved), 0);
        pool->capacity = refusal->level ? sat_add(refusal->reserved, refusal->level) : 0;
        refusal->level = -1;
    }
}

static void read_device(struct snapshot *s, uint32_t number, const id_vec *entries)
{
    char name[32];
    snprintf(name, sizeof name, "gpu:%" PRIu32, number);
    struct pool *pool = builder_pool(s->b, builder_device(s->b, s->rank, name, DEVICE_GPU));
    struct replay y = {.s = s, .pool = pool, .releases = releasing_action(s, entries)};
    size_t first, end;
    vec_reserve(&s->annotations, 1);
    BISECT(first, s->annotations.n, s->annotations.v[first].device < number);
    BISECT(end, s->annotations.n, s->annotations.v[end].device <= number);
    y.next = s->annotations.v + first;
    y.end = s->annotations.v + end;
    pool->expands_segments = s->expands_segments;
    vec_each(dict, entries) {
        struct record entry;
        if (!read_record(s, *dict, "a history entry",
                         KEY(addr) | KEY(size) | KEY(frames) | KEY(time_us) | KEY(device_free),
                         KEY(action), &entry))
            break;
        take_entry(&y, &entry);
    }
    while (y.next < y.end && !pool->is_untimed)
        take_annotation(&y, y.next++);
    if (!pool->step_ends.n)
        vec_each(moment, &y.optimizer_ends)
            vec_push(&pool->step_ends, *moment);
    join_survivors(&y, &s->endings.v[number]);
    anchor_levels(&y, &s->endings.v[number]);
    s->b->profile->event_count += entries->n;
    pairing_free(&y.pairing);
    vec_free(&y.scopes);
    vec_free(&y.optimizer_ends);
}

static void read_contents(struct snapshot *s)
{
    struct record top = {.at[W_segments] = s->pickle.top}, settings = {0};
    if (pickle_type_of(s->pickle.top) != PICKLE_LIST)
        read_record(s, s->pickle.top, "the pickle",
                    KEY(device_traces) | KEY(external_annotations) | KEY(allocator_settings),
                    KEY(segments), &top);
    if (top.at[W_allocator_settings])
        read_record(s, top.at[W_allocator_settings], "the settings", KEY(expandable_segments), 0,
                    &settings);
    s->expands_segments = pickle_index(settings.at[W_expandable_segments]);
    read_segments(s, top.at[W_segments]);
    read_annotations(s, top.at[W_external_annotations]);
    id_vec histories = pickle_items(&s->pickle, top.at[W_device_traces]);
    if (histories.n > MOST_DEVICES)
        refuse(s, "the pickle", "device_traces", "is over the limit of 65,536 devices");
    for (size_t i = 0; i < MAX(histories.n, s->endings.n) && !s->failed; i++) {
        pickle_value history = i < histories.n ? histories.v[i] : PICKLE_NONE;
        if (history && pickle_type_of(history) != PICKLE_LIST) {
            refuse(s, "a device's history", "", "is not a list");
            break;
        }
        id_vec entries = pickle_items(&s->pickle, history);
        vec_extend(&s->endings, i + 1);
        if (entries.n || s->endings.v[i].has_segments)
            read_device(s, i, &entries);
    }
}

static void describe(struct snapshot *s)
{
    struct builder *b = s->b;
    struct profile *p = b->profile;
    p->format = "torch_snapshot";
    p->conventions = (struct conventions){FRAMEWORK_TORCH, .flat_ops = true, .only_memory = true};
    p->views = ALL_VIEWS & ~BIT(VIEW_GRAPH);
    p->view_hints[VIEW_GRAPH] = builder_text(b, "a memory snapshot holds no dataflow");
    p->ranks.v[s->rank].origin_micros = s->origin_micros;
    if (!s->has_stacks || !p->event_count)
        builder_lacks(b, "stacks and a history: call torch.cuda.memory._record_memory_history() "
                         "before building the model");
}

static bool read_snapshot(struct load *load, struct input *in, struct error *error)
{
    struct builder *b = &load->builder;
    struct snapshot s = {.b = b, .path = in->path, .error = error};
    for (int word = 1; word < W_COUNT; word++)
        memo_add(&s.pickle.strings, words[word].text, strlen(words[word].text));
    input_read_ahead(in);
    s.failed = !pickle_read(&s.pickle, in, error);
    s.visits_left = 2 * (s.pickle.items.n + s.pickle.containers.n) + 1;
    s.rank = builder_rank(b, "file0");
    s.step = builder_step(b, 0);
    if (!s.failed)
        read_contents(&s);
    if (!s.failed && !b->profile->pools.n)
        s.failed = !error_set(error,
                              "%s: nothing was recorded: the snapshot holds no segments and "
                              "no history",
                              in->path);
    describe(&s);
    pickle_free(&s.pickle);
    vec_free(&s.origins);
    memo_free(&s.frame_values);
    map_free(&s.known_frames);
    map_free(&s.known_stacks);
    vec_free(&s.annotations);
    vec_each(end, &s.endings)
        vec_free(&end->blocks);
    vec_free(&s.endings);
    return !s.failed;
}

static int score(const struct head *head)
{
    struct text_span text = {(const char *)head->data, head->size};
    return pickle_begins(head->data, head->size) &&
                   (span_find(text, "total_size") || span_find(text, "device_traces"))
               ? SCORE_SURE
               : SCORE_NO;
}

const struct reader reader_torch_snapshot = {"torch_snapshot", STAGE_TRACE, score, read_snapshot};
