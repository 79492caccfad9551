/* tfprof's own advice, from its three checkers, in its own words and order. */
#pragma once

#include <stdio.h>

#include "query/engine.h"

bool write_tfprof_advice(struct engine *engine, FILE *out, struct error *error);
