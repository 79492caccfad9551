/* A growable string. A zeroed one is empty. */
#pragma once

#include "base/vec.h"

struct buf {
    char *v;
    size_t n, capacity;
};

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char c);
void buf_put_integer(struct buf *buf, int64_t number);
PRINTF(2) void buf_printf(struct buf *buf, const char *format, ...);
/* Adds `text`, after `separator` unless the buffer is empty. */
void buf_join(struct buf *buf, const char *separator, const char *text);
/* The content, ended by a NUL and valid until the buffer next changes. */
const char *buf_text(struct buf *buf);
/* Hands the content to the caller, who frees it, and leaves the buffer empty. */
char *buf_take(struct buf *buf);
void buf_free(struct buf *buf);
