#include "load/formats/xla/plane.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/xplane.fields.h"
#include "syntax/fields.h"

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

struct plane_stat plane_stat(const struct plane *plane, uint64_t id)
{
    uint32_t found = map_get(&plane->stat_ids, id);
    return found ? plane->stats.v[found - 1] : (struct plane_stat){span_of(""), ARG_UNKNOWN};
}

/* Returns the id of the stat's metadata. */
uint64_t plane_split_stat(struct wire stat, struct wire_field *value)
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

struct text_span plane_stat_text(const struct plane *plane, const struct wire_field *value,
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

static void take_program(struct plane *plane, struct text_span metadata)
{
    struct wire_field value;
    field_each(stat, field_holding(metadata), F_XEventMetadata_stats, NULL)
        if (span_is(plane_stat(plane, plane_split_stat(wire_inside(&stat), &value)).name,
                    "Hlo Proto"))
            hlo_add(&plane->x->hlo, field_bytes(metadata, F_XEventMetadata_name),
                    field_span(&value));
}

void plane_use_tables(struct plane *plane)
{
    struct recording *r = plane->x->r;
    uint32_t device = xspace_device(r, plane->name);
    for (size_t i = 0; device && device != r->cpu && i < plane->own_stats.n; i++)
        describe_device(plane, &r->b->profile->devices.v[device], plane->own_stats.v[i]);
    for (size_t i = 0; !strcmp(plane->name, "/host:metadata") && i < plane->metadata.n; i++)
        take_program(plane, plane->metadata.v[i]);
}
