/* What an event says, whether as JSON's keys and arguments or as an XSpace's stats. Every value is
 * text. The ones that stay the same from call to call make up the event's "detail", which is kept
 * once however many events share it. */
#pragma once

#include "base/buf.h"
#include "base/strtab.h"
#include "load/attribute/recording.h"

enum arg {
    ARG_UNKNOWN,
    /* Those that vary from call to call. */
    ARG_PHASE,
    ARG_PID,
    ARG_TID,
    ARG_TS,
    ARG_DUR,
    ARG_ARGS,
    ARG_CORRELATION,
    ARG_SEQUENCE,
    ARG_GROUP_ID,
    ARG_SNAPSHOT,
    ARG_MEMORY_BYTES,
    ARG_MEMORY_ADDRESS,
    ARG_MEMORY_LEVEL,
    ARG_MEMORY_DEVICE_TYPE,
    ARG_MEMORY_DEVICE_ID,
    ARG_REQUESTED_BYTES,
    ARG_ALLOCATOR,
    ARG_TPU_INDEX,
    /* Those of a detail. */
    ARG_NAME,
    ARG_CATEGORY,
    ARG_LONG_NAME,
    ARG_LABEL, /* the argument called "name" */
    ARG_OP,
    ARG_DEVICE,
    ARG_COPY_BYTES,
    ARG_COPY_DETAILS,
    ARG_FORWARD_THREAD,
    ARG_INPUT_DIMS,
    ARG_INPUT_TYPES,
    ARG_CONCRETE_INPUTS,
    ARG_CALL_STACK,
    ARG_STEP_NUM,
    ARG_HLO_OP,
    ARG_HLO_MODULE,
    ARG_HLO_CATEGORY,
    ARG_PROGRAM_ID,
    ARG_EAGER_OP,
    ARG_IS_FUNC,
    ARG_TF_OP,
    ARG_FLOPS,
    ARG_MODEL_FLOPS,
    ARG_BYTES_ACCESSED,
    ARG_INPUT_SHAPES,
    ARG_OUTPUT_SHAPE,
    ARG_SOURCE,
    ARG_SOURCE_STACK,
    /* Those whose keys end with a number. */
    ARG_INPUTS, /* input0, input1, ...: a line for each */
    ARG_LEVEL,  /* level 0, level 1, ...: the highest that names a TensorFlow op */
    ARG_COUNT,
    ARG_FIRST_OF_DETAIL = ARG_NAME,
    ARG_FIRST_NUMBERED = ARG_INPUTS,
};

struct args {
    uint64_t present;
    struct text_span values[ARG_COUNT];
    int level;         /* the key that ARG_LEVEL came from */
    struct buf inputs; /* holds ARG_INPUTS while it is gathered */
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
