/* The Python package that `opscope run` puts into a program. */
#pragma once

#include "base/embedded.h"

/* The files of opscope_recorder/. */
extern const struct embedded recorder_files[];
