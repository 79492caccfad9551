/* Reads the rows of someone else's SQLite file. A schema is code, so only stored columns of real
 * tables are ever selected, and nothing is written to the file or beside it. */
#pragma once

#include "base/input.h"
#include "base/outfile.h"
#include "base/text.h"

#define DATABASE_MAGIC "SQLite format 3"

enum { DATABASE_MOST_COLUMNS = 12 };

struct database {
    const char *name; /* for messages */
    char *uri;
    uint64_t size;
    text_vec tables;
    text_vec impostors; /* views and virtual tables */
    bool has_journal;   /* with changes that are not read */
    struct scratch copy;
    struct progress *progress;
};

/* Reads the schema. A pipe or a gzip is copied to a temporary file first. Close it either way. */
bool database_open(struct database *db, struct input *in, const char *name, struct error *error);
/* The same for a look at a file that may be no input. Close it only on success. */
bool database_peek(struct database *db, const char *path);
void database_close(struct database *db);
bool database_has_table(const struct database *db, const char *name);

struct row {
    int64_t numbers[DATABASE_MOST_COLUMNS]; /* 0 where the cell is no integer */
    unsigned integers;                      /* a bit for each cell that is one */
    struct sqlite3_value **cells;
};

/* Whether each of the first `count` cells is an integer. */
static inline bool row_is_whole(const struct row *row, int count)
{
    return !(~row->integers & (BIT(count) - 1));
}

static inline int64_t row_number(const struct row *row, int column, int64_t otherwise)
{
    return row->integers & BIT(column) ? row->numbers[column] : otherwise;
}

/* Its `text` is NULL unless the cell holds text. Valid until the visitor returns. */
struct text_span row_text(const struct row *row, int column);
bool row_is_null(const struct row *row, int column);

typedef void row_visitor(void *context, const struct row *row);

/* Visits a table's rows; one that is absent has none. `columns` are parted by spaces, and one that
 * ends in "?" reads as NULL if the table lacks it. Any number of threads may scan at once. */
bool database_scan(const struct database *db, const char *table, const char *columns,
                   row_visitor *visit, void *context, struct error *error);
