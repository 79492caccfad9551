/* A ProfileResponse in memory, and the folder and files that it is saved as. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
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

/* A capture's folder in TensorBoard's layout: LOGDIR/plugins/profile/SESSION. */
struct run_folder {
    char *path;     /* as the user would type it */
    char *absolute; /* the same folder */
    char *root;     /* its parent, absolute */
    char *session;
    text_vec made; /* the folders that did not exist before, outermost first */
};

/* The folder is always a new one. A NULL session is named after the local time. */
bool run_folder_make(struct run_folder *folder, const char *logdir, const char *session,
                     struct error *error);
/* Also removes the folders that were made and are still empty. Needed after a failure too. */
void run_folder_free(struct run_folder *folder);
