/* One plane of an XSpace: its tables, and the events that refer to them. */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "load/formats/xla/xspace.h"
#include "syntax/wire.h"

struct plane_stat {
    struct text_span name;
    int key; /* see args_key */
};

/* A zeroed one, with `x` set, is empty. */
struct plane {
    struct xspace *x;
    const char *name;
    enum arg handoff; /* the stat that ties a program to the host event that handed it over */
    struct arena arena;
    VEC(struct text_span) metadata, own_stats;
    VEC(struct plane_stat) stats;
    struct map metadata_ids, stat_ids; /* 1 + the index */
    VEC(uint8_t) small_stats;          /* the enum arg of each small id */
};

/* Keeps a field of the plane other than a line. */
void plane_add_field(struct plane *plane, const struct wire_field *field);
/* Takes the device's properties and the programs from the tables, once they are whole. From then on
 * the plane is only read. */
void plane_use_tables(struct plane *plane);
void plane_free(struct plane *plane);

/* What the events with one metadata and the same lasting stats have in common. */
struct plane_kind {
    uint32_t detail, correlation, group;
    uint32_t handoff;
    bool is_memory;
};

/* Reads a plane's events. Several may run at once: they hold `lock` to change the recording. */
struct plane_reader {
    const struct plane *plane;
    pthread_mutex_t *lock;
    struct memo seen;
    VEC(struct plane_kind) kinds; /* for each of `seen` */
    uint32_t last_seen;
    id_vec recent; /* the last seen with each metadata id, modulo a power of two */
    VEC(char) key;
    struct args args;
    struct number_text numbers[ARG_COUNT];
};

void plane_reader_init(struct plane_reader *reader, const struct plane *plane,
                       pthread_mutex_t *lock);
/* False if the message is damaged. */
bool plane_read_event(struct plane_reader *reader, struct thread *thread, int64_t line_nanos,
                      const struct wire_field *message);
void plane_reader_free(struct plane_reader *reader);
