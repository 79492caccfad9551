#include "load/xla/plane.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

#include "load/trace/json.h"
#include "load/xla/fields.h"
#include "proto/xplane.fields.h"

static struct piece keep(struct plane *plane, struct piece bytes)
{
    char *copy = memcpy(arena_alloc(&plane->arena, bytes.size + 1), bytes.text, bytes.size);
    copy[bytes.size] = '\0';
    return (struct piece){copy, bytes.size};
}

void plane_add_field(struct plane *plane, const struct wire_field *field)
{
    struct piece entry = field_piece(field);
    if (field->number == F_XPlane_name) {
        plane->name = recording_text(plane->x->r, entry);
    } else if (field->number == F_XPlane_stats) {
        vec_push(&plane->own_stats, keep(plane, entry));
    } else if (field->number == F_XPlane_event_metadata) {
        vec_push(&plane->metadata, keep(plane, field_bytes(entry, F_XMapEntry_value)));
        *map_at(&plane->metadata_ids, field_number(entry, F_XMapEntry_key)) = plane->metadata.n;
    } else if (field->number == F_XPlane_stat_metadata) {
        uint64_t id = field_number(entry, F_XMapEntry_key);
        struct piece name =
            field_bytes(field_bytes(entry, F_XMapEntry_value), F_XStatMetadata_name);
        vec_push(&plane->stats, (struct plane_stat){keep(plane, name), args_key(name)});
        *map_at(&plane->stat_ids, id) = plane->stats.n;
        if (id < COUNT_OF(plane->small_stats))
            plane->small_stats[id] = vec_last(&plane->stats).key % ARG_COUNT;
    }
}

void plane_free(struct plane *plane)
{
    arena_free(&plane->arena);
    vec_free(&plane->metadata);
    vec_free(&plane->own_stats);
    vec_free(&plane->stats);
    map_free(&plane->metadata_ids);
    map_free(&plane->stat_ids);
    memo_free(&plane->seen);
    vec_free(&plane->kinds);
    vec_free(&plane->key);
    vec_free(&plane->recent);
    buf_free(&plane->args.inputs);
}

static struct plane_stat find_stat(const struct plane *plane, uint64_t id)
{
    uint32_t found = map_get(&plane->stat_ids, id);
    return found ? plane->stats.v[found - 1] : (struct plane_stat){piece_of(""), ARG_UNKNOWN};
}

/* Returns the id of the stat's metadata. */
static inline uint64_t split_stat(struct wire stat, struct wire_field *value)
{
    uint64_t id = 0;
    *value = (struct wire_field){.number = F_XStat_int64_value, .data = stat.at};
    for (struct wire_field field; wire_next(&stat, &field);) {
        if (field.number == F_XStat_metadata_id)
            id = field.value;
        else
            *value = field;
    }
    return id;
}

static double stat_number(const struct wire_field *value)
{
    return value->type == WIRE_FIXED64 ? wire_double(value) : (double)value->value;
}

static struct piece stat_text(struct plane *plane, enum arg arg, const struct wire_field *value)
{
    if (value->type == WIRE_BYTES)
        return field_piece(value);
    if (value->number == F_XStat_ref_value)
        return find_stat(plane, value->value).name;
    char *text = plane->numbers[arg];
    if (arg == ARG_PROGRAM_ID)
        snprintf(text, sizeof plane->numbers[arg], "%" PRIu64, value->value);
    else
        snprintf(text, sizeof plane->numbers[arg], "%" PRId64,
                 value->type == WIRE_FIXED64 ? sat_round(wire_double(value))
                                             : (int64_t)value->value);
    return piece_of(text);
}

static void describe_device(struct plane *plane, struct device *device, struct piece stat)
{
    struct wire_field value;
    struct piece name = find_stat(plane, split_stat(fields_of(stat), &value)).name;
    double number = stat_number(&value);
    if (piece_is(name, "device_type_string") || piece_is(name, "gpu_device_name") ||
        (piece_is(name, "device_vendor") && !device->model))
        device->model = recording_text(plane->x->r, stat_text(plane, ARG_UNKNOWN, &value));
    else if (!(number > 0 && number < 1e18))
        return;
    else if (piece_is(name, "peak_teraflops_per_second"))
        device->peak_flops = number * 1e12;
    else if (piece_is(name, "peak_hbm_bw_gigabytes_per_second"))
        device->peak_bandwidth = number * 1e9;
    else if (piece_is(name, "memory_bandwidth"))
        device->peak_bandwidth = number;
    else if (piece_is(name, "memory_size"))
        device->memory_bytes = (int64_t)number;
    else if (piece_is(name, "compute_cap_major"))
        device->capability = (int)MIN(number, 1000);
}

static void take_program(struct plane *plane, struct piece metadata)
{
    struct wire w = fields_of(metadata);
    for (struct wire_field field, value; wire_next(&w, &field);)
        if (field.number == F_XEventMetadata_stats &&
            piece_is(find_stat(plane, split_stat(wire_inside(&field), &value)).name, "Hlo Proto"))
            hlo_add(&plane->x->hlo, field_bytes(metadata, F_XEventMetadata_name),
                    field_piece(&value));
}

void plane_use_tables(struct plane *plane)
{
    struct recording *r = plane->x->r;
    const char *name = profile_text(r->b->profile, plane->name);
    uint32_t device = xspace_device(r, name);
    size_t slots = 1;
    while (slots <= plane->metadata.n)
        slots *= 2;
    vec_extend(&plane->recent, slots);
    for (size_t i = 0; device && device != r->cpu && i < plane->own_stats.n; i++)
        describe_device(plane, &r->b->profile->devices.v[device], plane->own_stats.v[i]);
    for (size_t i = 0; !strcmp(name, "/host:metadata") && i < plane->metadata.n; i++)
        take_program(plane, plane->metadata.v[i]);
}

static void add_stats(struct plane *plane, struct piece message, uint32_t number, bool all)
{
    struct wire w = fields_of(message);
    for (struct wire_field field, value; wire_next(&w, &field);) {
        if (field.number != number)
            continue;
        int key = find_stat(plane, split_stat(wire_inside(&field), &value)).key;
        if (key >= (all ? ARG_UNKNOWN + 1 : ARG_FIRST_OF_DETAIL))
            args_add(&plane->args, key, stat_text(plane, key % ARG_COUNT, &value));
    }
}

/* Sets plane->args. Without `all`, it leaves out those of the event's own stats that vary. */
static void spell_out(struct plane *plane, uint64_t id, struct piece event, bool all)
{
    uint32_t found = map_get(&plane->metadata_ids, id);
    struct piece metadata = found ? plane->metadata.v[found - 1] : piece_of("");
    struct piece name = field_bytes(metadata, F_XEventMetadata_name);
    struct piece display_name = field_bytes(metadata, F_XEventMetadata_display_name);
    plane->args.present = 0;
    args_set(&plane->args, ARG_NAME, display_name.size ? display_name : name);
    if (display_name.size && name.size)
        args_set(&plane->args, ARG_LONG_NAME, name);
    add_stats(plane, metadata, F_XEventMetadata_stats, true);
    add_stats(plane, event, F_XEvent_stats, all);
}

static inline void add_to_key(struct plane *plane, const void *bytes, size_t size)
{
    vec_reserve(&plane->key, plane->key.n + size);
    memcpy(plane->key.v + plane->key.n, bytes, size);
    plane->key.n += size;
}

static inline bool key_is(const struct plane *plane, uint32_t seen)
{
    return seen - 1 < plane->kinds.n && plane->seen.items.v[seen - 1].size == plane->key.n &&
           !memcmp(plane->seen.items.v[seen - 1].data, plane->key.v, plane->key.n);
}

/* An event is most often like the last of its metadata, or else comes in the order of the last
 * step. */
static struct plane_kind find_kind(struct plane *plane, uint64_t id, struct piece event)
{
    add_to_key(plane, &id, sizeof id);
    uint32_t *recent = &plane->recent.v[id & (plane->recent.n - 1)];
    uint32_t seen = key_is(plane, plane->last_seen + 1) ? plane->last_seen + 1
                    : key_is(plane, *recent)            ? *recent
                                             : memo_add(&plane->seen, plane->key.v, plane->key.n);
    plane->last_seen = *recent = seen;
    if (seen > plane->kinds.n) {
        const struct args *args = &plane->args;
        spell_out(plane, id, event, false);
        int64_t correlation = args_number(args, ARG_CORRELATION, -1);
        vec_push(&plane->kinds,
                 (struct plane_kind){.detail = details_save(&plane->x->r->details, args),
                                     .link = correlation < 0 ? 0 : recording_link(correlation),
                                     .is_memory = memory_is_event(args_get(args, ARG_NAME)),
                                     .has_group = args_has(args, ARG_GROUP_ID),
                                     .group = args_number(args, ARG_GROUP_ID, 0)});
    }
    return plane->kinds.v[seen - 1];
}

/* A varint of up to eight bytes is decoded from one word, with no branch for each byte. Events lie
 * in the input's window, so the word may reach past their end. */
static inline bool read_varint(struct wire *w, uint64_t *value)
{
    const uint64_t tops = 0x8080808080808080;
    if (*w->at < 0x80) {
        *value = *w->at++;
        return w->at <= w->end;
    }
    uint64_t word;
    memcpy(&word, w->at, sizeof word);
    word = le64toh(word);
    uint64_t last = ~word & tops;
    if (!last)
        return wire_varint(w, value);
    w->at += __builtin_ctzll(last) / 8 + 1;
    word &= (last ^ (last - 1)) & ~tops;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    *value = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    return w->at <= w->end;
}

#define TAG(number, type) ((number) << 3 | (type))

/* As split_stat, but quicker for the usual order of fields. It leaves out a value that is text. */
static inline uint64_t peek_stat(const struct wire_field *stat, struct wire_field *value)
{
    struct wire w = wire_inside(stat);
    uint64_t id;
    if (stat->size && *w.at++ == TAG(F_XStat_metadata_id, WIRE_VARINT) && read_varint(&w, &id)) {
        *value = (struct wire_field){.number = *w.at >> 3, .type = *w.at & 7};
        if (w.at++ < w.end && (value->type != WIRE_VARINT || read_varint(&w, &value->value)))
            return id;
    }
    return split_stat(wire_inside(stat), value);
}

static int64_t spelled_integer(struct plane *plane, const struct wire_field *stat)
{
    struct wire_field value;
    split_stat(wire_inside(stat), &value);
    int64_t whole;
    int32_t fraction;
    return json_decimal(stat_text(plane, ARG_UNKNOWN, &value), &whole, &fraction) ? whole : 0;
}

/* A stat that lasts goes, as it is stored, into the key of the event's kind. */
static inline void take_stat(struct plane *plane, const struct wire_field *stat,
                             const uint8_t *field_start, struct plane_kind *own)
{
    struct wire_field value;
    uint64_t id = peek_stat(stat, &value);
    enum arg arg = id < COUNT_OF(plane->small_stats) ? plane->small_stats[id]
                                                     : find_stat(plane, id).key % ARG_COUNT;
    if (arg >= ARG_FIRST_OF_DETAIL)
        add_to_key(plane, field_start, stat->data + stat->size - field_start);
    if (arg != ARG_CORRELATION && arg != ARG_GROUP_ID)
        return;
    bool is_integer = value.type == WIRE_VARINT && value.number != F_XStat_ref_value;
    int64_t number = is_integer ? (int64_t)value.value : spelled_integer(plane, stat);
    if (arg == ARG_CORRELATION) {
        own->link = recording_link(number);
    } else {
        own->has_group = true;
        own->group = number;
    }
}

/* Sets `values` to the event's numbers, by field, and gathers its key. False if it is damaged. */
static inline bool read_event(struct plane *plane, struct wire w, uint64_t *values,
                              struct plane_kind *own)
{
    plane->key.n = 0;
    while (w.at < w.end) {
        const uint8_t *start = w.at;
        uint8_t tag = *start;
        struct wire_field field = {.number = tag >> 3};
        if (!(tag & 7) && field.number && field.number <= F_XEvent_num_occurrences) {
            w.at++;
            if (!read_varint(&w, &values[field.number]))
                return false;
            continue;
        }
        if (tag == TAG(F_XEvent_stats, WIRE_BYTES) && start[1] < MIN(0x80, w.end - start - 1)) {
            field.data = start + 2;
            field.size = start[1];
            w.at = field.data + field.size;
        } else if (!wire_next(&w, &field)) {
            return false;
        }
        if (field.number == F_XEvent_stats)
            take_stat(plane, &field, start, own);
    }
    return true;
}

bool plane_add_event(struct plane *plane, struct thread *thread, int64_t line_nanos,
                     const struct wire_field *message)
{
    struct recording *r = plane->x->r;
    struct plane_kind own = {0};
    uint64_t values[F_XEvent_num_occurrences + 1] = {0};
    if (!read_event(plane, wire_inside(message), values, &own))
        return false;
    if (values[F_XEvent_num_occurrences]) /* a summary, which has no time */
        return true;
    struct plane_kind kind = find_kind(plane, values[F_XEvent_metadata_id], field_piece(message));
    struct moment start = {line_nanos / 1000, sat_add(line_nanos % 1000 * PICOS_PER_NANO,
                                                      (picos)values[F_XEvent_offset_ps])};
    if (kind.is_memory) {
        spell_out(plane, values[F_XEvent_metadata_id], field_piece(message), true);
        memory_add(r, thread, start, &plane->args);
        return true;
    }
    struct event *event =
        recording_add(r, &thread->events, start, (picos)values[F_XEvent_duration_ps]);
    event->link = own.link ? own.link : kind.link;
    event->site = own.has_group || kind.has_group
                      ? recording_grouped(r, kind.detail, own.has_group ? own.group : kind.group)
                      : kind.detail;
    return true;
}
