/* The sorted table of keys and values in which a checkpoint's index is stored. */
#pragma once

#include "base/buf.h"
#include "syntax/wire.h"

/* A NUL follows the key. Returns NULL, or what is wrong with the entry. */
typedef const char *table_visitor(void *context, const struct buf *key, struct wire value);

bool table_has_footer(const uint8_t *data, size_t size);
/* Visits each entry in order, after checking its block's checksum. */
bool table_read(struct input *in, table_visitor *visit, void *context, struct error *error);
