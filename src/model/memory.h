/* The memory of a device: what happened to it, and the blocks that lived in it.
 *
 * A moment is a number of a pool's allocations: 0 is before the first, and n just after the nth. */
#pragma once

#include "base/hash.h"
#include "base/strtab.h"
#include "base/units.h"

/* One allocation, release or reading. */
struct allocation {
    picos time;
    int64_t bytes; /* negative when freed, 0 for a mere reading */
    int64_t level; /* bytes in use afterwards, or -1 if not recorded */
    uint32_t site; /* where it happened, or 0 */
    uint32_t step;
    int64_t reserved; /* afterwards, or 0: see pool.reserves_scratch */
};

#define MOMENT_NEVER UINT32_MAX

/* One allocation's life. */
struct block {
    int64_t bytes;
    uint32_t site;        /* that allocated it */
    str_id about;         /* its shape and the like, or 0 */
    uint32_t from, until; /* moments; `from` is 0 for a block that is older than the recording */
};

/* A request that found no memory. */
struct refusal {
    int64_t bytes, level, reserved;
    uint32_t site, moment;
};

struct pool {
    uint32_t device;
    bool restarts;   /* each step was recorded alone, and starts with nothing in use */
    bool is_partial; /* its level leaves out what was allocated before the recording */
    bool is_untimed; /* times only count the allocations */
    /* `reserved` is the part of the level that programs set aside. Otherwise it is all that the
     * allocator took from the driver, in use or cached. */
    bool reserves_scratch;
    bool expands_segments; /* PyTorch's option expandable_segments is known to be on */
    int64_t start_level, start_reserved;
    int64_t capacity;                   /* 0 if only the device may know */
    uint32_t before_site, scratch_site; /* these hold the part of the level that is in no block */

    VEC(struct allocation) allocations; /* in order of time */
    VEC(struct block) blocks;           /* in order of `from` */
    VEC(struct refusal) refusals;
    id_vec step_ends; /* moments, where the profile's own steps do not tell them */
};

void pool_free(struct pool *pool);

/* Matches a pool's releases to its blocks, by a key such as the address. A zeroed one is empty. */
struct pairing {
    struct map latest; /* the index, plus 1, of each key's latest live block */
    id_vec earlier;    /* for each block, the same of the one before it */
};

void pairing_allocate(struct pairing *pairing, struct pool *pool, uint64_t key, struct block block);
/* Ends the key's latest live block at the moment, and returns it, or NULL. */
struct block *pairing_release(struct pairing *pairing, struct pool *pool, uint64_t key,
                              uint32_t moment);
void pairing_free(struct pairing *pairing);

struct builder;
/* Gives every byte of every pool a site. The profile's views must be known. */
void builder_complete_pools(struct builder *b);
