/* Changes that keep an input well formed. Blind changes seldom get past a format's lengths, or
 * hit upon a number at the edge of its type. */
#include "fuzz.h"

#include <ctype.h>
#include <inttypes.h>
#include <sqlite3.h>

#include "base/buf.h"
#include "capture/grpc.h"
#include "load/summary/columns.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static unsigned state;

static size_t roll(size_t sides)
{
    return (size_t)rand_r(&state) % sides;
}

static uint64_t odd_number(void)
{
    uint64_t unit = (uint64_t[]){1, 1000, 1000000}[roll(3)];
    uint64_t edge = (UINT64_C(1) << (int[]){0, 0, 16, 31, 32, 62, 63, 63, (int)roll(64)}[roll(9)]);
    uint64_t number = (roll(2) ? edge / unit : edge) + roll(5) - 2;
    return roll(4) ? number : -number;
}

static void change_blindly(struct bytes in, struct buf *out)
{
    enum { GROWTH = 32 };
    size_t start = out->n;
    buf_add(out, in.data, in.size);
    vec_reserve(out, out->n + GROWTH + 1);
    out->n = start + LLVMFuzzerMutate((uint8_t *)out->v + start, in.size, in.size + GROWTH);
}

static bool change_message(struct bytes in, struct buf *out);

static void change_field(const struct wire_field *field, struct buf *out)
{
    static const double odd_reals[] = {0, -1, 1e-320, 1e18, 1e308, -1e308, 1.0 / 0.0, 0.0 / 0.0};
    columns_put_varint(out, (uint64_t)field->number << 3 | field->type);
    if (field->type == WIRE_VARINT) {
        columns_put_varint(out, roll(4) ? odd_number() : field->value + roll(3) - 1);
    } else if (field->type != WIRE_BYTES) {
        buf_add(out, &odd_reals[roll(COUNT_OF(odd_reals))], field->type == WIRE_FIXED64 ? 8 : 4);
    } else {
        struct bytes old = {field->data, field->size};
        struct buf content = {0};
        if (!change_message(old, &content))
            change_blindly(old, &content);
        columns_put_varint(out, content.n);
        buf_add(out, buf_text(&content), content.n);
        buf_free(&content);
    }
}

/* Drops, repeats, changes or adds one field. False if the bytes are no message. */
static bool change_message(struct bytes in, struct buf *out)
{
    struct wire w = wire_over(in.data, in.size);
    struct wire_field chosen = {0};
    const uint8_t *from = NULL, *to = NULL, *mark = in.data + roll(in.size + !in.size);
    for (const uint8_t *start = w.at; !w.bad && w.at < w.end; start = w.at) {
        struct wire_field field;
        if (wire_next(&w, &field) && start <= mark)
            chosen = field, from = start, to = w.at;
    }
    if (w.bad || !from)
        return false;
    enum { DROP, REPEAT, REPEAT_CHANGED, RENUMBER, SIDES = 24 } change = roll(SIDES);
    buf_add(out, in.data, (change == DROP || change > RENUMBER ? from : to) - in.data);
    if (change == RENUMBER)
        chosen.number = 1 + roll(15);
    if (change == REPEAT)
        buf_add(out, from, to - from);
    else if (change != DROP)
        change_field(&chosen, out);
    buf_add(out, to, w.end - to);
    return true;
}

/* Replaces one number, or drops or repeats one block in braces, if the bytes are such text. */
static void change_text(struct bytes in, struct buf *out)
{
    size_t from = roll(in.size + 1), to;
    bool number = roll(3);
    while (from < in.size && (number ? !isdigit(in.data[from]) : in.data[from] != '{'))
        from++;
    while (number && from && isdigit(in.data[from - 1]))
        from--;
    if (from == in.size || memchr(in.data, 0, in.size)) {
        change_blindly(in, out);
        return;
    }
    int depth = 0;
    for (to = from; to < in.size && (number ? isdigit(in.data[to]) : depth || to == from); to++)
        depth += (in.data[to] == '{') - (in.data[to] == '}');
    to += !number && to < in.size && in.data[to] == ',';
    buf_add(out, in.data, from);
    if (number)
        buf_printf(out, "%" PRId64 "%s", (int64_t)odd_number(), roll(20) ? "" : "e300");
    for (size_t copies = number ? 0 : 2 * roll(2); copies; copies--)
        buf_add(out, in.data + from, to - from);
    buf_add(out, in.data + to, in.size - to);
}

/* Replaces one number of a summary's column. False if the bytes are no columns. */
static bool change_columns(struct bytes in, struct buf *out)
{
    struct wire w = wire_over(in.data, in.size), name, content, chosen = {0};
    const uint8_t *from = NULL;
    for (size_t count = 1; w.at < w.end; count++) {
        if (!columns_get_bytes(&w, &name) || !memchr(name.at, '.', name.end - name.at) ||
            !columns_get_bytes(&w, &content))
            return false;
        if (!roll(count))
            chosen = content, from = name.end;
    }
    if (!from)
        return false;
    struct buf numbers = {0};
    const uint8_t *mark = chosen.at + roll(chosen.end - chosen.at + 1);
    for (uint64_t number; chosen.at < chosen.end;) {
        bool is_before = chosen.at <= mark;
        if (!wire_varint(&chosen, &number))
            break;
        bool changes = is_before && chosen.at > mark;
        columns_put_varint(&numbers, !changes ? number : roll(2) ? odd_number() : roll(16));
    }
    buf_add(out, in.data, from - in.data);
    columns_put_bytes(out, numbers.v, numbers.n);
    buf_add(out, chosen.end, w.end - chosen.end);
    buf_free(&numbers);
    return true;
}

static int take_cell(void *cells, int count, char **values, char **names)
{
    (void)names;
    if (count == 2 && values[0] && values[1])
        vec_push((text_vec *)cells, sqlite3_mprintf("\"%w\" SET \"%w\"", values[0], values[1]));
    return 0;
}

/* Sets a column in some rows of a table. False if the bytes are no database. */
static bool change_database(struct bytes in, struct buf *out)
{
    if (memcmp(in.data, "SQLite", MIN(in.size, strlen("SQLite"))) != 0 || !in.size)
        return false;
    sqlite3 *db;
    sqlite3_open(":memory:", &db);
    sqlite3_deserialize(db, "main", memcpy(sqlite3_malloc64(in.size), in.data, in.size),
                        (int64_t)in.size, (int64_t)in.size,
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    text_vec cells = {0};
    sqlite3_exec(db, "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c",
                 take_cell, &cells, NULL);
    for (size_t changes = cells.n ? 1 + roll(3) : 0; changes--;) {
        char *number = xasprintf("%" PRId64, (int64_t)(roll(2) ? odd_number() : roll(70)));
        char *update =
            xasprintf("UPDATE OR IGNORE %s = %s WHERE rowid %% %zu = 0", cells.v[roll(cells.n)],
                      roll(6) ? number : (char *[]){"NULL", "''", "'{'"}[roll(3)], 1 + roll(4));
        sqlite3_exec(db, update, NULL, NULL, NULL);
        free(update);
        free(number);
    }
    sqlite3_int64 size = 0;
    uint8_t *changed = cells.n ? sqlite3_serialize(db, "main", &size, 0) : NULL;
    if (changed)
        buf_add(out, changed, size);
    sqlite3_free(changed);
    vec_each(cell, &cells)
        sqlite3_free(*cell);
    vec_free(&cells);
    sqlite3_close(db);
    return size > 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    state = seed;
    if (size <= GRPC_FRAME_HEADER || !roll(3))
        return LLVMFuzzerMutate(data, size, room);
    const uint8_t *mark = data + roll(size);
    struct bytes rest = {data, size}, part;
    while (fuzz_next_part(&rest, &part) && rest.data && rest.data <= mark)
        continue;
    if (part.data == data && part.size > GRPC_FRAME_HEADER && !data[0])
        part = (struct bytes){data + GRPC_FRAME_HEADER, part.size - GRPC_FRAME_HEADER};
    struct buf out = {0};
    buf_add(&out, data, part.data - data);
    if (!change_database(part, &out) && !change_columns(part, &out) && !change_message(part, &out))
        change_text(part, &out);
    buf_add(&out, part.data + part.size, data + size - part.data - part.size);
    size = MIN(out.n, room);
    memcpy(data, buf_text(&out), size);
    buf_free(&out);
    return size;
}
