/* Lists of tensors' shapes and types. Each distinct list is kept once, and 0 is the empty one. */
#pragma once

#include "base/text.h"
#include "model/builder.h"

/* What a tensor is made of, however its producer spells that. */
enum element {
    ELEMENT_NONE, /* not a tensor, or not recorded */
    ELEMENT_FP64,
    ELEMENT_FP32,
    ELEMENT_FP16,
    ELEMENT_BF16,
    ELEMENT_FP8,
    ELEMENT_I64,
    ELEMENT_I32,
    ELEMENT_I16,
    ELEMENT_I8,
    ELEMENT_U8,
    ELEMENT_BOOL,
    ELEMENT_OTHER
};

extern const struct element_info {
    const char *name;
    int size; /* in bytes; 0 if unknown */
    enum peak_rate peak;
    const char *spellings[8]; /* PyTorch's, TensorFlow's and XLA's */
} elements[ELEMENT_OTHER + 1];

#define SIZE_UNKNOWN INT64_MIN

struct __attribute__((packed, aligned(4))) operand {
    uint32_t slot; /* its place among the op's arguments, which the tensors of a list share */
    str_id type;   /* as the producer spells it */
    int32_t rank;  /* -1 if unknown */
    uint16_t element, in_list;
    int64_t sizes[];
};

/* Adds an operand of rank 0 to the builder's list. It may be changed until the list next grows. */
struct operand *shapes_add(struct builder *b, uint32_t slot, struct text_span type);
/* Adds an axis to the last operand. */
void shapes_add_size(struct builder *b, int64_t size);
/* Adds a copy of an operand, which may be changed likewise. */
struct operand *shapes_add_copy(struct builder *b, const struct operand *operand);
/* Returns the list's id, and starts another. */
uint32_t shapes_finish(struct builder *b);

/* The operand that follows `after`, or the first if that is NULL. NULL at the end. */
const struct operand *shapes_next(const struct profile *p, uint32_t list,
                                  const struct operand *after);
/* The operand in this slot, or NULL. */
const struct operand *shapes_at(const struct profile *p, uint32_t list, uint32_t slot);
/* Whether shapes_print has anything to say. */
bool shapes_any(const struct profile *p, uint32_t list);
/* The product of the sizes, or -1 if one is unknown or there is no such tensor. */
int64_t operand_count(const struct operand *operand);
enum element element_of(const char *type);
/* The size of an element of a type, as PyTorch, TensorFlow or XLA spells it. 0 if unknown. */
int element_bits(const char *type);

/* Appends "0:8x16|2:unknown", or without `slots` "8x16". An operand with no axes is left out. */
void shapes_print(const struct profile *p, uint32_t list, bool slots, struct buf *out);

/* Prints the lists of one profile, each only once. A zeroed one is empty. */
struct shape_texts {
    bool slots;
    struct map known;
    struct strtab texts;
};

/* The id in `texts` of what shapes_print gives. */
str_id shapes_text(struct shape_texts *texts, const struct profile *p, uint32_t list);
void shape_texts_free(struct shape_texts *texts);

/* Appends an op's type, its shapes and their distinct elements: "aten::mm 0:8x4|1:4x2 bf16". */
void shapes_print_op(const struct profile *p, const struct site *site, struct buf *out);
/* Appends each slot's type, "float,,Scalar", unless none has one. */
void shapes_print_types(const struct profile *p, uint32_t list, struct buf *out);
