/* The table of readers, and how one is chosen for a file. */
#pragma once

#include "load/reader.h"

#define ANY_STAGE (~0u)

enum { HEAD_SIZE = 64 << 10 };

struct head head_of(struct input *in);
/* The reader of one of the `stages` (a set of bits) that is surest of the file, or NULL. */
const struct reader *readers_best(const struct head *head, unsigned stages, int *score);
const struct reader *readers_find(const char *name, struct error *error);
/* If the file is of a kind that we know but do not read: what it is, and what to do. Else NULL. */
const char *readers_refusal(const struct head *head);
