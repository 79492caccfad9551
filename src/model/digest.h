/* What a profile keeps of a recording in place of its events. */
#pragma once

#include "base/strtab.h"
#include "base/units.h"

/* One recording of several, and what it takes to read its events again. */
struct provenance {
    str_id
        files[2]; /* its trace and any execution trace, by full path; 0 if it cannot be reopened */
    uint64_t identity;
    uint32_t first_rank, rank_count, first_device;
    id_vec sites, steps; /* the profile's id for each of the recording's own */
};

enum { KEPT_PARTS = 4 };

/* Where one step's time went on one rank: see analysis/breakdown.h. */
struct kept_step {
    uint32_t step, rank;
    picos start, wall, parts[KEPT_PARTS];
};

/* A piece of the advice on one recording alone. advise/job.c gives the texts their meanings. */
struct kept_advice {
    uint32_t rank; /* the recording's first */
    str_id kind, checker, message, grade, precedence, target, view, row;
    picos stake, time;
    uint32_t site, scope, stack, step, device;
    uint32_t track; /* counting from the recording's first */
    picos start, end;
    bool versus_median;
    uint32_t moment, base_moment; /* in the pool of a finding's device */
};
