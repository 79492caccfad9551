/* Makes a profile. Readers call these, and may fill in plain fields and tables of b->profile. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/hash.h"
#include "model/profile.h"

struct builder {
    struct profile *profile;
    /* Set to what there is too much of. A reader need not check: builder_finish refuses. */
    const char *over_limit;
    uint32_t rank; /* whose the samples that are added are; builder_rank sets it */
    /* If it is set, it says what marks steps, in place of the recording's own markers. */
    bool (*is_step_marker)(void *context, const char *name);
    void *marker_context;
    /* A bit for each metric that nobody will ask for, which a reader may leave out. */
    unsigned unwanted;

    struct hash_index sites;
    struct map steps, sample_sets, devices, device_models, edges, pools, notes, sources;
    struct sample_set *last_set;
    bool is_measured;
    struct memo exchanges;
    id_vec node_of_name;
    struct buf operands; /* the list of shapes that is being put together */
    size_t last_operand;
    id_vec recent; /* where a sample of the same key may lie, to add to it */
    size_t sealed_tracks;
    uint64_t sealed_events;
};

void builder_init(struct builder *b);
/* Puts the tables in order, which renumbers steps, and works out what follows from them. Names,
 * sites and samples may still be added. False if the profile is past a limit. */
bool builder_complete(struct builder *b, struct error *error);
/* Completes the profile if need be, and returns it frozen, or NULL. Either way b is spent. */
struct profile *builder_finish(struct builder *b, struct error *error);
void builder_discard(struct builder *b);
/* Adds a finished profile of recordings to a builder that takes no reader's, and frees it. */
void profile_merge(struct builder *b, struct profile *from);

static inline str_id builder_bytes(struct builder *b, const void *bytes, size_t length)
{
    return strtab_add(&b->profile->strings, bytes, length);
}

static inline str_id builder_text(struct builder *b, const char *text)
{
    return builder_bytes(b, text, strlen(text));
}

/* Each distinct text is kept once. */
PRINTF(2) void builder_warn(struct builder *b, const char *format, ...);
void builder_lacks(struct builder *b, const char *text);

/* Adds a rank. Its number is its index until the reader knows better. */
uint32_t builder_rank(struct builder *b, const char *name);
/* These find the entry, or add it. */
uint32_t builder_device(struct builder *b, uint32_t rank, const char *name, enum device_kind kind);
uint32_t builder_step(struct builder *b, int64_t number);
uint32_t builder_node(struct builder *b, str_id name);
struct pool *builder_pool(struct builder *b, uint32_t device);
/* The site equal to this one in every field. It must not be changed afterwards. */
uint32_t builder_site(struct builder *b, const struct site *site);
/* Always adds a site, which the reader may go on changing. */
uint32_t builder_new_site(struct builder *b, const struct site *site);

static inline uint32_t builder_scope(struct builder *b, uint32_t parent, str_id label)
{
    return trie_child(&b->profile->scopes, parent, label);
}

/* A place in the code view. It keeps the frame that it was first given, which may be NULL. */
uint32_t builder_stack(struct builder *b, uint32_t parent, str_id label, const struct frame *frame);
/* "BASENAME:LINE:FUNCTION", less a function that is absent, with " (gradient)" if it is one. */
str_id builder_frame_label(struct builder *b, const struct frame *frame);
/* Keeps the text of a file, unless it has one. */
void builder_source(struct builder *b, str_id file, const char *text, size_t size);
/* Returns the list (a site's attrs) with "key=value" added. */
uint32_t builder_attr(struct builder *b, uint32_t list, const char *key, const char *value);

sample_vec *builder_samples(struct builder *b, uint32_t step, enum metric metric);
void builder_add_in(struct builder *b, unsigned views, uint32_t site, uint32_t step,
                    enum metric metric, int64_t value);

static inline void builder_add(struct builder *b, uint32_t site, uint32_t step, enum metric metric,
                               int64_t value)
{
    builder_add_in(b, ALL_VIEWS, site, step, metric, value);
}

/* The same for a metric that need not be kept if it is unwanted, as the site has another sample. */
static inline void builder_offer(struct builder *b, uint32_t site, uint32_t step,
                                 enum metric metric, int64_t value)
{
    if (!(b->unwanted & BIT(metric)))
        builder_add(b, site, step, metric, value);
    else if (value)
        b->profile->metrics |= BIT(metric);
}

/* Adds a track and returns its index; the reader pushes events onto it. */
uint32_t builder_track(struct builder *b, uint32_t rank, uint32_t device, str_id name);
/* Sorts the events of the tracks added since the last call, and gives them their ids. Until then a
 * reader may use an event's fields as it likes; afterwards it may not add or reorder events. */
void builder_seal_tracks(struct builder *b);
