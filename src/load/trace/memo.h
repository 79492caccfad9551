/* Numbers distinct runs of bytes from 1, so that what they mean is worked out once for each. A
 * zeroed memo is empty. */
#pragma once

#include "base/hash.h"
#include "base/vec.h"
#include "load/trace/piece.h"

struct memo {
    VEC(char) bytes;  /* every run, and then the one being written */
    VEC(size_t) ends; /* of each run, after a 0 */
    struct hash_index index;
};

/* Lengthens the run being written by `size` bytes, which the caller fills in. */
static inline char *memo_extend(struct memo *memo, size_t size)
{
    enum { SPARE = 64 };
    vec_reserve(&memo->bytes, memo->bytes.n + size + SPARE);
    memo->bytes.n += size;
    return memo->bytes.v + memo->bytes.n - size;
}

static inline void memo_write(struct memo *memo, const void *bytes, size_t size)
{
    memcpy(memo_extend(memo, size), bytes, size);
}

/* Ends the run being written and returns its number. */
uint32_t memo_commit(struct memo *memo);
/* Valid until the memo is next written to. */
struct piece memo_get(const struct memo *memo, uint32_t id);
/* Puts zero bytes after the last run, so that the JSON scanner may read any of them. */
void memo_pad(struct memo *memo);
void memo_free(struct memo *memo);

/* Every number is below this. */
static inline size_t memo_count(const struct memo *memo)
{
    return MAX(memo->ends.n, 1);
}
