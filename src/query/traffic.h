/* A slice's collectives, summed by group, kind and size. */
#pragma once

#include "query/slice.h"

/* Counts and times are for one step if the slice is a mean. */
struct traffic {
    const struct exchange *exchange;
    uint32_t members;   /* as recorded, or else as many as were matched, or the job has */
    uint32_t peers;     /* how many of them were matched, at most */
    double count;       /* of collectives, however many ranks took part in each */
    double transfer;    /* the time of the member that came last; where none is matched, its own */
    double wait;        /* summed over the members. NAN if none is matched */
    double bandwidth;   /* bytes a second on each link. NAN if the size is unknown */
    double hidden;      /* the share of the members' time in which they computed too */
    uint32_t last_rank; /* the one that most often came last, */
    double last_share;  /* and how often. NAN if none is matched */
    uint32_t site;      /* of its longest call */
};

typedef VEC(struct traffic) traffic_vec;

/* The most time first. The caller frees the vector. */
traffic_vec traffic_sum(const struct slice *slice);
