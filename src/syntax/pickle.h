/* Reads the plain data of a Python pickle: numbers, strings, lists, tuples and dicts. Any opcode
 * that would import or call something is refused.
 *
 * Values may be shared, and may contain themselves, so a user must not recurse into them. */
#pragma once

#include "base/input.h"
#include "base/strtab.h"

enum pickle_type {
    PICKLE_NONE,
    PICKLE_BOOLEAN,
    PICKLE_INTEGER,
    PICKLE_LONG, /* an integer too: pickle_type_of never gives this */
    PICKLE_STRING,
    PICKLE_LIST, /* or a tuple */
    PICKLE_DICT,
    PICKLE_OTHER, /* a float or bytes, whose content is not kept */
};

enum { PICKLE_TYPE_BITS = 3, PICKLE_MOST_ON_STACK = 4 << 20 };

/* A type, and above it a small number or an index. 0 is None. */
typedef uint32_t pickle_value;

/* A dict's items are keys and values in turn. Equal lists mostly share theirs, and so their start.
 */
struct pickle_container {
    uint32_t start, count;
    uint8_t room_bits; /* 0 if its items may not grow where they are */
    uint8_t depth;
};

/* Strings that are added beforehand keep their numbers, so that keys can be told by number. */
struct pickle {
    pickle_value top;
    struct memo strings;
    VEC(int64_t) longs;
    VEC(struct pickle_container) containers;
    id_vec items;
};

/* Whether these first bytes are those of a pickle of protocol 2 to 5. */
static inline bool pickle_begins(const uint8_t *data, size_t size)
{
    return size >= 2 && data[0] == 0x80 && data[1] >= 2 && data[1] <= 5;
}

/* The pickle is to be freed even after an error. */
bool pickle_read(struct pickle *pickle, struct input *in, struct error *error);
void pickle_free(struct pickle *pickle);

static inline enum pickle_type pickle_type_of(pickle_value value)
{
    enum pickle_type type = value & (BIT(PICKLE_TYPE_BITS) - 1);
    return type == PICKLE_LONG ? PICKLE_INTEGER : type;
}

/* A boolean's truth, a string's number, or a container's index. */
static inline uint32_t pickle_index(pickle_value value)
{
    return value >> PICKLE_TYPE_BITS;
}

/* The low 64 bits. None is 0. */
static inline int64_t pickle_integer(const struct pickle *pickle, pickle_value value)
{
    bool is_long = (value & (BIT(PICKLE_TYPE_BITS) - 1)) == PICKLE_LONG;
    return is_long ? pickle->longs.v[pickle_index(value)] : pickle_index(value);
}

/* A NUL follows it. None is empty. */
static inline struct text_span pickle_string(const struct pickle *pickle, pickle_value value)
{
    return value ? memo_item(&pickle->strings, pickle_index(value)) : span_of("");
}

/* A list's or a dict's items, to be read with vec_each. None has none. */
static inline id_vec pickle_items(const struct pickle *pickle, pickle_value value)
{
    if (!value)
        return (id_vec){0};
    const struct pickle_container *container = &pickle->containers.v[pickle_index(value)];
    return (id_vec){pickle->items.v + container->start, container->count, 0};
}
