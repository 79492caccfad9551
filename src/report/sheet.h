/* A plain table, for whatever is not a tree: name the columns, add the cells row by row, and write
 * it as a table, Markdown, CSV or JSON. */
#pragma once

#include <stdio.h>

#include "base/buf.h"
#include "base/error.h"
#include "query/query.h"

/* Times are given in picoseconds, and written for programs in microseconds. */
enum sheet_type {
    SHEET_COUNT = UNIT_COUNT,
    SHEET_TIME = UNIT_TIME,
    SHEET_BYTES = UNIT_BYTES,
    SHEET_PERCENT = UNIT_PERCENT,
    SHEET_RATE = UNIT_RATE,
    SHEET_ID = 16, /* a whole number that is never shortened */
    SHEET_TEXT,
};

struct sheet_column {
    const char *key;     /* in CSV and JSON; NULL for a column that only people get */
    const char *heading; /* in a table and Markdown; NULL for one that only programs get */
    enum sheet_type type;
};

struct sheet_cell {
    double number;
    char *text;
};

/* A zeroed sheet, with a name, is empty. */
struct sheet {
    const char *name; /* JSON is {NAME: [ROW...]} */
    struct buf title; /* for people; may be empty */
    VEC(struct sheet_column) columns;
    VEC(struct sheet_cell) cells;
};

#define SHEET_FORMATS                                                                              \
    (BIT(OUTPUT_TABLE) | BIT(OUTPUT_MARKDOWN) | BIT(OUTPUT_CSV) | BIT(OUTPUT_JSON))

void sheet_column(struct sheet *sheet, const char *key, const char *heading, enum sheet_type type);
/* NAN is absent. */
void sheet_number(struct sheet *sheet, double number);
/* The text must be clean, as a profile's strings are. */
void sheet_text(struct sheet *sheet, const char *text);
/* A table's texts are shortened to fit `width`, unless that is 0. */
bool sheet_put(const struct sheet *sheet, enum output_format format, int width, FILE *out,
               struct error *error);
void sheet_free(struct sheet *sheet);
