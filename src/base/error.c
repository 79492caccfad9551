#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static void set(struct error *error, enum status status, const char *format, va_list arguments)
{
    char raw[sizeof error->text];
    vsnprintf(raw, sizeof raw, format, arguments);
    struct buf clean = {0};
    text_clean(&clean, raw, strlen(raw));
    size_t length = MIN(clean.n, sizeof error->text - 1);
    const char *text = buf_text(&clean);
    while (length && (text[length] & 0xc0) == 0x80)
        length--; /* cut between characters */
    memcpy(error->text, text, length);
    error->text[length] = '\0';
    error->status = status;
    buf_free(&clean);
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set(error, STATUS_FAILED, format, arguments);
    va_end(arguments);
    return false;
}

bool error_usage(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set(error, STATUS_USAGE, format, arguments);
    va_end(arguments);
    return false;
}

bool error_system(struct error *error, const char *path)
{
    return error_set(error, "%s: %s", path, strerror(errno));
}
