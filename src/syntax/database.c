#include "syntax/database.h"

#include <errno.h>
#include <sqlite3.h>
#include <strings.h>
#include <sys/stat.h>

enum { ROWS_PER_REPORT = 16 << 10, LEAST_ROW_BYTES = 4 };

static bool fail(const struct database *db, sqlite3 *handle, struct error *error)
{
    int code = sqlite3_errcode(handle);
    if (code == SQLITE_NOMEM) /* as when a cell claims to be huge */
        return error_set(error, "%s: the database is damaged, or memory ran out", db->name);
    if (code == SQLITE_TOOBIG)
        return error_set(error, "%s: a cell is over the limit of 16 MiB", db->name);
    return error_set(error, "%s: %s (%s)", db->name,
                     code == SQLITE_CORRUPT ? "the database is cut short or damaged"
                                            : "cannot read it as an SQLite database",
                     sqlite3_errmsg(handle));
}

/* Close the handle either way. */
static bool open_handle(const struct database *db, sqlite3 **handle, struct error *error)
{
    static const int refused[] = {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW,
                                  SQLITE_DBCONFIG_ENABLE_TRIGGER,
                                  SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, SQLITE_DBCONFIG_DQS_DML};
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    bool ok = !sqlite3_open_v2(db->uri, handle, flags, NULL) &&
              !sqlite3_db_config(*handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    for (size_t i = 0; ok && i < COUNT_OF(refused); i++)
        ok = !sqlite3_db_config(*handle, refused[i], 0, NULL);
    if (!ok || sqlite3_drop_modules(*handle, NULL))
        return fail(db, *handle, error);
    sqlite3_limit(*handle, SQLITE_LIMIT_LENGTH, LIMIT_NAME_BYTES);
    sqlite3_limit(*handle, SQLITE_LIMIT_ATTACHED, 0);
    return !sqlite3_exec(*handle,
                         "PRAGMA cell_size_check=ON; PRAGMA mmap_size=0; PRAGMA cache_size=32",
                         NULL, NULL, NULL) ||
           fail(db, *handle, error);
}

/* Adds the pages that were read since the last call. False if the load is cancelled. */
static bool report_progress(const struct database *db, sqlite3 *handle)
{
    enum { USUAL_PAGE_BYTES = 4096 };
    int pages, most;
    if (!db->progress)
        return true;
    sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_MISS, &pages, &most, true);
    uint64_t bytes = (uint64_t)pages * USUAL_PAGE_BYTES;
    if (db->progress->done + bytes <= db->progress->total)
        db->progress->done += bytes;
    return !db->progress->cancel;
}

struct visit {
    const struct database *db;
    sqlite3 *handle;
    row_visitor *visitor;
    void *context;
    uint64_t rows;
    const char *problem;
};

/* Pages that point to each other could make a small file hold rows without end. */
static void visit_row(struct visit *v, sqlite3_value **cells, int count)
{
    struct row row;
    row.cells = cells;
    row.integers = 0;
    for (int i = 0; i < count; i++) {
        bool is_integer = sqlite3_value_type(cells[i]) == SQLITE_INTEGER;
        row.numbers[i] = is_integer ? sqlite3_value_int64(cells[i]) : 0;
        row.integers |= (unsigned)is_integer << i;
    }
    v->visitor(v->context, &row);
    if (++v->rows % ROWS_PER_REPORT == 0)
        v->problem = v->rows > v->db->size / LEAST_ROW_BYTES ? "the database is damaged"
                     : report_progress(v->db, v->handle)     ? NULL
                                                             : "cancelled";
}

/* An aggregate is handed its rows in a third less time than it takes to step through them. */
static void aggregate_row(sqlite3_context *call, int count, sqlite3_value **cells)
{
    struct visit *v = sqlite3_user_data(call);
    visit_row(v, cells, count);
    if (v->problem)
        sqlite3_result_error(call, v->problem, -1);
}

static void end_aggregate(sqlite3_context *call)
{
    sqlite3_result_null(call);
}

/* Visits the rows of a statement's result, or those that it gives to the function "visit". */
static bool run(const struct database *db, sqlite3 *handle, const char *sql, row_visitor *visitor,
                void *context, struct error *error)
{
    struct visit v = {db, handle, visitor, .context = context};
    sqlite3_stmt *statement;
    if (sqlite3_create_function(handle, "visit", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &v, NULL,
                                aggregate_row, end_aggregate) ||
        sqlite3_prepare_v2(handle, sql, -1, &statement, NULL))
        return fail(db, handle, error);
    int count = MIN(sqlite3_column_count(statement), DATABASE_MOST_COLUMNS), result = SQLITE_DONE;
    bool is_aggregate = text_starts(sql, "SELECT visit(");
    while (!v.problem && (result = sqlite3_step(statement)) == SQLITE_ROW) {
        sqlite3_value *cells[DATABASE_MOST_COLUMNS];
        for (int i = 0; i < count; i++)
            cells[i] = sqlite3_column_value(statement, i);
        if (!is_aggregate)
            visit_row(&v, cells, count);
    }
    bool ok = v.problem ? error_set(error, "%s: %s", db->name, v.problem)
                        : result == SQLITE_DONE || fail(db, handle, error);
    sqlite3_finalize(statement);
    return ok;
}

struct text_span row_text(const struct row *row, int column)
{
    sqlite3_value *cell = row->cells[column];
    if (sqlite3_value_type(cell) != SQLITE_TEXT)
        return (struct text_span){0};
    const char *text = (const char *)sqlite3_value_text(cell);
    return (struct text_span){text, text ? sqlite3_value_bytes(cell) : 0};
}

bool row_is_null(const struct row *row, int column)
{
    return sqlite3_value_type(row->cells[column]) == SQLITE_NULL;
}

static bool has_name(const text_vec *names, const char *name)
{
    vec_each(other, names)
        if (!strcasecmp(*other, name))
            return true;
    return false;
}

bool database_has_table(const struct database *db, const char *name)
{
    return has_name(&db->tables, name);
}

struct columns {
    text_vec stored, computed;
};

static void take_column(void *context, const struct row *row)
{
    enum { NAME = 1, HIDDEN = 6 };
    struct columns *columns = context;
    struct text_span name = row_text(row, NAME);
    if (name.text)
        vec_push(row->numbers[HIDDEN] ? &columns->computed : &columns->stored, xstrdup(name.text));
}

static bool list_wanted(const struct database *db, const char *table, const struct columns *columns,
                        const char *wanted, struct buf *list, struct error *error)
{
    char *copy = xstrdup(wanted), *rest = copy;
    bool ok = true;
    for (char *name; ok && (name = strsep(&rest, " "));) {
        bool optional = text_ends(name, "?");
        name[strlen(name) - optional] = '\0';
        if (has_name(&columns->computed, name))
            ok = error_set(error, "%s: %s.%s is a generated column, which opscope does not run",
                           db->name, table, name);
        else if (has_name(&columns->stored, name))
            buf_printf(list, "%s\"%s\"", list->n ? "," : "", name);
        else if (optional)
            buf_join(list, ",", "NULL");
        else
            ok = error_set(error, "%s: the table %s has no column %s", db->name, table, name);
    }
    free(copy);
    return ok;
}

bool database_scan(const struct database *db, const char *table, const char *wanted,
                   row_visitor *visit, void *context, struct error *error)
{
    if (has_name(&db->impostors, table))
        return error_set(error, "%s: %s is a view or a virtual table, which opscope does not run",
                         db->name, table);
    if (!database_has_table(db, table))
        return true;
    sqlite3 *handle;
    struct columns columns = {0};
    struct buf list = {0};
    char *describe = sqlite3_mprintf("PRAGMA table_xinfo(\"%w\")", table), *select = NULL;
    bool ok = open_handle(db, &handle, error) &&
              run(db, handle, describe, take_column, &columns, error) &&
              list_wanted(db, table, &columns, wanted, &list, error);
    if (ok)
        select =
            sqlite3_mprintf("SELECT visit(%s) FROM \"%w\" NOT INDEXED", buf_text(&list), table);
    ok = ok && run(db, handle, select, visit, context, error);
    sqlite3_free(select);
    sqlite3_free(describe);
    sqlite3_close(handle);
    buf_free(&list);
    text_vec_free(&columns.stored);
    text_vec_free(&columns.computed);
    return ok;
}

static bool make_copy(struct database *db, struct input *in, struct error *error)
{
    FILE *out = scratch_make(&db->copy, "copy.sqlite") ? fopen(db->copy.path, "wxe") : NULL;
    bool ok = out;
    for (size_t held; ok && (held = input_fill(in, 1)); in->at += held)
        ok = fwrite(in->at, 1, held, out) == held;
    if ((out && fclose(out)) || !ok)
        return error_set(error,
                         "%s: cannot keep a temporary copy: %s; set TMPDIR to a folder with room",
                         db->name, strerror(errno));
    return !input_fault(in) || error_set(error, "%s: %s", db->name, input_fault(in));
}

static uint64_t file_size(const char *path, const char *ending)
{
    char *whole = xasprintf("%s%s", path, ending);
    struct stat info;
    uint64_t size = stat(whole, &info) ? 0 : info.st_size;
    free(whole);
    return size;
}

/* Unescaped, a "?" in a file's name would add options. */
static char *make_uri(const char *absolute_path)
{
    struct buf uri = {0};
    buf_puts(&uri, "file://");
    for (const char *at = absolute_path; *at; at++)
        buf_printf(&uri, *at == '/' ? "%c" : "%%%02X", (unsigned char)*at);
    buf_puts(&uri, "?mode=ro&immutable=1");
    return buf_take(&uri);
}

static void take_table(void *context, const struct row *row)
{
    enum { TYPE, NAME, ROOT_PAGE };
    struct database *db = context;
    struct text_span name = row_text(row, NAME);
    bool is_table = span_is(row_text(row, TYPE), "table");
    if (name.text && (is_table || span_is(row_text(row, TYPE), "view")))
        vec_push(is_table && row->numbers[ROOT_PAGE] > 0 ? &db->tables : &db->impostors,
                 xstrdup(name.text));
}

static bool read_schema(struct database *db, const char *path, struct error *error)
{
    db->uri = make_uri(path);
    db->size = file_size(path, "");
    db->has_journal = file_size(path, "-wal") || file_size(path, "-journal");
    sqlite3 *handle;
    bool ok =
        open_handle(db, &handle, error) &&
        run(db, handle, "SELECT type, name, rootpage FROM sqlite_master", take_table, db, error);
    sqlite3_close(handle);
    return ok;
}

bool database_open(struct database *db, struct input *in, const char *name, struct error *error)
{
    *db = (struct database){.name = name, .progress = input_progress(in)};
    char *own = input_real_path(in);
    bool ok =
        (own || make_copy(db, in, error)) && read_schema(db, own ? own : db->copy.path, error);
    free(own);
    return ok;
}

bool database_peek(struct database *db, const char *path)
{
    *db = (struct database){.name = path};
    struct error ignored;
    struct stat info;
    char *absolute = !stat(path, &info) && S_ISREG(info.st_mode) ? realpath(path, NULL) : NULL;
    bool ok = absolute && read_schema(db, absolute, &ignored);
    free(absolute);
    if (!ok)
        database_close(db);
    return ok;
}

void database_close(struct database *db)
{
    free(db->uri);
    text_vec_free(&db->tables);
    text_vec_free(&db->impostors);
    scratch_remove(&db->copy);
}
