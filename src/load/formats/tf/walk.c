#include "load/formats/tf/walk.h"

#include "base/text.h"
#include "syntax/textproto.h"

/* Recognizing */

/* Writers put names first, so a message that is cut after this many bytes has shown them. */
enum { ENOUGH_TO_JUDGE = 4096 };
/* Two nodes' names and ops. */
enum { ENOUGH_NAMES = 4 };

struct evidence {
    size_t names, texts, garbled;
};

static bool has_wire_type(const ProtobufCFieldDescriptor *known, enum wire_type type)
{
    switch (known->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return type == WIRE_BYTES;
    case PROTOBUF_C_TYPE_FLOAT:
        return type == WIRE_FIXED32;
    default:
        return type == WIRE_VARINT ||
               (type == WIRE_BYTES && known->label == PROTOBUF_C_LABEL_REPEATED);
    }
}

static bool has_required(const ProtobufCMessageDescriptor *type, unsigned seen)
{
    for (unsigned i = 0; i < type->n_fields; i++)
        if (type->fields[i].label == PROTOBUF_C_LABEL_REQUIRED && !(seen & BIT(i)))
            return false;
    return true;
}

static void weigh_string(const ProtobufCFieldDescriptor *known, const struct wire_field *field,
                         struct evidence *evidence)
{
    bool clean = text_is_clean((const char *)field->data, field->size);
    evidence->names += field->size && known->label == PROTOBUF_C_LABEL_REQUIRED;
    evidence->texts += clean;
    evidence->garbled += !clean;
}

static bool fits(struct wire w, bool cut, const ProtobufCMessageDescriptor *type,
                 struct evidence *evidence);

static bool field_fits(const ProtobufCFieldDescriptor *known, const struct wire_field *field,
                       bool cut, struct evidence *evidence)
{
    if (!has_wire_type(known, field->type))
        return false;
    if (known->type == PROTOBUF_C_TYPE_STRING)
        weigh_string(known, field, evidence);
    return known->type != PROTOBUF_C_TYPE_MESSAGE ||
           fits(wire_inside(field), cut, known->descriptor, evidence);
}

/* No message in proto/ holds itself, so the schema bounds this recursion. Damage that follows good
 * records does not count against a file: the reader will report it, with its place. */
static bool fits(struct wire w, bool cut, const ProtobufCMessageDescriptor *type,
                 struct evidence *evidence)
{
    bool judged = !cut || w.end - w.at > ENOUGH_TO_JUDGE;
    size_t names_before = evidence->names;
    unsigned seen = 0;
    for (struct wire_field field; wire_header(&w, &field); w.at += field.size) {
        bool proven = evidence->names >= names_before + ENOUGH_NAMES;
        bool field_cut = field.size > (size_t)(w.end - w.at);
        field.size = MIN(field.size, (size_t)(w.end - w.at));
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(type, field.number);
        if ((field_cut && !cut) || (known && !field_fits(known, &field, field_cut, evidence)))
            return proven;
        seen |= known ? BIT(known - type->fields) : 0;
    }
    if (w.bad && !(cut && (evidence->names || w.at == w.end)))
        return false;
    return !judged || has_required(type, seen);
}

bool schema_fits(const struct head *head, const ProtobufCMessageDescriptor *type)
{
    struct wire w = wire_over(head->data, head->size), probe = w;
    struct wire_field first;
    if (!wire_header(&probe, &first) || first.number != type->fields[0].id)
        return false;
    struct evidence evidence = {0};
    return fits(w, true, type, &evidence) && evidence.names && evidence.texts >= evidence.garbled &&
           evidence.texts;
}

bool schema_fits_text(const struct head *head, const ProtobufCMessageDescriptor *type)
{
    struct input in;
    struct error ignored;
    input_open_memory(&in, "", head->data, head->size);
    struct textproto text;
    textproto_start(&text, &in, type, &ignored);
    while (!text.known_messages && textproto_next(&text))
        continue;
    buf_free(&text.wire);
    input_close(&in);
    return text.known_messages;
}

/* Walking */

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
