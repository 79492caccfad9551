/* Collectives: what kinds there are, and which calls of different ranks are the same one. */
#pragma once

#include "model/builder.h"

extern const char *const collective_names[COLLECTIVE_KINDS + 1];

/* The kind that an op's or a kernel's name speaks of, or COLLECTIVE_OTHER. */
enum collective_kind collective_kind_of(const char *name);
/* What the bytes of the whole buffer are multiplied by to give the bytes on each link. */
double collective_bus_factor(enum collective_kind kind, uint32_t members);

/* The id of the exchange equal to this one. */
uint32_t collectives_exchange(struct builder *b, const struct exchange *exchange);
/* Call once all ranks are in. Works out each call's wait, charges it to METRIC_WAIT_MICROS, and
 * warns of members that disagree. */
void collectives_match(struct builder *b);
/* For each rank, what to add to its times to put them on the clock of the rank `reference`. Sets
 * known[rank] unless no chain of collectives joins the two. The caller frees the array. */
picos *collectives_clock_offsets(const struct profile *p, uint32_t reference, bool *known);
