/* An error goes back to the caller with its cause. Only main exits. */
#pragma once

#include "base/util.h"

/* The program's exit statuses. */
enum status {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_REGRESSION,
    /* The shell's, for a program that `opscope run` cannot start. */
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND,
};

struct error {
    enum status status;
    char text[2048]; /* one clean line, as "FILE: PLACE: CAUSE" */
};

/* Both return false. Their arguments may point into error->text. */
PRINTF(2) bool error_set(struct error *error, const char *format, ...);
PRINTF(2) bool error_usage(struct error *error, const char *format, ...);
/* Sets "PATH: " and the description of errno. */
bool error_system(struct error *error, const char *path);
