/* Streams a gzipped pprof profile. Failed writes show on the stream itself. */
#pragma once

#include <stdio.h>

#include "base/util.h"

struct pprof_file *pprof_open(FILE *out);
void pprof_close(struct pprof_file *file);

/* Each sample has one value for each type, in order. */
void pprof_add_type(struct pprof_file *file, const char *type, const char *unit);
void pprof_add_comment(struct pprof_file *file, const char *text);
/* Returns the id of a new location: a line of a function. */
uint32_t pprof_add_location(struct pprof_file *file, const char *function, const char *path,
                            int function_line, int line);

struct pprof_sample {
    uint64_t *locations; /* innermost first */
    size_t depth;
    int64_t *values;
    size_t value_count;
    const char *label_key, *label; /* NULL for none */
};

void pprof_add_sample(struct pprof_file *file, const struct pprof_sample *sample);
