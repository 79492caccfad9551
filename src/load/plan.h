/* Which files a load reads, and with which reader. */
#pragma once

#include <sys/stat.h>

#include "load/load.h"
#include "load/readers.h"

struct planned {
    char *path;
    const struct reader *reader;
    struct input input; /* stays open only if it cannot be opened again, like a pipe */
    struct stat info;
};

typedef VEC(struct planned) plan_vec;

/* Lists the request's files, each once, in the order in which to read them. */
bool plan_make(plan_vec *plan, const struct load_request *request, struct builder *builder,
               struct error *error);
void plan_free(plan_vec *plan);

/* Opens a file to see what it is. `reader`, if not NULL, decides instead. An error says why it is
 * no profile; *score is then SCORE_NO. */
bool plan_probe(struct planned *file, const char *path, const struct reader *reader,
                unsigned stages, int *score, struct error *error);
/* Adds the profile that a folder holds. */
bool plan_folder(plan_vec *plan, const char *folder, struct builder *builder, struct error *error);
