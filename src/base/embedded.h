/* Files that build-aux/embed compiles into the program. */
#pragma once

#include <stddef.h>

/* An array of these ends with a NULL name. A NUL follows each file's data. */
struct embedded {
    const char *name;
    const char *data;
    size_t size;
};

/* The profile that `opscope --demo` opens, gzipped, and then the script that its code names. */
extern const struct embedded demo_files[];
extern const struct embedded theme_files[]; /* those of themes/ */
