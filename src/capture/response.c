#include "capture/response.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <zlib.h>

#include "base/outfile.h"
#include "base/text.h"
#include "base/units.h"
#include "base/vec.h"
#include "proto/profiler_service.fields.h"
#include "proto/tpu_profile.fields.h"
#include "proto/tpu_profile.pb-c.h"
#include "syntax/fields.h"
#include "syntax/json_writer.h"
#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The JSON files that capture_tpu_profile wrote, for TensorBoard. A writer is false if the message
 * is damaged or a write fails. */

struct converter {
    struct json_writer json;
    gzFile gzip;
    bool failed;
};

static struct wire_field get(struct converter *c, struct wire_field message, uint32_t number)
{
    return field_find(message, number, &c->failed);
}

static void put_text(struct converter *c, const char *key, struct wire_field field)
{
    struct buf clean = {0};
    text_clean(&clean, (const char *)field.data, field.size);
    json_put_text(&c->json, key, buf_text(&clean));
    buf_free(&clean);
}

/* The trace */

static void put_id(struct converter *c, const char *key, struct wire_field field)
{
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, field.value);
    json_put_literal(&c->json, key, id);
}

static void put_micros(struct converter *c, const char *key, uint64_t picoseconds)
{
    char micros[32];
    snprintf(micros, sizeof micros, "%" PRIu64 ".%06" PRIu64, picoseconds / PICOS_PER_MICRO,
             picoseconds % PICOS_PER_MICRO);
    json_put_literal(&c->json, key, micros);
}

static void begin_event(struct converter *c, const char *phase)
{
    struct buf *text = &c->json.text;
    c->failed |= gzfwrite(text->v, 1, text->n, c->gzip) != text->n;
    text->n = 0;
    json_open_line(&c->json, "\n");
    if (phase)
        json_put_text(&c->json, "ph", phase);
}

static void end_name(struct converter *c, const char *kind, struct wire_field name)
{
    json_put_text(&c->json, "name", kind);
    json_open(&c->json, "args", '{');
    put_text(c, "name", name);
    json_close(&c->json, "}}");
}

static void put_device(struct converter *c, struct wire_field entry)
{
    struct wire_field pid = get(c, entry, F_TpuMapEntry_key);
    struct wire_field device = get(c, entry, F_TpuMapEntry_value);
    begin_event(c, "M");
    put_id(c, "pid", pid);
    end_name(c, "process_name", get(c, device, F_TpuDevice_name));
    field_each(item, device, F_TpuDevice_resources, &c->failed) {
        begin_event(c, "M");
        put_id(c, "pid", pid);
        put_id(c, "tid", get(c, item, F_TpuMapEntry_key));
        end_name(c, "thread_name", get(c, get(c, item, F_TpuMapEntry_value), F_TpuResource_name));
    }
}

static void put_event(struct converter *c, struct wire_field event)
{
    uint64_t length = get(c, event, F_TpuEvent_duration_ps).value;
    begin_event(c, length ? "X" : "i");
    if (!length)
        json_put_text(&c->json, "s", "t");
    put_id(c, "pid", get(c, event, F_TpuEvent_device_id));
    put_id(c, "tid", get(c, event, F_TpuEvent_resource_id));
    put_text(c, "name", get(c, event, F_TpuEvent_name));
    put_micros(c, "ts", get(c, event, F_TpuEvent_timestamp_ps).value);
    if (length)
        put_micros(c, "dur", length);
    bool has_args = get(c, event, F_TpuEvent_args).number;
    if (has_args)
        json_open(&c->json, "args", '{');
    field_each(arg, event, F_TpuEvent_args, &c->failed) {
        struct wire_field name = get(c, arg, F_TpuArg_key);
        struct buf key = {0};
        text_clean(&key, (const char *)name.data, name.size);
        put_text(c, buf_text(&key), get(c, arg, F_TpuArg_value));
        buf_free(&key);
    }
    json_close(&c->json, has_args ? "}}" : "}");
}

/* A Trace, as gzipped Chrome trace JSON. */
static bool tpu_json_write_trace(const struct wire_field *trace, FILE *out)
{
    struct converter c = {.gzip = gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "w1")};
    if (!c.gzip)
        return false;
    json_open(&c.json, NULL, '{');
    json_put_text(&c.json, "displayTimeUnit", "ns");
    json_open(&c.json, "traceEvents", '[');
    field_each(device, *trace, F_TpuTrace_devices, &c.failed)
        put_device(&c, device);
    field_each(event, *trace, F_TpuTrace_trace_events, &c.failed)
        put_event(&c, event);
    begin_event(&c, NULL);
    json_close(&c.json, "}]}\n");
    c.failed |= gzputs(c.gzip, buf_text(&c.json.text)) < 0;
    buf_free(&c.json.text);
    return gzclose(c.gzip) == Z_OK && !c.failed;
}

/* The op profile */

static void put_message(struct converter *c, const ProtobufCMessageDescriptor *type,
                        struct wire_field message, int depth);

static void put_value(struct converter *c, const ProtobufCFieldDescriptor *type,
                      struct wire_field field, int depth)
{
    double real = wire_double(&field);
    char digits[32];
    snprintf(digits, sizeof digits, "%.17g", real);
    if (type->type == PROTOBUF_C_TYPE_MESSAGE)
        put_message(c, type->descriptor, field, depth + 1);
    else if (type->type == PROTOBUF_C_TYPE_STRING)
        put_text(c, NULL, field);
    else if (type->type != PROTOBUF_C_TYPE_DOUBLE)
        json_put_integer(&c->json, NULL, (int32_t)field.value);
    else if (isfinite(real))
        json_put_literal(&c->json, NULL, digits);
    else
        json_put_text(&c->json, NULL, isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity");
}

static void put_list(struct converter *c, const ProtobufCFieldDescriptor *type,
                     struct wire_field message, int depth)
{
    json_open(&c->json, NULL, '[');
    field_each(item, message, type->id, &c->failed) {
        bool packed = type->type == PROTOBUF_C_TYPE_DOUBLE && item.type == WIRE_BYTES;
        for (size_t i = 0; i < (packed ? item.size / sizeof(double) : 1); i++) {
            if (packed)
                item.value = wire_little_endian(item.data + i * sizeof(double), sizeof(double));
            put_value(c, type, item, depth);
        }
    }
    json_close(&c->json, "]");
}

static void put_camel_case_key(struct converter *c, const char *name)
{
    struct buf key = {0};
    for (; *name; name++)
        buf_putc(&key, *name == '_' ? toupper((unsigned char)*++name) : *name);
    json_key(&c->json, buf_text(&key));
    buf_free(&key);
}

static void put_message(struct converter *c, const ProtobufCMessageDescriptor *type,
                        struct wire_field message, int depth)
{
    c->failed |= depth > LIMIT_SYNTAX_DEPTH;
    json_open(&c->json, NULL, '{');
    for (unsigned i = 0; i < type->n_fields && !c->failed; i++) {
        const ProtobufCFieldDescriptor *member = &type->fields[i];
        struct wire_field field = get(c, message, member->id);
        bool list = member->label == PROTOBUF_C_LABEL_REPEATED;
        if (!field.number && !list && member->type == PROTOBUF_C_TYPE_MESSAGE)
            continue;
        put_camel_case_key(c, member->name);
        (list ? put_list : put_value)(c, member, list ? message : field, depth);
    }
    json_close(&c->json, "}");
}

/* An op profile, in protobuf's JSON form with zero values included. */
static bool tpu_json_write_op_profile(const struct wire_field *profile, FILE *out)
{
    struct converter c = {.json.out = out};
    put_message(&c, &opscope__tpu__op_profile__descriptor, *profile, 0);
    json_finish(&c.json, "");
    return !c.failed;
}

/* The response */

enum { TOOL_NAME_BYTES = 100 };

bool response_parse(struct response *response, const void *data, size_t size, struct error *error)
{
    *response = (struct response){.message = wire_over(data, size)};
    struct wire w = response->message;
    int tools = 0;
    for (struct wire_field field; !w.bad && wire_next(&w, &field);)
        if (field.number == F_ProfileResponse_xspace)
            response->xspace = field;
        else if (field.number == F_ProfileResponse_encoded_trace)
            response->trace = field;
        else if (field.number == F_ProfileResponse_op_profile)
            response->op_profile = field;
        else if (field.number == F_ProfileResponse_empty_trace)
            response->empty_trace = field.value;
        else if (field.number == F_ProfileResponse_tool_data && ++tools)
            field_find(field, F_ProfileToolData_data, &w.bad);
    if (w.bad)
        return error_set(error, "the answer is damaged at byte %td", w.at - (const uint8_t *)data);
    if (tools > RESPONSE_TOOL_LIMIT)
        return error_set(error, "the answer holds over %d tools' data", RESPONSE_TOOL_LIMIT);
    return true;
}

void response_make_plain(char *name)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-";
    while (*(name += strspn(name, plain)))
        *name++ = '_';
}

/* Writes a part in some form. False if it could not. */
typedef bool (*part_writer)(const struct wire_field *part, FILE *out);

static bool write_unchanged(const struct wire_field *part, FILE *out)
{
    fwrite(part->data, 1, part->size, out);
    return true;
}

static bool save(const struct wire_field *part, part_writer write, const char *stem,
                 const char *name, struct error *error)
{
    char *path = xasprintf("%s.%s", stem, name);
    struct outfile out;
    bool ok = outfile_open(&out, path, error);
    if (ok && write(part, out.stream)) {
        ok = outfile_commit(&out, error);
    } else if (ok) {
        outfile_discard(&out);
        ok = error_set(error, "cannot write %s: the answer is damaged, or the disk is full", path);
    }
    free(path);
    return ok;
}

static bool save_tools(const struct response *response, const char *stem, struct error *error)
{
    struct wire_field rest = {.data = response->message.at,
                              .size = response->message.end - response->message.at},
                      tool;
    bool ok = true;
    while (ok && field_next(&rest, F_ProfileResponse_tool_data, &tool, NULL)) {
        struct wire_field label = field_find(tool, F_ProfileToolData_name, NULL);
        struct wire_field data = field_find(tool, F_ProfileToolData_data, NULL);
        char *name = xstrndup((const char *)label.data, MIN(label.size, TOOL_NAME_BYTES));
        response_make_plain(name);
        ok = save(&data, write_unchanged, stem, *name ? name : "tool", error);
        free(name);
    }
    return ok;
}

bool response_save(const struct response *response, const char *stem, struct error *error)
{
    const struct {
        const struct wire_field *part;
        part_writer write;
        const char *name;
    } files[] = {
        {&response->xspace, write_unchanged, "xplane.pb"},
        {&response->trace, tpu_json_write_trace, "trace.json.gz"},
        {&response->op_profile, tpu_json_write_op_profile, "op_profile.json"},
        {&response->trace, write_unchanged, "trace"},
    };
    /* The tools come first, so that none of their names can displace the profile. */
    bool ok = save_tools(response, stem, error);
    for (size_t i = 0; ok && i < COUNT_OF(files); i++)
        if (files[i].part->size)
            ok = save(files[i].part, files[i].write, stem, files[i].name, error);
    return ok;
}

static bool make(struct run_folder *folder, const char *path)
{
    if (mkdir(path, 0777))
        return false;
    vec_push(&folder->made, xstrdup(path));
    return true;
}

static bool make_with_parents(struct run_folder *folder, const char *path, struct error *error)
{
    bool ok = true;
    for (const char *end = path; ok && *end;) {
        end = strchrnul(end + 1, '/');
        char *part = xstrndup(path, end - path);
        ok = make(folder, part) || errno == EEXIST ||
             error_set(error, "%s: %s; give another --logdir", part, strerror(errno));
        free(part);
    }
    return ok;
}

static bool make_named(struct run_folder *folder, const char *root, char *session)
{
    free(folder->session);
    free(folder->path);
    folder->session = session;
    folder->path = xasprintf("%s/%s", root, session);
    return make(folder, folder->path);
}

static bool make_timed(struct run_folder *folder, const char *root)
{
    char now[32];
    struct tm local;
    strftime(now, sizeof now, "%F_%T", localtime_r(&(time_t){time(NULL)}, &local));
    bool ok = make_named(folder, root, xstrdup(now));
    for (int serial = 2; !ok && errno == EEXIST; serial++)
        ok = make_named(folder, root, xasprintf("%s_%d", now, serial));
    return ok;
}

static bool make_run(struct run_folder *folder, const char *root, const char *session,
                     struct error *error)
{
    if (session ? make_named(folder, root, xstrdup(session)) : make_timed(folder, root))
        return true;
    return error_set(error, "%s: %s; give another %s", folder->path, strerror(errno),
                     errno == EEXIST ? "--session_id" : "--logdir");
}

bool run_folder_make(struct run_folder *folder, const char *logdir, const char *session,
                     struct error *error)
{
    *folder = (struct run_folder){0};
    if (!*logdir)
        return error_usage(error, "--logdir needs a folder");
    if (strstr(logdir, "://"))
        return error_usage(error,
                           "--logdir takes a local folder; to have the server write to "
                           "%s, give it as --repository_root",
                           logdir);
    if (session && (!*session || strchr(session, '/')))
        return error_usage(error, "--session_id takes a plain name, not '%s'", session);
    char *root = xasprintf("%s%splugins/profile", logdir, text_ends(logdir, "/") ? "" : "/");
    bool ok = make_with_parents(folder, root, error) && make_run(folder, root, session, error) &&
              ((folder->root = realpath(root, NULL)) || error_system(error, root));
    if (ok)
        folder->absolute = xasprintf("%s/%s", folder->root, folder->session);
    free(root);
    return ok;
}

void run_folder_free(struct run_folder *folder)
{
    for (size_t i = folder->made.n; i--;)
        rmdir(folder->made.v[i]);
    text_vec_free(&folder->made);
    free(folder->path);
    free(folder->absolute);
    free(folder->root);
    free(folder->session);
}
