/* Summaries: recordings without their events, in a file that users keep. opscope(5) has the format.
 *
 * A summary is a list of blocks, one for each recording, and each complete in itself. So summaries
 * merge by joining their lists, and a block loads as its recording would. */
#pragma once

#include "base/input.h"
#include "model/builder.h"

struct summary_block {
    uint64_t identity;
    int64_t rank;         /* -1 unless it is one rank, whose file gives its number */
    int64_t start_micros; /* of such a rank, on its own clock; else 0 */
    char *files[2];       /* as in struct provenance; empty where there is none */
    uint64_t size;        /* of its columns, once inflated */
    struct buf deflated;
};

typedef VEC(struct summary_block) block_vec;

/* What tells a recording from all others, wherever its file lies. Its profile is completed. */
uint64_t summary_identity(const struct profile *recording);
struct summary_block summary_encode(struct profile *recording, char *const files[2]);
/* Fills an empty builder, which is then ready for builder_finish. `path` is for messages. */
bool summary_decode(const struct summary_block *block, const char *path, struct builder *b,
                    struct error *error);
/* By rank, time and path, so that summaries load alike however they were grouped and named. */
int summary_block_order(const struct summary_block *a, const struct summary_block *b);
void summary_block_free(struct summary_block *block);

/* Appends the blocks of a file, if all of it is sound. */
bool summary_read(struct input *in, block_vec *blocks, struct error *error);
/* `out` must be empty. */
void summary_write(const block_vec *blocks, struct buf *out);
