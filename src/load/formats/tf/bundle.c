/* Reads a checkpoint's index. Its data files are read only when a value is asked for. */
#include "load/formats/tf/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/text.h"
#include "load/formats/tf/nodes.h"
#include "proto/tf_bundle.fields.h"
#include "proto/tf_graph.fields.h"
#include "syntax/fields.h"

/* The sorted table of keys and values in which the index is stored */

/* A NUL follows the key. Returns NULL, or what is wrong with the entry. */
typedef const char *table_visitor(void *context, const struct buf *key, struct wire value);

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

static bool table_has_footer(const uint8_t *data, size_t size)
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

/* Visits each entry in order, after checking its block's checksum. */
static bool table_read(struct input *in, table_visitor *visit, void *context, struct error *error)
{
    size_t size = input_fill(in, LIMIT_RECORD_BYTES);
    struct table table = {in->at, size, .place = size, .visit = visit, .context = context};
    const char *fault = size >= LIMIT_RECORD_BYTES ? "the index is over the limit of 1 GiB"
                        : input_fault(in)          ? input_fault(in)
                                                   : read_blocks(&table);
    return !fault || error_set(error, "%s: byte %zu: %s", in->path, table.place, fault);
}

/* TensorFlow 1's keys are names already. TensorFlow 2's are paths through Python objects, such as
 * "dense/kernel/.OPTIMIZER_SLOT/optimizer/m/.ATTRIBUTES/VARIABLE_VALUE". */

#define OBJECTS_KEY "_CHECKPOINTABLE_OBJECT_GRAPH"
#define VALUE_PART "/.ATTRIBUTES/VARIABLE_VALUE"
#define SLOT_PART "/.OPTIMIZER_SLOT"

enum { LARGEST_OBJECT_GRAPH = 256 << 20 };

/* In the parts of a path, ".S" stands for a slash and ".." for a dot. */
static void put_path(const char *key, struct buf *name)
{
    for (const char *end = key + strlen(key) - strlen(VALUE_PART); key < end; key++) {
        if (text_starts(key, SLOT_PART))
            key += strlen(SLOT_PART) - 1;
        else if (*key == '.' && (key[1] == '.' || key[1] == 'S'))
            buf_putc(name, *++key == 'S' ? '/' : '.');
        else
            buf_putc(name, *key);
    }
}

static void gather(void *context, const struct tensor_run *run)
{
    buf_add(context, run->data, run->size);
}

static void note_variable(const struct checkpoint *checkpoint, struct wire_field variable,
                          struct wire_field *own_names)
{
    struct wire_field key = field_find(variable, F_SavedVariable_checkpoint_key, NULL);
    uint32_t number = memo_find(&checkpoint->keys, key.data, key.size);
    if (number)
        own_names[number - 1] = field_find(variable, F_SavedVariable_full_name, NULL);
}

/* For each tensor, its variable's own name, which then lies in `bytes`. These names are only a
 * nicety, so where they cannot be read the paths serve. */
static struct wire_field *read_own_names(const struct checkpoint *checkpoint, struct buf *bytes)
{
    struct wire_field *own_names = xcalloc(checkpoint->tensors.n, sizeof *own_names);
    uint32_t number = memo_find(&checkpoint->keys, OBJECTS_KEY, strlen(OBJECTS_KEY));
    const struct tensor *objects = number ? &checkpoint->tensors.v[number - 1] : NULL;
    struct tensor_visitor visitor = {gather, bytes, .whole_strings = true};
    struct error ignored;
    if (!objects || objects->slice_count || objects->size > LARGEST_OBJECT_GRAPH ||
        !tensor_read(checkpoint, objects, &visitor, &ignored))
        return own_names;
    struct wire_field graph = {.data = (const uint8_t *)buf_text(bytes), .size = bytes->n};
    field_each(object, graph, F_ObjectGraph_nodes, NULL)
        field_each(variable, object, F_SavedObject_attributes, NULL)
            note_variable(checkpoint, variable, own_names);
    return own_names;
}

/* False if the name is empty or taken. */
static bool give_name(struct checkpoint *checkpoint, uint32_t index, const void *name,
                      size_t length)
{
    str_id id = strtab_add(&checkpoint->names, name, length);
    if (id <= checkpoint->tensor_of_name.n)
        return false;
    vec_push(&checkpoint->tensor_of_name, index);
    checkpoint->tensors.v[index].name = id;
    return true;
}

/* A path that ends in a place in a list, as Keras's "variables/3" do, says less than the variable's
 * own name, if that has a scope. */
static bool name_by_path(struct checkpoint *checkpoint, uint32_t index, const char *key,
                         const struct wire_field *own)
{
    struct buf path = {0};
    put_path(key, &path);
    int64_t position;
    bool prefers_own = text_to_int(text_basename(buf_text(&path)), &position) && own->size &&
                       memchr(own->data, '/', own->size);
    bool named = (prefers_own && give_name(checkpoint, index, own->data, own->size)) ||
                 give_name(checkpoint, index, path.v, path.n);
    buf_free(&path);
    return named;
}

/* Names each tensor of the index, apart from slices and TensorFlow's own records. */
static void tensor_names_assign(struct checkpoint *checkpoint)
{
    struct buf bytes = {0};
    struct wire_field *own_names = read_own_names(checkpoint, &bytes);
    for (uint32_t i = 0; i < checkpoint->tensors.n; i++) {
        struct text_span item = memo_item(&checkpoint->keys, i + 1);
        const char *key = item.text;
        if (!*key || !strcmp(key, OBJECTS_KEY)) /* a slice's key starts with a zero byte */
            continue;
        if (!text_ends(key, VALUE_PART) || !name_by_path(checkpoint, i, key, &own_names[i]))
            give_name(checkpoint, i, key, item.size);
    }
    free(own_names);
    buf_free(&bytes);
}

/* The entries */

struct index_file {
    struct tf_graph *tf;
    struct checkpoint *checkpoint;
};

static void close_checkpoint(struct checkpoint *checkpoint)
{
    free(checkpoint->prefix);
    memo_free(&checkpoint->keys);
    vec_free(&checkpoint->tensors);
    vec_free(&checkpoint->numbers);
    strtab_free(&checkpoint->names);
    vec_free(&checkpoint->tensor_of_name);
    free(checkpoint);
}

static void read_sizes(struct index_file *file, const struct wire_field *entry,
                       struct tensor *tensor)
{
    struct wire_field shape = tf_field(file->tf, entry, F_BundleEntry_shape);
    field_each(dim, shape, F_TensorShape_dim, &file->tf->damaged) {
        int64_t size = (int64_t)tf_field(file->tf, &dim, F_Dim_size).value;
        file->tf->damaged |= size < 0 || ++tensor->rank > BUNDLE_MOST_DIMENSIONS;
        vec_push(&file->checkpoint->numbers, size);
    }
}

static void read_extents(struct index_file *file, const struct wire_field *slice, uint32_t rank)
{
    field_each(extent, *slice, FIELD_ANY, &file->tf->damaged) {
        rank--;
        struct wire_field length = tf_field(file->tf, &extent, F_Extent_length);
        vec_push(&file->checkpoint->numbers,
                 (int64_t)tf_field(file->tf, &extent, F_Extent_start).value);
        vec_push(&file->checkpoint->numbers, length.number ? (int64_t)length.value : -1);
    }
    file->tf->damaged |= rank != 0;
}

static struct tensor read_tensor(struct index_file *file, const struct wire_field *entry)
{
    struct wire_field f[F_BundleEntry_slices];
    field_find_all(*entry, f, COUNT_OF(f), &file->tf->damaged);
    struct tensor tensor = {.dtype = dtype_find(f[F_BundleEntry_dtype].value),
                            .shard = f[F_BundleEntry_shard_id].value,
                            .offset = (int64_t)f[F_BundleEntry_offset].value,
                            .size = (int64_t)f[F_BundleEntry_size].value,
                            .checksum = f[F_BundleEntry_crc32c].value,
                            .first_number = file->checkpoint->numbers.n};
    read_sizes(file, entry, &tensor);
    field_each(slice, *entry, F_BundleEntry_slices, &file->tf->damaged) {
        read_extents(file, &slice, tensor.rank);
        tensor.slice_count++;
    }
    return tensor;
}

static const char *read_header(struct index_file *file, const struct wire_field *header)
{
    file->checkpoint->shard_count = tf_field(file->tf, header, F_BundleHeader_num_shards).value;
    if (tf_field(file->tf, header, F_BundleHeader_endianness).value)
        return "the checkpoint is big-endian, which opscope does not read";
    if (tf_verdict(file->tf) != WIRE_FIELD || !file->checkpoint->shard_count)
        return "this is not the index of a checkpoint in the V2 format; restore the checkpoint and "
               "save it again with a current TensorFlow";
    return NULL;
}

static const char *visit_entry(void *context, const struct buf *key, struct wire value)
{
    struct index_file *file = context;
    struct checkpoint *checkpoint = file->checkpoint;
    struct wire_field entry = {.data = value.at, .size = value.end - value.at};
    if (!key->n)
        return read_header(file, &entry);
    struct tensor tensor = read_tensor(file, &entry);
    if (tf_verdict(file->tf) != WIRE_FIELD || tensor.offset < 0 || tensor.size < 0)
        return "a tensor's entry is damaged";
    if (memo_add(&checkpoint->keys, key->v, key->n) <= checkpoint->tensors.n)
        return "a tensor is listed twice";
    vec_push(&checkpoint->tensors, tensor);
    return NULL;
}

/* The data files are inputs too, although they may never be read. */
static void protect_shards(struct builder *b, const struct checkpoint *checkpoint)
{
    bool found = true;
    for (uint32_t shard = 0; found && shard < checkpoint->shard_count; shard++) {
        char *path = bundle_shard_path(checkpoint, shard);
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if ((found = fd >= 0)) {
            outfile_protect(fd);
            close(fd);
        } else {
            builder_warn(b, "%s: %s; the values in it cannot be shown", path, strerror(errno));
        }
        free(path);
    }
}

static bool read_index(struct load *load, struct input *in, struct error *error)
{
    struct profile *p = load->builder.profile;
    if (p->checkpoint)
        return error_set(error, "%s: only one checkpoint can be opened at a time", in->path);
    struct index_file file = {tf_graph(load), xcalloc(1, sizeof *file.checkpoint)};
    size_t suffix = text_ends(in->path, ".index") ? strlen(".index") : 0;
    file.checkpoint->prefix = xstrndup(in->path, strlen(in->path) - suffix);
    vec_reserve(&file.checkpoint->numbers, 1);
    bool ok = table_read(in, visit_entry, &file, error);
    if (ok)
        tensor_names_assign(file.checkpoint);
    if (ok && !file.checkpoint->tensor_of_name.n)
        ok = error_set(error, "%s: this checkpoint has no tensors", in->path);
    if (!ok) {
        close_checkpoint(file.checkpoint);
        return false;
    }
    protect_shards(&load->builder, file.checkpoint);
    p->checkpoint = file.checkpoint;
    p->close_checkpoint = close_checkpoint;
    return true;
}

/* The first entry has the empty key, and its value is the header. */
static int score_index(const struct head *head)
{
    const uint8_t *at = head->data;
    if (head->whole && table_has_footer(at, head->size))
        return SCORE_SURE;
    if (head->size < 8 || at[0] || at[1] || at[2] < 2 || at[2] > 32 ||
        at[3] != (F_BundleHeader_num_shards << 3 | WIRE_VARINT) || at[2] + 3u > head->size)
        return SCORE_NO;
    struct wire header = wire_over(at + 3, at[2]);
    for (struct wire_field field; wire_next(&header, &field);)
        continue;
    return header.bad ? SCORE_NO : SCORE_LIKELY;
}

const struct reader reader_checkpoint = {"checkpoint", STAGE_CHECKPOINT, score_index, read_index};
