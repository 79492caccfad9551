#include "load/trace/memo.h"

#include "base/input.h"

struct piece memo_get(const struct memo *memo, uint32_t id)
{
    return piece_between(memo->bytes.v + memo->ends.v[id - 1], memo->bytes.v + memo->ends.v[id]);
}

uint32_t memo_commit(struct memo *memo)
{
    vec_extend(&memo->ends, 1);
    size_t start = vec_last(&memo->ends), size = memo->bytes.n - start;
    const char *run = memo_extend(memo, 0) - size;
    uint32_t hash = hash_bytes(run, size), id;
    for (size_t cursor = hash; (id = hash_next(&memo->index, hash, &cursor));) {
        struct piece known = memo_get(memo, id);
        if (known.size == size && !memcmp(known.text, run, size)) {
            memo->bytes.n = start;
            return id;
        }
    }
    hash_insert(&memo->index, hash, memo->ends.n);
    vec_push(&memo->ends, memo->bytes.n);
    return memo->ends.n - 1;
}

void memo_pad(struct memo *memo)
{
    memset(memo_extend(memo, INPUT_PADDING), 0, INPUT_PADDING);
    memo->bytes.n -= INPUT_PADDING;
}

void memo_free(struct memo *memo)
{
    vec_free(&memo->bytes);
    vec_free(&memo->ends);
    hash_free(&memo->index);
}
