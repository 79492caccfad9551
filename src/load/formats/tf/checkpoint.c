#include "load/formats/tf/checkpoint.h"

#include <math.h>

#include "base/text.h"
#include "load/formats/tf/tensor.h"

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
