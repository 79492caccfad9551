/* A scanner for JSON as profilers really write it: with unescaped quotes, raw control bytes, bare
 * words and stray commas. It reads text in memory, which INPUT_PADDING zero bytes must follow. */
#pragma once

#include "base/buf.h"
#include "base/input.h"
#include "base/text.h"

enum json_fault { JSON_FINE, JSON_CUT, JSON_BROKEN, JSON_TOO_DEEP, JSON_TOO_LONG };

enum json_repair {
    JSON_QUOTES = BIT(0),
    JSON_RAW_BYTES = BIT(1),
    JSON_ESCAPES = BIT(2),
    JSON_BARE_WORDS = BIT(3),
    JSON_COMMAS = BIT(4),
};

struct json {
    const char *at, *end;
    enum json_fault fault; /* every function that returns false for a fault sets this */
    bool wary;             /* a quote ends a string only if what follows can go on as JSON */
    unsigned repairs;
};

enum json_type { JSON_NULL, JSON_WORD, JSON_STRING, JSON_ESCAPED_STRING, JSON_CONTAINER };

struct json_value {
    enum json_type type;  /* a JSON_WORD is a number, true or false */
    struct text_span raw; /* a string without its quotes; a container with its brackets */
};

static inline struct json json_over(struct text_span text)
{
    return (struct json){.at = text.text, .end = text.text + text.size, .wary = true};
}

/* The same for text that no padding follows. */
struct json json_over_copy(struct buf *copy, struct text_span text);

/* Steps into the object or array that starts with `bracket`. False, with no fault, if none does. */
bool json_enter(struct json *j, char bracket);
/* Step to the next value of an object or of an array, or else out of it. */
bool json_member(struct json *j, struct text_span *key);
bool json_element(struct json *j);
/* Reads a value whole. `closer` ends the container that it is in, and is 0 if that is unknown. */
bool json_value(struct json *j, char closer, struct json_value *value);

/* The value of one key of an object; empty if it has none. */
struct text_span json_find(struct text_span object, const char *wanted);

/* Appends what an escaped string says, which is never longer. Returns the repairs it took. */
unsigned json_unescape(struct buf *out, struct text_span raw);
/* Reads a number exactly, as its floor and the millionths above that. Large ones saturate. */
bool json_decimal(struct text_span text, int64_t *whole, int32_t *millionths);

/* Whether the text starts as JSON does. */
bool json_starts(const char *text);
const char *json_fault_text(enum json_fault fault);
/* Appends the repairs in words. */
void json_describe_repairs(struct buf *out, unsigned repairs);

/* Streams: json_stream.c. `repairs` adds up over calls with the same scanner. */

/* Steps over white space and returns the next byte, or -1 at the end. */
int json_peek(struct input *in);
/* Consumes what `parse` reads, which stays in the window until the input is next filled. It is run
 * again with more text if it ran out, and warily if it met damage, so it must have no side effect.
 */
bool json_hold(struct json *j, struct input *in, bool (*parse)(struct json *, void *),
               void *result);
bool json_hold_key(struct json *j, struct input *in, struct text_span *key);
bool json_hold_value(struct json *j, struct input *in, struct json_value *value);
/* Consumes a value of any size. */
bool json_skip(struct json *j, struct input *in);

/* Reads objects that resemble one another, quickly.
 *
 * Events repeat their keys, order and spacing. So the text that leads from one value to the next is
 * remembered with the leads that have followed it, and most keys are known by one comparison. */
struct json_lead {
    char text[32];
    uint32_t size, mask; /* mask: a bit for each byte of the text */
    uint32_t colon;      /* its offset; 0 if the lead ends the object */
    int key;
    struct json_lead *next[4]; /* the latest first */
};

/* Zeroed, but for its first two fields, it has learnt nothing. */
struct json_keys {
    int (*find)(struct text_span name); /* a key's number, which is not negative */
    int plain_keys;                     /* those below this, at most 64, may be gathered */
    struct json_lead start, other, leads[256];
};

/* An object that is being read. `last` starts as &keys->start. */
struct json_object {
    struct json_keys *keys;
    struct json_lead *last;
    struct text_span *values; /* of each plain key */
    uint64_t *present;        /* a bit for each of those */
};

enum { JSON_NO_MORE = -1 };

/* Gathers members whose values are simple, as json_value would give them. Returns the key of the
 * first other one, whose value the caller then reads, or JSON_NO_MORE at the end or at a fault. */
int json_gather(struct json *j, struct json_object *object);
