/* The advisor's findings as text. */
#pragma once

#include <stdio.h>

#include "advise/advise.h"

/* As a table of `width` cells (0 for no limit), as Markdown or as JSON. */
bool write_advice(const struct advice *advice, enum output_format format, int width, FILE *out,
                  struct error *error);
