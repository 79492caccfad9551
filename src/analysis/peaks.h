/* The most that a device can do: from the table in peaks.txt, from its profile, or from the user.
 */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/* FLOPs or bytes a second. A rate is known if it is above 0. Among the peaks that a user gives, 0
 * leaves a device's own, and a negative one makes it unknown. */
struct peaks {
    double rates[PEAK_COUNT];
};

extern const char *const peak_names[PEAK_COUNT];

/* Reads a list such as "A100-40GB,memory:1400". */
bool peaks_parse(const char *list, struct peaks *given, struct error *error);
/* For each device. */
const struct peaks *peaks_of(const struct profile *profile);

static inline double peaks_rate(const struct peaks *own, const struct peaks *given,
                                enum peak_rate peak)
{
    return peak == PEAK_NONE         ? 0
           : given->rates[peak] != 0 ? MAX(given->rates[peak], 0)
                                     : own->rates[peak];
}
