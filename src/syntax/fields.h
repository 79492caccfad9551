/* Picks fields out of a protobuf message in memory. Where a function takes `damaged`, which may be
 * NULL, it sets it if the bytes turn out not to be a message. */
#pragma once

#include "base/text.h"
#include "base/vec.h"
#include "syntax/wire.h"

static inline struct text_span field_span(const struct wire_field *field)
{
    return (struct text_span){(const char *)field->data, field->size};
}

static inline struct wire fields_of(struct text_span message)
{
    return wire_over(message.text, message.size);
}

static inline struct wire_field field_holding(struct text_span content)
{
    return (struct wire_field){.data = (const uint8_t *)content.text, .size = content.size};
}

static inline bool field_is(const struct wire_field *field, const char *text)
{
    return span_is(field_span(field), text);
}

enum { FIELD_ANY = 0 };

/* Takes fields from the start of `rest`, up to the next with this number. */
static inline bool field_next(struct wire_field *rest, uint32_t number, struct wire_field *field,
                              bool *damaged)
{
    struct wire w = wire_inside(rest);
    while (wire_next(&w, field)) {
        if (field->number == number || number == FIELD_ANY) {
            rest->data = w.at;
            rest->size = w.end - w.at;
            return true;
        }
    }
    if (w.bad && damaged)
        *damaged = true;
    return false;
}

#define field_each(field, message, number, damaged)                                                \
    for (struct wire_field field, field##_rest = (message);                                        \
         field_next(&field##_rest, number, &(field), damaged);)

/* The last field with this number. One that is absent has the number 0, and is empty. */
static inline struct wire_field field_find(struct wire_field message, uint32_t number,
                                           bool *damaged)
{
    struct wire_field found = {.data = (const uint8_t *)""};
    field_each(field, message, number, damaged)
        found = field;
    return found;
}

/* As field_find for every number below `count` at once. */
static inline void field_find_all(struct wire_field message, struct wire_field *by_number,
                                  size_t count, bool *damaged)
{
    for (size_t i = 0; i < count; i++)
        by_number[i] = (struct wire_field){.data = (const uint8_t *)""};
    field_each(field, message, FIELD_ANY, damaged)
        if (field.number < count)
            by_number[field.number] = field;
}

static inline struct text_span field_bytes(struct text_span message, uint32_t number)
{
    struct wire_field field = field_find(field_holding(message), number, NULL);
    return field_span(&field);
}

static inline uint64_t field_number(struct text_span message, uint32_t number)
{
    return field_find(field_holding(message), number, NULL).value;
}

typedef VEC(int64_t) integer_vec;

/* Appends what one occurrence of a repeated integer field holds, packed or not. */
static inline void field_unpack(const struct wire_field *field, integer_vec *out, bool *damaged)
{
    if (field->type == WIRE_VARINT)
        vec_push(out, (int64_t)field->value);
    struct wire packed = wire_inside(field);
    for (uint64_t value; packed.at < packed.end && wire_varint(&packed, &value);)
        vec_push(out, (int64_t)value);
    if (packed.bad && damaged)
        *damaged = true;
}

/* Sets `out` to all of a message's repeated integer field. */
static inline void field_integers(struct wire_field message, uint32_t number, integer_vec *out,
                                  bool *damaged)
{
    out->n = 0;
    field_each(field, message, number, damaged)
        field_unpack(&field, out, damaged);
}

/* As wire_next, for the head of a file: a field that runs past the end is cut to what there is. */
static inline bool field_next_of_head(struct wire *w, struct wire_field *field)
{
    if (!wire_header(w, field))
        return false;
    field->size = MIN(field->size, (size_t)(w->end - w->at));
    w->at += field->size;
    return true;
}

/* Whether the start of a message has a field, and none but those in the two masks of numbers. */
static inline bool fields_conform(struct text_span head, uint32_t varints, uint32_t delimited)
{
    struct wire w = fields_of(head);
    size_t count = 0;
    for (struct wire_field field; field_next_of_head(&w, &field); count++) {
        uint32_t allowed = field.type == WIRE_VARINT  ? varints
                           : field.type == WIRE_BYTES ? delimited
                                                      : 0;
        if (field.number >= 32 || !(allowed & BIT(field.number)))
            return false;
    }
    return count && w.at == w.end;
}

/* The first delimited field with this number in the start of a message, or as much as is there. */
static inline struct text_span field_of_head(struct text_span head, uint32_t number)
{
    struct wire w = fields_of(head);
    for (struct wire_field field; field_next_of_head(&w, &field);)
        if (field.number == number)
            return field_span(&field);
    return span_of("");
}
