/* What a profile holds: its format, steps and devices, and what it lacks. */
#pragma once

#include <stdio.h>

#include "query/slice.h"

/* Of every step of the slice's rank. A width of 0 is no limit. */
void write_info_table(const struct slice *slice, int width, FILE *out);
void write_info_json(const struct slice *slice, FILE *out);

/* Writes the one-line verdict of a comparison's gate, and returns whether it is a regression. */
bool write_verdict(const struct slice *slices, double percent, FILE *out);
