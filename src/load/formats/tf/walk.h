/* Recognizes a protobuf file, and walks one too large to hold, in either of its formats. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/buf.h"
#include "load/reader.h"
#include "syntax/fields.h"

/* Protobuf files have no magic number, so they are known by how well they fit a message.
 * Whether the head starts a binary message of this type: its known fields have their wire types,
 * no required field is missing, a required string is there, and its strings are mostly text. */
bool schema_fits(const struct head *head, const ProtobufCMessageDescriptor *type);
/* Whether the head is in text format, and opens one of the type's message fields. */
bool schema_fits_text(const struct head *head, const ProtobufCMessageDescriptor *type);

/* Given each field with its content still unread, of which it may read as much as it likes. Any
 * result but WIRE_FIELD ends the walk. */
typedef enum wire_result walk_visitor(void *context, struct input *in, struct wire_field *field);

bool walk_file(struct input *in, walk_visitor *visit, void *context, struct error *error);
bool walk_text_file(struct input *in, const ProtobufCMessageDescriptor *type, walk_visitor *visit,
                    void *context, struct error *error);
/* For a visitor: walks the fields of the field that it was given. */
enum wire_result walk_inside(struct input *in, const struct wire_field *field, walk_visitor *visit,
                             void *context);
/* Like wire_stream_hold, but leaves out each huge inner field with the number `bulky`, such as a
 * constant's value. The content may then lie in `spare`. */
enum wire_result walk_hold_without(struct input *in, struct wire_field *field, uint32_t bulky,
                                   struct buf *spare);
