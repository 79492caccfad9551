#include "capture/request.h"

#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

const struct capture_request capture_defaults = {
    .logdir = "opscope-logs",
    .duration_ms = 2000,
    .attempts = 3,
    .host_tracer_level = 2,
    .device_tracer_level = 1,
    .include_dataset_ops = true,
    .max_events = 1000000,
    .tools = "input_pipeline,overview_page",
};

static void split(const char *text, text_vec *items)
{
    while (text && *(text += strspn(text, ","))) {
        size_t length = strcspn(text, ",");
        vec_push(items, xstrndup(text, length));
        text += length;
    }
}

/* Cuts TOOL:FORMAT[:save] into its words, in place. */
static bool parse_tool(char *text, struct request_tool *tool)
{
    *tool = (struct request_tool){TOOL_OPTIONS_ENTRY__INIT, TOOL_REQUEST_OPTIONS__INIT};
    tool->entry.key = strsep(&text, ":");
    tool->options.output_formats = strsep(&text, ":");
    tool->entry.value = &tool->options;
    SET(tool->options, save_to_repo, text != NULL);
    return *tool->entry.key && tool->options.output_formats && (!text || !strcmp(text, "save"));
}

static bool add_tools(struct request *r, const struct capture_request *from, struct error *error)
{
    split(from->tools, &r->tools);
    split(from->tool_options, &r->option_texts);
    vec_extend(&r->tool_options, r->option_texts.n);
    for (size_t i = 0; i < r->option_texts.n; i++) {
        if (!parse_tool(r->option_texts.v[i], &r->tool_options.v[i]))
            return error_usage(error, "--tool_options takes TOOL:FORMAT[:save], not '%s'",
                               from->tool_options);
        vec_push(&r->entries, &r->tool_options.v[i].entry);
    }
    r->message.tools = r->tools.v;
    r->message.n_tools = r->tools.n;
    r->message.tool_options = r->entries.v;
    r->message.n_tool_options = r->entries.n;
    return true;
}

bool request_build(struct request *r, const struct capture_request *from, struct error *error)
{
    *r = (struct request){.message = PROFILE_REQUEST__INIT, .options = PROFILE_OPTIONS__INIT};
    SET(r->options, version, 1);
    SET(r->options, duration_ms, from->duration_ms);
    SET(r->options, include_dataset_ops, from->include_dataset_ops);
    SET(r->options, host_tracer_level, from->host_tracer_level);
    SET(r->options, device_tracer_level, from->device_tracer_level);
    SET(r->options, python_tracer_level, from->python_tracer_level);
    SET(r->options, enable_hlo_proto, true);
    r->message.opts = &r->options;
    SET(r->message, duration_ms, from->duration_ms);
    SET(r->message, max_events, from->max_events);
    SET(r->message, emit_xspace, true);
    return add_tools(r, from, error);
}

void request_free(struct request *request)
{
    text_vec_free(&request->tools);
    text_vec_free(&request->option_texts);
    vec_free(&request->tool_options);
    vec_free(&request->entries);
}
