/* Taking what is on screen elsewhere: as a file, as a command, or as a name on the clipboard. */
#pragma once

#include "explore/explorer.h"

struct export_format {
    const char *name;
    enum output_format format;
    const char *help;
};

/* A NULL name ends the table. */
extern const struct export_format export_formats[];

/* Asks first if the file exists. */
void export_to(struct explorer *x, enum output_format format, const char *path);
/* `whole` writes every row, whatever is folded. */
void export_start(struct explorer *x, const struct output *output, bool whole);
