/* Where a step's wall time went, as one device saw it. */
#pragma once

#include "model/profile.h"

/* Each moment goes to the first of these that is under way. */
enum use { USE_COMPUTE, USE_COPIES, USE_COMMUNICATION, USE_INPUT, USE_IDLE, USE_COUNT };

struct device_time {
    uint32_t step;
    picos uses[USE_COUNT];
};

typedef VEC(struct device_time) device_time_vec;

extern const char *const use_names[USE_COUNT];

/* For each step of the rank, in order. The device is one of its accelerators, or 0 if it has none.
 */
const device_time_vec *device_time_of(const struct profile *profile, uint32_t rank,
                                      uint32_t device);
