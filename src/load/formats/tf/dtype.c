#include "load/formats/tf/dtype.h"

#include <inttypes.h>
#include <math.h>

#include "proto/tf_graph.pb-c.h"
#include "syntax/wire.h"

static const struct dtype dtypes[] = {
    [TF__DATA_TYPE__DT_INVALID] = {"unknown", DTYPE_OPAQUE, 0},
    [TF__DATA_TYPE__DT_FLOAT] = {"float32", DTYPE_FLOAT, 4},
    [TF__DATA_TYPE__DT_DOUBLE] = {"float64", DTYPE_FLOAT, 8},
    [TF__DATA_TYPE__DT_INT32] = {"int32", DTYPE_SIGNED, 4},
    [TF__DATA_TYPE__DT_UINT8] = {"uint8", DTYPE_UNSIGNED, 1},
    [TF__DATA_TYPE__DT_INT16] = {"int16", DTYPE_SIGNED, 2},
    [TF__DATA_TYPE__DT_INT8] = {"int8", DTYPE_SIGNED, 1},
    [TF__DATA_TYPE__DT_STRING] = {"string", DTYPE_STRING, 0},
    [TF__DATA_TYPE__DT_COMPLEX64] = {"complex64", DTYPE_COMPLEX, 8},
    [TF__DATA_TYPE__DT_INT64] = {"int64", DTYPE_SIGNED, 8},
    [TF__DATA_TYPE__DT_BOOL] = {"bool", DTYPE_UNSIGNED, 1},
    [TF__DATA_TYPE__DT_QINT8] = {"qint8", DTYPE_SIGNED, 1},
    [TF__DATA_TYPE__DT_QUINT8] = {"quint8", DTYPE_UNSIGNED, 1},
    [TF__DATA_TYPE__DT_QINT32] = {"qint32", DTYPE_SIGNED, 4},
    [TF__DATA_TYPE__DT_BFLOAT16] = {"bfloat16", DTYPE_BFLOAT, 2},
    [TF__DATA_TYPE__DT_QINT16] = {"qint16", DTYPE_SIGNED, 2},
    [TF__DATA_TYPE__DT_QUINT16] = {"quint16", DTYPE_UNSIGNED, 2},
    [TF__DATA_TYPE__DT_UINT16] = {"uint16", DTYPE_UNSIGNED, 2},
    [TF__DATA_TYPE__DT_COMPLEX128] = {"complex128", DTYPE_COMPLEX, 16},
    [TF__DATA_TYPE__DT_HALF] = {"float16", DTYPE_FLOAT, 2},
    [TF__DATA_TYPE__DT_RESOURCE] = {"resource", DTYPE_OPAQUE, 0},
    [TF__DATA_TYPE__DT_VARIANT] = {"variant", DTYPE_OPAQUE, 0},
    [TF__DATA_TYPE__DT_UINT32] = {"uint32", DTYPE_UNSIGNED, 4},
    [TF__DATA_TYPE__DT_UINT64] = {"uint64", DTYPE_UNSIGNED, 8},
};

const struct dtype *dtype_find(uint64_t number)
{
    return &dtypes[number < COUNT_OF(dtypes) ? number : 0];
}

static double from_half(uint32_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1f), fraction = (int)(bits & 0x3ff);
    double size = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                  : exponent       ? ldexp(fraction + 0x400, exponent - 25)
                                   : ldexp(fraction, -24);
    return bits & 0x8000 ? -size : size;
}

static double from_bits(uint64_t bits, size_t size)
{
    union {
        uint32_t bits;
        float value;
    } single = {bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return size == 2 ? from_half(bits) : size == 4 ? single.value : wide.value;
}

static double read_float(const uint8_t *bytes, size_t size)
{
    return from_bits(wire_little_endian(bytes, size), size);
}

static int64_t read_signed(const uint8_t *bytes, size_t size)
{
    uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;
    return (int64_t)((wire_little_endian(bytes, size) ^ sign) - sign);
}

double dtype_value(const struct dtype *dtype, const uint8_t *element)
{
    size_t size = dtype->size;
    switch (dtype->kind) {
    case DTYPE_SIGNED:
        return (double)read_signed(element, size);
    case DTYPE_FLOAT:
        return read_float(element, size);
    case DTYPE_BFLOAT:
        return from_bits(wire_little_endian(element, size) << 16, 4);
    case DTYPE_COMPLEX:
        return hypot(read_float(element, size / 2), read_float(element + size / 2, size / 2));
    default:
        return (double)wire_little_endian(element, size);
    }
}

void dtype_print(const struct dtype *dtype, const uint8_t *element, struct buf *out)
{
    size_t size = dtype->size;
    if (dtype->kind == DTYPE_SIGNED)
        buf_printf(out, "%" PRId64, read_signed(element, size));
    else if (dtype->kind == DTYPE_UNSIGNED)
        buf_printf(out, "%" PRIu64, wire_little_endian(element, size));
    else if (dtype->kind == DTYPE_COMPLEX)
        buf_printf(out, "%.2f%+.2fj", read_float(element, size / 2),
                   read_float(element + size / 2, size / 2));
    else
        buf_printf(out, "%.2f", dtype_value(dtype, element));
}
