#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/spill.h"

enum { HUGE_FROM = 4 << 20 };

static void (*failure_hook)(void);

void alloc_keep_freed(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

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

/* Touching fresh memory is a fifth of a large load, and far cheaper in huge pages. The advice
 * covers the block's whole mapping, since a mapping in pieces could not grow in place. */
static void *in_huge_pages(void *memory, size_t bytes)
{
    if (bytes >= HUGE_FROM) {
        size_t offset = (uintptr_t)memory % getpagesize();
        madvise((char *)memory - offset, offset + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
    return memory;
}

void *xmalloc(size_t count, size_t size)
{
    return xrealloc(NULL, count, size);
}

void *xcalloc(size_t count, size_t size)
{
    return in_huge_pages(checked(calloc(MAX(count, 1), size)), count * size);
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    size_t spilled = memory ? spill_size(memory) : 0;
    if (spilled) {
        void *moved = memcpy(spill_alloc(count, size), memory, MIN(spilled, count * size));
        spill_free(memory);
        return moved;
    }
    return in_huge_pages(checked(reallocarray(memory, MAX(count, 1), size)), count * size);
}

void *xcalloc_apart(size_t size)
{
    size = (size / CACHE_LINE + 1) * CACHE_LINE;
    return memset(checked(aligned_alloc(CACHE_LINE, size)), 0, size);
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
