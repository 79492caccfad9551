/* Turns protobuf's text format into its wire format, a top-level field at a time. Fields that the
 * descriptors lack are skipped by syntax alone, and never held. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/buf.h"
#include "base/input.h"

struct textproto {
    struct buf wire;       /* the fields so far; the caller may empty it, and must free it */
    size_t known_messages; /* how many message fields of the descriptors were opened */
    bool failed;

    struct input *in;
    const ProtobufCMessageDescriptor *type;
    struct error *error;
    uint64_t line;
};

void textproto_start(struct textproto *text, struct input *in,
                     const ProtobufCMessageDescriptor *type, struct error *error);
/* Adds the next field to text->wire. False at the end, or with text->failed and the error set. */
bool textproto_next(struct textproto *text);
