/* The events of a few ranks on one clock, for a timeline. */
#pragma once

#include "load/load.h"

/* An excerpt is a profile with the ids of the whole one, whose tables it borrows. Its own are the
 * tracks, which are those of the chosen ranks alone, and the times of ranks and windows. */
struct excerpt {
    struct profile profile;
    int references;  /* for its users to count */
    id_vec ranks;    /* as they were asked for; the first's clock is the excerpt's */
    picos *offsets;  /* for each rank of the profile: what was added to its times */
    bool is_aligned; /* by collectives. Otherwise some ranks merely start together */
};

/* Events that the profile lacks are read again from their files, as `request` would read them. */
struct excerpt *excerpt_make(const struct profile *profile, const id_vec *ranks,
                             const struct load_request *request, struct error *error);
/* Frees it with the last of its references, of which it has one at first. */
void excerpt_release(struct excerpt *excerpt);
