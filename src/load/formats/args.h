/* What an event says, whether as JSON's keys and arguments or as an XSpace's stats. Every value is
 * text. The ones that stay the same from call to call make up the event's "detail", which is kept
 * once however many events share it. */
#pragma once

#include "base/buf.h"
#include "base/strtab.h"
#include "load/attribute/recording.h"

/* Each argument, with the keys that it has in any format. First come those that vary from call to
 * call, and then those of a detail. */
/* clang-format off */
#define VARYING_ARGS(X) \
    X(CORRELATION, "correlation", "correlation_id") \
    X(SEQUENCE, "Sequence number", "Python id") \
    X(GROUP_ID, "group_id", "Python parent id", "wait_on_cuda_event_record_corr_id") \
    X(PRODUCER, "_p") \
    X(CONSUMER, "_c") \
    X(SNAPSHOT, "snapshot") \
    X(MEMORY_BYTES, "Bytes", "allocation_bytes") \
    X(MEMORY_ADDRESS, "Addr", "addr") \
    X(MEMORY_LEVEL, "Total Allocated", "bytes_allocated") \
    X(MEMORY_RESERVED, "Total Reserved", "bytes_reserved") \
    X(MEMORY_AVAILABLE, "bytes_available") \
    X(MEMORY_DEVICE_TYPE, "Device Type") \
    X(MEMORY_DEVICE_ID, "Device Id") \
    X(REQUESTED_BYTES, "requested_bytes") \
    X(ALLOCATOR, "allocator_name") \
    X(TPU_INDEX, "index_on_host")
#define LASTING_ARGS(X) \
    X(LONG_NAME, "long_name") \
    X(LABEL, "name") \
    X(OP, "op", "op_name") \
    X(PARENT, "parent_name") \
    X(DEVICE, "device") \
    X(COPY_BYTES, "bytes") \
    X(COPY_DETAILS, "memcpy_details") \
    X(FORWARD_THREAD, "Fwd thread id") \
    X(INPUT_DIMS, "Input Dims", "Input dims") \
    X(INPUT_TYPES, "Input type") \
    X(CONCRETE_INPUTS, "Concrete Inputs") \
    X(CALL_STACK, "Call stack") \
    X(STEP_NUM, "step_num") \
    X(HLO_OP, "hlo_op") \
    X(HLO_MODULE, "hlo_module") \
    X(HLO_CATEGORY, "hlo_category") \
    X(PROGRAM_ID, "program_id") \
    X(EAGER_OP, "eager_op") \
    X(IS_FUNC, "is_func") \
    X(TF_OP, "tf_op") \
    X(FLOPS, "flops") \
    X(MODEL_FLOPS, "model_flops") \
    X(BYTES_ACCESSED, "bytes_accessed") \
    X(INPUT_SHAPES, "shape") \
    X(OUTPUT_SHAPE, "shape_with_layout") \
    X(SOURCE, "source") \
    X(AWAITED_STREAM, "wait_on_stream") \
    X(SOURCE_STACK, "source_stack")
/* Their keys end with a number. INPUTS has a line for each; LEVEL is the highest that names an op. */
#define NUMBERED_ARGS(X) X(INPUTS, "input") X(LEVEL, "level ") X(COLLECTIVE, NULL)

#define ARG_ID(id, ...) ARG_##id,
enum arg {
    ARG_UNKNOWN, ARG_PHASE, ARG_PID, ARG_TID, ARG_TS, ARG_DUR, ARG_PAIR, ARG_ARGS,
    VARYING_ARGS(ARG_ID)
    ARG_NAME, ARG_CATEGORY, LASTING_ARGS(ARG_ID) NUMBERED_ARGS(ARG_ID) ARG_COUNT,
    ARG_FIRST_OF_DETAIL = ARG_NAME,
    ARG_FIRST_NUMBERED = ARG_INPUTS,
};
/* clang-format on */
_Static_assert(ARG_COUNT <= 64, "a set of arguments is the bits of one word");

struct args {
    uint64_t present;
    struct text_span values[ARG_COUNT];
    int level;         /* the key that ARG_LEVEL came from */
    struct buf inputs; /* holds ARG_INPUTS while it is gathered */
    /* ARG_COLLECTIVE stands for many keys. For each: its number, its value's size, its value. */
    char collective[512];
};

/* A key is an enum arg, plus ARG_COUNT times the number that its name ends with. */
int args_event_key(struct text_span name);
int args_key(struct text_span name);

static inline uint64_t args_bit(enum arg arg)
{
    return UINT64_C(1) << arg;
}

static inline bool args_has(const struct args *args, enum arg arg)
{
    return args->present & args_bit(arg);
}

/* Empty if absent. */
static inline struct text_span args_get(const struct args *args, enum arg arg)
{
    return args_has(args, arg) ? args->values[arg] : (struct text_span){"", 0};
}

static inline void args_set(struct args *args, enum arg arg, struct text_span value)
{
    args->present |= args_bit(arg);
    args->values[arg] = value;
}

/* Sets a value by its key, which may be a numbered one. */
void args_add(struct args *args, int key, struct text_span value);
int64_t args_number(const struct args *args, enum arg arg, int64_t otherwise);

static inline str_id args_text(struct recording *r, const struct args *args, enum arg arg)
{
    return recording_text(r, args_get(args, arg));
}

/* Distinct details, numbered from 1. An event's meaning has the number of its detail. A zeroed
 * table is empty. */
struct details {
    struct memo memo;
    VEC(char) scratch;
};

/* The number of the detail that the arguments make up. */
uint32_t details_save(struct details *details, const struct args *args);
/* Sets the arguments to a detail's. A NUL follows each value. */
void details_load(const struct details *details, uint32_t detail, struct args *args);
/* A meaning_join: the beginning's name, with the arguments of both. */
uint32_t details_join(void *details, uint32_t begin, uint32_t end);
/* Adds an event that the arguments describe, but for its time. */
void details_add_event(struct details *details, raw_vec *list, struct moment start, picos length,
                       const struct args *args);
void details_free(struct details *details);

/* Every number is below this. */
static inline size_t details_count(const struct details *details)
{
    return memo_count(&details->memo) + 1;
}

/* Whether an event of this name is an allocation or a release, of PyTorch or of TensorFlow. */
bool args_is_memory(struct text_span name);
void args_add_memory(struct recording *r, struct thread *thread, struct moment time,
                     const struct args *args);

/* If the text is TensorFlow's "NODE:TYPE", its colon; else NULL. */
const char *args_tf_op_colon(struct text_span text);

/* frames.c */

/* Reads PyTorch's "dir/file.py(44): f" or XSpace's "$file.py:44 f". Any other name is a function
 * with no file. */
struct frame frames_parse(struct recording *r, struct text_span name);
/* Makes the meaning, which has its name, that of a frame. */
void frames_describe(struct recording *r, struct meaning *meaning);
