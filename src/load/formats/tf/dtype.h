/* TensorFlow's element types. */
#pragma once

#include "base/buf.h"

enum dtype_kind {
    DTYPE_OPAQUE, /* has no printable value */
    DTYPE_SIGNED,
    DTYPE_UNSIGNED,
    DTYPE_FLOAT,
    DTYPE_BFLOAT,
    DTYPE_COMPLEX,
    DTYPE_STRING,
};

struct dtype {
    const char *name;
    enum dtype_kind kind;
    size_t size; /* of an element; 0 where it varies */
};

/* Never NULL: a number that is not known gives an opaque type. */
const struct dtype *dtype_find(uint64_t number);
/* A little-endian element as a number. That of a complex number is its magnitude. */
double dtype_value(const struct dtype *dtype, const uint8_t *element);
/* Appends a numeric element in tfprof's notation. */
void dtype_print(const struct dtype *dtype, const uint8_t *element, struct buf *out);
