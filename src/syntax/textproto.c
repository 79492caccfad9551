#include "syntax/textproto.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "syntax/wire.h"

enum {
    END = -1,
    LONGEST_WORD = 1024,
    LONGEST_BYTES = 4096, /* what is kept of a `bytes` field, which may hold a whole model */
    LENGTH_BYTES = 5,     /* a length is written before it is known, as a padded varint */
};

typedef const ProtobufCFieldDescriptor *known_field; /* NULL for one that is skipped */

static bool fail(struct textproto *t, const char *cause)
{
    if (t->in->at == t->in->end && input_fault(t->in))
        cause = input_fault(t->in);
    t->failed = true;
    return error_set(t->error, "%s: line %" PRIu64 ": %s", t->in->path, t->line, cause);
}

static int peek(struct textproto *t)
{
    return input_fill(t->in, 1) ? *t->in->at : END;
}

static bool expected(struct textproto *t, const char *what)
{
    char *cause = peek(t) == END ? xasprintf("the file ends where %s should be", what)
                                 : xasprintf("expected %s, not '%c'", what, peek(t));
    fail(t, cause);
    free(cause);
    return false;
}

/* Steps over spaces and comments, and returns the character after them. */
static int next_token(struct textproto *t)
{
    for (struct input *in = t->in;; in->at++) {
        const uint8_t *at = in->at;
        while (*at == ' ')
            at++;
        in->at = at;
        int c = peek(t);
        if (c == '#')
            for (; c != '\n' && c != END; c = peek(t))
                in->at++;
        if (c != ' ' && (c < '\t' || c > '\r'))
            return c;
        t->line += c == '\n';
    }
}

static bool take(struct textproto *t, int c)
{
    bool found = next_token(t) == c;
    t->in->at += found;
    return found;
}

static bool is_word_character(int c)
{
    return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_' || c == '.';
}

/* A name or a number. It lies in the input's window, until that is next filled. */
struct word {
    const char *text;
    size_t length;
};

static struct word take_word(struct textproto *t)
{
    input_fill(t->in, LONGEST_WORD + 1);
    const uint8_t *start = t->in->at, *at = start;
    while (at - start < LONGEST_WORD &&
           (is_word_character(*at) ||
            ((*at == '-' || *at == '+') && at > start && (at[-1] | 0x20) == 'e')))
        at++;
    t->in->at = at;
    return (struct word){(const char *)start, at - start};
}

static void put_varint(struct buf *wire, uint64_t value)
{
    vec_reserve(wire, wire->n + 10);
    for (; value >= 0x80; value >>= 7)
        wire->v[wire->n++] = (char)(value | 0x80);
    wire->v[wire->n++] = (char)value;
}

/* Returns where the content starts, for close_length. */
static size_t open_length(struct buf *wire, known_field field)
{
    put_varint(wire, field->id << 3 | WIRE_BYTES);
    vec_reserve(wire, wire->n + LENGTH_BYTES);
    return wire->n += LENGTH_BYTES;
}

static bool close_length(struct textproto *t, size_t start)
{
    size_t length = t->wire.n - start;
    char *bytes = t->wire.v + start - LENGTH_BYTES;
    for (int i = 0; i < LENGTH_BYTES; i++)
        bytes[i] = (char)((length >> 7 * i & 0x7f) | (i < LENGTH_BYTES - 1) << 7);
    return true;
}

/* Up to `most` digits in base 8 or 16. Returns -1 if there is none. */
static int64_t take_digits(struct textproto *t, int base, int most)
{
    int64_t value = -1;
    for (; most--; t->in->at++) {
        int c = peek(t), letter = (c | 0x20) - 'a';
        int digit = c >= '0' && c <= '9' ? c - '0' : letter >= 0 ? letter + 10 : base;
        if (digit >= base)
            break;
        value = MAX(value, 0) * base + digit;
    }
    return value;
}

/* Reads what follows a backslash. */
static bool parse_escape(struct textproto *t)
{
    static const char names[] = "abfnrtv\\?'\"", meanings[] = "\a\b\f\n\r\t\v\\?'\"";
    int c = peek(t);
    const char *named = c > 0 ? strchr(names, c) : NULL;
    bool hex = (c | 0x20) == 'x', unicode = (c | 0x20) == 'u';
    t->in->at += named || hex || unicode;
    int64_t value = named     ? meanings[named - names]
                    : unicode ? take_digits(t, 16, c == 'u' ? 4 : 8)
                              : take_digits(t, hex ? 16 : 8, hex ? 2 : 3);
    if (value < 0 || value > 0x10ffff)
        return expected(t, "an escape after the backslash");
    if (unicode)
        text_encode(&t->wire, value);
    else
        buf_putc(&t->wire, (char)value);
    return true;
}

/* Adds a quoted string to the wire, but lets that grow no longer than `limit`. Its length comes off
 * *allowed, and it stops once that is negative. */
static bool parse_quoted(struct textproto *t, size_t limit, int64_t *allowed)
{
    struct input *in = t->in;
    char stops[] = {(char)*in->at++, '\\', '\n', '\0'};
    for (int c; (c = peek(t)) != stops[0]; t->wire.n = MIN(t->wire.n, limit)) {
        if (*allowed < 0)
            return true;
        if (c == END || c == '\n')
            return fail(t, "a string has no closing quote");
        if (c == '\\') {
            in->at++;
            --*allowed;
            if (!parse_escape(t))
                return false;
            continue;
        }
        size_t run = strcspn((const char *)in->at + 1, stops) + 1;
        buf_add(&t->wire, in->at, MIN(run, limit - t->wire.n));
        in->at += run;
        *allowed -= (int64_t)run;
    }
    in->at++;
    return true;
}

static bool parse_strings(struct textproto *t, known_field field)
{
    bool is_text = field && field->type == PROTOBUF_C_TYPE_STRING;
    if (field && !is_text && field->type != PROTOBUF_C_TYPE_BYTES)
        return expected(t, field->type == PROTOBUF_C_TYPE_MESSAGE ? "'{'" : "a number");
    size_t start = field ? open_length(&t->wire, field) : t->wire.n;
    size_t room = is_text ? LIMIT_NAME_BYTES + 1 : field ? LONGEST_BYTES : 0;
    int64_t allowed = is_text ? LIMIT_NAME_BYTES : LIMIT_RECORD_BYTES;
    for (int c; allowed >= 0 && ((c = next_token(t)) == '"' || c == '\'');)
        if (!parse_quoted(t, start + room, &allowed))
            return false;
    if (t->wire.n - start > LIMIT_NAME_BYTES)
        return fail(t, "a string is over the limit of 16 MiB");
    if (allowed < 0)
        return fail(t, "a string is over the limit of 1 GiB");
    return !field || close_length(t, start);
}

static bool put_float(struct textproto *t, known_field field, const char *word, bool negative)
{
    char *end;
    float value = strtof(word, &end) * (negative ? -1.0f : 1.0f);
    if (end == word || end[(*end | 0x20) == 'f'])
        return fail(t, "a number is malformed");
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_varint(&t->wire, field->id << 3 | WIRE_FIXED32);
    for (int i = 0; i < 4; i++)
        buf_putc(&t->wire, (char)(bits >> 8 * i));
    return true;
}

/* The number for a word such as `true` or `DT_FLOAT`, or -1. A newer enum value counts as 0. */
static int64_t named_value(known_field field, const char *word)
{
    if (field->type == PROTOBUF_C_TYPE_ENUM) {
        const ProtobufCEnumValue *value =
            protobuf_c_enum_descriptor_get_value_by_name(field->descriptor, word);
        return value ? value->value : 0;
    }
    static const char *const booleans[] = {"false", "true", "False", "True", "f", "t"};
    for (size_t i = 0; field->type == PROTOBUF_C_TYPE_BOOL && i < COUNT_OF(booleans); i++)
        if (!strcmp(word, booleans[i]))
            return (int64_t)(i % 2);
    return -1;
}

static bool put_integer(struct textproto *t, known_field field, const char *word, bool negative)
{
    uint64_t value;
    if (*word >= '0' && *word <= '9') {
        char *end;
        errno = 0;
        value = strtoull(word, &end, 0);
        if (*end || errno || value > (uint64_t)INT64_MAX + negative)
            return fail(t, *end ? "an integer is malformed" : "an integer does not fit 64 bits");
    } else if ((int64_t)(value = named_value(field, word)) < 0) {
        return fail(t, "expected a number");
    }
    put_varint(&t->wire, field->id << 3 | WIRE_VARINT);
    put_varint(&t->wire, negative ? -value : value);
    return true;
}

static bool parse_scalar(struct textproto *t, known_field field)
{
    if (field && field->type == PROTOBUF_C_TYPE_MESSAGE)
        return expected(t, "'{'");
    if (field && (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_BYTES))
        return expected(t, "a string in quotes");
    bool negative = take(t, '-');
    next_token(t);
    struct word word = take_word(t);
    if (!word.length)
        return expected(t, "a value");
    if (!field)
        return true;
    char copy[LONGEST_WORD + 1];
    *(char *)mempcpy(copy, word.text, word.length) = '\0';
    return (field->type == PROTOBUF_C_TYPE_FLOAT ? put_float : put_integer)(t, field, copy,
                                                                            negative);
}

static bool parse_field(struct textproto *t, const ProtobufCMessageDescriptor *type, int depth);

static bool parse_message(struct textproto *t, known_field field, int depth)
{
    if (field && field->type != PROTOBUF_C_TYPE_MESSAGE)
        return expected(t, "a plain value");
    if (depth >= LIMIT_SYNTAX_DEPTH)
        return fail(t, "nesting is over the limit of 200 levels");
    int closer = *t->in->at++ == '{' ? '}' : '>';
    size_t start = field ? open_length(&t->wire, field) : 0;
    t->known_messages += field != NULL;
    while (!take(t, closer)) {
        if (peek(t) == END)
            return expected(t, closer == '}' ? "'}'" : "'>'");
        if (t->wire.n > LIMIT_RECORD_BYTES)
            return fail(t, "a record is over the limit of 1 GiB");
        if (!parse_field(t, field ? field->descriptor : NULL, depth + 1))
            return false;
    }
    return !field || close_length(t, start);
}

static bool parse_value(struct textproto *t, known_field field, bool after_colon, int depth)
{
    int c = next_token(t);
    if (c == '{' || c == '<')
        return parse_message(t, field, depth);
    if (!after_colon)
        return expected(t, "':' or '{'");
    return c == '"' || c == '\'' ? parse_strings(t, field) : parse_scalar(t, field);
}

static bool parse_list(struct textproto *t, known_field field, bool after_colon, int depth)
{
    if (take(t, ']'))
        return true;
    do {
        if (!parse_value(t, field, after_colon, depth))
            return false;
    } while (take(t, ','));
    return take(t, ']') || expected(t, "',' or ']'");
}

static bool parse_name(struct textproto *t, const ProtobufCMessageDescriptor *type,
                       known_field *field)
{
    if (take(t, '[')) { /* an extension, or the type of an Any */
        do
            next_token(t);
        while (take_word(t).length && take(t, '/'));
        return take(t, ']') || expected(t, "']'");
    }
    struct word name = take_word(t);
    if (name.length == LONGEST_WORD)
        return fail(t, "a field's name is over the limit of 1 KiB");
    for (unsigned i = 0; type && i < type->n_fields && !*field; i++) {
        const char *known = type->fields[i].name;
        if (*known == *name.text && !strncmp(known, name.text, name.length) && !known[name.length])
            *field = &type->fields[i];
    }
    return name.length || expected(t, "a field's name");
}

static bool parse_field(struct textproto *t, const ProtobufCMessageDescriptor *type, int depth)
{
    known_field field = NULL;
    if (!parse_name(t, type, &field))
        return false;
    bool colon = take(t, ':');
    if (!(take(t, '[') ? parse_list : parse_value)(t, field, colon, depth))
        return false;
    int c = next_token(t);
    t->in->at += c == ',' || c == ';';
    return true;
}

void textproto_start(struct textproto *text, struct input *in,
                     const ProtobufCMessageDescriptor *type, struct error *error)
{
    *text = (struct textproto){.in = in, .type = type, .error = error, .line = 1};
}

bool textproto_next(struct textproto *text)
{
    if (next_token(text) != END)
        return parse_field(text, text->type, 0);
    return input_fault(text->in) && fail(text, input_fault(text->in));
}
