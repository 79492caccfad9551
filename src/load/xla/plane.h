/* One plane of an XSpace: its tables, and the events that refer to them. */
#pragma once

#include "base/arena.h"
#include "base/wire.h"
#include "load/xla/xspace.h"

struct plane_stat {
    struct piece name;
    int key; /* see args_key */
};

/* What the events with one metadata and the same lasting stats have in common. */
struct plane_kind {
    uint32_t detail, link;
    bool is_memory, has_group;
    int64_t group;
};

/* A zeroed one, with `x` set, is empty. */
struct plane {
    struct xspace *x;
    str_id name;
    struct arena arena;
    VEC(struct piece) metadata, own_stats;
    VEC(struct plane_stat) stats;
    struct map metadata_ids, stat_ids; /* 1 + the index */
    uint8_t small_stats[4096];         /* the enum arg of each small id */

    struct memo seen;
    VEC(struct plane_kind) kinds; /* for each of `seen` */
    uint32_t last_seen;
    id_vec recent; /* the last seen with each metadata id, modulo a power of two */
    VEC(char) key;
    struct args args;
    char numbers[ARG_COUNT][32];
};

/* Keeps a field of the plane other than a line. */
void plane_add_field(struct plane *plane, const struct wire_field *field);
/* Takes the device's properties and the programs from the tables, once they are whole. */
void plane_use_tables(struct plane *plane);
/* False if the message is damaged. */
bool plane_add_event(struct plane *plane, struct thread *thread, int64_t line_nanos,
                     const struct wire_field *message);
void plane_free(struct plane *plane);
