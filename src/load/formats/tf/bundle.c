/* Reads a checkpoint's index. Its data files are read only when a value is asked for. */
#include "load/formats/tf/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/text.h"
#include "load/formats/tf/nodes.h"
#include "load/formats/tf/table.h"
#include "load/formats/tf/tensor_names.h"
#include "proto/tf_bundle.fields.h"
#include "proto/tf_graph.fields.h"

struct index_file {
    struct tf_graph *tf;
    struct checkpoint *checkpoint;
};

const struct tensor *bundle_find(const struct checkpoint *checkpoint, const char *name,
                                 size_t length)
{
    str_id id = strtab_find(&checkpoint->names, name, length);
    return id ? &checkpoint->tensors.v[checkpoint->tensor_of_name.v[id - 1]] : NULL;
}

/* The fewest bytes n that hold the value in 7n bits, big-endian, with the top n bits inverted. */
static void put_ordered(struct buf *key, int64_t value)
{
    int count = 1;
    while (count < 10 && (value < 0 ? ~value : value) >> (7 * count - 1))
        count++;
    for (int i = 0; i < count; i++) {
        int shift = 8 * (count - 1 - i), inverted = CLAMP(count - 8 * i, 0, 8);
        buf_putc(key, (char)((value >> MIN(shift, 63)) ^ (0xff00 >> inverted)));
    }
}

const struct tensor *bundle_slice(const struct checkpoint *checkpoint, const struct tensor *whole,
                                  uint32_t slice)
{
    const struct memo_item *name = &checkpoint->keys.items.v[whole - checkpoint->tensors.v];
    const int64_t *extents = bundle_extents(checkpoint, whole, slice);
    struct buf key = {0};
    buf_putc(&key, 0);
    buf_add(&key, name->data, name->size);
    buf_add(&key, (char[]){0, 1, (char)(whole->rank != 0), (char)whole->rank}, whole->rank ? 4 : 3);
    for (uint32_t i = 0; i < 2 * whole->rank; i++)
        put_ordered(&key, extents[i]);
    uint32_t number = memo_find(&checkpoint->keys, key.v, key.n);
    buf_free(&key);
    return number ? &checkpoint->tensors.v[number - 1] : NULL;
}

char *bundle_shard_path(const struct checkpoint *checkpoint, uint32_t shard)
{
    return xasprintf("%s.data-%05u-of-%05u", checkpoint->prefix, shard, checkpoint->shard_count);
}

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
