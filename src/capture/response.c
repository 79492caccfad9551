#include "capture/response.h"

#include "base/outfile.h"
#include "base/vec.h"
#include "capture/tpu_json.h"
#include "proto/profiler_service.fields.h"
#include "syntax/fields.h"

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
