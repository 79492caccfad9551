/* How much of each step the events of some roles cover. Overlap counts once. */
#pragma once

#include <stdatomic.h>

#include "advise/breakdown.h"
#include "advise/roles.h"
#include "model/events.h"

struct cover {
    unsigned roles;
    picos *times;
};

struct ledger {
    const struct profile *profile;
    const atomic_bool *cancel;
    breakdown_vec rows;
    unsigned roles;        /* those that any event has */
    unsigned *site_roles;  /* by its type and kernel, and by the ops around it */
    uint8_t *site_kinds;   /* a bit for each kind of event that the site has */
    unsigned *track_roles; /* those that any of its events has */
    bool *accelerated;     /* for each rank, whether it has device work */
    struct groups rank_tracks, device_tracks, rank_rows;

    struct profile lanes; /* only tracks: the profile's, and then one of its transfers */
    unsigned *name_roles; /* filled on demand */
    VEC(struct cover) covers;
};

/* Once *cancel is set, every function here returns early with figures that mean nothing. */
void ledger_open(struct ledger *ledger, const struct profile *profile, const atomic_bool *cancel);
void ledger_close(struct ledger *ledger);

static inline bool ledger_cancelled(const struct ledger *ledger)
{
    return ledger->cancel && atomic_load_explicit(ledger->cancel, memory_order_relaxed);
}

unsigned ledger_name_roles(const struct ledger *ledger, str_id name);
unsigned ledger_event_roles(const struct ledger *ledger, const struct event *event, uint32_t rank);

/* For each row, the time covered by events with any of the roles. The ledger owns the array. */
const picos *ledger_cover(struct ledger *ledger, unsigned roles);
/* Sets times[row], for each row of the device's rank, to the time that the device was working. */
void ledger_busy(const struct ledger *ledger, uint32_t device, picos *times);
/* Starts on the stretches in which an accelerator was working. */
void ledger_sweep_device(const struct ledger *ledger, uint32_t device, struct sweep *sweep);

/* Fills in the rows' parts and marks: breakdown.c. */
void ledger_break_down(struct ledger *ledger);
/* The step of median wall time, or 0. */
uint32_t ledger_median_step(const struct ledger *ledger);
