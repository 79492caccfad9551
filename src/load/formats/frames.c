/* The names that profilers give to Python frames. */
#include "load/formats/args.h"

#include <ctype.h>

#include "base/buf.h"

/* Finds the first line number that stands between `before` and `after`, and splits the name there.
 */
static bool split(struct recording *r, struct text_span name, char before, const char *after,
                  struct frame *frame)
{
    const char *end = name.text + name.size;
    size_t after_size = strlen(after);
    for (const char *mark = name.text; (mark = memchr(mark, before, end - mark)); mark++) {
        const char *at = mark + 1;
        int64_t line = 0;
        for (; at < end && isdigit((uint8_t)*at); at++)
            line = MIN(line * 10 + (*at - '0'), INT32_MAX);
        if (at == mark + 1 || (size_t)(end - at) < after_size || memcmp(at, after, after_size) != 0)
            continue;
        frame->file = recording_text(r, span_between(name.text, mark));
        frame->function = recording_text(r, span_between(at + after_size, end));
        frame->line = frame->function_line = (int32_t)line;
        return true;
    }
    return false;
}

/* An object's address would split one function into many rows. */
static str_id without_addresses(struct recording *r, struct text_span name)
{
    struct buf label = {0};
    const char *at = name.text, *end = at + name.size;
    for (const char *address; (address = span_find(span_between(at, end), " at 0x"));) {
        buf_add(&label, at, address - at);
        for (at = address + strlen(" at 0x"); at < end && isxdigit((uint8_t)*at);)
            at++;
    }
    buf_add(&label, at, end - at);
    str_id id = builder_bytes(r->b, label.v, label.n);
    buf_free(&label);
    return id;
}

struct frame frames_parse(struct recording *r, struct text_span name)
{
    struct frame frame = {0};
    bool of_xspace = name.size && *name.text == '$';
    name = (struct text_span){name.text + of_xspace, name.size - of_xspace};
    if (!(of_xspace ? split(r, name, ':', " ", &frame) : split(r, name, '(', "): ", &frame)))
        frame.function = without_addresses(r, name);
    return frame;
}

void frames_describe(struct recording *r, struct meaning *meaning)
{
    meaning->kind = EVENT_FRAME;
    meaning->frame = r->frames.n;
    vec_push(&r->frames, frames_parse(r, span_of(profile_text(r->b->profile, meaning->name))));
}
