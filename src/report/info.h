/* What a profile holds: its format, steps and devices, and what it lacks. */
#pragma once

#include <stdio.h>

#include "query/slice.h"

void write_info_table(const struct profile *profile, FILE *out);
void write_info_json(const struct profile *profile, FILE *out);

/* Writes the one-line verdict of a comparison's gate, and returns whether it is a regression. */
bool write_verdict(const struct slice *slices, double percent, FILE *out);
