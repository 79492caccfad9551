#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/outfile.h"

static void (*failure_hook)(void);

void alloc_on_failure(void (*hook)(void))
{
    failure_hook = hook;
}

void alloc_failed(void)
{
    if (failure_hook)
        failure_hook();
    outfile_abandon_all();
    fputs("opscope: out of memory\n", stderr);
    _exit(1);
}

static void *checked(void *memory)
{
    if (!memory)
        alloc_failed();
    return memory;
}

void *xmalloc(size_t count, size_t size)
{
    return xrealloc(NULL, count, size);
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), size));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
