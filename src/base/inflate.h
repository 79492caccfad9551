/* Inflates a gzip stream of any number of members on a thread of its own, ahead of its reader. */
#pragma once

#include "base/util.h"

/* Supplies up to `size` stored bytes, and 0 at the end. Called on the inflater's thread. */
typedef size_t (*inflater_feed)(void *context, uint8_t *to, size_t size);

struct inflater *inflater_start(inflater_feed feed, void *context);
/* Returns 0 at the end, and then sets *damage if the stream was cut short or corrupt. */
size_t inflater_read(struct inflater *inflater, uint8_t *to, size_t size, const char **damage);
void inflater_stop(struct inflater *inflater);
