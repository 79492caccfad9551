#include "syntax/json_writer.h"

enum { BATCH_BYTES = 64 << 10 };

static void separate(struct json_writer *w, char next_separator)
{
    if (w->separator)
        buf_putc(&w->text, w->separator);
    if (w->line_break)
        buf_puts(&w->text, w->line_break);
    else if (w->separator && w->spaced)
        buf_putc(&w->text, ' ');
    w->line_break = NULL;
    w->separator = next_separator;
}

static void quote(struct buf *out, const char *text)
{
    buf_putc(out, '"');
    for (const char *at = text;; text = ++at) {
        while ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\')
            at++;
        buf_add(out, text, at - text);
        if (!*at)
            break;
        buf_printf(out, *at < ' ' ? "\\u%04x" : "\\%c", *at);
    }
    buf_putc(out, '"');
}

void json_key(struct json_writer *w, const char *key)
{
    separate(w, ':');
    quote(&w->text, key);
}

static struct buf *start_value(struct json_writer *w, const char *key)
{
    if (key)
        json_key(w, key);
    separate(w, ',');
    return &w->text;
}

void json_open(struct json_writer *w, const char *key, char bracket)
{
    buf_putc(start_value(w, key), bracket);
    w->separator = 0;
}

void json_open_line(struct json_writer *w, const char *line_break)
{
    w->line_break = line_break;
    json_open(w, NULL, '{');
}

void json_close(struct json_writer *w, const char *brackets)
{
    w->separator = 0;
    buf_puts(start_value(w, NULL), brackets);
    if (w->out && w->text.n >= BATCH_BYTES) {
        fwrite(w->text.v, 1, w->text.n, w->out);
        w->text.n = 0;
    }
}

void json_put_text(struct json_writer *w, const char *key, const char *text)
{
    (text ? quote : buf_puts)(start_value(w, key), text ? text : "null");
}

void json_put_integer(struct json_writer *w, const char *key, int64_t number)
{
    buf_put_integer(start_value(w, key), number);
}

void json_put_literal(struct json_writer *w, const char *key, const char *literal)
{
    buf_puts(start_value(w, key), literal);
}

void json_finish(struct json_writer *w, const char *ending)
{
    fprintf(w->out, "%s%s", buf_text(&w->text), ending);
    buf_free(&w->text);
}
