#include "load/formats/xla/plane.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

#include "proto/xplane.fields.h"
#include "syntax/fields.h"
#include "syntax/json.h"

enum { SMALL_IDS = 4096 };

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
        if (id < SMALL_IDS) {
            vec_extend(&plane->small_stats, id + 1);
            plane->small_stats.v[id] = vec_last(&plane->stats).key % ARG_COUNT;
        }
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

void plane_use_tables(struct plane *plane)
{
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

static inline void add_to_key(struct plane_reader *reader, const void *bytes, size_t size)
{
    vec_reserve(&reader->key, reader->key.n + size);
    memcpy(reader->key.v + reader->key.n, bytes, size);
    reader->key.n += size;
}

static inline bool key_is(const struct plane_reader *reader, uint32_t seen)
{
    return seen - 1 < reader->kinds.n && memo_item(&reader->seen, seen).size == reader->key.n &&
           !memcmp(memo_item(&reader->seen, seen).text, reader->key.v, reader->key.n);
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
    add_to_key(reader, &id, sizeof id);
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

/* As plane_split_stat, but quicker for the usual order of fields. It leaves out a value that is
 * text. */
static inline uint64_t peek_stat(const struct wire_field *stat, struct wire_field *value)
{
    struct wire w = wire_inside(stat);
    uint64_t id;
    if (stat->size && *w.at++ == TAG(F_XStat_metadata_id, WIRE_VARINT) && read_varint(&w, &id)) {
        *value = (struct wire_field){.number = *w.at >> 3, .type = *w.at & 7};
        if (w.at++ < w.end && (value->type != WIRE_VARINT || read_varint(&w, &value->value)))
            return id;
    }
    return plane_split_stat(wire_inside(stat), value);
}

static int64_t spelled_integer(struct plane_reader *reader, const struct wire_field *stat)
{
    struct wire_field value;
    plane_split_stat(wire_inside(stat), &value);
    int64_t whole;
    int32_t fraction;
    return json_decimal(stat_text(reader, ARG_UNKNOWN, &value), &whole, &fraction) ? whole : 0;
}

/* A stat that lasts goes, as it is stored, into the key of the event's kind. */
static inline void take_stat(struct plane_reader *reader, const struct wire_field *stat,
                             const uint8_t *field_start, struct plane_kind *own)
{
    struct wire_field value;
    uint64_t id = peek_stat(stat, &value);
    enum arg arg = id < reader->plane->small_stats.n
                       ? reader->plane->small_stats.v[id]
                       : plane_stat(reader->plane, id).key % ARG_COUNT;
    if (arg >= ARG_FIRST_OF_DETAIL)
        add_to_key(reader, field_start, stat->data + stat->size - field_start);
    if (arg != ARG_CORRELATION && arg != ARG_GROUP_ID && arg != reader->plane->handoff)
        return;
    bool is_integer = value.type == WIRE_VARINT && value.number != F_XStat_ref_value;
    int64_t number = is_integer ? (int64_t)value.value : spelled_integer(reader, stat);
    *(arg == ARG_CORRELATION ? &own->correlation
      : arg == ARG_GROUP_ID  ? &own->group
                             : &own->handoff) = recording_key(number);
}

/* Sets `values` to the event's numbers, by field, and gathers its key. False if it is damaged. */
static inline bool read_event(struct plane_reader *reader, struct wire w, uint64_t *values,
                              struct plane_kind *own)
{
    reader->key.n = 0;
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
            take_stat(reader, &field, start, own);
    }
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
