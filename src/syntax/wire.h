/* A bounds-checked reader of protobuf's wire format. Field numbers come from proto/NAME.fields.h.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/input.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

/* One message in memory. `bad` is set once its bytes turn out not to be a message. */
struct wire {
    const uint8_t *at, *end;
    bool bad;
};

struct wire_field {
    uint32_t number;
    enum wire_type type;
    uint64_t value;      /* of a varint or fixed field, else 0 */
    const uint8_t *data; /* of a WIRE_BYTES field; size is 0 for the others */
    uint64_t size;
};

static inline struct wire wire_over(const void *data, size_t size)
{
    return (struct wire){data, size ? (const uint8_t *)data + size : data, false};
}

/* The message, or the packed numbers, inside a field. */
static inline struct wire wire_inside(const struct wire_field *field)
{
    return wire_over(field->data, field->size);
}

/* Decodes a varint from the eight bytes at `at`, with no branch for each byte. Returns its length,
 * or 0 if it is longer. */
static inline size_t wire_short_varint(const uint8_t *at, uint64_t *value)
{
    const uint64_t tops = 0x8080808080808080;
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word);
    uint64_t last = ~word & tops;
    word &= (last ^ (last - 1)) & ~tops;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    *value = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    return last ? __builtin_ctzll(last) / 8 + 1 : 0;
}

static inline bool wire_varint(struct wire *w, uint64_t *value)
{
    if (w->at < w->end && *w->at < 0x80) {
        *value = *w->at++;
        return true;
    }
    size_t length = w->end - w->at >= 8 ? wire_short_varint(w->at, value) : 0;
    if (length) {
        w->at += length;
        return true;
    }
    uint64_t sum = 0;
    for (int shift = 0; shift < 70 && w->at < w->end; shift += 7) {
        uint8_t byte = *w->at++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return true;
        }
    }
    w->bad = true;
    return false;
}

static inline uint64_t wire_little_endian(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

/* Reads a field up to its content, which for WIRE_BYTES may lie beyond the end. */
static inline bool wire_header(struct wire *w, struct wire_field *field)
{
    uint64_t tag;
    if (w->at == w->end || !wire_varint(w, &tag))
        return false;
    *field = (struct wire_field){.number = tag >> 3, .type = tag & 7, .data = w->at};
    if (tag >= 8 && tag <= UINT32_MAX) {
        if (field->type == WIRE_VARINT)
            return wire_varint(w, &field->value);
        if (field->type == WIRE_BYTES)
            return wire_varint(w, &field->size) && (field->data = w->at);
        size_t size = field->type == WIRE_FIXED64 ? 8 : field->type == WIRE_FIXED32 ? 4 : 0;
        if (size && size <= (size_t)(w->end - w->at)) {
            field->value = wire_little_endian(w->at, size);
            w->at += size;
            return true;
        }
    }
    w->bad = true;
    return false;
}

/* Reads the next field whole. False at the end, or with w->bad set. */
static inline bool wire_next(struct wire *w, struct wire_field *field)
{
    /* Most fields start with two bytes: a small tag, and a small number or length. */
    size_t left = w->end - w->at;
    if (left >= 2 && w->at[0] >= 8 && !((w->at[0] | w->at[1]) & 0x80)) {
        uint32_t number = w->at[0] >> 3, type = w->at[0] & 7, second = w->at[1];
        if (type == WIRE_VARINT) {
            *field = (struct wire_field){number, WIRE_VARINT, second, w->at + 1, 0};
            w->at += 2;
            return true;
        }
        if (type == WIRE_BYTES && second <= left - 2) {
            *field = (struct wire_field){number, WIRE_BYTES, 0, w->at + 2, second};
            w->at += 2 + second;
            return true;
        }
    }
    if (!wire_header(w, field))
        return false;
    if (field->size > (size_t)(w->end - w->at)) {
        w->bad = true;
        return false;
    }
    w->at += field->size;
    return true;
}

static inline double wire_double(const struct wire_field *field)
{
    double value;
    memcpy(&value, &field->value, sizeof value);
    return value;
}

/* Messages too large to hold are walked on the input itself. */
enum wire_result { WIRE_FIELD, WIRE_END, WIRE_CUT, WIRE_DAMAGED, WIRE_TOO_LARGE };

#define WIRE_UNTIL_EOF UINT64_MAX

/* Reads the header of the next field of a message that ends at offset `end`. The caller goes on
 * with wire_stream_hold, input_skip(in, field->size), or a walk up to input_offset + size. */
enum wire_result wire_stream_next(struct input *in, uint64_t end, struct wire_field *field);
/* Consumes the field's content and points field->data at it, until the input is next filled. */
enum wire_result wire_stream_hold(struct input *in, struct wire_field *field);
/* Says, for a result that is a failure, "PATH: byte N: CAUSE". Returns false. */
bool wire_stream_error(const struct input *in, enum wire_result result, struct error *error);
