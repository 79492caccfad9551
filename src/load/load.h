/* From paths to a profile. */
#pragma once

#include "base/embedded.h"
#include "base/error.h"
#include "base/progress.h"
#include "model/builder.h"

/* How a timeline that opscope exported starts. */
#define LOAD_EXPORT_START "{\"exportedBy\":\"opscope\","

/* tfprof's input flags, in the order in which their files are read. */
enum load_flag {
    LOAD_PROFILE,
    LOAD_GRAPH,
    LOAD_OP_LOG,
    LOAD_CHECKPOINT,
    LOAD_RUN_META,
    LOAD_FLAGS
};

/* Which recordings keep their events. */
enum load_events {
    EVENTS_OF_FEW, /* all, if they are few and none is from a summary; else none */
    EVENTS_OF_ONE, /* only one that is loaded alone */
    EVENTS_NONE,
    EVENTS_ALL, /* summaries give way to the traces that they came from */
};

struct load_request {
    const char *const *paths; /* files, folders or "-" */
    size_t path_count;
    const char *flags[LOAD_FLAGS]; /* NULL where not given */
    const struct embedded *memory; /* more inputs, and sources (*.py); may be NULL */
    const char *format;            /* a reader's name, to override detection; may be NULL */
    struct progress *progress;     /* may be NULL */
    /* May be NULL. Runs on each recording's own profile, on any thread and beside others, after
     * builder_complete and before the merge. All of tfprof's inputs are one recording. */
    bool (*prepare)(struct builder *b, void *context, struct error *error);
    /* May be NULL: see struct builder. It too runs on any thread. */
    bool (*is_step_marker)(void *context, const char *name);
    void *context;
    unsigned unwanted; /* see struct builder */
    enum load_events events;

    /* The rest bear only on several recordings, and on summaries. */
    bool has_only_rank; /* files that are known to be of other ranks are not read */
    int64_t only_rank;
    uint32_t only_place; /* unless 0, only the rank with this `place` is read of a file */
    /* May be NULL. Runs after `prepare`, and keeps in the profile what only events can tell. */
    bool (*digest)(struct builder *b, const atomic_bool *cancel, struct error *error);
    bool is_for_summary; /* load_summarize sets it */
};

struct profile *load_profile(const struct load_request *request, struct error *error);
/* Appends a summary of the recordings, and what there is to warn of. */
bool load_summarize(const struct load_request *request, struct buf *out, text_vec *warnings,
                    struct error *error);
/* The names that `format` takes, by index, and then NULL. */
const char *load_format_name(size_t index);
