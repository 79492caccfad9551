/* The values of a checkpoint's tensors, read on demand and checked against their checksums. Any
 * thread may call these. A name is a row's whole name. */
#pragma once

#include <stdatomic.h>

#include "base/buf.h"
#include "base/error.h"

struct checkpoint;

struct tensor_summary {
    const char *dtype;
    int64_t count, nans;
    double min, max, mean; /* of what is not NaN, and of complex numbers' magnitudes; else 0 */
    bool numeric;
};

/* False for a NULL checkpoint. */
bool checkpoint_has(const struct checkpoint *checkpoint, const char *name);
/* Appends the value as tfprof prints it: nested brackets, on several lines, cut near 10,000 bytes.
 */
bool checkpoint_text(const struct checkpoint *checkpoint, const char *name, struct buf *out,
                     struct error *error);
/* Reads the whole tensor, and fails once *cancel is set. `cancel` may be NULL. */
bool checkpoint_summarize(const struct checkpoint *checkpoint, const char *name,
                          const atomic_bool *cancel, struct tensor_summary *summary,
                          struct error *error);
