/* How much of the work lies in no step, where a mean of the steps does not see it. */
#pragma once

#include "model/profile.h"

/* As a share of the ops' accelerator time, or of their host time where there is none. The host's
 * does not count beside an accelerator's, because it is mostly a wait for that. */
double outside_steps_share(const struct profile *profile);
