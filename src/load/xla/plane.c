#include "load/xla/plane.h"

#include <inttypes.h>
#include <stdio.h>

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
    buf_free(&plane->key);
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

static struct plane_kind find_kind(struct plane *plane, uint64_t id, struct piece event)
{
    buf_add(&plane->key, &id, sizeof id);
    uint32_t seen = memo_add(&plane->seen, plane->key.v, plane->key.n);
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

static int64_t stat_integer(struct plane *plane, const struct wire_field *value)
{
    if (value->type == WIRE_VARINT && value->number != F_XStat_ref_value)
        return (int64_t)value->value;
    struct args one = {0};
    args_set(&one, ARG_UNKNOWN, stat_text(plane, ARG_UNKNOWN, value));
    return args_number(&one, ARG_UNKNOWN, 0);
}

/* A stat that lasts goes, as it is stored, into the key of the event's kind. */
static inline void take_stat(struct plane *plane, const struct wire_field *stat,
                             const uint8_t *field_start, struct plane_kind *own)
{
    struct wire_field value;
    uint64_t id = split_stat(wire_inside(stat), &value);
    enum arg arg = id < COUNT_OF(plane->small_stats) ? plane->small_stats[id]
                                                     : find_stat(plane, id).key % ARG_COUNT;
    if (arg >= ARG_FIRST_OF_DETAIL) {
        buf_add(&plane->key, field_start, stat->data + stat->size - field_start);
    } else if (arg == ARG_CORRELATION) {
        own->link = recording_link(stat_integer(plane, &value));
    } else if (arg == ARG_GROUP_ID) {
        own->has_group = true;
        own->group = stat_integer(plane, &value);
    }
}

bool plane_add_event(struct plane *plane, struct thread *thread, int64_t line_nanos,
                     const struct wire_field *message)
{
    struct recording *r = plane->x->r;
    struct wire w = wire_inside(message);
    struct plane_kind own = {0};
    uint64_t values[F_XEvent_num_occurrences + 1] = {0};
    plane->key.n = 0;
    const uint8_t *field_start = w.at;
    for (struct wire_field field; wire_next(&w, &field); field_start = w.at) {
        if (field.number == F_XEvent_stats)
            take_stat(plane, &field, field_start, &own);
        else if (field.number < COUNT_OF(values))
            values[field.number] = field.value;
    }
    if (w.bad || values[F_XEvent_num_occurrences]) /* a summary, which has no time */
        return !w.bad;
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
