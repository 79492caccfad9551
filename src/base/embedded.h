/* Files that build-aux/embed compiles into the program. */
#pragma once

#include <stddef.h>

/* An array of these ends with a NULL name. A NUL follows each file's data. */
struct embedded {
    const char *name;
    const char *data;
    size_t size;
};

/* The demos, each from its folder of src/demo/: a trace and its execution trace; a profile, and the
 * script that its code traces name. */
extern const struct embedded demo_torch[], demo_tfprof[];
extern const struct embedded recorder_files[]; /* src/python/opscope_recorder/ */
extern const struct embedded theme_files[];    /* those of themes/ */
