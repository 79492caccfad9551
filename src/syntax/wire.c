#include "syntax/wire.h"

#include <inttypes.h>

enum { LONGEST_HEADER = 20 };

enum wire_result wire_stream_next(struct input *in, uint64_t end, struct wire_field *field)
{
    uint64_t offset = input_offset(in);
    if (offset >= end)
        return WIRE_END;
    size_t held = input_fill(in, LONGEST_HEADER);
    if (!held)
        return end == WIRE_UNTIL_EOF && !input_fault(in) ? WIRE_END : WIRE_CUT;
    struct wire w = wire_over(in->at, MIN(held, end - offset));
    if (!wire_header(&w, field))
        return held < LONGEST_HEADER && w.at == in->end ? WIRE_CUT : WIRE_DAMAGED;
    offset += w.at - in->at;
    if (field->size > end - offset || field->size > INT64_MAX - offset)
        return WIRE_DAMAGED;
    in->at = w.at;
    return WIRE_FIELD;
}

enum wire_result wire_stream_hold(struct input *in, struct wire_field *field)
{
    if (field->size > LIMIT_RECORD_BYTES)
        return WIRE_TOO_LARGE;
    if (input_fill(in, field->size) < field->size)
        return WIRE_CUT;
    field->data = in->at;
    in->at += field->size;
    return WIRE_FIELD;
}

bool wire_stream_error(const struct input *in, enum wire_result result, struct error *error)
{
    const char *cause = result == WIRE_TOO_LARGE ? "a record is over the limit of 1 GiB"
                        : result != WIRE_CUT     ? "damaged protobuf field"
                        : input_fault(in)        ? input_fault(in)
                                                 : "the file is cut short";
    return error_set(error, "%s: byte %" PRIu64 ": %s", in->path, input_offset(in), cause);
}
