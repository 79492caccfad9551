/* A capture's folder in TensorBoard's layout: LOGDIR/plugins/profile/SESSION. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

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
