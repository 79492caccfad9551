/* The table of readers, and how one is chosen for a file. */
#include "base/buf.h"
#include "load/load.h"
#include "load/reader.h"
#include "syntax/pickle.h"

/* Of two that are equally sure, the earlier wins. */
static const struct reader *const readers[] = {
    &reader_trace_json,      &reader_xspace,       &reader_graph,
    &reader_graph_text,      &reader_run_meta,     &reader_run_meta_text,
    &reader_op_log,          &reader_profile,      &reader_checkpoint,
    &reader_meta_graph,      &reader_tpu_response, &reader_tpu_trace,
    &reader_op_profile_json, &reader_nsys,         &reader_nsys_report,
    &reader_rocpd,           &reader_perfetto,     &reader_execution_trace,
    &reader_torch_snapshot,  &reader_jax_memory,   &reader_summary,
};

#define MAGIC(text) text, sizeof(text) - 1
static const struct {
    const char *magic;
    size_t length;
    const char *refusal;
} foreign[] = {
    {MAGIC("PK\x03\x04"), "is a zip archive; unzip it and open what is inside"},
    {MAGIC("\x28\xb5\x2f\xfd"), "is compressed with zstd; use: zstd -dc FILE | opscope -"},
    {MAGIC("\xfd"
           "7zXZ"),
     "is compressed with xz; use: xz -dc FILE | opscope -"},
    {MAGIC("BZh"), "is compressed with bzip2; use: bzip2 -dc FILE | opscope -"},
    {MAGIC("\x1f\x8b"), "is gzipped twice; use: gzip -dc FILE | opscope -"},
    {MAGIC("NVR\0"),
     "is an Nsight Compute report; open it with ncu, or record with torch.profiler"},
    {MAGIC("\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"),
     "is a Riegeli file; convert its XSpace to a plain .xplane.pb with XProf"},
    {MAGIC("PERFILE2"), "is Linux perf's data; open it with perf report"},
    {MAGIC("version https://git-lfs"), "is a Git LFS pointer; fetch the file with git lfs pull"},
};

struct head head_of(struct input *in)
{
    size_t size = input_fill(in, HEAD_SIZE + 1);
    return (struct head){in->at, MIN(size, HEAD_SIZE), size <= HEAD_SIZE, in->path};
}

const char *load_format_name(size_t index)
{
    return index < COUNT_OF(readers) ? readers[index]->name : NULL;
}

const struct reader *readers_find(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (!strcmp(readers[i]->name, name))
            return readers[i];
    struct buf names = {0};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        buf_join(&names, ", ", readers[i]->name);
    error_usage(error, "unknown format '%s'; the formats are %s", name, buf_text(&names));
    buf_free(&names);
    return NULL;
}

const struct reader *readers_best(const struct head *head, unsigned stages, int *score)
{
    char *copy = xcalloc(head->size + INPUT_PADDING, 1); /* so that a NUL follows it */
    struct head ended = {memcpy(copy, head->data, head->size), head->size, head->whole, head->path};
    const struct reader *best = NULL;
    *score = -1;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        int own = stages & BIT(readers[i]->stage) ? readers[i]->score(&ended) : -1;
        if (own > *score) {
            best = readers[i];
            *score = own;
        }
    }
    free(copy);
    return best;
}

const char *readers_refusal(const struct head *head)
{
    enum { TAR_MAGIC_AT = 257 };
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (head->size >= foreign[i].length &&
            !memcmp(head->data, foreign[i].magic, foreign[i].length))
            return foreign[i].refusal;
    if (head->size > TAR_MAGIC_AT + 5 && !memcmp(head->data + TAR_MAGIC_AT, "ustar", 5))
        return "is a tar archive; unpack it with tar xf and open the folder";
    if (pickle_begins(head->data, head->size))
        return "is a Python pickle, but not a memory snapshot from "
               "torch.cuda.memory._dump_snapshot";
    static const char key[] = "\"traceEvents\"";
    if (memmem(head->data, head->size, key, sizeof key - 1) && !memchr(head->data, 0, head->size))
        return "holds a trace with other text before it; remove all before the first brace";
    return NULL;
}
