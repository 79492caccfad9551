/* Writes JSON, and puts the commas where they belong. A `key` of NULL means that the value has
 * none: it is an item of an array, or follows json_key. */
#pragma once

#include <stdio.h>

#include "base/buf.h"

struct json_writer {
    FILE *out;   /* or NULL, to leave it all in `text` */
    bool spaced; /* a space follows each comma and colon */
    struct buf text;
    char separator;         /* owed before the next value */
    const char *line_break; /* may be set to a newline and an indent, to go before the next value */
};

void json_open(struct json_writer *w, const char *key, char bracket);
/* Opens an object that has no key, after this newline and indent. */
void json_open_line(struct json_writer *w, const char *line_break);
void json_close(struct json_writer *w, const char *brackets);
void json_key(struct json_writer *w, const char *key);
/* A `text` of NULL is written as null. */
void json_put_text(struct json_writer *w, const char *key, const char *text);
void json_put_integer(struct json_writer *w, const char *key, int64_t number);
/* For a number or a word that is spelled already. */
void json_put_literal(struct json_writer *w, const char *key, const char *literal);
/* Writes what is left and then `ending`, such as "]}\n", and frees the writer. */
void json_finish(struct json_writer *w, const char *ending);
