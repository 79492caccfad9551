#include "load/formats/xla/lines.h"
#include "base/parallel.h"

#include <inttypes.h>

#include "proto/xplane.fields.h"
#include "syntax/fields.h"

enum { TYPICAL_EVENT_BYTES = 32, WORTH_A_THREAD = 1 << 20 };

struct line {
    struct line_extent extent;
    struct thread thread;
    char *name;
    int64_t nanos;
    uint64_t id, events, damaged;
    bool unused, misplaced; /* misplaced: its time came after events that needed it */
};

/* Consecutive lines, which one thread reads. */
struct share {
    struct input *in;
    struct line *first, *end;
    pthread_mutex_t *lock;
    struct plane_reader reader;
};

static void take_field(struct share *s, struct line *line, const struct wire_field *field)
{
    if (field->number == F_XLine_events) {
        if (!line->events++ && !line->unused)
            vec_reserve(&line->thread.events,
                        (line->extent.end - line->extent.start) / TYPICAL_EVENT_BYTES);
        if (!line->unused && !plane_read_event(&s->reader, &line->thread, line->nanos, field))
            line->damaged++;
    } else if (field->number == F_XLine_id) {
        line->id = field->value;
    } else if (field->number == F_XLine_timestamp_ns) {
        line->misplaced |= line->events && line->nanos != (int64_t)field->value;
        line->nanos = (int64_t)field->value;
    } else if (field->size && (field->number == F_XLine_name ||
                               (field->number == F_XLine_display_name && !line->name))) {
        free(line->name);
        line->name = xstrndup((const char *)field->data, field->size);
        line->unused = xspace_line_role(s->reader.plane->name, line->name) == LINE_UNUSED;
    }
}

static void read_line(struct share *s, struct line *line)
{
    struct input *in = s->in;
    uint64_t end = line->extent.end;
    line->events = line->damaged = line->thread.events.n = line->thread.allocations.n = 0;
    input_seek(in, line->extent.start);
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_stream_next(in, end, &field)) == WIRE_FIELD &&
           (result = wire_stream_hold(in, &field)) == WIRE_FIELD) {
        /* Whatever else lies whole in the window needs no further reading. */
        struct wire w = wire_over(in->at, MIN((size_t)(in->end - in->at), end - input_offset(in)));
        do {
            in->at = w.at;
            take_field(s, line, &field);
        } while (wire_next(&w, &field));
    }
    line->damaged += result != WIRE_END;
}

static void read_share(void *shares, size_t index)
{
    struct share *s = (struct share *)shares + index;
    for (struct line *line = s->first; line < s->end; line++) {
        if (line == s->first || line[-1].extent.plane != line->extent.plane) {
            plane_reader_free(&s->reader);
            plane_reader_init(&s->reader, line->extent.plane, s->lock);
        }
        read_line(s, line);
        if (line->misplaced)
            read_line(s, line);
    }
    plane_reader_free(&s->reader);
}

/* The first line whose middle is past the middle of them all, or `count` if they are short. */
static size_t halfway(const struct line_extent *extents, size_t count)
{
    uint64_t span = count ? extents[count - 1].end - extents[0].start : 0;
    size_t index = 0;
    while (index < count && (span < WORTH_A_THREAD || extents[index].start + extents[index].end <=
                                                          2 * extents[0].start + span))
        index++;
    return index;
}

static void read_in_halves(struct input *in, struct line *lines, size_t half, size_t count)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct input copy = {0};
    bool shared = half < count && input_duplicate(&copy, in);
    struct share shares[] = {{in, lines, lines + (shared ? half : count), .lock = &lock},
                             {&copy, lines + half, lines + count, .lock = &lock}};
    parallel_run(&(struct parallel_job){1 + shared, read_share, .context = shares});
    input_close(&copy);
}

uint64_t lines_read(struct recording *r, struct input *in, const struct line_extent *extents,
                    size_t count)
{
    struct line *lines = xcalloc(count, sizeof *lines);
    for (size_t i = 0; i < count; i++)
        lines[i].extent = extents[i];
    read_in_halves(in, lines, halfway(extents, count), count);
    uint64_t damaged = 0;
    for (struct line *line = lines; line < lines + count; line++) {
        char *id = xasprintf("%" PRIu64, line->id);
        line->thread.tid = builder_text(r->b, id);
        line->thread.pid = line->thread.process = builder_text(r->b, line->extent.plane->name);
        line->thread.name = builder_text(r->b, line->name ? line->name : "");
        vec_push(&r->threads, line->thread);
        r->b->profile->event_count += line->events;
        damaged += line->damaged;
        free(id);
        free(line->name);
    }
    free(lines);
    return damaged;
}
