/* A ProfileResponse in memory, and the files that it is saved as. */
#pragma once

#include "syntax/wire.h"

enum { RESPONSE_TOOL_LIMIT = 256 };

/* Points into the message's bytes. A part that is absent has size 0. */
struct response {
    struct wire message;
    struct wire_field xspace, trace, op_profile;
    bool empty_trace;
};

bool response_parse(struct response *response, const void *data, size_t size, struct error *error);
/* Writes each part to STEM.NAME. Names from the server are made plain first. */
bool response_save(const struct response *response, const char *stem, struct error *error);

/* Replaces, in place, whatever could make a name more than one plain file name. */
void response_make_plain(char *name);
