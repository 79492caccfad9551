/* Protobuf files have no magic number, so they are known by how well they fit a message. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "load/reader.h"

/* Whether the head starts a binary message of this type: its known fields have their wire types,
 * no required field is missing, a required string is there, and its strings are mostly text. */
bool schema_fits(const struct head *head, const ProtobufCMessageDescriptor *type);
/* Whether the head is in text format, and opens one of the type's message fields. */
bool schema_fits_text(const struct head *head, const ProtobufCMessageDescriptor *type);
