/* Finds the runtime call that launched a piece of device work, by their correlation. Correlations
 * come in runs, so they are kept in pages. A zeroed table is empty. */
#pragma once

#include "base/map.h"
#include "model/builder.h"

struct launches {
    struct map pages;
    id_vec slots;
    uint32_t page_key, page; /* the last that was used */
};

/* Where a correlation's value is kept, until the next call. A new one's value is 0. */
uint32_t *launches_at(struct launches *launches, uint32_t correlation);
void launches_free(struct launches *launches);

/* Links device work with id `id` and its launch to one another. The work takes the launch's step.
 * The call's own link must have been cleared. */
void launches_join(struct event *work, uint32_t id, struct event *call, uint32_t call_id);
/* The site for one kernel's time in an op. */
uint32_t launches_part(struct builder *b, uint32_t op, str_id kernel, uint32_t device);
