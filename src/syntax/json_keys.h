/* Reads objects that resemble one another, quickly.
 *
 * Events repeat their keys, order and spacing. So the text that leads from one value to the next is
 * remembered with the leads that have followed it, and most keys are known by one comparison. */
#pragma once

#include "syntax/json.h"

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
