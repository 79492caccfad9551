#include "capture/frame.h"

#include <arpa/inet.h>
#include <string.h>

/* A header is a byte that says whether the message is compressed, and then its big-endian size. */
static uint64_t message_size(const struct frame *frame)
{
    uint32_t size;
    memcpy(&size, frame->header + 1, sizeof size);
    return ntohl(size);
}

void frame_write_header(uint8_t header[FRAME_HEADER], uint32_t size)
{
    size = htonl(size);
    header[0] = 0;
    memcpy(header + 1, &size, sizeof size);
}

bool frame_feed(struct frame *frame, const uint8_t *data, size_t size, struct error *error)
{
    for (; size && frame->seen < FRAME_HEADER; size--)
        frame->header[frame->seen++] = *data++;
    if (frame->seen < FRAME_HEADER)
        return true;
    if (frame->header[0])
        return error_set(error, "the answer is compressed, which was not asked for");
    if (message_size(frame) > FRAME_LIMIT)
        return error_set(error, "the answer is over the limit of 2 GiB; lower --duration_ms");
    frame->seen += size;
    if (frame->seen > FRAME_HEADER + message_size(frame))
        return error_set(error, "the answer is longer than its header says");
    if (frame->out && fwrite(data, 1, size, frame->out) != size)
        return error_system(error, "cannot save the answer");
    return true;
}

bool frame_is_whole(const struct frame *frame)
{
    return frame->seen == FRAME_HEADER + message_size(frame);
}
