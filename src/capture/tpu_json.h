/* The JSON files that capture_tpu_profile wrote, for TensorBoard. Both are false if the message is
 * damaged or a write fails. */
#pragma once

#include <stdio.h>

#include "syntax/wire.h"

/* A Trace, as gzipped Chrome trace JSON. */
bool tpu_json_write_trace(const struct wire_field *trace, FILE *out);
/* An op profile, in protobuf's JSON form with zero values included. */
bool tpu_json_write_op_profile(const struct wire_field *profile, FILE *out);
