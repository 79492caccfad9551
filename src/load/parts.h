/* Reads the recordings of a load side by side, each into a profile of its own. */
#pragma once

#include "load/plan.h"
#include "load/summary/summary.h"

/* One recording: a file, or a block of a summary. */
struct part {
    struct planned *file;
    struct summary_block *block; /* NULL unless `file` is a summary */
    char *files[2];              /* as in struct provenance, but never NULL */
    struct profile *profile;     /* what became of it; NULL if the load must stop */
    bool is_idle;                /* it was found in a folder, holds nothing, and is passed over */
    uint64_t identity;
    struct error *error;
    struct summary_block made; /* for whoever takes it to fill */
    /* A file of several ranks is not taken itself, but has a part for each. */
    struct recordings several;
    struct part *inner;
};

struct parts {
    const struct load_request *request;
    struct builder *whole; /* which gets the warnings */
    plan_vec plan;
    block_vec blocks;
    VEC(struct part) all;
    struct map summarized; /* the identities of recordings that are read in place of a summary */
    bool has_summaries, drops_events;
    bool is_partial; /* other ranks' files were left out */
};

/* Lists the request's recordings, in the order in which to take them. */
bool parts_list(struct parts *parts, struct error *error);
void parts_free(struct parts *parts);

/* Reads one file into a load, and completes and prepares the profile of a load. */
bool parts_read_file(const struct load_request *request, struct load *load, struct planned *file,
                     struct error *error);
bool parts_prepare(const struct load_request *request, struct builder *b, struct error *error);

struct part_handler {
    /* On the recording's thread, if it was read. May be NULL. */
    void (*finish)(void *context, struct part *part);
    /* In order, for each that is neither idle nor a repeat. It takes the profile over. */
    void (*take)(void *context, struct part *part);
    void *context;
};

/* False unless every part is read or idle, and one at least is read. */
bool parts_read(struct parts *parts, const struct part_handler *handler, struct error *error);
