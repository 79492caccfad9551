#include "syntax/pickle.h"

#include <inttypes.h>

#include "syntax/wire.h"

/* Named as in Python's pickletools. */
enum opcode {
    MARK = 0x28,
    EMPTY_TUPLE = 0x29,
    STOP = 0x2e,
    BINBYTES = 0x42,
    SHORT_BINBYTES = 0x43,
    BINFLOAT = 0x47,
    BININT = 0x4a,
    BININT1 = 0x4b,
    BININT2 = 0x4d,
    NONE = 0x4e,
    BINUNICODE = 0x58,
    EMPTY_LIST = 0x5d,
    APPEND = 0x61,
    APPENDS = 0x65,
    BINGET = 0x68,
    LONG_BINGET = 0x6a,
    BINPUT = 0x71,
    LONG_BINPUT = 0x72,
    SETITEM = 0x73,
    TUPLE = 0x74,
    SETITEMS = 0x75,
    EMPTY_DICT = 0x7d,
    PROTO = 0x80,
    TUPLE1 = 0x85,
    TUPLE2 = 0x86,
    TUPLE3 = 0x87,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8a,
    SHORT_BINUNICODE = 0x8c,
    BINUNICODE8 = 0x8d,
    MEMOIZE = 0x94,
    FRAME = 0x95,
};

/* The opcodes that run code. */
static const char *const code_opcodes[256] = {
    [0x50] = "PERSID",       [0x51] = "BINPERSID", [0x52] = "REDUCE", [0x62] = "BUILD",
    [0x63] = "GLOBAL",       [0x69] = "INST",      [0x6f] = "OBJ",    [0x81] = "NEWOBJ",
    [0x82] = "EXT1",         [0x83] = "EXT2",      [0x84] = "EXT4",   [0x92] = "NEWOBJ_EX",
    [0x93] = "STACK_GLOBAL",
};

/* Limits are checked and room is made once for each batch, as no byte adds more than one value. */
enum { BATCH = 32 << 10, MOST_INDEXED = (1 << (32 - PICKLE_TYPE_BITS)) - 2 * BATCH };
#define UNREMEMBERED UINT32_MAX

struct machine {
    struct pickle *pickle;
    struct input *in;
    id_vec stack, remembered;
    size_t marks[LIMIT_SYNTAX_DEPTH], mark_count;
    size_t floor;            /* the stack's height at the innermost mark */
    struct hash_index lists; /* finds in `firsts` a list's first items, if an earlier had them */
    VEC(struct pickle_container) firsts;
    uint64_t offset; /* of the opcode */
    const char *fault;
    bool has_moved; /* the input's window, in this batch */
    bool stopped;
};

static const char cut_short[] = "the pickle is cut short",
                  too_large[] = "the pickle is over the limit of 500 million values of one kind",
                  too_deep[] = "the pickle is nested beyond the limit of 200 levels";

static bool fail(struct machine *m, const char *fault)
{
    m->fault = fault;
    return false;
}

static inline pickle_value make_value(enum pickle_type type, size_t index)
{
    return (pickle_value)index << PICKLE_TYPE_BITS | type;
}

static inline bool push(struct machine *m, pickle_value value)
{
    m->stack.v[m->stack.n++] = value;
    return true;
}

static inline bool push_integer(struct machine *m, int64_t number)
{
    if (number >= 0 && number < MOST_INDEXED)
        return push(m, make_value(PICKLE_INTEGER, number));
    vec_push(&m->pickle->longs, number);
    return push(m, make_value(PICKLE_LONG, m->pickle->longs.n - 1));
}

static inline pickle_value new_container(struct pickle *p, enum pickle_type type)
{
    vec_push(&p->containers, (struct pickle_container){0});
    return make_value(type, p->containers.n - 1);
}

static inline bool has_values(struct machine *m, size_t count)
{
    return m->stack.n - m->floor >= count ||
           fail(m, "the pickle is damaged: an opcode lacks its values");
}

/* A history repeats a few stacks of frames, which are most of its items. */
static bool share_items(struct machine *m, struct pickle_container *list, const uint32_t *items,
                        size_t count)
{
    const id_vec *all = &m->pickle->items;
    uint32_t hash = hash_bytes(items, count * sizeof *items), id;
    for (size_t cursor = hash; (id = hash_next(&m->lists, hash, &cursor));) {
        const struct pickle_container *same = &m->firsts.v[id - 1];
        if (same->count == count && !memcmp(all->v + same->start, items, count * sizeof *items)) {
            *list = *same;
            return true;
        }
    }
    vec_push(&m->firsts, (struct pickle_container){.start = all->n, .count = count});
    hash_insert(&m->lists, hash, m->firsts.n);
    return false;
}

/* Marks bound the depth of what is added in batches, so only a few values need a look. */
static bool deepen(struct machine *m, struct pickle_container *to, const uint32_t *items,
                   size_t count)
{
    for (size_t i = 0; count <= 3 && i < count; i++) {
        enum pickle_type type = pickle_type_of(items[i]);
        if (type == PICKLE_LIST || type == PICKLE_DICT)
            to->depth = MAX(to->depth, m->pickle->containers.v[pickle_index(items[i])].depth + 1);
    }
    return to->depth < LIMIT_SYNTAX_DEPTH || fail(m, too_deep);
}

/* Moves the top values of the stack into a container. */
static bool fill(struct machine *m, pickle_value container, size_t count)
{
    id_vec *all = &m->pickle->items;
    struct pickle_container *to = &m->pickle->containers.v[pickle_index(container)];
    const uint32_t *items = m->stack.v + (m->stack.n -= count);
    if (!count || (!to->count && pickle_type_of(container) == PICKLE_LIST &&
                   share_items(m, to, items, count)))
        return deepen(m, to, items, count);
    size_t wanted = to->count + count;
    if (!to->room_bits || wanted > (size_t)1 << to->room_bits) {
        to->room_bits = to->count ? 64 - __builtin_clzll(wanted) : 0;
        size_t room = to->count ? (size_t)1 << to->room_bits : wanted;
        if (all->n + room > UINT32_MAX)
            return fail(m, too_large);
        vec_reserve(all, all->n + room);
        memcpy(all->v + all->n, all->v + to->start, to->count * sizeof *items);
        to->start = all->n;
        all->n += room;
    }
    memcpy(all->v + to->start + to->count, items, count * sizeof *items);
    to->count = wanted;
    return deepen(m, to, items, count);
}

static bool add_to(struct machine *m, enum pickle_type type, size_t count)
{
    if (!has_values(m, count + 1))
        return false;
    pickle_value container = m->stack.v[m->stack.n - count - 1];
    if (pickle_type_of(container) != type || (type == PICKLE_DICT && count % 2))
        return fail(m, "the pickle is damaged: it adds items to what cannot take them");
    return fill(m, container, count);
}

static bool make_tuple(struct machine *m, size_t count)
{
    pickle_value tuple = new_container(m->pickle, PICKLE_LIST);
    return has_values(m, count) && fill(m, tuple, count) && push(m, tuple);
}

static bool close_mark(struct machine *m, enum opcode opcode)
{
    if (!m->mark_count)
        return fail(m, "the pickle is damaged: an opcode lacks its mark");
    size_t count = m->stack.n - m->floor;
    m->floor = m->marks[--m->mark_count];
    return opcode == TUPLE ? make_tuple(m, count)
                           : add_to(m, opcode == APPENDS ? PICKLE_LIST : PICKLE_DICT, count);
}

static bool remember(struct machine *m, size_t number)
{
    if (number > m->offset)
        return fail(m, "the pickle is damaged: it numbers more values than it holds");
    while (m->remembered.n <= number)
        vec_push(&m->remembered, UNREMEMBERED);
    if (!has_values(m, 1))
        return false;
    m->remembered.v[number] = vec_last(&m->stack);
    return true;
}

static inline uint64_t take_number(struct input *in, size_t size)
{
    in->at += size;
    return wire_little_endian(in->at - size, size);
}

/* The content that follows a length, or NULL. */
static const uint8_t *take_content(struct machine *m, uint64_t size)
{
    struct input *in = m->in;
    m->has_moved = in->at > in->end || size > (size_t)(in->end - in->at);
    if (in->at > in->end || size > LIMIT_NAME_BYTES || input_fill(in, size) < size) {
        m->fault = in->at <= in->end && size > LIMIT_NAME_BYTES
                       ? "a string is over the limit of 16 MiB"
                       : cut_short;
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

static bool take_string(struct machine *m, size_t length_size)
{
    uint64_t size = take_number(m->in, length_size);
    const uint8_t *text = take_content(m, size);
    return text && push(m, make_value(PICKLE_STRING, memo_add(&m->pickle->strings, text, size)));
}

static bool take_bytes(struct machine *m, size_t length_size)
{
    uint64_t size = take_number(m->in, length_size);
    m->has_moved = true;
    if (m->in->at > m->in->end || !input_skip(m->in, size))
        return fail(m, cut_short);
    return push(m, PICKLE_OTHER);
}

static bool take_long(struct machine *m)
{
    size_t size = take_number(m->in, 1);
    const uint8_t *bytes = take_content(m, size);
    if (!bytes)
        return false;
    uint64_t number = wire_little_endian(bytes, MIN(size, 8));
    if (size && size < 8 && bytes[size - 1] & 0x80)
        number |= UINT64_MAX << 8 * size;
    return push_integer(m, (int64_t)number);
}

/* An operand of fixed size may lie in the input's padding; the caller notices that afterwards. */
static inline bool execute(struct machine *m, enum opcode opcode)
{
    struct input *in = m->in;
    switch (opcode) {
    case PROTO:
    case FRAME:
        in->at += opcode == PROTO ? 1 : 8;
        return true;
    case STOP:
        if ((m->stopped = has_values(m, 1)))
            m->pickle->top = vec_last(&m->stack);
        return false;
    case NONE:
        return push(m, PICKLE_NONE);
    case NEWTRUE:
    case NEWFALSE:
        return push(m, make_value(PICKLE_BOOLEAN, opcode == NEWTRUE));
    case BININT1:
        return push_integer(m, (int64_t)take_number(in, 1));
    case BININT2:
        return push_integer(m, (int64_t)take_number(in, 2));
    case BININT:
        return push_integer(m, (int32_t)take_number(in, 4));
    case LONG1:
        return take_long(m);
    case BINFLOAT:
        in->at += sizeof(double);
        return push(m, PICKLE_OTHER);
    case SHORT_BINUNICODE:
    case BINUNICODE:
    case BINUNICODE8:
        return take_string(m, opcode == SHORT_BINUNICODE ? 1 : opcode == BINUNICODE ? 4 : 8);
    case SHORT_BINBYTES:
    case BINBYTES:
        return take_bytes(m, opcode == SHORT_BINBYTES ? 1 : 4);
    case EMPTY_LIST:
    case EMPTY_TUPLE:
    case EMPTY_DICT:
        return push(m, new_container(m->pickle, opcode == EMPTY_DICT ? PICKLE_DICT : PICKLE_LIST));
    case MARK:
        if (m->mark_count == COUNT_OF(m->marks))
            return fail(m, too_deep);
        m->marks[m->mark_count++] = m->floor;
        m->floor = m->stack.n;
        return true;
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return make_tuple(m, opcode - TUPLE1 + 1);
    case TUPLE:
    case APPENDS:
    case SETITEMS:
        return close_mark(m, opcode);
    case APPEND:
        return add_to(m, PICKLE_LIST, 1);
    case SETITEM:
        return add_to(m, PICKLE_DICT, 2);
    case MEMOIZE:
        return remember(m, m->remembered.n);
    case BINPUT:
    case LONG_BINPUT:
        return remember(m, take_number(in, opcode == BINPUT ? 1 : 4));
    case BINGET: /* recall takes all but the bad ones */
    case LONG_BINGET:
        in->at += opcode == BINGET ? 1 : 4;
        return fail(m, "the pickle is damaged: it refers to a value that it does not hold");
    }
    in->at--;
    return false;
}

/* Takes a run of references to remembered values, which make up most of a large pickle. */
static inline void recall(struct machine *m, const uint8_t *stop)
{
    const uint8_t *at = m->in->at;
    const uint32_t *remembered = m->remembered.v;
    uint32_t *top = m->stack.v + m->stack.n;
    for (size_t count = m->remembered.n; at < stop;) {
        const uint8_t *next;
        uint32_t number;
        if (*at == BINGET) {
            number = at[1];
            next = at + 2;
        } else if (*at == LONG_BINGET) {
            number = at[1] | at[2] << 8 | at[3] << 16 | (uint32_t)at[4] << 24;
            next = at + 5;
        } else {
            break;
        }
        if (number >= count || (*top = remembered[number]) == UNREMEMBERED)
            break;
        top++;
        at = next;
    }
    m->stack.n = top - m->stack.v;
    m->in->at = at;
}

static bool is_within_limits(struct machine *m)
{
    const struct pickle *p = m->pickle;
    if (m->stack.n > PICKLE_MOST_ON_STACK)
        return fail(m, "the pickle is nested or piled beyond the limit of 4 million open values");
    size_t most = MAX(MAX(p->containers.n, p->longs.n), memo_count(&p->strings));
    return MAX(most, m->remembered.n) < MOST_INDEXED || fail(m, too_large);
}

/* False once the pickle has stopped or failed. */
static bool run_batch(struct machine *m)
{
    enum { LONGEST_FIXED = 9 };
    struct input *in = m->in;
    size_t held = input_fill(in, LONGEST_FIXED + 1);
    uint64_t first = m->offset = input_offset(in);
    if (!held || !is_within_limits(m))
        return held ? false : fail(m, cut_short);
    vec_reserve(&m->stack, m->stack.n + BATCH + 1);
    const uint8_t *start = in->at;
    const uint8_t *stop = start + (held > LONGEST_FIXED ? MIN(held - LONGEST_FIXED, BATCH) : 1);
    bool goes_on = true;
    m->has_moved = false;
    while (goes_on && !m->has_moved && in->at < stop) {
        recall(m, stop);
        if (in->at < stop) {
            m->offset = first + (in->at - start);
            goes_on = execute(m, *in->at++);
        }
    }
    if (in->at <= in->end)
        return goes_on;
    in->at = in->end;
    return fail(m, cut_short);
}

static bool explain(const struct machine *m, struct error *error)
{
    const struct input *in = m->in;
    if (m->fault == cut_short && input_fault(in))
        return error_set(error, "%s: byte %" PRIu64 ": %s", in->path, m->offset, input_fault(in));
    if (m->fault)
        return error_set(error, "%s: byte %" PRIu64 ": %s", in->path, m->offset, m->fault);
    if (code_opcodes[*in->at])
        return error_set(error,
                         "%s: byte %" PRIu64 ": opcode 0x%02x (%s) would import or call Python "
                         "code; only a pickle of plain data is read",
                         in->path, m->offset, *in->at, code_opcodes[*in->at]);
    return error_set(error,
                     "%s: byte %" PRIu64 ": opcode 0x%02x is not one of those that are read: the "
                     "pickle is damaged, or holds more than numbers, strings, lists and dicts",
                     in->path, m->offset, *in->at);
}

bool pickle_read(struct pickle *pickle, struct input *in, struct error *error)
{
    struct machine m = {.pickle = pickle, .in = in};
    vec_reserve(&pickle->items, 1);
    while (run_batch(&m))
        continue;
    bool ok = m.stopped || explain(&m, error);
    vec_free(&m.stack);
    vec_free(&m.remembered);
    vec_free(&m.firsts);
    hash_free(&m.lists);
    return ok;
}

void pickle_free(struct pickle *pickle)
{
    memo_free(&pickle->strings);
    vec_free(&pickle->longs);
    vec_free(&pickle->containers);
    vec_free(&pickle->items);
}
