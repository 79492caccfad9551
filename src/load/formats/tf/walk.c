#include "load/formats/tf/walk.h"

#include "base/bounds.h"
#include "syntax/textproto.h"

enum { HUGE_FIELD = 1 << 20, TEXT_BATCH = 128 << 10 };

static enum wire_result walk(struct input *in, uint64_t end, walk_visitor *visit, void *context)
{
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(in, end, &field)) == WIRE_FIELD) {
        uint64_t after = input_offset(in) + field.size;
        if ((result = visit(context, in, &field)) != WIRE_FIELD)
            return result;
        uint64_t unread = after - input_offset(in);
        if (unread && !input_skip(in, unread))
            return WIRE_CUT;
    }
    return result == WIRE_END ? WIRE_FIELD : result;
}

enum wire_result walk_inside(struct input *in, const struct wire_field *field, walk_visitor *visit,
                             void *context)
{
    return walk(in, input_offset(in) + field->size, visit, context);
}

bool walk_file(struct input *in, walk_visitor *visit, void *context, struct error *error)
{
    enum wire_result result = walk(in, WIRE_UNTIL_EOF, visit, context);
    return result == WIRE_FIELD || wire_stream_error(in, result, error);
}

static bool walk_batch(const char *path, struct buf *wire, walk_visitor *visit, void *context,
                       struct error *error)
{
    struct input batch;
    input_open_memory(&batch, path, buf_text(wire), wire->n);
    bool ok = walk_file(&batch, visit, context, error);
    input_close(&batch);
    wire->n = 0;
    return ok;
}

bool walk_text_file(struct input *in, const ProtobufCMessageDescriptor *type, walk_visitor *visit,
                    void *context, struct error *error)
{
    struct textproto text;
    textproto_start(&text, in, type, error);
    bool ok = true;
    while (ok && textproto_next(&text))
        if (text.wire.n >= TEXT_BATCH)
            ok = walk_batch(in->path, &text.wire, visit, context, error);
    ok = ok && !text.failed && walk_batch(in->path, &text.wire, visit, context, error);
    buf_free(&text.wire);
    return ok;
}

/* Copies the next field, header and all, to `kept`, unless it is a huge one numbered `bulky`. */
static enum wire_result sift_field(struct input *in, uint64_t end, uint32_t bulky, struct buf *kept)
{
    uint8_t header[INPUT_PADDING];
    uint64_t start = input_offset(in);
    input_fill(in, sizeof header);
    memcpy(header, in->at, sizeof header);
    struct wire_field field;
    enum wire_result result = wire_stream_next(in, end, &field);
    if (result != WIRE_FIELD)
        return result;
    if (field.number == bulky && field.size > HUGE_FIELD)
        return input_skip(in, field.size) ? WIRE_FIELD : WIRE_CUT;
    if (kept->n + field.size > LIMIT_RECORD_BYTES)
        return WIRE_TOO_LARGE;
    buf_add(kept, header, input_offset(in) - start);
    if ((result = wire_stream_hold(in, &field)) == WIRE_FIELD)
        buf_add(kept, field.data, field.size);
    return result;
}

enum wire_result walk_hold_without(struct input *in, struct wire_field *field, uint32_t bulky,
                                   struct buf *spare)
{
    if (field->size <= HUGE_FIELD)
        return wire_stream_hold(in, field);
    uint64_t end = input_offset(in) + field->size;
    enum wire_result result;
    spare->n = 0;
    while ((result = sift_field(in, end, bulky, spare)) == WIRE_FIELD)
        continue;
    field->data = (const uint8_t *)buf_text(spare);
    field->size = spare->n;
    return result == WIRE_END ? WIRE_FIELD : result;
}
