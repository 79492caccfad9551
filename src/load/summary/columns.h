/* A block's content: named columns of integers. One description of the tables serves both ways, so
 * that what is written is what is read. */
#pragma once

#include "model/builder.h"
#include "syntax/wire.h"

struct columns {
    bool is_writing;
    bool is_damaged;
    const char *table, *name; /* the halves of the open column's name */

    struct buf *out;
    VEC(int64_t) values; /* of the column being written */

    size_t size; /* how many more rows there can be */
    struct memo names;
    VEC(struct wire) contents; /* for each of those */
    struct wire rest;          /* of the column being read; its `at` is NULL if it is absent */
    uint64_t coding, previous;
};

void columns_put_varint(struct buf *out, uint64_t value);
void columns_put_bytes(struct buf *out, const void *bytes, size_t size);
bool columns_get_bytes(struct wire *w, struct wire *bytes);

void columns_start_reading(struct columns *c, const void *data, size_t size);
void columns_free(struct columns *c);

void column_open(struct columns *c, const char *name);
/* Writes the value and returns it, or returns the next one read. It must be from 0 and below
 * `limit`, unless that is ANY. A column that the block lacks leaves the value as it is. */
int64_t column_value(struct columns *c, int64_t value, uint64_t limit);
void column_close(struct columns *c);
/* Writes the bytes, or sets them to those read, which live as long as the data. */
void column_bytes(struct columns *c, const char *name, struct wire *bytes);
/* For each of `count` names, as the writer numbered them, the reader's number; 0 if it has none. */
id_vec column_names(struct columns *c, const char *name, const char *const *names, size_t count);
double column_real(struct columns *c, double value);

#define ANY UINT64_MAX

/* In these, `each` is the head of a loop, or of several, over the rows; or empty for one row. */
#define COLUMN(name, each, field, limit)                                                           \
    do {                                                                                           \
        column_open(c, name);                                                                      \
        each(field) = column_value(c, (int64_t)(field), limit);                                    \
        column_close(c);                                                                           \
    } while (0)

#define REAL_COLUMN(name, each, field)                                                             \
    do {                                                                                           \
        column_open(c, name);                                                                      \
        each(field) = column_real(c, field);                                                       \
        column_close(c);                                                                           \
    } while (0)

/* An enum, which is stored with its names, so that its numbers may change. */
#define NAMED_COLUMN(name, each, field, names, count)                                              \
    do {                                                                                           \
        id_vec known_ = column_names(c, name ".names", names, count);                              \
        column_open(c, name);                                                                      \
        each(field) = known_.v[column_value(c, field, known_.n)];                                  \
        column_close(c);                                                                           \
        vec_free(&known_);                                                                         \
    } while (0)

/* Starts a table: the length of a vector, or of one in each row of another table. */
#define TABLE(name, each, vec)                                                                     \
    do {                                                                                           \
        c->table = (name);                                                                         \
        column_open(c, "count");                                                                   \
        each vec_extend(vec, column_count(c, (vec)->n));                                           \
        column_close(c);                                                                           \
    } while (0)

size_t column_count(struct columns *c, size_t count);
