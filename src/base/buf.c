#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    vec_reserve(buf, buf->n + length + 1);
    if (length)
        memcpy(buf->v + buf->n, bytes, length);
    buf->n += length;
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_putc(struct buf *buf, char c)
{
    vec_push(buf, c);
}

void buf_put_integer(struct buf *buf, int64_t number)
{
    char digits[24], *at = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    buf_add(buf, "-", number < 0);
    buf_add(buf, at, digits + sizeof digits - at);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    for (size_t room = 64;;) {
        vec_reserve(buf, buf->n + room);
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buf->v + buf->n, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            alloc_failed();
        if ((size_t)length < room) {
            buf->n += length;
            return;
        }
        room = (size_t)length + 1;
    }
}

void buf_join(struct buf *buf, const char *separator, const char *text)
{
    if (buf->n)
        buf_puts(buf, separator);
    buf_puts(buf, text);
}

const char *buf_text(struct buf *buf)
{
    vec_reserve(buf, buf->n + 1);
    buf->v[buf->n] = '\0';
    return buf->v;
}

char *buf_take(struct buf *buf)
{
    buf_text(buf);
    char *text = buf->v;
    *buf = (struct buf){0};
    return text;
}

void buf_free(struct buf *buf)
{
    vec_free(buf);
}
