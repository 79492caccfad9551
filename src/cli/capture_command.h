/* `opscope capture`: its flags, its countdown and its Ctrl-C. */
#pragma once

#include "capture/capture.h"

enum capture_flag_type { CAPTURE_FLAG_TEXT, CAPTURE_FLAG_NUMBER, CAPTURE_FLAG_BOOLEAN };

struct capture_flag {
    const char *name;
    const char *value_name; /* NULL for a boolean, which takes a value only after `=` */
    const char *help;
    enum capture_flag_type type;
    size_t offset;       /* in struct capture_request */
    int64_t least, most; /* of a number */
};

/* A NULL name ends the table. */
extern const struct capture_flag capture_flags[];

/* `value` is NULL for a bare boolean flag, and must outlive the request. */
bool capture_flag_set(const struct capture_flag *flag, struct capture_request *request,
                      const char *value, struct error *error);

/* Captures, telling of its progress on stderr. The caller frees *folder. */
bool capture_command(const struct capture_request *request, char **folder, struct error *error);
