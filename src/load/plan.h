/* Which files a load reads, and with which reader. */
#pragma once

#include <sys/stat.h>

#include "load/load.h"
#include "load/reader.h"

struct planned {
    char *path;
    const struct reader *reader;
    struct input input; /* stays open only if it cannot be opened again, like a pipe */
    struct stat info;
    int64_t pid;                     /* the first that a JSON file names, or 0 */
    struct planned *execution_trace; /* of the same process, or NULL */
    bool dropped;                    /* until plan_sweep */
    bool found;     /* in a folder, rather than named; the next two are known only then */
    bool is_export; /* a timeline that opscope wrote */
    int64_t rank;   /* what the start of a PyTorch trace claims, or -1 */
};

typedef VEC(struct planned) plan_vec;

/* Lists the request's files, each once, in the order in which to read them. */
bool plan_make(plan_vec *plan, const struct load_request *request, struct builder *builder,
               struct error *error);
void plan_free(plan_vec *plan);
/* Removes the files that are marked as dropped, and returns how many. */
size_t plan_sweep(plan_vec *plan);

/* Looks at a regular file that nobody named. False, with the reason, unless a reader gives it at
 * least that score. */
bool plan_peek(struct planned *file, const char *path, int least, struct error *error);
/* Adds the profile that a folder holds: runs.c. */
bool plan_folder(plan_vec *plan, const char *folder, struct builder *builder, struct error *error);
/* Leaves, of a folder's files, those that make its one profile: folder.c. */
bool plan_choose(plan_vec *files, const char *folder, struct builder *builder, struct error *error);
/* Drops each file, from that index on, that is named beside a better form of itself. */
void plan_drop_twins(plan_vec *plan, size_t from, struct builder *builder);
