#include "capture/tpu_json.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <zlib.h>

#include "base/bounds.h"
#include "base/text.h"
#include "base/units.h"
#include "proto/tpu_profile.fields.h"
#include "proto/tpu_profile.pb-c.h"

/* JSON on its way to a file, plain or gzipped. */
struct json {
    struct buf text;
    FILE *plain;
    gzFile gzip;
    bool failed;
};

static void flush(struct json *json)
{
    const char *text = buf_text(&json->text);
    size_t written = json->gzip ? gzfwrite(text, 1, json->text.n, json->gzip)
                                : fwrite(text, 1, json->text.n, json->plain);
    json->failed |= written != json->text.n;
    json->text.n = 0;
}

/* Steps to the next field with this number. */
static bool next(struct json *json, struct wire *w, uint32_t number, struct wire_field *field)
{
    while (!json->failed && wire_next(w, field))
        if (field->number == number)
            return true;
    json->failed |= w->bad;
    return false;
}

/* The message's last field with this number. One that is absent has number 0, and is empty. */
static struct wire_field get(struct json *json, const struct wire_field *message, uint32_t number)
{
    struct wire_field found = {.data = message->data}, field;
    for (struct wire w = wire_inside(message); next(json, &w, number, &field);)
        found = field;
    return found;
}

static void put_text(struct json *json, struct wire_field field)
{
    struct buf clean = {0};
    text_clean(&clean, (const char *)field.data, field.size);
    text_quote_json(&json->text, buf_text(&clean));
    buf_free(&clean);
}

/* The trace */

static void put_micros(struct json *json, const char *key, uint64_t picoseconds)
{
    buf_printf(&json->text, ",\"%s\":%" PRIu64 ".%06" PRIu64, key, picoseconds / PICOS_PER_MICRO,
               picoseconds % PICOS_PER_MICRO);
}

static void end_name(struct json *json, const char *kind, struct wire_field name)
{
    buf_printf(&json->text, ",\"name\":\"%s_name\",\"args\":{\"name\":", kind);
    put_text(json, name);
    buf_puts(&json->text, "}},\n");
    flush(json);
}

static void put_device(struct json *json, const struct wire_field *entry)
{
    uint64_t pid = get(json, entry, F_TpuMapEntry_key).value;
    struct wire_field device = get(json, entry, F_TpuMapEntry_value), item;
    buf_printf(&json->text, "{\"ph\":\"M\",\"pid\":%" PRIu64, pid);
    end_name(json, "process", get(json, &device, F_TpuDevice_name));
    for (struct wire w = wire_inside(&device); next(json, &w, F_TpuDevice_resources, &item);) {
        struct wire_field resource = get(json, &item, F_TpuMapEntry_value);
        buf_printf(&json->text, "{\"ph\":\"M\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64, pid,
                   get(json, &item, F_TpuMapEntry_key).value);
        end_name(json, "thread", get(json, &resource, F_TpuResource_name));
    }
}

static void put_args(struct json *json, const struct wire_field *event)
{
    struct wire_field arg;
    bool any = false;
    for (struct wire w = wire_inside(event); next(json, &w, F_TpuEvent_args, &arg); any = true) {
        buf_puts(&json->text, any ? "," : ",\"args\":{");
        put_text(json, get(json, &arg, F_TpuArg_key));
        buf_putc(&json->text, ':');
        put_text(json, get(json, &arg, F_TpuArg_value));
    }
    buf_puts(&json->text, any ? "}" : "");
}

static void put_event(struct json *json, const struct wire_field *event)
{
    uint64_t length = get(json, event, F_TpuEvent_duration_ps).value;
    buf_printf(&json->text, "{\"ph\":%s,\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"name\":",
               length ? "\"X\"" : "\"i\",\"s\":\"t\"", get(json, event, F_TpuEvent_device_id).value,
               get(json, event, F_TpuEvent_resource_id).value);
    put_text(json, get(json, event, F_TpuEvent_name));
    put_micros(json, "ts", get(json, event, F_TpuEvent_timestamp_ps).value);
    if (length)
        put_micros(json, "dur", length);
    put_args(json, event);
    buf_puts(&json->text, "},\n");
    flush(json);
}

bool tpu_json_write_trace(const struct wire_field *trace, FILE *out)
{
    struct json json = {.gzip = gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "w1")};
    if (!json.gzip)
        return false;
    struct wire_field field;
    buf_puts(&json.text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    for (struct wire w = wire_inside(trace); next(&json, &w, F_TpuTrace_devices, &field);)
        put_device(&json, &field);
    for (struct wire w = wire_inside(trace); next(&json, &w, F_TpuTrace_trace_events, &field);)
        put_event(&json, &field);
    buf_puts(&json.text, "{}]}\n");
    flush(&json);
    buf_free(&json.text);
    return gzclose(json.gzip) == Z_OK && !json.failed;
}

/* The op profile */

static void put_message(struct json *json, const ProtobufCMessageDescriptor *type,
                        const struct wire_field *message, int depth);

static void put_value(struct json *json, const ProtobufCFieldDescriptor *type,
                      const struct wire_field *field, int depth)
{
    double real = wire_double(field);
    if (type->type == PROTOBUF_C_TYPE_MESSAGE)
        put_message(json, type->descriptor, field, depth + 1);
    else if (type->type == PROTOBUF_C_TYPE_STRING)
        put_text(json, *field);
    else if (type->type != PROTOBUF_C_TYPE_DOUBLE)
        buf_printf(&json->text, "%" PRId32, (int32_t)field->value);
    else if (isfinite(real))
        buf_printf(&json->text, "%.17g", real);
    else
        buf_puts(&json->text, isnan(real) ? "\"NaN\""
                              : real > 0  ? "\"Infinity\""
                                          : "\"-Infinity\"");
}

static void put_list(struct json *json, const ProtobufCFieldDescriptor *type,
                     const struct wire_field *message, int depth)
{
    struct wire_field item;
    const char *separator = "";
    buf_putc(&json->text, '[');
    for (struct wire w = wire_inside(message); next(json, &w, type->id, &item);) {
        bool packed = type->type == PROTOBUF_C_TYPE_DOUBLE && item.type == WIRE_BYTES;
        for (size_t i = 0; i < (packed ? item.size / sizeof(double) : 1); i++, separator = ",") {
            if (packed)
                item.value = wire_little_endian(item.data + i * sizeof(double), sizeof(double));
            buf_puts(&json->text, separator);
            put_value(json, type, &item, depth);
        }
    }
    buf_putc(&json->text, ']');
}

static void put_camel_case(struct json *json, const char *name)
{
    for (; *name; name++)
        buf_putc(&json->text, *name == '_' ? toupper((unsigned char)*++name) : *name);
}

static void put_message(struct json *json, const ProtobufCMessageDescriptor *type,
                        const struct wire_field *message, int depth)
{
    json->failed |= depth > LIMIT_SYNTAX_DEPTH; /* after which no more fields are found */
    const char *before_key = "\"";
    buf_putc(&json->text, '{');
    for (unsigned i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *member = &type->fields[i];
        struct wire_field field = get(json, message, member->id);
        bool list = member->label == PROTOBUF_C_LABEL_REPEATED;
        if (!field.number && !list && member->type == PROTOBUF_C_TYPE_MESSAGE)
            continue;
        buf_puts(&json->text, before_key);
        before_key = ",\"";
        put_camel_case(json, member->name);
        buf_puts(&json->text, "\":");
        if (list)
            put_list(json, member, message, depth);
        else
            put_value(json, member, &field, depth);
    }
    buf_putc(&json->text, '}');
    flush(json);
}

bool tpu_json_write_op_profile(const struct wire_field *profile, FILE *out)
{
    struct json json = {.plain = out};
    put_message(&json, &opscope__tpu__op_profile__descriptor, profile, 0);
    buf_free(&json.text);
    return !json.failed;
}
