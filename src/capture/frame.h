/* Takes the one message of a gRPC answer out of its frame, as the bytes arrive. */
#pragma once

#include <stdio.h>

#include "base/error.h"

enum { FRAME_HEADER = 5 };
/* The largest answer, which is also the most that a protobuf message may hold. */
#define FRAME_LIMIT INT32_MAX

/* Start with a zeroed one, and set `out`. */
struct frame {
    FILE *out; /* takes the message; may be NULL */
    uint8_t header[FRAME_HEADER];
    uint64_t seen; /* bytes, with the header's */
};

bool frame_feed(struct frame *frame, const uint8_t *data, size_t size, struct error *error);
bool frame_is_whole(const struct frame *frame);
void frame_write_header(uint8_t header[FRAME_HEADER], uint32_t size);
