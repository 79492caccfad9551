/* A checkpoint's index in memory, and the streaming of a tensor from where it says. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/strtab.h"
#include "load/formats/tf/dtype.h"

enum { BUNDLE_MOST_DIMENSIONS = 255 };

struct tensor {
    str_id name; /* in checkpoint.names; 0 for a slice, and for TensorFlow's own records */
    const struct dtype *dtype;
    uint32_t rank, shard, checksum;
    uint32_t slice_count; /* a partitioned tensor has slices in place of data */
    /* Where its sizes start in checkpoint.numbers. Each slice's start and length in each dimension
     * follow them; a length of -1 is the whole dimension. */
    size_t first_number;
    int64_t offset, size;
};

struct checkpoint {
    char *prefix;
    uint32_t shard_count;
    struct memo keys;
    VEC(struct tensor) tensors; /* for each of `keys` */
    VEC(int64_t) numbers;
    struct strtab names;
    id_vec tensor_of_name; /* for each of `names`, from id 1: an index into `tensors` */
};

static inline const int64_t *bundle_sizes(const struct checkpoint *checkpoint,
                                          const struct tensor *tensor)
{
    return checkpoint->numbers.v + tensor->first_number;
}

/* NULL if the index has no such tensor. */
const struct tensor *bundle_find(const struct checkpoint *checkpoint, const char *name,
                                 size_t length);
/* The caller frees it. */
char *bundle_shard_path(const struct checkpoint *checkpoint, uint32_t shard);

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

/* The checksum is known only at the end, so what was visited is void if this fails. */
bool tensor_read(const struct checkpoint *checkpoint, const struct tensor *tensor,
                 const struct tensor_visitor *visitor, struct error *error);

/* The checksum of checkpoints: CRC-32C, which zlib lacks. Start with a `crc` of 0. */
uint32_t crc32c_extend(uint32_t crc, const void *data, size_t size);

/* The form in which files hold it. */
static inline uint32_t crc32c_mask(uint32_t crc)
{
    return (crc >> 15 | crc << 17) + 0xa282ead8u;
}
