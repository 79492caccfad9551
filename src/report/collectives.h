/* The table of collectives. */
#pragma once

#include "query/traffic.h"
#include "report/sheet.h"

void tabulate_collectives(const struct slice *slice, const traffic_vec *rows, struct sheet *sheet);
/* A width of 0 is no limit. */
bool write_collectives(const struct slice *slice, enum output_format format, int width, FILE *out,
                       struct error *error);
