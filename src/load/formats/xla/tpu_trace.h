/* The Cloud TPU profiler's Trace message, which follows XSpace's rules. */
#pragma once

#include "load/formats/xla/xspace.h"

/* Reads a Trace that ends at offset `end` into the recording. Damage ends it, with a warning. */
void tpu_trace_read(struct xspace *x, struct input *in, uint64_t end);
int tpu_trace_score(struct text_span head);
