/* Streams a tensor's elements from a checkpoint's data files. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "load/formats/tf/bundle.h"

/* Only so many of a tensor's strings are visited, and normally only so much of each. */
enum { TENSOR_MOST_STRINGS = 10000, TENSOR_MOST_STRING_BYTES = 10000 };

/* Consecutive elements of one slice. A tensor that is not partitioned is its own one slice. */
struct tensor_run {
    const int64_t *starts, *lengths; /* the slice's, in each dimension */
    int64_t first;                   /* the first element's row-major index in the slice */
    const uint8_t *data;
    size_t size; /* in bytes: of any number of numeric elements, or of one string */
};

struct tensor_visitor {
    void (*visit)(void *context, const struct tensor_run *run);
    void *context;
    const atomic_bool *cancel; /* may be NULL */
    bool whole_strings;        /* visit the rest of each string too, in further runs */
};

int64_t tensor_elements(const struct checkpoint *checkpoint, const struct tensor *tensor);
/* The checksum is known only at the end, so what was visited is void if this fails. */
bool tensor_read(const struct checkpoint *checkpoint, const struct tensor *tensor,
                 const struct tensor_visitor *visitor, struct error *error);
