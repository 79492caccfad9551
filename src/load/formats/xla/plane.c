#include "load/formats/xla/plane.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/xplane.fields.h"
#include "syntax/fields.h"
#include "syntax/json.h"

static struct text_span keep(struct plane *plane, struct text_span bytes)
{
    char *copy = memcpy(arena_alloc(&plane->arena, bytes.size + 1), bytes.text, bytes.size);
    copy[bytes.size] = '\0';
    return (struct text_span){copy, bytes.size};
}

void plane_add_field(struct plane *plane, const struct wire_field *field)
{
    struct text_span entry = field_span(field);
    if (field->number == F_XPlane_name) {
        plane->name = profile_text(plane->x->r->b->profile, recording_text(plane->x->r, entry));
    } else if (field->number == F_XPlane_stats) {
        vec_push(&plane->own_stats, keep(plane, entry));
    } else if (field->number == F_XPlane_event_metadata) {
        vec_push(&plane->metadata, keep(plane, field_bytes(entry, F_XMapEntry_value)));
        *map_at(&plane->metadata_ids, field_number(entry, F_XMapEntry_key)) = plane->metadata.n;
    } else if (field->number == F_XPlane_stat_metadata) {
        uint64_t id = field_number(entry, F_XMapEntry_key);
        struct text_span name =
            field_bytes(field_bytes(entry, F_XMapEntry_value), F_XStatMetadata_name);
        vec_push(&plane->stats, (struct plane_stat){keep(plane, name), args_key(name)});
        *map_at(&plane->stat_ids, id) = plane->stats.n;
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
    vec_free(&plane->small_stats);
}

static struct plane_stat plane_stat(const struct plane *plane, uint64_t id)
{
    uint32_t found = map_get(&plane->stat_ids, id);
    return found ? plane->stats.v[found - 1] : (struct plane_stat){span_of(""), ARG_UNKNOWN};
}

/* Returns the id of the stat's metadata. */
static uint64_t plane_split_stat(struct wire stat, struct wire_field *value)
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

/* A number is spelled out in `room`. */
static struct text_span plane_stat_text(const struct plane *plane, const struct wire_field *value,
                                        bool is_unsigned, struct number_text *room)
{
    if (value->type == WIRE_BYTES)
        return field_span(value);
    if (value->number == F_XStat_ref_value)
        return plane_stat(plane, value->value).name;
    int64_t number =
        value->type == WIRE_FIXED64 ? sat_round(wire_double(value)) : (int64_t)value->value;
    snprintf(room->text, sizeof room->text, is_unsigned ? "%" PRIu64 : "%" PRId64, number);
    return span_of(room->text);
}

static void describe_device(struct plane *plane, struct device *device, struct text_span stat)
{
    struct wire_field value;
    struct text_span name = plane_stat(plane, plane_split_stat(fields_of(stat), &value)).name;
    struct number_text room;
    double number = stat_number(&value);
    if (span_is(name, "device_type_string") || span_is(name, "gpu_device_name") ||
        (span_is(name, "device_vendor") && !device->model))
        device->model = recording_text(plane->x->r, plane_stat_text(plane, &value, false, &room));
    else if (!(number > 0 && number < 1e18))
        return;
    else if (span_is(name, "peak_teraflops_per_second"))
        device->peak_flops = number * 1e12;
    else if (span_is(name, "peak_hbm_bw_gigabytes_per_second"))
        device->peak_bandwidth = number * 1e9;
    else if (span_is(name, "memory_bandwidth"))
        device->peak_bandwidth = number;
    else if (span_is(name, "memory_size"))
        device->memory_bytes = (int64_t)number;
    else if (span_is(name, "compute_cap_major"))
        device->capability = (int)MIN(number, 1000);
}

static bool says_dropped(const struct plane *plane, struct text_span stat)
{
    struct wire_field value;
    struct number_text room;
    return span_is(plane_stat(plane, plane_split_stat(fields_of(stat), &value)).name,
                   "dropped_traces") &&
           !span_is(plane_stat_text(plane, &value, false, &room), "0");
}

static void take_program(struct plane *plane, struct text_span metadata)
{
    struct wire_field value;
    field_each(stat, field_holding(metadata), F_XEventMetadata_stats, NULL)
        if (span_is(plane_stat(plane, plane_split_stat(wire_inside(&stat), &value)).name,
                    "Hlo Proto"))
            hlo_add(&plane->x->hlo, field_bytes(metadata, F_XEventMetadata_name),
                    field_span(&value));
}

/* `opscope run` adds planes whose stats are each file's text, and each op's stack. */
static void take_recorded(struct plane *plane, struct text_span stat)
{
    struct xspace *x = plane->x;
    struct wire_field value;
    str_id name =
        recording_text(x->r, plane_stat(plane, plane_split_stat(fields_of(stat), &value)).name);
    struct text_span text = value.size ? field_span(&value) : span_of("");
    if (text_ends(plane->name, ":sources"))
        builder_source(x->r->b, name, text.text, text.size);
    else if (text_ends(plane->name, ":stacks"))
        *map_at(&x->op_stacks, name) = memo_add(&x->stacks, text.text, text.size);
}

/* Ids mostly count from 1. */
static void list_small_stats(struct plane *plane)
{
    vec_extend(&plane->small_stats, 2 * plane->stats.n + 1);
    vec_each(id, &plane->stat_ids.entries)
        if (id->key < plane->small_stats.n)
            plane->small_stats.v[id->key] = plane->stats.v[id->value - 1].key % ARG_COUNT;
}

void plane_use_tables(struct plane *plane)
{
    list_small_stats(plane);
    plane->handoff = strstr(plane->name, "/device:TPU:") ? ARG_CONSUMER
                     : strstr(plane->name, "/host:")     ? ARG_PRODUCER
                                                         : ARG_COUNT;
    struct recording *r = plane->x->r;
    if (text_starts(plane->name, "/opscope:")) {
        r->b->profile->has_exact_lines = true;
        vec_each(stat, &plane->own_stats)
            take_recorded(plane, *stat);
    }
    vec_each(stat, &plane->own_stats)
        if (says_dropped(plane, *stat))
            xspace_warn_of_drops(plane->x);
    /* A SparseCore's peaks are not its chip's. */
    uint32_t device = strstr(plane->name, " SparseCore") ? 0 : xspace_device(r, plane->name);
    for (size_t i = 0; device && device != r->cpu && i < plane->own_stats.n; i++)
        describe_device(plane, &r->b->profile->devices.v[device], plane->own_stats.v[i]);
    for (size_t i = 0; !strcmp(plane->name, "/host:metadata") && i < plane->metadata.n; i++)
        take_program(plane, plane->metadata.v[i]);
}

/* A plane's events. Each is matched, by its stored bytes, with the like events before it, so that
 * its names and stats are spelled out only once. */

void plane_reader_init(struct plane_reader *reader, const struct plane *plane,
                       pthread_mutex_t *lock)
{
    *reader = (struct plane_reader){.plane = plane, .lock = lock};
    size_t slots = 1;
    while (slots <= plane->metadata.n)
        slots *= 2;
    vec_extend(&reader->recent, slots);
}

void plane_reader_free(struct plane_reader *reader)
{
    memo_free(&reader->seen);
    vec_free(&reader->kinds);
    vec_free(&reader->recent);
    vec_free(&reader->key);
    buf_free(&reader->args.inputs);
}

static struct text_span stat_text(struct plane_reader *reader, enum arg arg,
                                  const struct wire_field *value)
{
    return plane_stat_text(reader->plane, value, arg == ARG_PROGRAM_ID, &reader->numbers[arg]);
}

static void add_stats(struct plane_reader *reader, struct text_span message, uint32_t number,
                      bool all)
{
    struct wire_field value;
    field_each(field, field_holding(message), number, NULL) {
        int key = plane_stat(reader->plane, plane_split_stat(wire_inside(&field), &value)).key;
        if (key >= (all ? ARG_UNKNOWN + 1 : ARG_FIRST_OF_DETAIL))
            args_add(&reader->args, key, stat_text(reader, key % ARG_COUNT, &value));
    }
}

/* Sets reader->args. Without `all`, it leaves out those of the event's own stats that vary. */
static void spell_out(struct plane_reader *reader, uint64_t id, struct text_span event, bool all)
{
    uint32_t found = map_get(&reader->plane->metadata_ids, id);
    struct text_span metadata = found ? reader->plane->metadata.v[found - 1] : span_of("");
    struct text_span name = field_bytes(metadata, F_XEventMetadata_name);
    struct text_span display_name = field_bytes(metadata, F_XEventMetadata_display_name);
    reader->args.present = 0;
    args_set(&reader->args, ARG_NAME, display_name.size ? display_name : name);
    if (display_name.size && name.size)
        args_set(&reader->args, ARG_LONG_NAME, name);
    add_stats(reader, metadata, F_XEventMetadata_stats, true);
    add_stats(reader, event, F_XEvent_stats, all);
}

static inline bool key_is(const struct plane_reader *reader, uint32_t seen)
{
    if (seen - 1 >= reader->kinds.n)
        return false;
    struct text_span known = memo_item(&reader->seen, seen);
    return known.size == reader->key.n && !memcmp(known.text, reader->key.v, known.size);
}

static struct plane_kind learn_kind(struct plane_reader *reader, uint64_t id,
                                    struct text_span event)
{
    const struct args *args = &reader->args;
    spell_out(reader, id, event, false);
    int64_t correlation = args_number(args, ARG_CORRELATION, -1);
    struct plane_kind kind = {.correlation = correlation < 0 ? 0 : recording_key(correlation),
                              .is_memory = args_is_memory(args_get(args, ARG_NAME))};
    kind.group =
        args_has(args, ARG_GROUP_ID) ? recording_key(args_number(args, ARG_GROUP_ID, 0)) : 0;
    pthread_mutex_lock(reader->lock);
    kind.detail = details_save(&reader->plane->x->details, args);
    pthread_mutex_unlock(reader->lock);
    return kind;
}

/* An event is most often like the last of its metadata, or else comes in the order of the last
 * step. */
static struct plane_kind find_kind(struct plane_reader *reader, uint64_t id, struct text_span event)
{
    memcpy(reader->key.v, &id, sizeof id);
    uint32_t *recent = &reader->recent.v[id & (reader->recent.n - 1)];
    uint32_t seen = key_is(reader, reader->last_seen + 1) ? reader->last_seen + 1
                    : key_is(reader, *recent)
                        ? *recent
                        : memo_add(&reader->seen, reader->key.v, reader->key.n);
    reader->last_seen = *recent = seen;
    if (seen > reader->kinds.n)
        vec_push(&reader->kinds, learn_kind(reader, id, event));
    return reader->kinds.v[seen - 1];
}

/* Events lie in the input's window, so a word may be read past their end. */
static inline bool read_varint(struct wire *w, uint64_t *value)
{
    size_t length = (*value = *w->at) < 0x80 ? 1 : wire_short_varint(w->at, value);
    if (!length)
        return wire_varint(w, value);
    w->at += length;
    return w->at <= w->end;
}

#define TAG(number, type) ((number) << 3 | (type))

static __attribute__((noinline)) int64_t stat_integer(struct plane_reader *reader, struct wire stat)
{
    struct wire_field value;
    plane_split_stat(stat, &value);
    if (value.type == WIRE_VARINT && value.number != F_XStat_ref_value)
        return (int64_t)value.value;
    int64_t whole;
    int32_t fraction;
    return json_decimal(stat_text(reader, ARG_UNKNOWN, &value), &whole, &fraction) ? whole : 0;
}

static __attribute__((noinline)) enum arg stat_arg(const struct plane *plane, struct wire stat)
{
    struct wire_field value;
    return plane_stat(plane, plane_split_stat(stat, &value)).key % ARG_COUNT;
}

/* Notes a stat that varies, and returns whether it lasts instead. Nearly all have a small id, and
 * then their value. */
static inline bool take_stat(struct plane_reader *reader, struct wire stat, struct plane_kind *own)
{
    const struct plane *plane = reader->plane;
    struct wire w = {stat.at + 1, stat.end, false};
    uint64_t id, number;
    bool is_usual = *stat.at == TAG(F_XStat_metadata_id, WIRE_VARINT) && read_varint(&w, &id) &&
                    w.at < w.end && id < plane->small_stats.n;
    enum arg arg = is_usual ? plane->small_stats.v[id] : stat_arg(plane, stat);
    if (arg == ARG_CORRELATION || arg == ARG_GROUP_ID || arg == plane->handoff) {
        uint8_t tag = is_usual ? *w.at++ : 0;
        bool is_integer = tag == TAG(F_XStat_uint64_value, WIRE_VARINT) ||
                          tag == TAG(F_XStat_int64_value, WIRE_VARINT);
        *(arg == ARG_CORRELATION ? &own->correlation
          : arg == ARG_GROUP_ID  ? &own->group
                                 : &own->handoff) =
            recording_key(is_integer && read_varint(&w, &number) ? (int64_t)number
                                                                 : stat_integer(reader, stat));
    }
    return arg >= ARG_FIRST_OF_DETAIL;
}

static __attribute__((noinline)) const uint8_t *odd_field(struct wire w, struct wire_field *field)
{
    return wire_next(&w, field) ? w.at : NULL;
}

/* Sets `values` to the event's numbers, by field. Its key is room for its metadata's id, and then
 * the stats that last, as they are stored. False if it is damaged. */
static inline bool read_event(struct plane_reader *reader, struct wire w, uint64_t *values,
                              struct plane_kind *own)
{
    enum { SHORT_STAT = 16 };
    vec_reserve(&reader->key, sizeof *values + (w.end - w.at) + SHORT_STAT);
    char *key = reader->key.v + sizeof *values;
#pragma GCC unroll 3
    for (uint32_t number = F_XEvent_metadata_id; number <= F_XEvent_duration_ps; number++)
        if (w.at < w.end && *w.at == TAG(number, WIRE_VARINT) &&
            (w.at++, !read_varint(&w, &values[number])))
            return false;
    while (w.at < w.end) {
        const uint8_t *start = w.at, *content = start + 2;
        if (*start == TAG(F_XEvent_stats, WIRE_BYTES) && start[1] < MIN(0x80, w.end - start - 1)) {
            w.at = content + start[1];
        } else {
            struct wire_field field;
            if (!(w.at = odd_field(w, &field)))
                return false;
            if (field.type == WIRE_VARINT && field.number <= F_XEvent_num_occurrences)
                values[field.number] = field.value;
            if (field.number != F_XEvent_stats || field.type != WIRE_BYTES)
                continue;
            content = field.data;
        }
        if (!take_stat(reader, (struct wire){content, w.at, false}, own))
            continue;
        if (w.at - start <= SHORT_STAT)
            memcpy(key, start, SHORT_STAT);
        else
            memcpy(key, start, w.at - start);
        key += w.at - start;
    }
    reader->key.n = key - reader->key.v;
    return true;
}

bool plane_read_event(struct plane_reader *reader, struct thread *thread, int64_t line_nanos,
                      const struct wire_field *message)
{
    struct recording *r = reader->plane->x->r;
    struct plane_kind own = {0};
    uint64_t values[F_XEvent_num_occurrences + 1] = {0};
    if (!read_event(reader, wire_inside(message), values, &own))
        return false;
    if (values[F_XEvent_num_occurrences]) /* a summary, which has no time */
        return true;
    struct plane_kind kind = find_kind(reader, values[F_XEvent_metadata_id], field_span(message));
    struct moment start = {line_nanos / 1000, sat_add(line_nanos % 1000 * PICOS_PER_NANO,
                                                      (picos)values[F_XEvent_offset_ps])};
    if (kind.is_memory) {
        spell_out(reader, values[F_XEvent_metadata_id], field_span(message), true);
        pthread_mutex_lock(reader->lock);
        args_add_memory(r, thread, start, &reader->args);
        pthread_mutex_unlock(reader->lock);
        return true;
    }
    struct raw_event *event =
        recording_add(&thread->events, start, (picos)values[F_XEvent_duration_ps]);
    event->meaning = kind.detail;
    event->correlation = own.correlation ? own.correlation : kind.correlation;
    event->is_handoff = own.handoff && !event->correlation;
    event->correlation = event->is_handoff ? own.handoff : event->correlation;
    event->group = own.group ? own.group : kind.group;
    return true;
}
