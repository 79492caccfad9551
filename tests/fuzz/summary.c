/* The target for summaries. Hardly any changed file would get past its checksum and zlib's, so an
 * input that is no file is taken for the columns of blocks, and packed here. */
#include <zlib.h>

#include "fuzz.h"
#include "load/summary/summary.h"

/* A zlib stream that stores the bytes as they are. Starting zlib's packer would take longer. */
static void store(struct buf *out, struct bytes plain)
{
    uint16_t size = MIN(plain.size, UINT16_MAX);
    uLong sum = adler32_z(1, plain.data, size);
    buf_add(out, (uint8_t[]){0x78, 0x01, 0x01, size, size >> 8, ~size, ~size >> 8}, 7);
    buf_add(out, plain.data, size);
    buf_add(out, (uint8_t[]){sum >> 24, sum >> 16, sum >> 8, sum}, 4);
}

static void read_blocks(struct bytes input)
{
    enum { MOST_BLOCKS = 4 };
    block_vec blocks = {0};
    for (struct bytes part; blocks.n < MOST_BLOCKS && fuzz_next_part(&input, &part);) {
        struct summary_block block = {
            blocks.n, -1, 0, {xstrdup(""), xstrdup("")}, .size = part.size};
        store(&block.deflated, part);
        vec_push(&blocks, block);
    }
    struct buf file = {0};
    summary_write(&blocks, &file);
    fuzz_read((struct bytes){(const uint8_t *)file.v, file.n}, "summary");
    buf_free(&file);
    vec_each(block, &blocks)
        summary_block_free(block);
    vec_free(&blocks);
}

static void read_sealed(struct bytes input)
{
    uint8_t *copy = memcpy(xmalloc(input.size, 1), input.data, input.size);
    uLong sum = crc32_z(0, copy, input.size - 4);
    for (size_t i = 0; i < 4; i++)
        copy[input.size - 4 + i] = sum >> 8 * i;
    fuzz_read((struct bytes){copy, input.size}, NULL);
    free(copy);
}

void fuzz_summary(const struct fuzz_target *target, struct bytes input)
{
    (void)target;
    bool is_file = input.size > 4 && input.data[0] == 0x89;
    (is_file ? read_sealed : read_blocks)(input);
}
