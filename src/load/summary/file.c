/* The file around the blocks, and a block's way in and out of zlib. */
#include <inttypes.h>
#include <zlib.h>

#include "load/reader.h"
#include "load/summary/columns.h"
#include "load/summary/summary.h"
#include "load/summary/tables.h"

static const char MAGIC[8] = "\x89OPSCOPE";
enum { VERSION = 1, HEADER_SIZE = 20, CHECKSUM_SIZE = 4, DEFLATE_RATIO = 1032 };

static uint64_t mix_in(uint64_t hash, int64_t fact)
{
    return hash_mix(hash_mix(hash, fact), 0);
}

uint64_t summary_identity(const struct profile *p)
{
    uint64_t hash = p->event_count;
    vec_each(rank, &p->ranks) {
        const char *name = profile_text(p, rank->name);
        const int64_t facts[] = {hash_bytes(name, strlen(name)), rank->origin_micros, rank->start,
                                 rank->end, (int64_t)rank->process};
        for (size_t i = 0; i < COUNT_OF(facts); i++)
            hash = mix_in(hash, facts[i]);
    }
    /* Totals and snapshots of memory have no times to go by. */
    for (size_t id = 1; !p->tracks.n && id < p->devices.n; id++)
        hash = mix_in(hash, p->devices.v[id].busy);
    vec_each(pool, &p->pools)
        vec_each(block, &pool->blocks)
            hash = mix_in(hash, block->bytes);
    return hash;
}

struct summary_block summary_encode(struct profile *p, char *const files[2])
{
    struct buf plain = {0};
    struct columns c = {.is_writing = true, .out = &plain};
    summary_tables(&c, p, NULL);
    columns_free(&c);
    bool is_rank = p->ranks.n == 1 && p->ranks.v->is_numbered;
    struct summary_block block = {
        summary_identity(p),
        is_rank ? p->ranks.v->number : -1,
        is_rank ? sat_add(p->ranks.v->origin_micros, p->ranks.v->start / PICOS_PER_MICRO) : 0,
        {xstrdup(files[0]), xstrdup(files[1])},
        .size = plain.n};
    uLongf size = compressBound(plain.n);
    vec_reserve(&block.deflated, size);
    if (compress((Bytef *)block.deflated.v, &size, (const Bytef *)plain.v, plain.n) != Z_OK)
        alloc_failed();
    block.deflated.n = size;
    vec_shrink(&block.deflated);
    buf_free(&plain);
    return block;
}

bool summary_decode(const struct summary_block *block, const char *path, struct builder *b,
                    struct error *error)
{
    uLongf size = MIN(block->size, DEFLATE_RATIO * block->deflated.n);
    Bytef *plain = xmalloc(size, 1);
    bool ok =
        uncompress(plain, &size, (const Bytef *)block->deflated.v, block->deflated.n) == Z_OK &&
        size == block->size && summary_read_columns(plain, size, b);
    free(plain);
    return ok ||
           error_set(error, "%s: the summary is corrupt: its tables do not fit together", path);
}

int summary_block_order(const struct summary_block *a, const struct summary_block *b)
{
    int order = a->rank != b->rank ? COMPARE((uint64_t)a->rank, (uint64_t)b->rank)
                                   : COMPARE(a->start_micros, b->start_micros);
    order = order ? order : strverscmp(a->files[0], b->files[0]);
    return order ? order : COMPARE(a->identity, b->identity);
}

void summary_block_free(struct summary_block *block)
{
    free(block->files[0]);
    free(block->files[1]);
    buf_free(&block->deflated);
    *block = (struct summary_block){0};
}

static uint64_t little_endian(const uint8_t *bytes, int size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static void put_little_endian(struct buf *out, uint64_t value, int size)
{
    for (; size--; value >>= 8)
        buf_putc(out, (char)value);
}

static bool get_number(struct wire *w, uint64_t *value)
{
    return w->at < w->end && wire_varint(w, value);
}

static char *copy_path(struct wire path)
{
    return xstrndup((const char *)path.at, path.end - path.at);
}

static bool read_block(struct wire *body, block_vec *blocks)
{
    uint64_t identity, rank, start, size;
    struct wire files[2], deflated;
    if (!get_number(body, &identity) || !get_number(body, &rank) || !get_number(body, &start) ||
        !columns_get_bytes(body, &files[0]) || !columns_get_bytes(body, &files[1]) ||
        !get_number(body, &size) || !columns_get_bytes(body, &deflated) ||
        deflated.at == deflated.end)
        return false;
    vec_push(blocks, (struct summary_block){identity,
                                            (int64_t)(rank - 1),
                                            (int64_t)start,
                                            {copy_path(files[0]), copy_path(files[1])},
                                            .size = size});
    buf_add(&vec_last(blocks).deflated, deflated.at, deflated.end - deflated.at);
    return true;
}

static bool is_cut(const struct input *in, struct error *error)
{
    return error_set(error, "%s: the summary is cut short: %s", in->path,
                     input_fault(in) ? input_fault(in) : "copy it again, or make it anew");
}

static bool read_one(struct input *in, block_vec *blocks, struct error *error)
{
    size_t held = input_fill(in, HEADER_SIZE);
    if (memcmp(in->at, MAGIC, MIN(held, sizeof MAGIC)) != 0)
        return error_set(error, "%s: byte %" PRIu64 ": is not the start of a summary", in->path,
                         input_offset(in));
    if (held < HEADER_SIZE)
        return is_cut(in, error);
    uint64_t version = little_endian(in->at + sizeof MAGIC, 4);
    uint64_t size = little_endian(in->at + sizeof MAGIC + 4, 8);
    if (version > VERSION)
        return error_set(error,
                         "%s: is a summary of version %" PRIu64 ", and this opscope reads up to "
                         "version %d; use a newer one",
                         in->path, version, VERSION);
    size_t checked = HEADER_SIZE + MIN(size, (uint64_t)INT64_MAX);
    if (input_fill(in, checked + CHECKSUM_SIZE) < checked + CHECKSUM_SIZE)
        return is_cut(in, error);
    if (crc32_z(0, in->at, checked) != little_endian(in->at + checked, CHECKSUM_SIZE))
        return error_set(error, "%s: the summary is corrupt: its checksum is wrong", in->path);
    struct wire body = wire_over(in->at + HEADER_SIZE, size);
    do
        if (!read_block(&body, blocks))
            return error_set(error, "%s: the summary is corrupt: a block is not whole", in->path);
    while (body.at < body.end);
    in->at += checked + CHECKSUM_SIZE;
    return true;
}

/* Summaries that were joined with cat make one. */
bool summary_read(struct input *in, block_vec *blocks, struct error *error)
{
    do
        if (!read_one(in, blocks, error))
            return false;
    while (input_fill(in, 1));
    return !input_fault(in) || is_cut(in, error);
}

void summary_write(const block_vec *blocks, struct buf *out)
{
    struct buf body = {0};
    vec_each(block, blocks) {
        columns_put_varint(&body, block->identity);
        columns_put_varint(&body, (uint64_t)block->rank + 1);
        columns_put_varint(&body, block->start_micros);
        for (int i = 0; i < 2; i++)
            columns_put_bytes(&body, block->files[i], strlen(block->files[i]));
        columns_put_varint(&body, block->size);
        columns_put_bytes(&body, block->deflated.v, block->deflated.n);
    }
    buf_add(out, MAGIC, sizeof MAGIC);
    put_little_endian(out, VERSION, 4);
    put_little_endian(out, body.n, 8);
    buf_add(out, buf_text(&body), body.n);
    put_little_endian(out, crc32_z(0, (const Bytef *)out->v, out->n), CHECKSUM_SIZE);
    buf_free(&body);
}

static int score(const struct head *head)
{
    enum { TELLING = 4 };
    bool fits = head->size >= TELLING && !memcmp(head->data, MAGIC, MIN(head->size, sizeof MAGIC));
    return fits ? SCORE_SURE : SCORE_NO;
}

/* It has no `read`: load.c takes each of its blocks for a recording. */
const struct reader reader_summary = {"summary", STAGE_TRACE, score, NULL};
