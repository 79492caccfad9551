/* Which of a profile's tables a summary holds, and under what names. */
#pragma once

#include "load/summary/columns.h"

/* Writes the profile, or with a builder reads into that builder's. */
void summary_tables(struct columns *c, struct profile *p, struct builder *b);
/* False if the columns are damaged. */
bool summary_read_columns(const void *data, size_t size, struct builder *b);
