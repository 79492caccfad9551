/* Output that loses nothing. A file is written under a temporary name and renamed when whole; a
 * pipe or device is written directly; a file that was opened as input is refused. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct outfile {
    FILE *stream;
    char *path, *temporary;
};

/* A NULL or empty path, or "-", is standard output. */
bool outfile_open(struct outfile *out, const char *path, struct error *error);
/* Whether outfile_open would do, and leave these paths alone. For asking before slow work. */
bool outfile_check(const char *path, const char *const *paths, size_t count, struct error *error);
/* Closes the output and gives it its name. On failure the old file stays as it was. */
bool outfile_commit(struct outfile *out, struct error *error);
void outfile_discard(struct outfile *out);

/* A place for one temporary file, in a folder of $TMPDIR that only its owner can enter. */
struct scratch {
    char *folder, *path;
};

/* Makes the folder. False with errno. */
bool scratch_make(struct scratch *scratch, const char *name);
/* Removes the file and the folder. A zeroed scratch has neither. */
void scratch_remove(struct scratch *scratch);

/* Marks the open file as an input, which no output may replace. */
void outfile_protect(int fd);
/* Removes every temporary file. Safe in a signal handler. */
void outfile_abandon_all(void);
