#include "load/formats/tf/checkpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "load/formats/tf/bundle.h"

/* Finding a tensor */

static const int64_t *bundle_extents(const struct checkpoint *checkpoint,
                                     const struct tensor *whole, uint32_t slice)
{
    return bundle_sizes(checkpoint, whole) + whole->rank * (1 + 2 * (size_t)slice);
}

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

/* NULL if the index lacks it. */
static const struct tensor *bundle_slice(const struct checkpoint *checkpoint,
                                         const struct tensor *whole, uint32_t slice)
{
    struct text_span name = memo_item(&checkpoint->keys, whole - checkpoint->tensors.v + 1);
    const int64_t *extents = bundle_extents(checkpoint, whole, slice);
    struct buf key = {0};
    buf_putc(&key, 0);
    buf_add(&key, name.text, name.size);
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

/* Streaming its elements */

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

static int64_t tensor_elements(const struct checkpoint *checkpoint, const struct tensor *tensor)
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

/* Its text and its summary */

enum {
    TEXT_LIMIT = 10000,
    MOST_CELLS = TEXT_LIMIT / 2, /* each element takes two bytes at least */
};

/* The text of a tensor's first elements, in row-major order. */
struct cells {
    const struct dtype *dtype;
    const int64_t *sizes;
    uint32_t rank;
    char **texts;
    size_t slice_bytes; /* what the slice being read has added */
    size_t next;        /* to be printed */
};

bool checkpoint_has(const struct checkpoint *checkpoint, const char *name)
{
    return checkpoint && bundle_find(checkpoint, name, strlen(name));
}

static const struct tensor *find(const struct checkpoint *checkpoint, const char *name,
                                 struct error *error)
{
    const struct tensor *tensor = bundle_find(checkpoint, name, strlen(name));
    if (!tensor)
        error_set(error, "%s.index: there is no tensor %s", checkpoint->prefix, name);
    return tensor;
}

/* From an element's index in its slice to its index in the tensor. */
static int64_t whole_index(const struct cells *cells, const struct tensor_run *run, int64_t index)
{
    int64_t whole = 0, stride = 1;
    for (uint32_t i = cells->rank; i--; index /= run->lengths[i]) {
        whole = sat_add(whole, sat_mul(run->starts[i] + index % run->lengths[i], stride));
        stride = sat_mul(stride, cells->sizes[i]);
    }
    return whole;
}

static void add_cells(void *context, const struct tensor_run *run)
{
    struct cells *cells = context;
    size_t size = cells->dtype->size, count = size ? run->size / size : 1;
    if (!run->first)
        cells->slice_bytes = 0;
    for (size_t i = 0; i < count && cells->slice_bytes < TEXT_LIMIT; i++) {
        int64_t index = whole_index(cells, run, run->first + (int64_t)i);
        if (index >= MOST_CELLS)
            return;
        struct buf text = {0};
        if (size) {
            dtype_print(cells->dtype, run->data + i * size, &text);
        } else {
            buf_putc(&text, '\'');
            text_clean(&text, (const char *)run->data, run->size);
            buf_putc(&text, '\'');
        }
        buf_putc(&text, ' ');
        cells->slice_bytes += text.n;
        free(cells->texts[index]);
        cells->texts[index] = buf_take(&text);
    }
}

/* Recurses over the dimensions, of which there are at most BUNDLE_MOST_DIMENSIONS. */
static void print_dimension(struct cells *cells, uint32_t dimension, struct buf *text)
{
    int64_t size = cells->rank ? cells->sizes[dimension] : 1;
    buf_putc(text, '[');
    for (int64_t i = 0; i < size && text->n < TEXT_LIMIT; i++) {
        if (dimension + 1 < cells->rank) {
            print_dimension(cells, dimension + 1, text);
        } else {
            const char *cell = cells->texts[cells->next++];
            buf_puts(text, cell ? cell : "? "); /* slices that overlap leave a gap */
        }
    }
    text->n = MIN(text->n, TEXT_LIMIT);
    buf_puts(text, "],\n");
}

static void print_cells(struct cells *cells, struct buf *out)
{
    struct buf text = {0};
    print_dimension(cells, 0, &text);
    /* The cut may have split a character. */
    for (const char *line = buf_text(&text), *end; (end = strchr(line, '\n')); line = end + 1) {
        text_clean(out, line, end - line);
        buf_putc(out, '\n');
    }
    if (text.n >= TEXT_LIMIT)
        buf_puts(out, "...omitted from display\n\n");
    buf_free(&text);
}

bool checkpoint_text(const struct checkpoint *checkpoint, const char *name, struct buf *out,
                     struct error *error)
{
    const struct tensor *tensor = find(checkpoint, name, error);
    if (!tensor)
        return false;
    if (tensor->dtype->kind == DTYPE_OPAQUE) {
        buf_printf(out, "(values of %s type cannot be printed)\n", tensor->dtype->name);
        return true;
    }
    struct cells cells = {tensor->dtype, bundle_sizes(checkpoint, tensor), tensor->rank,
                          .texts = xcalloc(MOST_CELLS, sizeof *cells.texts)};
    bool ok = tensor_read(checkpoint, tensor,
                          &(struct tensor_visitor){.visit = add_cells, .context = &cells}, error);
    if (ok)
        print_cells(&cells, out);
    for (size_t i = 0; i < MOST_CELLS; i++)
        free(cells.texts[i]);
    free(cells.texts);
    return ok;
}

struct tally {
    const struct dtype *dtype;
    int64_t nans;
    double min, max;
    long double sum;
};

static void add_to_tally(void *context, const struct tensor_run *run)
{
    struct tally *tally = context;
    for (size_t at = 0; at < run->size; at += tally->dtype->size) {
        double value = dtype_value(tally->dtype, run->data + at);
        if (isnan(value)) {
            tally->nans++;
            continue;
        }
        tally->min = MIN(tally->min, value);
        tally->max = MAX(tally->max, value);
        tally->sum += value;
    }
}

bool checkpoint_summarize(const struct checkpoint *checkpoint, const char *name,
                          const atomic_bool *cancel, struct tensor_summary *summary,
                          struct error *error)
{
    const struct tensor *tensor = find(checkpoint, name, error);
    if (!tensor)
        return false;
    *summary = (struct tensor_summary){tensor->dtype->name, tensor_elements(checkpoint, tensor),
                                       .numeric = tensor->dtype->size != 0};
    struct tally tally = {tensor->dtype, .min = INFINITY, .max = -INFINITY};
    struct tensor_visitor visitor = {add_to_tally, &tally, .cancel = cancel};
    if (summary->numeric && !tensor_read(checkpoint, tensor, &visitor, error))
        return false;
    summary->nans = tally.nans;
    if (summary->numeric && summary->count > tally.nans) {
        summary->min = tally.min;
        summary->max = tally.max;
        summary->mean = (double)(tally.sum / (summary->count - tally.nans));
    }
    return true;
}
