/* Arrays that live in temporary files, for work too large to hold in memory. The kernel caches
 * their pages and may take them back at any time. They are freed and grown as any vector is. */
#pragma once

#include "base/util.h"

/* An unnamed file in $TMPDIR, or -1. */
int spill_open_file(void);
/* In ordinary memory if no file can be had. Until spill_stop_trimming, the pages that were used are
 * handed back to the kernel's cache many times a second, which bounds the resident size. */
void *spill_alloc(size_t count, size_t size);
void spill_stop_trimming(void);

/* The size of a spilled array, or 0 for any other memory. */
size_t spill_size(const void *memory);
/* Frees a spilled array, or ordinary memory. */
void spill_free(void *memory);
