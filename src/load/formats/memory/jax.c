/* JAX's device memory profiles: a pprof of the buffers that are live at one moment. */
#include <inttypes.h>
#include <stdio.h>

#include "load/reader.h"
#include "proto/pprof.fields.h"
#include "syntax/fields.h"

typedef VEC(struct wire_field) field_vec;

/* Messages that are referred to by an id of their own. */
struct table {
    field_vec messages;
    struct map index; /* in `messages`, plus 1 */
};

struct jax {
    struct builder *b;
    uint32_t rank;
    field_vec strings;
    struct table locations, functions;
    struct map places; /* of a location under a place */
    integer_vec numbers;
    bool damaged;
};

static void table_add(struct table *table, struct wire_field message, uint32_t id_field)
{
    vec_push(&table->messages, message);
    *map_at(&table->index, field_find(message, id_field, NULL).value) = table->messages.n;
}

static struct wire_field table_find(struct jax *j, const struct table *table, uint64_t id)
{
    uint32_t index = map_get(&table->index, id);
    j->damaged |= !index;
    return index ? table->messages.v[index - 1] : field_holding(span_of(""));
}

static void table_free(struct table *table)
{
    vec_free(&table->messages);
    map_free(&table->index);
}

static struct text_span string_at(struct jax *j, struct wire_field message, uint32_t number)
{
    uint64_t index = field_find(message, number, &j->damaged).value;
    j->damaged |= index >= j->strings.n;
    return index < j->strings.n ? field_span(&j->strings.v[index]) : span_of("");
}

static str_id text_at(struct jax *j, struct wire_field message, uint32_t number)
{
    struct text_span text = string_at(j, message, number);
    return builder_bytes(j->b, text.text, text.size);
}

static struct text_span label_of(struct jax *j, struct wire_field sample, const char *key)
{
    field_each(label, sample, F_Sample_label, &j->damaged)
        if (span_is(string_at(j, label, F_Label_key), key))
            return string_at(j, label, F_Label_str);
    return span_of("");
}

/* From such as "cuda:1", "TFRT_CPU_0" and "TPU_3(process=0,(1,1,0,0))". */
static uint32_t device_of(struct jax *j, struct text_span label)
{
    char *text = xstrndup(label.text, label.size), name[32] = "cpu";
    enum device_kind kind = !*text || strcasestr(text, "cpu") ? DEVICE_CPU
                            : strcasestr(text, "tpu")         ? DEVICE_TPU
                                                              : DEVICE_GPU;
    if (kind != DEVICE_CPU)
        snprintf(name, sizeof name, "%s:%lu", device_kind_names[kind],
                 strtoul(text + strcspn(text, "0123456789"), NULL, 10));
    free(text);
    return builder_device(j->b, j->rank, name, kind);
}

/* Python has no inlined calls, so a location has one line. */
static uint32_t place_under(struct jax *j, uint32_t parent, uint64_t location_id)
{
    uint32_t *known =
        map_at(&j->places, map_pair(parent, map_get(&j->locations.index, location_id)));
    if (*known)
        return *known;
    struct wire_field location = table_find(j, &j->locations, location_id);
    struct wire_field line = field_find(location, F_Location_line, &j->damaged);
    if (!line.number)
        return parent;
    struct wire_field function =
        table_find(j, &j->functions, field_find(line, F_Line_function_id, &j->damaged).value);
    uint64_t number = field_find(line, F_Line_line, NULL).value;
    uint64_t start = field_find(function, F_Function_start_line, NULL).value;
    struct frame frame = {text_at(j, function, F_Function_filename),
                          text_at(j, function, F_Function_name), .line = MIN(number, INT32_MAX),
                          .function_line = MIN(start, INT32_MAX)};
    return *known = builder_stack(j->b, parent, builder_frame_label(j->b, &frame), &frame);
}

static void take_sample(struct jax *j, struct wire_field sample)
{
    field_integers(sample, F_Sample_value, &j->numbers, &j->damaged);
    j->damaged |= j->numbers.n < 2;
    if (j->damaged || !span_is(label_of(j, sample, "kind"), "buffer") || j->numbers.v[1] <= 0)
        return;
    int64_t count = j->numbers.v[0];
    struct block block = {j->numbers.v[1], .until = MOMENT_NEVER};
    if (count > 1) {
        char *about = xasprintf("%" PRId64 " buffers together", count);
        block.about = builder_text(j->b, about);
        free(about);
    }
    struct site site = {.type = builder_text(j->b, "buffer"),
                        .device = device_of(j, label_of(j, sample, "device"))};
    field_integers(sample, F_Sample_location_id, &j->numbers, &j->damaged);
    while (j->numbers.n)
        site.place[VIEW_CODE] = place_under(j, site.place[VIEW_CODE], vec_pop(&j->numbers));
    if (!site.place[VIEW_CODE])
        site.place[VIEW_CODE] = builder_stack(j->b, 0, builder_text(j->b, "(no stack)"), NULL);
    block.site = builder_site(j->b, &site);
    struct pool *pool = builder_pool(j->b, site.device);
    pool->is_untimed = true;
    pool->start_level = sat_add(pool->start_level, block.bytes);
    vec_push(&pool->blocks, block);
}

static void describe(struct builder *b)
{
    struct profile *p = b->profile;
    p->format = "jax_memory";
    p->conventions = (struct conventions){.flat_ops = true, .only_memory = true};
    p->view_hints[VIEW_SCOPE] = p->view_hints[VIEW_GRAPH] = p->view_hints[VIEW_OP] =
        builder_text(b, "a device memory profile holds only Python stacks: see the code view");
}

static bool read_profile(struct load *load, struct input *in, struct error *error)
{
    if (input_fill(in, LIMIT_RECORD_BYTES + 1) > LIMIT_RECORD_BYTES)
        return error_set(error, "%s: a memory profile is over the limit of 1 GiB", in->path);
    if (input_fault(in))
        return error_set(error, "%s: %s", in->path, input_fault(in));
    struct jax j = {.b = &load->builder, .rank = builder_rank(&load->builder, "file0")};
    struct wire_field profile = {.data = in->at, .size = in->end - in->at};
    builder_step(j.b, 0);
    describe(j.b);
    field_each(field, profile, FIELD_ANY, &j.damaged) {
        if (field.number == F_Profile_string_table)
            vec_push(&j.strings, field);
        else if (field.number == F_Profile_location)
            table_add(&j.locations, field, F_Location_id);
        else if (field.number == F_Profile_function)
            table_add(&j.functions, field, F_Function_id);
    }
    field_each(sample, profile, F_Profile_sample, NULL) {
        j.b->profile->event_count++;
        take_sample(&j, sample);
    }
    vec_free(&j.strings);
    table_free(&j.locations);
    table_free(&j.functions);
    map_free(&j.places);
    vec_free(&j.numbers);
    if (j.damaged)
        return error_set(error, "%s: the memory profile is damaged or cut short", in->path);
    return j.b->profile->pools.n ||
           error_set(error, "%s: nothing was recorded: no buffer was live", in->path);
}

/* The names of the sample types are in the string table, which comes last and may lie past the
 * head. JAX numbers its strings as it meets them, so its types always start a file alike. */
static int score(const struct head *head)
{
    static const char types[] = "\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04\x12";
    struct text_span text = {(const char *)head->data, head->size};
    if (span_find(text, "\x32\x0b"
                        "allocations") &&
        span_find(text, "\x32\x05"
                        "space") &&
        field_of_head(text, F_Profile_sample_type).size <= sizeof types)
        return SCORE_SURE;
    bool starts_so = head->size >= strlen(types) && !memcmp(head->data, types, strlen(types));
    return starts_so && !head->whole ? SCORE_LIKELY : SCORE_NO;
}

const struct reader reader_jax_memory = {"jax_memory", STAGE_TRACE, score, read_profile};
