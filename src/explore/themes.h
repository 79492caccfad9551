/* The files of themes/, compiled in. */
#pragma once

#include "base/embedded.h"

extern const struct embedded theme_files[];
