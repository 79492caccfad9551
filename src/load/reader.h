/* What a file format implements. Each reader is a row of the table in readers.c. */
#pragma once

#include "base/input.h"
#include "model/builder.h"

/* The ranks of a file that holds several. Its reader leaves them to be made as recordings of their
 * own, side by side, so that the events of all need not be in memory at once. */
struct recordings {
    size_t count;
    bool (*make)(void *context, size_t index, struct builder *b, struct error *error);
    void (*release)(void *context);
    void *context;
};

/* One unit of loading: a recording, or all of tfprof's inputs. */
struct load {
    struct builder builder;
    bool has_all_cores;            /* no other file is read beside it */
    struct recordings several;     /* if a reader sets this, it adds only warnings and lacks */
    struct input *execution_trace; /* that goes with the recording being read, or NULL */
    struct tf_graph *tf;           /* shared by tfprof's inputs, which describe the same nodes */
};

/* Files are read in this order, however they were named. */
enum stage { STAGE_PROFILE, STAGE_GRAPH, STAGE_OP_LOG, STAGE_CHECKPOINT, STAGE_STEP, STAGE_TRACE };

/* A score says how sure a reader is that a file is its own. */
enum { SCORE_NO = 0, SCORE_MAYBE = 30, SCORE_LIKELY = 60, SCORE_SURE = 100 };

/* The start of a file's content, inflated. A NUL follows it. */
struct head {
    const uint8_t *data;
    size_t size; /* 64 KiB, or the whole file */
    bool whole;
    const char *path; /* as in messages */
};

struct reader {
    const char *name; /* for --format */
    enum stage stage;
    int (*score)(const struct head *head);
    /* Reads one file, and sets profile->format and ->conventions. A recording adds one rank.
     * Damage that can be read past is a builder_warn; an error names the file, the place and the
     * cause. */
    bool (*read)(struct load *load, struct input *in, struct error *error);
};

/* tfprof's inputs: load/formats/tf/. A checkpoint's input is its .index file. */
extern const struct reader reader_profile, reader_graph, reader_graph_text, reader_meta_graph,
    reader_op_log, reader_checkpoint, reader_run_meta, reader_run_meta_text;
/* Completes what those readers have read, if anything, and frees load->tf. */
void tf_finish(struct load *load);

/* Recordings: load/formats/chrome/ and load/formats/xla/. */
extern const struct reader reader_trace_json, reader_xspace, reader_tpu_response, reader_tpu_trace,
    reader_execution_trace, reader_op_profile_json;

/* The GPU vendors' recordings, and Perfetto's: load/formats/vendor/. */
extern const struct reader reader_nsys, reader_nsys_report, reader_rocpd, reader_perfetto;
/* Whether the export beside a report is at least as new. */
bool nsys_report_is_exported(const char *report);

/* Memory alone: load/formats/memory/. */
extern const struct reader reader_torch_snapshot, reader_jax_memory;

/* load/summary/. */
extern const struct reader reader_summary;

#define ANY_STAGE (~0u)

enum { HEAD_SIZE = 64 << 10 };

struct head head_of(struct input *in);
/* The reader of one of the `stages` (a set of bits) that is surest of the file, or NULL. */
const struct reader *readers_best(const struct head *head, unsigned stages, int *score);
const struct reader *readers_find(const char *name, struct error *error);
/* If the file is of a kind that we know but do not read: what it is, and what to do. Else NULL. */
const char *readers_refusal(const struct head *head);
