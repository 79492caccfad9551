#include "load/summary/columns.h"

#include <math.h>

/* A column starts with its coding: twice its unit, plus this if it holds differences. */
enum { BY_DIFFERENCE = 1 };

void columns_put_varint(struct buf *out, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        buf_putc(out, (char)(value | 0x80));
    buf_putc(out, (char)value);
}

void columns_put_bytes(struct buf *out, const void *bytes, size_t size)
{
    columns_put_varint(out, size);
    if (size)
        buf_add(out, bytes, size);
}

bool columns_get_bytes(struct wire *w, struct wire *bytes)
{
    uint64_t size;
    if (w->at == w->end || !wire_varint(w, &size) || size > (size_t)(w->end - w->at))
        return false;
    *bytes = wire_over(w->at, size);
    w->at += size;
    return true;
}

void columns_start_reading(struct columns *c, const void *data, size_t size)
{
    *c = (struct columns){.size = size};
    struct wire w = wire_over(data, size), name, content;
    while (w.at < w.end && !c->is_damaged) {
        c->is_damaged = !columns_get_bytes(&w, &name) || !columns_get_bytes(&w, &content) ||
                        memo_add(&c->names, name.at, name.end - name.at) != c->contents.n + 1;
        if (!c->is_damaged)
            vec_push(&c->contents, content);
    }
}

void columns_free(struct columns *c)
{
    vec_free(&c->values);
    vec_free(&c->contents);
    memo_free(&c->names);
}

void column_bytes(struct columns *c, const char *name, struct wire *bytes)
{
    char *full = xasprintf("%s.%s", c->table, name);
    if (!c->is_writing) {
        uint32_t found = c->is_damaged ? 0 : memo_find(&c->names, full, strlen(full));
        *bytes = found ? c->contents.v[found - 1] : (struct wire){0};
    } else if (bytes->at != bytes->end) {
        columns_put_bytes(c->out, full, strlen(full));
        columns_put_bytes(c->out, bytes->at, bytes->end - bytes->at);
    }
    free(full);
}

static uint64_t next_varint(struct columns *c)
{
    uint64_t value = 0;
    c->is_damaged |= c->rest.at == c->rest.end || !wire_varint(&c->rest, &value);
    return c->is_damaged ? 0 : value;
}

void column_open(struct columns *c, const char *name)
{
    c->name = name;
    c->values.n = 0;
    if (c->is_writing)
        return;
    column_bytes(c, name, &c->rest);
    c->coding = c->rest.at ? next_varint(c) : 0;
    c->previous = 0;
}

int64_t column_value(struct columns *c, int64_t value, uint64_t limit)
{
    if (c->is_writing) {
        vec_push(&c->values, value);
        return value;
    }
    if (c->rest.at) {
        uint64_t coded = next_varint(c);
        c->previous = (c->coding & BY_DIFFERENCE ? c->previous : 0) + (coded >> 1 ^ -(coded & 1));
        value = (int64_t)(c->previous * (c->coding >> 1));
    }
    c->is_damaged |= limit != ANY && (uint64_t)value >= limit;
    return c->is_damaged ? 0 : value;
}

/* Every row takes a byte in some column, so the rows of all tables are fewer than the bytes. */
size_t column_count(struct columns *c, size_t count)
{
    count = column_value(c, (int64_t)count, c->size + 1);
    c->size -= c->is_writing ? 0 : count;
    return count;
}

double column_real(struct columns *c, double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = column_value(c, bits, ANY);
    memcpy(&value, &bits, sizeof bits);
    return isfinite(value) ? value : 0;
}

/* Times are whole nanoseconds as a rule, so a column's values are stored as multiples of a unit. */
static int64_t common_unit(const struct columns *c)
{
    int64_t unit = 0;
    vec_each(value, &c->values) {
        int64_t other = *value == INT64_MIN ? 1 : llabs(*value);
        for (int64_t rest; other; unit = other, other = rest)
            rest = unit % other;
        if (unit == 1)
            break;
    }
    return unit;
}

static struct buf encode(const struct columns *c, int64_t unit, bool by_difference)
{
    struct buf content = {0};
    columns_put_varint(&content, (uint64_t)unit << 1 | by_difference);
    uint64_t previous = 0;
    vec_each(value, &c->values) {
        uint64_t count = (uint64_t)(*value / unit) - (by_difference ? previous : 0);
        columns_put_varint(&content, count << 1 ^ -(count >> 63));
        previous = *value / unit;
    }
    return content;
}

void column_close(struct columns *c)
{
    if (!c->is_writing) {
        c->is_damaged |= c->rest.at != c->rest.end;
        return;
    }
    int64_t unit = common_unit(c);
    if (!unit)
        return;
    struct buf plain = encode(c, unit, false), differences = encode(c, unit, true);
    const struct buf *shorter = differences.n < plain.n ? &differences : &plain;
    struct wire bytes = wire_over(shorter->v, shorter->n);
    column_bytes(c, c->name, &bytes);
    buf_free(&plain);
    buf_free(&differences);
}

id_vec column_names(struct columns *c, const char *name, const char *const *names, size_t count)
{
    struct buf list = {0};
    for (size_t i = 0; i < count; i++)
        columns_put_bytes(&list, names[i], strlen(names[i]));
    struct wire stored = wire_over(list.v, list.n), one;
    column_bytes(c, name, &stored);
    id_vec known = {0};
    while (columns_get_bytes(&stored, &one)) {
        size_t i = count - 1;
        while (i && !span_is((struct text_span){(const char *)one.at, one.end - one.at}, names[i]))
            i--;
        vec_push(&known, i);
    }
    vec_extend(&known, 1);
    buf_free(&list);
    return known;
}
