/* Picking single fields out of small protobuf messages. */
#pragma once

#include "base/text_span.h"
#include "syntax/wire.h"

static inline struct text_span field_span(const struct wire_field *field)
{
    return (struct text_span){(const char *)field->data, field->size};
}

static inline struct wire fields_of(struct text_span message)
{
    return wire_over(message.text, message.size);
}

/* The last field with this number; an empty one if there is none. */
static inline struct wire_field field_find(struct text_span message, uint32_t number)
{
    struct wire w = fields_of(message);
    struct wire_field found = {.data = (const uint8_t *)""};
    for (struct wire_field field; wire_next(&w, &field);)
        if (field.number == number)
            found = field;
    return found;
}

static inline struct text_span field_bytes(struct text_span message, uint32_t number)
{
    struct wire_field field = field_find(message, number);
    return field_span(&field);
}

static inline uint64_t field_number(struct text_span message, uint32_t number)
{
    return field_find(message, number).value;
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
