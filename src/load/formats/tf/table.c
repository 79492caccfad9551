#include "load/formats/tf/table.h"

#include "base/bounds.h"
#include "load/formats/tf/crc32c.h"

enum { FOOTER_BYTES = 48, TRAILER_BYTES = 5, RESTART_BYTES = 4, LONGEST_KEY = 64 << 10 };
#define MAGIC UINT64_C(0xdb4775248b80fb57)

struct table {
    const uint8_t *data;
    size_t size;
    size_t place;      /* of the block being read, for messages */
    size_t blocks_end; /* of the data blocks read so far, which never overlap */
    table_visitor *visit;
    void *context;
};

bool table_has_footer(const uint8_t *data, size_t size)
{
    return size >= FOOTER_BYTES && wire_little_endian(data + size - 8, 8) == MAGIC;
}

/* Follows a handle, and sets *entries to the block's entries. */
static const char *open_block(struct table *table, struct wire *handle, struct wire *entries)
{
    uint64_t offset, size, room = table->size - TRAILER_BYTES;
    if (!wire_varint(handle, &offset) || !wire_varint(handle, &size) || offset > room ||
        size > room - offset || size < RESTART_BYTES)
        return "a block of the index lies outside the file";
    const uint8_t *block = table->data + offset;
    table->place = offset;
    if (crc32c_mask(crc32c_extend(0, block, size + 1)) != wire_little_endian(block + size + 1, 4))
        return "a block of the index fails its checksum";
    if (block[size])
        return "the file is compressed with Snappy, as old checkpoints are, and opscope does not "
               "read those; restore the "
               "checkpoint and save it again with a current TensorFlow";
    uint64_t restarts = wire_little_endian(block + size - RESTART_BYTES, RESTART_BYTES) + 1;
    if (restarts > size / RESTART_BYTES)
        return "a block of the index is damaged";
    *entries = wire_over(block, size - restarts * RESTART_BYTES);
    return NULL;
}

static const char *read_entries(struct wire w, table_visitor *visit, void *context)
{
    struct buf key = {0};
    const char *fault = NULL;
    for (uint64_t shared, added, size; !fault && w.at < w.end; w.at += added + size) {
        if (!wire_varint(&w, &shared) || !wire_varint(&w, &added) || !wire_varint(&w, &size) ||
            shared > key.n || added > (size_t)(w.end - w.at) ||
            size > (size_t)(w.end - w.at) - added || shared + added > LONGEST_KEY) {
            fault = "an entry of the index is damaged";
            break;
        }
        key.n = shared;
        buf_add(&key, w.at, added);
        buf_text(&key);
        fault = visit(context, &key, wire_over(w.at + added, size));
    }
    buf_free(&key);
    return fault;
}

static const char *read_data_block(void *context, const struct buf *last_key, struct wire handle)
{
    (void)last_key;
    struct table *table = context;
    struct wire entries;
    const char *fault = open_block(table, &handle, &entries);
    if (fault)
        return fault;
    if (table->place < table->blocks_end)
        return "the blocks of the index overlap";
    table->blocks_end = entries.end - table->data + 1;
    return read_entries(entries, table->visit, table->context);
}

static const char *read_blocks(struct table *table)
{
    if (!table_has_footer(table->data, table->size))
        return "a checkpoint's index ends with a footer, and this file has none; it may be cut "
               "short";
    table->place = table->size - FOOTER_BYTES;
    struct wire footer = wire_over(table->data + table->place, FOOTER_BYTES), entries;
    uint64_t unused; /* the handle of the filters' block comes first */
    wire_varint(&footer, &unused);
    wire_varint(&footer, &unused);
    const char *fault = open_block(table, &footer, &entries);
    return fault ? fault : read_entries(entries, read_data_block, table);
}

bool table_read(struct input *in, table_visitor *visit, void *context, struct error *error)
{
    size_t size = input_fill(in, LIMIT_RECORD_BYTES);
    struct table table = {in->at, size, .place = size, .visit = visit, .context = context};
    const char *fault = size >= LIMIT_RECORD_BYTES ? "the index is over the limit of 1 GiB"
                        : input_fault(in)          ? input_fault(in)
                                                   : read_blocks(&table);
    return !fault || error_set(error, "%s: byte %zu: %s", in->path, table.place, fault);
}
