#include "load/formats/tf/tensor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "load/formats/tf/crc32c.h"

enum { CHUNK = 256 << 10 }; /* a multiple of every element's size */

/* The data of one slice, being read. Functions on it return NULL, or what is wrong. */
struct stream {
    FILE *file;
    uint64_t left;
    uint32_t crc;
    uint8_t *chunk;
    struct tensor_run run;
    const struct tensor_visitor *visitor;
};

static const char *const wrong_size = "its size does not fit its shape";

static const char *read_fault(const struct stream *s)
{
    return ferror(s->file) ? strerror(errno) : "the file is cut short";
}

static const char *read_chunk(struct stream *s, size_t size)
{
    if (s->visitor->cancel && *s->visitor->cancel)
        return "cancelled";
    if (size > s->left)
        return wrong_size;
    if (fread(s->chunk, 1, size, s->file) != size)
        return read_fault(s);
    s->left -= size;
    s->crc = crc32c_extend(s->crc, s->chunk, size);
    s->run.size = size;
    return NULL;
}

static const char *read_numbers(struct stream *s, int64_t count, size_t element_size)
{
    if ((uint64_t)sat_mul(count, (int64_t)element_size) != s->left)
        return wrong_size;
    for (; s->left; s->run.first += (int64_t)(CHUNK / element_size)) {
        const char *fault = read_chunk(s, MIN(s->left, CHUNK));
        if (fault)
            return fault;
        s->visitor->visit(s->visitor->context, &s->run);
    }
    return NULL;
}

/* A length is stored as a varint, but enters the checksum as 32 bits, or 64 if it needs them. */
static const char *read_length(struct stream *s, uint64_t *length)
{
    *length = 0;
    for (int shift = 0, byte = 0x80; byte & 0x80; shift += 7, s->left--) {
        if (!s->left || shift > 56)
            return wrong_size;
        if ((byte = getc_unlocked(s->file)) == EOF)
            return read_fault(s);
        *length |= (uint64_t)(byte & 0x7f) << shift;
    }
    uint8_t bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = *length >> 8 * i;
    s->crc = crc32c_extend(s->crc, bytes, *length > UINT32_MAX ? 8 : 4);
    return NULL;
}

static const char *pass(struct stream *s, uint64_t size, bool visiting)
{
    const char *fault = NULL;
    for (; !fault && size; size -= MIN(size, CHUNK))
        if (!(fault = read_chunk(s, MIN(size, CHUNK))) && visiting)
            s->visitor->visit(s->visitor->context, &s->run);
    return fault;
}

/* The lengths come first, then four bytes of their own checksum, and then the strings. */
static const char *read_strings(struct stream *s, int64_t count)
{
    VEC(uint64_t) lengths = {0};
    const char *fault = NULL;
    for (uint64_t length; !fault && count--;)
        if (!(fault = read_length(s, &length)) && lengths.n < TENSOR_MOST_STRINGS)
            vec_push(&lengths, length);
    fault = fault ? fault : pass(s, 4, false);
    for (size_t i = 0; !fault && i < lengths.n; i++, s->run.first++) {
        size_t shown = MIN(lengths.v[i], TENSOR_MOST_STRING_BYTES);
        if ((fault = read_chunk(s, shown)))
            break;
        s->visitor->visit(s->visitor->context, &s->run);
        fault = pass(s, lengths.v[i] - shown, s->visitor->whole_strings);
    }
    vec_free(&lengths);
    return fault ? fault : pass(s, s->left, false);
}

static int64_t product(const int64_t *sizes, uint32_t rank)
{
    int64_t count = 1;
    while (rank--)
        count = sat_mul(count, sizes[rank]);
    return count;
}

int64_t tensor_elements(const struct checkpoint *checkpoint, const struct tensor *tensor)
{
    return product(bundle_sizes(checkpoint, tensor), tensor->rank);
}

static const char *read_data(struct stream *s, const struct tensor *whole,
                             const struct tensor *slice)
{
    int64_t count = product(s->run.lengths, whole->rank);
    if (fseeko(s->file, slice->offset, SEEK_SET))
        return strerror(errno);
    const char *fault =
        whole->dtype->size ? read_numbers(s, count, whole->dtype->size) : read_strings(s, count);
    return fault || crc32c_mask(s->crc) == slice->checksum ? fault : "it fails its checksum";
}

static bool read_slice(const struct checkpoint *checkpoint, const struct tensor *whole,
                       const struct tensor *slice, struct stream s, struct error *error)
{
    char *path = bundle_shard_path(checkpoint, slice->shard);
    s.file = fopen(path, "rbe");
    s.left = slice->size;
    s.run.data = s.chunk = xmalloc(CHUNK, 1);
    const char *fault = s.file ? read_data(&s, whole, slice) : strerror(errno);
    if (fault)
        error_set(error, "%s: byte %" PRId64 ": tensor %s: %s", path, slice->offset,
                  strtab_text(&checkpoint->names, whole->name), fault);
    if (s.file)
        fclose(s.file);
    free(s.chunk);
    free(path);
    return !fault;
}

/* False if the slice does not lie inside the tensor. */
static bool find_bounds(const struct checkpoint *checkpoint, const struct tensor *whole,
                        uint32_t slice, int64_t *starts, int64_t *lengths)
{
    const int64_t *sizes = bundle_sizes(checkpoint, whole);
    const int64_t *extents = bundle_extents(checkpoint, whole, slice);
    for (size_t i = 0; i < whole->rank; i++) {
        bool all = !whole->slice_count || extents[2 * i + 1] < 0;
        starts[i] = all ? 0 : extents[2 * i];
        lengths[i] = all ? sizes[i] : extents[2 * i + 1];
        if (starts[i] < 0 || starts[i] > sizes[i] - lengths[i])
            return false;
    }
    return true;
}

bool tensor_read(const struct checkpoint *checkpoint, const struct tensor *tensor,
                 const struct tensor_visitor *visitor, struct error *error)
{
    int64_t starts[BUNDLE_MOST_DIMENSIONS], lengths[BUNDLE_MOST_DIMENSIONS], covered = 0;
    struct stream stream = {.run = {.starts = starts, .lengths = lengths}, .visitor = visitor};
    bool whole = true;
    for (uint32_t i = 0; whole && i < MAX(tensor->slice_count, 1); i++) {
        const struct tensor *slice =
            tensor->slice_count ? bundle_slice(checkpoint, tensor, i) : tensor;
        whole = slice && find_bounds(checkpoint, tensor, i, starts, lengths);
        if (whole && !read_slice(checkpoint, tensor, slice, stream, error))
            return false;
        covered = whole ? sat_add(covered, product(lengths, tensor->rank)) : covered;
    }
    return (whole && covered == tensor_elements(checkpoint, tensor)) ||
           error_set(error, "%s.index: tensor %s: its slices do not make up the whole",
                     checkpoint->prefix, strtab_text(&checkpoint->names, tensor->name));
}
