/* Which files a load reads, and with which reader. */
#pragma once

#include <sys/stat.h>

#include "load/claim.h"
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
    bool found;                      /* in a folder, rather than named */
    bool is_export; /* a timeline or summary that opscope wrote; known only of a file that was found
                     */
    struct claim claim;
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

/* newest.c */

/* A process or a folder that may be one of several that make up a run. */
struct piece {
    int64_t time; /* in microseconds; 0 if unknown */
    int64_t world_size;
    id_vec seats; /* its ranks or hosts, each of which a run has once */
    bool taken;
};

typedef VEC(struct piece) piece_vec;

/* Marks the pieces of the first one's run as taken. The newest must come first. */
void pieces_take_run(piece_vec *pieces);
void pieces_free(piece_vec *pieces);
/* Of a file that names its rank. */
uint32_t plan_seat(const struct planned *file);
/* Where ranks repeat, reads on for what the files' starts do not tell. */
void plan_complete_claims(plan_vec *files);
/* Leaves one run of PyTorch's traces, in one form. */
void plan_drop_earlier_runs(plan_vec *files, const char *folder, struct builder *builder);
