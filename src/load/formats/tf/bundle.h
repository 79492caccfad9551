/* A checkpoint's index in memory: where each tensor lies in the data files. */
#pragma once

#include "base/memo.h"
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

static inline const int64_t *bundle_extents(const struct checkpoint *checkpoint,
                                            const struct tensor *whole, uint32_t slice)
{
    return bundle_sizes(checkpoint, whole) + whole->rank * (1 + 2 * (size_t)slice);
}

/* These return NULL if the index has no such tensor. */
const struct tensor *bundle_find(const struct checkpoint *checkpoint, const char *name,
                                 size_t length);
const struct tensor *bundle_slice(const struct checkpoint *checkpoint, const struct tensor *whole,
                                  uint32_t slice);
/* The caller frees it. */
char *bundle_shard_path(const struct checkpoint *checkpoint, uint32_t shard);
