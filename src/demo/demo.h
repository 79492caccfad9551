/* The profile that `opscope --demo` opens. record.py makes it. */
#pragma once

#include "base/embedded.h"

/* The gzipped profile, and then train.py, the script that its code traces name. */
extern const struct embedded demo_files[];
