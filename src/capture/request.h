/* The ProfileRequest that every host of a capture is sent, but for its host name. */
#pragma once

#include "capture/capture.h"
#include "proto/profiler_service.pb-c.h"

struct request_tool {
    ToolOptionsEntry entry;
    ToolRequestOptions options;
};

/* It points into itself, so it must not be moved. */
struct request {
    ProfileRequest message;
    ProfileOptions options;
    text_vec tools, option_texts;
    VEC(struct request_tool) tool_options;
    VEC(ToolOptionsEntry *) entries;
};

/* Leaves the root, the session and the host name unset. Free the request even on failure. */
bool request_build(struct request *request, const struct capture_request *from,
                   struct error *error);
void request_free(struct request *request);
