/* Reads a stream on a thread of its own, ahead of its reader, and inflates it if it is a gzip of
 * any number of members. */
#pragma once

#include "base/util.h"

/* A reader may write to this many bytes before a block, and after it. */
enum { INFLATER_HEADROOM = 32 << 10, INFLATER_TAILROOM = 64 };

/* Supplies up to `size` stored bytes, and 0 at the end. Called on the inflater's thread. */
typedef size_t (*inflater_feed)(void *context, uint8_t *to, size_t size);

struct inflater *inflater_start(inflater_feed feed, void *context, bool is_gzip);
/* Lends the next block, which stays valid through the next call. Returns NULL at the end, and then
 * sets *damage if the stream was cut short or corrupt. */
uint8_t *inflater_next(struct inflater *inflater, size_t *size, const char **damage);
void inflater_stop(struct inflater *inflater);
