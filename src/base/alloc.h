/* Allocation that cannot fail: running out of memory prints a message and exits with status 1. */
#pragma once

#include <stdlib.h>

#include "base/util.h"

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xmalloc(size_t count, size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t count, size_t size);
/* Zeroed, and in cache lines of its own: for what one thread keeps writing while another runs. */
NEVER_NULL void *xcalloc_apart(size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF(1) char *xasprintf(const char *format, ...);

/* For work that frees large blocks and wants their like again: keeps them from the kernel, which
 * would have to clear them anew. */
void alloc_keep_freed(void);

/* `hook` runs before the message, on whichever thread failed. It must not allocate. */
void alloc_on_failure(void (*hook)(void));
_Noreturn void alloc_failed(void);
